# Builds a brmsfit from the binary's draws.

# Returns brms's object without draws, or the error that says why brms cannot express the model. The mock backend
# keeps any function of brms from compiling the Stan code.
build_empty_brmsfit <- function(arguments, data_name) {
  for (name in c("knots", "stan_funs", "cov_ranef")) {
    if (length(arguments[[name]])) {
      refuse_feature("The argument ", name)
    }
  }
  if (uses_function(arguments$formula, "rw")) {
    return(simpleError("it has no rw()"))
  }
  arguments$data <- convert_text_groups(arguments)
  call <- as.call(c(
    quote(brms::brm), lapply(stats::setNames(nm = names(arguments)), as.name),
    list(empty = TRUE, backend = "mock", threads = NULL, opencl = NULL, algorithm = "sampling")
  ))
  fit <- tryCatch(eval(call, arguments, baseenv()), error = identity)
  if (inherits(fit, "error")) {
    return(fit)
  }
  if (any(vapply(list_responses(fit$formula), has_cox_bounds, TRUE))) {
    return(simpleError("it evaluates a cox model's baseline hazard at the response, and not at the bounds"))
  }
  if (any(vapply(list_exact_points(fit), anyDuplicated, 0) > 0)) {
    return(simpleError("its exact gp(gr = FALSE) has a singular covariance where points repeat"))
  }
  attr(fit$data, "data_name") <- data_name
  fit$data <- freeze_model_frame(fit$data, arguments$data)
  class(fit) <- c("gpusample_brmsfit", class(fit))
  fit
}

# brms converts a grouping column of text to a factor many times, which takes seconds in a million rows.
convert_text_groups <- function(arguments) {
  formulas <- list_formulas(arguments$formula)
  grouping_names <- unlist(lapply(lapply(formulas, get_right_side), list_grouping_names))
  all_names <- unlist(lapply(formulas, all.vars, unique = FALSE))
  for (name in intersect(grouping_names, names(arguments$data))) {
    is_only_grouping <- sum(all_names == name) == sum(grouping_names == name)
    if (is.character(arguments$data[[name]]) && is_only_grouping && !isFALSE(arguments$drop_unused_levels)) {
      arguments$data[[name]] <- convert_to_factor(arguments$data[[name]])
    }
  }
  arguments$data
}

has_cox_bounds <- function(response) {
  left_side <- response$formula[[2]]
  has_interval <- has_call_to(left_side, c("cens", "resp_cens"), min_argument_count = 2)
  response$family$family == "cox" && (has_interval || has_call_to(left_side, c("trunc", "resp_trunc")))
}

# brms evaluates the model frame's predvars in new rows, where factor(x) would lose levels and mean(x) would be that of
# those rows. This makes them code new rows as the fitted ones.
freeze_model_frame <- function(data, original_data) {
  terms <- attr(data, "terms")
  calls <- attr(terms, "predvars")
  for (index in which(vapply(calls, is.call, TRUE))) {
    values <- data[[index - 1]]
    calls[[index]] <- freeze_arguments(calls[[index]], original_data, environment(terms))
    if (is.factor(values) && !is.null(attr(values, "contrasts"))) {
      calls[[index]] <- bquote(base::structure(
        base::factor(.(calls[[index]]), levels = .(levels(values)), ordered = .(is.ordered(values))),
        contrasts = .(attr(values, "contrasts"))
      ))
    }
  }
  attr(attr(data, "terms"), "predvars") <- calls
  data
}

fit_brmsfit <- function(fit, settings, workspace) {
  model <- translate_model(list_model_arguments(fit), is_brmsfit = TRUE)
  sampled <- sample_model(model, settings, workspace)
  fit$gpusample <- describe_sampling(sampled, settings)
  draws <- arrange_variables(sampled$draws, fit)
  draws <- convert_lagged_residuals(convert_smooths(draws, fit, sampled), fit)
  converted <- convert_exact_processes(draws, fit)
  draws <- converted$draws
  fit$gpusample$length_scale_names <- converted$length_scale_names
  verify_brmsfit(fit, draws, sampled, model)
  statistics <- read_draws(file.path(sampled$directory, "sampler.arrow"))
  prior_draws <- if (attr(fit$prior, "sample_prior") == "yes") sample_prior_variables(fit, sampled)
  draws <- cbind(draws, prior_draws, lp__ = statistics[, "lp__"])
  fit$fit <- build_stanfit(draws, statistics[, colnames(statistics) != "lp__"], sampled$manifest)
  fit
}

# Joins a parameter, a response and a non-linear parameter, as in the names of brms's variables.
format_prefix <- function(dpar, resp, nlpar) {
  gsub("^_|_$", "", gsub("__", "_", paste(sub("^mu$", "", dpar), resp, nlpar, sep = "_"), fixed = TRUE))
}

add_prefix <- function(stem, separator, prefix) ifelse(nzchar(prefix), paste0(stem, separator, prefix), stem)

# Lists each linear predictor's entry in brms's basis, named by its prefix.
list_bases <- function(fit) {
  responses <- fit$basis$resps %||% stats::setNames(list(fit$basis), "")
  unlist(unname(Map(function(basis, resp) {
    dpars <- names(basis$dpars)
    nlpars <- names(basis$nlpars)
    prefixes <- format_prefix(c(dpars, character(length(nlpars))), resp, c(character(length(dpars)), nlpars))
    stats::setNames(c(list(), basis$dpars, basis$nlpars), prefixes)
  }, responses, names(responses))), recursive = FALSE)
}

