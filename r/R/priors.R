# Translates priors, and adds the draws of sample_prior = "yes".

prior_fields <- c("class", "coef", "group", "resp", "dpar", "nlpar", "lb", "ub")

# A brmsfit gets its default priors spelled out too, so that prior_summary() states what was sampled.
translate_priors <- function(arguments, environment, is_brmsfit) {
  constants <- list_stanvar_constants(arguments$stanvars)
  prior <- arguments$prior
  if (!brms::is.brmsprior(prior)) {
    return(I(as.character(prior)))
  }
  if (any(is_code <- !nzchar(prior$class))) {
    refuse_feature("Stan code, as in the prior ", prior$prior[is_code][1], ",")
  }
  prior <- as.data.frame(prior)[prior$source == "user" | is_brmsfit & nzchar(prior$prior), ]
  values <- c(constants, arguments$data2)
  I(vapply(seq_len(nrow(prior)), function(row) {
    fields <- Filter(function(field) !is.na(field) && nzchar(field), as.list(prior[row, prior_fields]))
    bounds <- intersect(names(fields), c("lb", "ub"))
    fields[bounds] <- lapply(fields[bounds], substitute_constants, constants)
    distribution <- substitute_constants(evaluate_prior_arguments(prior$prior[row], values, environment), constants)
    sprintf("set_prior(%s)", paste(c(format_code(distribution), format_arguments(fields)), collapse = ", "))
  }, ""))
}

list_stanvar_constants <- function(stanvars) {
  for (stanvar in stanvars) {
    if (stanvar$block != "data") {
      refuse_feature("Stan code, as in stanvar(block = \"", stanvar$block, "\"),")
    }
  }
  lapply(unclass(stanvars), function(stanvar) stanvar$sdata)
}

# brms evaluates the arguments of these three priors in R, and passes all others to Stan as text.
evaluate_prior_arguments <- function(text, values, environment) {
  if (!grepl("^\\s*(dirichlet|horseshoe|R2D2)\\s*[(]", text)) {
    return(text)
  }
  call <- str2lang(text)
  arguments <- lapply(as.list(call)[-1], eval, values, environment)
  arguments$main <- NULL
  format_code(as.call(c(call[[1]], if (is_call_to(call, "dirichlet")) as.double(unlist(arguments)) else arguments)))
}

# Replaces `name` and `name[index]` in Stan code. A real keeps a decimal point, which decides the kind of a division.
substitute_constants <- function(text, constants) {
  for (name in names(constants)) {
    matches <- gregexpr(paste0("\\b", name, "\\b(?!\\s*[(=])(\\s*\\[[0-9, ]+\\])?"), text, perl = TRUE)
    regmatches(text, matches) <- lapply(regmatches(text, matches), vapply, function(reference) {
      value <- eval(str2lang(reference), constants)
      if (length(value) != 1) {
        raise_error("The stanvar ", name, " has ", length(value), " values; give each coefficient a prior of its own")
      }
      sprintf(if (is.integer(value)) "(%d)" else "(%.17e)", value)
    }, "")
  }
  text
}

# Returns a draw of each prior_ variable of the Stan code for each posterior draw, under brms's names.
sample_prior_variables <- function(fit, sampled) {
  code <- strsplit(brms::stancode(fit), "\n", fixed = TRUE)[[1]]
  pattern <- "^  \\S+ (prior_\\w+) = (\\w+)_rng([(].*[)])(\\[1, 2\\])?;$" # the name, distribution and arguments
  declarations <- Filter(length, regmatches(code, regexec(pattern, code)))
  if (!length(declarations)) {
    return(NULL)
  }
  values <- unclass(brms::standata(fit))
  responses <- Filter(is.numeric, values[grepl("^Y(_|$)", names(values))])
  values[paste0("min_", names(responses))] <- lapply(responses, min)
  values <- c(values, stan_functions)
  evaluate <- function(text) eval(str2lang(text), values, asNamespace("brms"))
  statements <- vapply(declarations, function(declaration) {
    name <- declaration[2]
    distribution <- declaration[3]
    arguments <- as.double(evaluate(paste0("c", declaration[4])))
    if (distribution == "lkj_corr") { # a correlation's marginal is a symmetric beta, moved to [-1, 1] below
      distribution <- "beta"
      arguments <- rep(arguments[2] - 1 + arguments[1] / 2, 2)
    }
    statement <- paste(name, "~", format_code(as.call(c(as.name(distribution), arguments))))
    paste(c(statement, format_arguments(lapply(find_prior_bounds(code, name), evaluate))), collapse = ", ")
  }, "")
  flags <- format_flags(list(draws = nrow(sampled$draws), seed = sampled$manifest$seed, format = "csv"))
  path <- run_binary(c("sample-prior", paste0("--prior=", statements), flags), sampled$workspace)
  draws <- as.matrix(utils::read.csv(path, check.names = FALSE))
  correlations <- unlist(lapply(declarations, function(declaration) declaration[2][declaration[3] == "lkj_corr"]))
  draws[, correlations] <- 2 * draws[, correlations] - 1
  thresholds <- sampled$draws[, grepl("Intercept[", colnames(sampled$draws), fixed = TRUE), drop = FALSE]
  fit$fit <- build_stanfit(cbind(draws, thresholds)) # brms counts the thresholds when it renames cs()
  as.matrix(brms::rename_pars(fit), variable = "^prior_", regex = TRUE)
}

# Reads the bounds of a prior_ variable from the loop that rejects its draws beyond them.
find_prior_bounds <- function(code, name) {
  loops <- grep(paste0("^  while [(]", name, " [<>] "), code, value = TRUE)
  conditions <- unlist(strsplit(sub("^  while [(](.*)[)] [{]$", "\\1", loops), " || ", fixed = TRUE))
  stats::setNames(as.list(sub("^\\w+ [<>] ", "", conditions)), ifelse(grepl("^\\w+ <", conditions), "lb", "ub"))
}
