# Replaces the methods of brmsfit that need Stan, or whose definition differs from what was sampled.

summary.gpusample_brmsfit <- function(object, ...) {
  warn_if_untrusted(object)
  withCallingHandlers(NextMethod(), warning = muffle_stan_advice)
}

loo.gpusample_brmsfit <- function(x, ..., model_names = NULL) {
  if (any(vapply(list(...), inherits, TRUE, "gpusample_fit"))) { # brms would ignore it
    raise_error("loo() takes a gpusample_fit only on its own; compare the results with loo_compare()")
  }
  warn_if_untrusted(x)
  model_names <- model_names %||% name_models(substitute(list(x, ...)), list(x, ...))
  withCallingHandlers(NextMethod(model_names = model_names), warning = muffle_stan_advice)
}

# brms joins the folds' draws by column, so each fold gets as many as the fit has, in place of a target ESS.
kfold.gpusample_brmsfit <- function(x, ..., model_names = NULL) {
  if ("ess" %in% ...names()) {
    raise_error("kfold() needs the same number of draws in every fold; give draws in place of ess")
  }
  arguments <- lapply(list(x, ...), function(argument) {
    if (inherits(argument, "gpusample_brmsfit")) {
      counts <- list(chains = nchains(argument), draws = niterations(argument))
      argument$gpusample$settings <- merge_settings(counts, argument$gpusample$settings)
    }
    argument
  })
  arguments$model_names <- model_names %||% name_models(substitute(list(x, ...)), arguments)
  brms::do_call(utils::getS3method("kfold", "brmsfit"), arguments)
}

# Names the models among a method's arguments as brms does, whose own method cannot see the user's expressions.
name_models <- function(call, arguments) {
  labels <- vapply(as.list(call)[-1], format_data_name, "")
  labels <- ifelse(nzchar(names(labels) %||% character(length(labels))), names(labels), labels)
  labels[vapply(arguments, brms::is.brmsfit, TRUE)]
}

# gpusample has no adapt_delta, and judges divergences itself. Its chains are often antithetic, for which posterior
# warns once per variable that it caps the ESS.
muffle_stan_advice <- function(condition) {
  if (grepl("adapt_delta|ESS has been capped", conditionMessage(condition))) tryInvokeRestart("muffleWarning")
}

# brms's own method merges the arguments, with its call of brm() bound to gpusample's.
update.gpusample_brmsfit <- function(object, formula., newdata = NULL, recompile = NULL, ...) { # nolint: object_name.
  dots <- list(...)
  data_name <- if (is.null(newdata)) attr(object$data, "data_name") else format_data_name(substitute(newdata))
  if (brms::is.brmsfit_multiple(object)) {
    class(object) <- setdiff(class(object), "brmsfit_multiple")
    data_sets <- list_data_sets(newdata)
    formula <- if (!missing(formula.)) formula.
    fits <- lapply(seq_along(data_sets), function(index) {
      arguments <- dots[names(dots) != "data2"]
      arguments$data2 <- dots$data2[[index]]
      do.call(update, c(list(object, formula, data_sets[[index]]), arguments))
    })
    return(combine_imputations(fits, data_name))
  }
  refit <- function(...) {
    arguments <- list(...)
    # brms adds the earlier fit's settings for Stan, which the user has not given here.
    arguments[setdiff(c(stan_argument_names, "chains", "silent"), setdiff(names(dots), "refresh"))] <- NULL
    do.call(brm, merge_settings(arguments, object$gpusample$settings))
  }
  update_brmsfit <- utils::getS3method("update", "brmsfit")
  environment(update_brmsfit) <- list2env(list(brm = refit), parent = asNamespace("brms"))
  result <- update_brmsfit(object, if (!missing(formula.)) formula., newdata, recompile = TRUE, ...)
  attr(result$data, "data_name") <- data_name
  if (identical(dots$refresh, 0)) { # kfold() and reloo() pass that, and suppress warnings
    warn_if_untrusted(result, signal = function(condition) message(conditionMessage(condition)))
  }
  result
}

# Adds an earlier fit's settings to the arguments that do not replace them.
merge_settings <- function(arguments, settings) {
  replaced_names <- c(names(arguments), if (any(c("ess", "draws") %in% names(arguments))) c("ess", "draws"))
  c(arguments, settings[setdiff(names(settings), replaced_names)])
}

loo_moment_match.gpusample_brmsfit <- function(x, loo = NULL, k_threshold = 0.7, newdata = NULL, resp = NULL,
                                               check = TRUE, ...) {
  message("Moment matching needs Stan's log density, so gpusample refits without each problematic row instead.")
  brms::reloo(x, loo = loo, k_threshold = k_threshold, newdata = newdata, resp = resp, check = check)
}

bridge_sampler.gpusample_brmsfit <- function(samples, ...) {
  raise_error("Bridge sampling needs Stan's log density; compare the models with loo(), or fit them with brms::brm()")
}

has_exact_process <- function(fit) length(fit$gpusample$length_scale_names) > 0

remove_subclass <- function(fit) structure(fit, class = setdiff(class(fit), "gpusample_brmsfit"))

prepare_predictions.gpusample_brmsfit <- function(x, ...) {
  prepared <- if (has_exact_process(x)) {
    map_exact_processes(prepare_predictions(remove_subclass(diagonalize_processes(x)), ...), restore_kernel)
  } else {
    NextMethod()
  }
  is_for_log_lik <- isTRUE(list(...)[["check_response"]])
  if (!is_for_log_lik) {
    return(prepared)
  }
  if (is.null(prepared$resps)) {
    return(align_truncation(prepared))
  }
  prepared$resps <- lapply(prepared$resps, align_truncation)
  prepared
}

# Rewrites the data of log_lik() so that brms computes the likelihood that was sampled. There a censored range ends at
# the truncation bounds, and a count can equal its lower bound.
align_truncation <- function(prepared) {
  data <- prepared$data
  if (is.null(data[["lb"]])) {
    return(prepared)
  }
  if (identical(prepared$family$type, "int")) {
    data$lb <- ceiling(data$lb) - 1
  }
  if (!is.null(data[["cens"]])) {
    is_left <- data$cens == -1 & is.finite(data$lb)
    is_right <- data$cens == 1 & is.finite(data$ub)
    data$rcens <- ifelse(is_left, data$Y, ifelse(is_right, data$ub, pmin(data[["rcens"]] %||% 0, data$ub)))
    data$Y[is_left] <- data$lb[is_left]
    data$cens[is_left | is_right] <- 2
  }
  prepared$data <- data
  prepared
}
