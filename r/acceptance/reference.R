# Fits every case of a suite of reference posteriors through gpusample::brm(), and compares the brmsfit with the case's
# expected.csv, epred.csv and loo.csv. It needs python3, which reads the TOML.
# Usage: Rscript reference.R SUITE_DIRECTORY [CASE...]

suppressPackageStartupMessages(library(gpusample))

max_z <- 5 # Monte Carlo standard errors by which a mean may differ
max_width_error <- 0.15 # relative, of a variable's 90% interval
max_sd_error <- 0.3 # relative, of a prediction's sd
max_loo_error <- 2
target_ess <- 4000

read_toml <- function(path) {
  program <- "import json, sys, tomllib; json.dump(tomllib.load(open(sys.argv[1], 'rb')), sys.stdout)"
  jsonlite::parse_json(processx::run("python3", c("-c", program, path))$stdout, simplifyVector = TRUE)
}

# The cases' factors have their levels in byte order.
read_data <- function(path, columns) {
  data <- utils::read.csv(path)
  for (name in names(data)) {
    if (is.character(data[[name]]) || !is.null(columns[[name]])) {
      levels <- columns[[name]]$levels %||% sort(unique(data[[name]]), method = "radix")
      data[[name]] <- factor(data[[name]], levels, ordered = isTRUE(columns[[name]]$ordered))
    }
  }
  data
}

parse_family <- function(text) {
  call <- as.list(str2lang(text))
  do.call(brmsfamily, lapply(call, as.character))
}

parse_formula <- function(text, family) {
  if (family$family == "multinomial") { # brms needs the totals
    text <- sub("^cbind[(](.*?)[)] ~", "cbind(\\1) | trials(rowSums(cbind(\\1))) ~", text)
  }
  parts <- lapply(str2expression(text), eval, globalenv())
  if (length(parts) == 1) parts[[1]] else do.call(bf, parts)
}

# Converts "target ~ distribution" to brms's calls, through the target that each row of brms's priors stands for.
convert_prior <- function(text, defaults) {
  if (!grepl("~", text, fixed = TRUE)) {
    return(eval(str2lang(text)))
  }
  sides <- trimws(strsplit(text, "~", fixed = TRUE)[[1]])
  join <- function(separator, left, right) paste0(left, ifelse(nzchar(left) & nzchar(right), separator, ""), right)
  suffixes <- join("_", sub("^mu.*", "", defaults$dpar), defaults$coef)
  targets <- ifelse(
    defaults$class == "sd",
    join("__", join("_", "sd", defaults$group), ifelse(nzchar(defaults$coef), suffixes, "")),
    join("_", join("_", defaults$class, defaults$group), suffixes)
  )
  rows <- defaults[targets == sides[1], ]
  if (!nrow(rows)) {
    return(NULL)
  }
  lower_bound <- if (startsWith(sides[2], "weibull")) 0 else NA
  set_prior(sub("^flat$", "", sides[2]), rows$class, rows$coef, rows$group, dpar = rows$dpar, lb = lower_bound)
}

# Returns NULL if brms cannot express the case's priors.
fit_case <- function(case, model) {
  data <- read_data(file.path(case, model$data), model$columns)
  data2 <- lapply(model$data2, function(file) {
    as.matrix(utils::read.csv(file.path(case, file), row.names = 1, check.names = FALSE))
  })
  family <- parse_family(model$family)
  formula <- parse_formula(model$formula, family)
  priors <- lapply(model$priors, convert_prior, default_prior(formula, data, family, data2 = data2))
  if (any(lengths(priors) == 0)) {
    return(NULL)
  }
  prior <- do.call(c, unname(priors))
  gpusample::brm(formula, data, family, prior, data2 = data2, ess = target_ess, seed = 1, silent = 2)
}

list_failures <- function(labels, errors, tolerance, quantity) {
  sprintf("%s: %s is %.2f", labels, quantity, errors)[is.na(errors) | abs(errors) >= tolerance]
}

# draws is an array of iterations, chains and the rows of expected.
compare_means <- function(labels, draws, expected) {
  # An inflated standard error must not widen the tolerance.
  mcse <- pmin(suppressWarnings(apply(draws, 3, posterior::mcse_mean)), expected$sd / 30)
  list_failures(labels, (apply(draws, 3, mean) - expected$mean) / sqrt(mcse^2 + expected$mcse_mean^2), max_z, "z")
}

compare_posterior <- function(fit, expected) {
  draws <- unclass(as_draws_array(fit))[, , expected$variable, drop = FALSE]
  widths <- apply(draws, 3, function(values) diff(stats::quantile(values, c(0.05, 0.95))))
  c(
    compare_means(expected$variable, draws, expected),
    list_failures(expected$variable, widths / (expected$q95 - expected$q5) - 1, max_width_error, "the width's error")
  )
}

compare_predictions <- function(fit, newdata, expected) {
  predicted <- posterior_epred(fit, newdata = newdata)
  layers <- as.character(expected$category %||% gsub("[^[:alnum:]]", "", expected$response))
  draws <- vapply(seq_len(nrow(expected)), function(index) {
    if (length(layers)) predicted[, expected$row[index], layers[index]] else predicted[, expected$row[index]]
  }, numeric(ndraws(fit)))
  labels <- paste("prediction", expected$row, layers)
  c(
    compare_means(labels, array(draws, c(niterations(fit), nchains(fit), nrow(expected))), expected),
    list_failures(labels, apply(draws, 2, stats::sd) / expected$sd - 1, max_sd_error, "the sd's error")
  )
}

compare_loo <- function(fit, expected) {
  expected <- expected[expected$quantity != "max_pareto_k", ]
  estimates <- suppressWarnings(loo(fit))$estimates[expected$quantity, "Estimate"]
  list_failures(expected$quantity, estimates - expected$estimate, max_loo_error, "the error")
}

# Returns the failures, or NA if brms cannot express the case.
check_case <- function(case) {
  model <- read_toml(file.path(case, "model.toml"))
  fit <- suppressWarnings(fit_case(case, model))
  if (is.null(fit)) {
    return(NA)
  }
  stopifnot(inherits(fit, "brmsfit"))
  has_file <- function(name) file.exists(file.path(case, name))
  read_expected <- function(name) utils::read.csv(file.path(case, name))
  c(
    fit$gpusample$problems,
    compare_posterior(fit, read_expected("expected.csv")),
    if (has_file("epred.csv")) {
      compare_predictions(fit, read_data(file.path(case, "newdata.csv"), model$columns), read_expected("epred.csv"))
    },
    if (has_file("loo.csv")) compare_loo(fit, read_expected("loo.csv"))
  )
}

main <- function(arguments) {
  suite <- arguments[1]
  cases <- if (length(arguments) > 1) file.path(suite, arguments[-1]) else list.dirs(suite, recursive = FALSE)
  has_failed <- vapply(cases, function(case) {
    seconds <- system.time(failures <- tryCatch(check_case(case), error = conditionMessage))[["elapsed"]]
    has_failed <- length(failures) && !anyNA(failures)
    outcome <- if (anyNA(failures)) "skipped: brms has no such prior" else "ok"
    if (has_failed) {
      outcome <- paste("FAIL", paste(utils::head(failures, 3), collapse = "; "))
    }
    cat(sprintf("%-28s %6.1f s  %s\n", basename(case), seconds, outcome))
    has_failed
  }, TRUE)
  cat(sum(has_failed), "of", length(cases), "cases fail\n")
  length(cases) > 0 && !any(has_failed)
}

if (sys.nframe() == 0) {
  quit(status = !main(commandArgs(trailingOnly = TRUE)))
}