format_level <- function(levels) gsub("[ \t\r\n]", ".", levels)

select_variables <- function(draws, names) {
  indices <- match(names, colnames(draws))
  if (anyNA(indices)) {
    raise_error("brms expects the variable ", names[is.na(indices)][1], ", which gpusample lacks; please report it")
  }
  draws[, indices, drop = FALSE]
}

# Gives the variables brms's order. brms matches group effects to levels by position.
arrange_variables <- function(draws, fit) {
  colnames(draws) <- rename_correlations(decode_labels(colnames(draws)), fit$ranef)
  classes <- sub("[_[].*", "", colnames(draws))
  is_latent <- classes %in% c("s", "zgp", "Ymi", "Yl", "Xme", "err")
  is_main <- !is_latent & !classes %in% c("r", "rcar")
  main_names <- colnames(draws)[is_main][order(match(classes[is_main], c("b", "bs", "bsp", "bcs")))]
  names <- c(main_names, list_group_effects(fit$ranef), colnames(draws)[is_latent])
  cbind(select_variables(draws, names), select_spatial_effects(draws, fit))
}

list_group_effects <- function(ranef) {
  unlist(lapply(seq_len(nrow(ranef)), function(row) {
    effect <- ranef[row, ]
    stem <- add_prefix(paste0("r_", effect$group), "__", format_prefix(effect$dpar, effect$resp, effect$nlpar))
    paste0(stem, "[", format_level(attr(ranef, "levels")[[effect$group]]), ",", effect$coef, "]")
  }))
}

# Swaps the two effects in the name of a correlation where brms orders them otherwise, as it does those of mo().
rename_correlations <- function(names, ranef) {
  for (effects in split(as.data.frame(ranef), ranef$id)) {
    if (nrow(effects) > 1 && effects$cor[1]) {
      labels <- sub("^_", "", paste0(format_prefix(effects$dpar, effects$resp, effects$nlpar), "_", effects$coef))
      pairs <- utils::combn(labels, 2)
      stem <- paste0("cor_", effects$group[1])
      indices <- match(paste(stem, pairs[2, ], pairs[1, ], sep = "__"), names)
      names[indices[!is.na(indices)]] <- paste(stem, pairs[1, ], pairs[2, ], sep = "__")[!is.na(indices)]
    }
  }
  names
}

# brms numbers the regions of car(), and gpusample labels them.
select_spatial_effects <- function(draws, fit) {
  bases <- Filter(function(basis) length(basis$ac$locations), list_bases(fit))
  do.call(cbind, unname(Map(function(basis, stem) {
    effects <- select_variables(draws, paste0(stem, "[", format_level(basis$ac$locations), "]"))
    colnames(effects) <- paste0(stem, "[", seq_len(ncol(effects)), "]")
    effects
  }, bases, add_prefix("rcar", "_", names(bases)))))
}

# draws has a row per draw, ordered by chain, and statistics has the sampler's for the same rows.
build_stanfit <- function(draws, statistics = draws[, 0], manifest = list(chains = 1L, warmup = 0L, seed = 0)) {
  iteration_count <- nrow(draws) %/% manifest$chains
  stems <- rle(sub("\\[.*", "", colnames(draws)))
  is_array <- grepl("[", colnames(draws)[cumsum(stems$lengths)], fixed = TRUE)
  dimensions <- Map(function(size, is_array) size[is_array], stems$lengths, is_array)
  names(dimensions) <- make.unique(stems$values)
  sampler_arguments <- lapply(seq_len(manifest$chains), function(chain) {
    list(
      chain_id = chain, iter = manifest$warmup + iteration_count, warmup = manifest$warmup, thin = 1L,
      seed = manifest$seed, method = "sampling", algorithm = "NUTS", sampler_t = "NUTS(diag_e)", save_warmup = FALSE,
      control = list(adapt_delta = 0.8, max_treedepth = 10)
    )
  })
  samples <- lapply(sampler_arguments, function(arguments) {
    rows <- (arguments$chain_id - 1) * iteration_count + seq_len(iteration_count)
    split_columns <- function(x) stats::setNames(lapply(seq_len(ncol(x)), function(j) unname(x[rows, j])), colnames(x))
    structure(
      split_columns(draws),
      sampler_params = split_columns(statistics), args = arguments,
      elapsed_time = c(warmup = manifest$seconds$warmup, sample = manifest$seconds$sampling)
    )
  })
  methods::new(
    "stanfit",
    model_name = "gpusample", model_pars = names(dimensions), par_dims = dimensions, mode = 0L,
    stan_args = sampler_arguments, date = date(), .MISC = new.env(parent = emptyenv()),
    sim = list(
      samples = samples, chains = manifest$chains, iter = manifest$warmup + iteration_count, warmup = manifest$warmup,
      thin = 1L, n_save = rep(iteration_count, manifest$chains), warmup2 = integer(manifest$chains),
      permutation = rep(list(seq_len(iteration_count)), manifest$chains), pars_oi = names(dimensions),
      dims_oi = dimensions, fnames_oi = colnames(draws), n_flatnames = ncol(draws)
    )
  )
}
