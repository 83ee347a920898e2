# The methods of gpusample_fit.

nchains.gpusample_fit <- function(x) x$gpusample$manifest$chains

niterations.gpusample_fit <- function(x) x$gpusample$manifest$draws

ndraws.gpusample_fit <- function(x) nchains(x) * niterations(x)

nobs.gpusample_fit <- function(object, ...) object$gpusample$manifest$rows

variables.gpusample_fit <- function(x, ...) variables(as_draws(x))

nvariables.gpusample_fit <- function(x, ...) length(variables(x))

as_draws.gpusample_fit <- function(x, variable = NULL, regex = FALSE, ...) {
  draws <- as_draws_df(as.data.frame(read_ipc_file(x$files$draws.arrow)))
  posterior::subset_draws(draws, variable = variable, regex = regex)
}

# posterior's default methods would drop the selection of variables.
as_draws_array.gpusample_fit <- function(x, ...) as_draws_array(as_draws(x, ...))
as_draws_df.gpusample_fit <- function(x, ...) as_draws_df(as_draws(x, ...))
as_draws_list.gpusample_fit <- function(x, ...) as_draws_list(as_draws(x, ...))
as_draws_matrix.gpusample_fit <- function(x, ...) as_draws_matrix(as_draws(x, ...))
as_draws_rvars.gpusample_fit <- function(x, ...) as_draws_rvars(as_draws(x, ...))

summary.gpusample_fit <- function(object, probs = c(0.025, 0.5, 0.975), all = FALSE, ...) {
  warn_if_untrusted(object)
  table <- with_fit_directory(object, function(workspace) {
    read_table(run_binary(c("summary", format_flags(list(format = "arrow", quantiles = probs))), workspace))
  })
  if (all) table else utils::head(table, object$gpusample$manifest$main_variables)
}

print.gpusample_fit <- function(x, digits = 3, ...) {
  cat("Formula: ")
  print(x$formula, wsp = 9)
  cat(sprintf("   Data: %d rows\n  Draws: %d chains of %d\n\n", nobs(x), nchains(x), niterations(x)))
  print(summary(x, ...), digits = digits, row.names = FALSE)
  invisible(x)
}

posterior_epred.gpusample_fit <- function(object, ...) predict_draws(object, "epred", ...)

posterior_linpred.gpusample_fit <- function(object, transform = FALSE, ...) {
  if (transform) {
    raise_error("A gpusample_fit has no transform = TRUE; use posterior_epred()")
  }
  predict_draws(object, "linpred", ...)
}

posterior_predict.gpusample_fit <- function(object, ...) {
  draws <- predict_draws(object, "response", ...)
  family <- attach_families(object$formula, object$arguments$family)$family
  if (!isTRUE(family$family == "categorical" || "ordinal" %in% family$specials)) {
    return(draws)
  }
  # The binary gives an indicator per category, and brms the category's index.
  structure(apply(draws, 1:2, function(indicators) match(1, indicators)), levels = dimnames(draws)[[3]])
}

fitted.gpusample_fit <- function(object, ..., summary = TRUE, robust = FALSE, probs = c(0.025, 0.975)) {
  draws <- posterior_epred(object, ...)
  if (summary) brms::posterior_summary(draws, probs, robust) else draws
}

predict.gpusample_fit <- function(object, ..., summary = TRUE, robust = FALSE, probs = c(0.025, 0.975)) {
  draws <- posterior_predict(object, ...)
  if (!summary) {
    return(draws)
  }
  if (is.null(levels(draws))) brms::posterior_summary(draws, probs, robust) else brms::posterior_table(draws)
}

log_lik.gpusample_fit <- function(object, ndraws = NULL, draw_ids = NULL, ...) {
  if (...length()) {
    raise_error("log_lik() of a gpusample_fit takes only ndraws and draw_ids")
  }
  draws <- with_fit_directory(object, function(workspace) {
    run_binary(c("export", "--log-lik", "--joint", "--out=log_lik.arrow"), workspace)
    read_draws(file.path(workspace, "log_lik.arrow"))
  })
  unname(draws[select_draws(object, ndraws, draw_ids), , drop = FALSE])
}

loo.gpusample_fit <- function(x, ..., save_psis = FALSE, cores = getOption("mc.cores", 1)) {
  if (...length()) {
    raise_error("loo() of a gpusample_fit takes one fit, save_psis and cores; compare several with loo_compare()")
  }
  warn_if_untrusted(x)
  values <- log_lik(x)
  likelihoods <- exp(sweep(values, 2, apply(values, 2, max)))
  chain_ids <- rep(seq_len(nchains(x)), each = niterations(x))
  relative_ess <- withCallingHandlers(
    loo::relative_eff(likelihoods, chain_ids, cores = cores),
    warning = muffle_stan_advice
  )
  result <- loo(values, r_eff = relative_ess, save_psis = save_psis, cores = cores)
  structure(result, model_name = deparse1(substitute(x)))
}

waic.gpusample_fit <- function(x, ...) waic(log_lik(x, ...))

update.gpusample_fit <- function(object, formula., newdata = NULL, ...) { # nolint: object_name.
  arguments <- list(formula = object$formula, data = newdata %||% object$data, ...)
  if (!missing(formula.)) {
    arguments$formula <- update(object$formula, formula.)
  }
  arguments <- c(arguments, object$arguments[setdiff(names(object$arguments), names(arguments))])
  do.call(brm, merge_settings(arguments, object$gpusample$settings))
}
