# The entry points.

model_argument_names <- c("sparse", "knots", "drop_unused_levels", "stanvars", "stan_funs")
stan_argument_names <- c(
  "iter", "warmup", "thin", "cores", "threads", "opencl", "normalize", "control", "algorithm", "backend", "future",
  "init", "inits", "init_r", "save_pars", "save_ranef", "save_mevars", "save_all_pars", "save_model", "save_warmup",
  "stan_model_args", "rename", "refresh", "open_progress", "show_messages", "show_exceptions", "verbose", "chain_id",
  "adapt_delta", "max_treedepth", "step_size", "metric", "output_dir", "output_basename", "sample_file",
  "diagnostic_file", "parallel_chains", "threads_per_chain", "sig_figs", "diagnostics", "recompile"
)

brm <- function(formula, data, family = stats::gaussian(), prior = NULL, autocor = NULL, data2 = NULL,
                cov_ranef = NULL, sample_prior = "no", ..., fit = NA, chains = NULL, seed = NA, silent = 1,
                file = NULL, file_compress = TRUE, file_refit = getOption("brms.file_refit", "never"), empty = FALSE,
                ess = NULL, draws = NULL, device = getOption("gpusample.device"), precision = NULL, directory = NULL) {
  file_refit <- match.arg(file_refit, c("never", "always", "on_change"))
  cached_fit <- if (file_refit != "always") read_cached_fit(file)
  if (!is.null(cached_fit) && file_refit == "never") {
    return(cached_fit)
  }
  dots <- list(...)
  further_arguments <- select_model_arguments(dots, silent)
  if (brms::is.brmsfit(fit)) { # as in brms, it replaces the arguments that describe the model
    arguments <- list_model_arguments(fit)
    data_name <- attr(fit$data, "data_name")
  } else {
    data_name <- format_data_name(substitute(data))
    arguments <- capture_environment(c(list(
      formula = convert_to_bform(formula, parent.frame()), data = as.data.frame(data), family = family, prior = prior,
      autocor = autocor, data2 = data2, cov_ranef = cov_ranef, sample_prior = parse_sample_prior(sample_prior)
    ), further_arguments))
  }
  result <- build_empty_brmsfit(arguments, data_name)
  if (empty || identical(as.numeric(chains), 0)) {
    return(if (inherits(result, "error")) stop(result) else result)
  }
  if (!is.null(cached_fit) && is_up_to_date(cached_fit, result, arguments, silent)) {
    return(cached_fit)
  }
  settings <- list(
    chains = chains, ess = ess, draws = draws, device = device, precision = precision, silent = silent, seed = seed,
    directory = directory
  )
  result <- with_workspace(function(workspace) {
    if (inherits(result, "error")) {
      fit_native(arguments, settings, workspace, brms_error = result)
    } else {
      fit_brmsfit(result, settings, workspace)
    }
  })
  result <- write_cached_fit(result, file, file_compress)
  warn_if_untrusted(result)
  result
}

brm_multiple <- function(formula, data, family = stats::gaussian(), prior = NULL, data2 = NULL, ..., combine = TRUE,
                         draws = 1000, seed = NA, file = NULL, file_compress = TRUE,
                         file_refit = getOption("brms.file_refit", "never")) {
  cached_fit <- if (match.arg(file_refit, c("never", "always")) == "never") read_cached_fit(file)
  if (!is.null(cached_fit)) {
    return(cached_fit)
  }
  data_name <- format_data_name(substitute(data))
  data_sets <- list_data_sets(data)
  formula <- convert_to_bform(formula, parent.frame())
  fits <- lapply(seq_along(data_sets), function(index) {
    brm(formula, data_sets[[index]], family, prior, data2 = data2[[index]], ..., draws = draws, seed = seed + index - 1)
  })
  if (combine) write_cached_fit(combine_imputations(fits, data_name), file, file_compress) else fits
}

list_data_sets <- function(data) {
  if (inherits(data, "mids")) {
    return(unclass(mice::complete(data, "all")))
  }
  if (is.data.frame(data) || !is.list(data)) {
    raise_error("data must be a list of data frames, or the result of mice::mice()")
  }
  data
}

combine_imputations <- function(fits, data_name) {
  combined <- brms::combine_models(mlist = fits, check_data = FALSE)
  combined$gpusample$problems <- unique(unlist(lapply(fits, function(fit) fit$gpusample$problems)))
  attr(combined$data, "data_name") <- data_name
  structure(combined, nimp = length(fits), class = c("gpusample_brmsfit", "brmsfit_multiple", "brmsfit"))
}

parse_sample_prior <- function(value) {
  if (is.logical(value)) ifelse(value, "yes", "no") else match.arg(value, c("no", "yes", "only"))
}

# Returns the arguments in dots that describe the model, and reports those that tune Stan once per session.
select_model_arguments <- function(dots, silent) {
  known_names <- c(model_argument_names, stan_argument_names)
  matched_names <- known_names[pmatch(names(dots) %||% character(length(dots)), known_names, duplicates.ok = TRUE)]
  if (anyNA(matched_names)) {
    raise_error("brm() has no argument ", deparse1(names(dots)[is.na(matched_names)][1] %||% ""))
  }
  unreported_names <- setdiff(intersect(matched_names, stan_argument_names), session$reported_names)
  if (length(unreported_names) && silent < 2) {
    message(
      "gpusample ignores these arguments, which only tune Stan: ", toString(unreported_names), ". It samples until ",
      "every variable has a bulk ESS of `ess`, or for `draws` iterations per chain."
    )
    session$reported_names <- c(session$reported_names, unreported_names)
  }
  stats::setNames(dots, matched_names)[matched_names %in% model_argument_names]
}

list_model_arguments <- function(fit) {
  list(
    formula = fit$formula, data = fit$data, prior = fit$prior, data2 = fit$data2, stanvars = fit$stanvars,
    sample_prior = attr(fit$prior, "sample_prior"), drop_unused_levels = !isFALSE(attr(fit$data, "drop_unused_levels"))
  )
}

add_rds_extension <- function(file) if (grepl("[.]rds$", file, ignore.case = TRUE)) file else paste0(file, ".rds")

read_cached_fit <- function(file) {
  if (is.null(file) || !file.exists(file <- add_rds_extension(file))) {
    return(NULL)
  }
  fit <- readRDS(file)
  if (!inherits(fit, c("brmsfit", "gpusample_fit"))) {
    raise_error("file ", file, " holds no fit, but an object of class ", class(fit)[1])
  }
  fit$file <- file
  warn_if_untrusted(fit)
  fit
}

write_cached_fit <- function(fit, file, compress) {
  if (!is.null(file)) {
    fit$file <- add_rds_extension(file)
    saveRDS(fit, fit$file, compress = compress)
  }
  fit
}

is_up_to_date <- function(cached_fit, empty_fit, arguments, silent) {
  if (!brms::is.brmsfit(empty_fit)) {
    return(identical(cached_fit$model_hash, hash_model(translate_native_model(arguments))))
  }
  brms::is.brmsfit(cached_fit) && !brms::brmsfit_needs_refit(
    cached_fit,
    sdata = brms::standata(empty_fit), scode = brms::stancode(empty_fit), data = empty_fit$data, silent = silent > 0
  )
}

format_data_name <- function(expression) strtrim(deparse(expression, nlines = 1), 50)
