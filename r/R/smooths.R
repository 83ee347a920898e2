# Converts the coefficients of smooths to brms's basis.

convert_smooths <- function(draws, fit, sampled) {
  if (!uses_function(fit$formula, c("s", "t2"))) {
    return(draws)
  }
  path <- run_binary(c("variables", "--fit", sampled$directory, "--smooth-bases"), sampled$workspace)
  own_bases <- read_json(path, simplifyVector = TRUE, simplifyDataFrame = FALSE)
  brms_bases <- list_bases(fit)
  for (index in seq_along(brms_bases)) {
    smooths <- brms_bases[[index]]$sm
    tabulated <- Filter(function(basis) basis$predictor == names(brms_bases)[index], own_bases)
    for (k in seq_along(smooths)) {
      for (level in seq_along(smooths[[k]]$sm)) {
        names <- tabulated[[k]]$variables[level, ]
        conversion <- solve_basis_change(tabulated[[k]], smooths[[k]]$sm[[level]], smooths[[k]]$re[[level]], fit$data)
        warn_if_prior_is_rotated(fit$prior, names(brms_bases)[index], names, conversion)
        draws[, names] <- tcrossprod(draws[, names, drop = FALSE], conversion)
      }
    }
  }
  draws
}

# The prior of a linear part applies in gpusample's basis, which is brms's prior too if it is symmetric about 0.
warn_if_prior_is_rotated <- function(prior, prefix, names, conversion) {
  is_rotated <- startsWith(names, "bs_") & abs(diag(conversion) - 1) > 1e-6
  targets <- add_prefix(add_prefix(rep("bs", nrow(prior)), "_", prefix), "_", prior$coef)
  applies <- prior$class == "b" & format_prefix(prior$dpar, prior$resp, prior$nlpar) == prefix &
    (!nzchar(prior$coef) & any(is_rotated) | targets %in% names[is_rotated])
  symmetric_pattern <- "^$|^std_normal|^((normal|cauchy|logistic|double_exponential)[(]|student_t[(][^,]*,) *0,"
  if (any(applies & (!grepl(symmetric_pattern, prior$prior) | nzchar(prior$lb) | nzchar(prior$ub)))) {
    warning(
      "The prior of ", toString(names[is_rotated]), " is not symmetric about 0, and applies with another sign or ",
      "rotation than in brms. Give it a symmetric prior of its own.",
      call. = FALSE
    )
  }
}

# Returns the matrix that maps gpusample's coefficients to brms's: the penalised ones, then the unpenalised ones.
# mixed_form is the result of mgcv::smooth2random() for smooth.
solve_basis_change <- function(tabulated, smooth, mixed_form, data) {
  if (is.null(tabulated$indicator_value)) {
    points <- as.data.frame(t(tabulated$points))
  } else {
    points <- expand.grid(lapply(smooth$term, function(name) {
      values <- data[[name]] %||% eval(str2lang(name), data)
      if (is.numeric(values)) 1 else factor(levels(as.factor(values)), levels(as.factor(values)))
    }))
    tabulated$values <- diag(tabulated$indicator_value, nrow(points))
  }
  smooth$by <- "NA"
  basis <- mgcv::PredictMat(smooth, stats::setNames(points, smooth$term))
  if (!is.null(mixed_form$trans.U)) {
    basis <- basis %*% mixed_form$trans.U
  }
  basis <- sweep(basis, 2, mixed_form$trans.D, "*")
  conversion <- qr.coef(qr(basis, LAPACK = TRUE), t(tabulated$values))
  conversion[c(which(mixed_form$pen.ind != 0)[order(mixed_form$rind)], which(mixed_form$pen.ind == 0)), , drop = FALSE]
}
