# Presents an exact Gaussian process to brms.
#
# brms multiplies standardised coefficients zgp by the Cholesky factor of a covariance with a nugget of 1e-12. That
# factor differs from gpusample's, and does not exist in floating point once sdgp is large. So the fit holds fgp, the
# process at its distinct points, and prepare_predictions() gives brms those values with a diagonal covariance.

relative_nugget <- 1e-8 # gpusample's, as a multiple of the variance
diagonal_length_scale_factor <- 2^-100 # makes all correlations 0, and can be undone exactly

# Returns the distinct points of each exact process.
list_exact_points <- function(fit) {
  unlist(lapply(unname(list_bases(fit)), function(basis) {
    suffixes <- sub("^Xgp_prior", "", grep("^Xgp_prior", names(basis$gp), value = TRUE))
    basis$gp[sprintf("Xgp%s", suffixes[!sprintf("Lgp%s", suffixes) %in% names(basis$gp)])]
  }), recursive = FALSE)
}

# Replaces each exact process in the result of brms's prepare_predictions() by what transform returns for it.
map_exact_processes <- function(prepared, transform) {
  if (!is.null(prepared[["zgp"]])) {
    return(if (is.null(prepared$slambda)) transform(prepared) else prepared)
  }
  for (index in which(vapply(prepared, function(part) is.list(part) && !is.data.frame(part), TRUE))) {
    prepared[[index]] <- map_exact_processes(prepared[[index]], transform)
  }
  prepared
}

# Returns the draws with fgp in place of zgp, and the names of those processes' length scales.
convert_exact_processes <- function(draws, fit) {
  length_scale_names <- NULL
  if (length(list_exact_points(fit))) {
    fit$fit <- build_stanfit(draws)
    map_exact_processes(prepare_predictions(fit), function(process) {
      indices <- match(colnames(process$zgp), colnames(draws))
      draws[, indices] <<- compute_process_values(process)
      colnames(draws)[indices] <<- sub("^z", "f", colnames(process$zgp))
      length_scale_names <<- c(length_scale_names, colnames(process$lscale))
      process
    })
  }
  list(draws = draws, length_scale_names = length_scale_names)
}

compute_process_values <- function(process) {
  length_scales <- unclass(process$lscale)
  coefficients <- unclass(process$zgp)
  t(vapply(seq_along(process$sdgp), function(draw) {
    distances <- as.matrix(stats::dist(t(t(process$x) / length_scales[draw, ])))
    correlations <- exp(-distances^2 / 2) + diag(relative_nugget, nrow(distances))
    process$sdgp[draw] * drop(coefficients[draw, ] %*% chol(correlations))
  }, numeric(nrow(process$x))))
}

# Returns the fit with the zgp and length scales from which brms computes fgp.
diagonalize_processes <- function(fit) {
  names <- fit$fit@sim$fnames_oi
  is_value <- startsWith(names, "fgp_")
  sd_names <- sub("^fgp_(.*)\\[.*", "sdgp_\\1", names[is_value])
  length_scale_names <- fit$gpusample$length_scale_names
  fit$fit@sim$fnames_oi <- sub("^fgp_", "zgp_", names)
  fit$fit@sim$samples <- lapply(fit$fit@sim$samples, function(chain) {
    chain[is_value] <- Map(`/`, chain[is_value], chain[sd_names])
    chain[length_scale_names] <- lapply(chain[length_scale_names], `*`, diagonal_length_scale_factor)
    stats::setNames(chain, fit$fit@sim$fnames_oi)
  })
  fit
}

# For new points, brms has by now computed the process at the fitted ones, and conditions on it with the true kernel.
restore_kernel <- function(process) {
  if (!is.null(process$x_new)) {
    process$lscale <- process$lscale / diagonal_length_scale_factor
    process$nug <- relative_nugget * mean(process$sdgp^2)
  }
  process
}
