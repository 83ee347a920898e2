# Times a maximum-likelihood fit with default settings, and prints one JSON line.
# Usage: Rscript point_estimate.R lme4|glmmTMB DATA FORMULA FAMILY [FACTOR_COLUMN...]
arguments <- commandArgs(trailingOnly = TRUE)
package <- arguments[1]
formula_text <- arguments[3]
family_name <- arguments[4]

exit_unsupported <- function(feature) {
  cat(sprintf('{"unsupported": %s}\n', encodeString(feature, quote = '"')))
  quit()
}

is_call_to <- function(expression, name) is.call(expression) && identical(expression[[1]], as.name(name))

# Returns TRUE if expression contains a term such as (1 | p | g).
has_correlation_label <- function(expression) {
  is.call(expression) &&
    (is_call_to(expression, "|") && is_call_to(expression[[2]], "|") ||
       any(vapply(as.list(expression), has_correlation_label, logical(1))))
}

formulas <- lapply(parse(text = formula_text), as.formula, env = globalenv())
formula <- formulas[[1]]
families <- list(
  gaussian = gaussian(), lognormal = gaussian(), bernoulli = binomial(), binomial = binomial(), poisson = poisson(),
  negbinomial = "nbinom2"
)
if (!family_name %in% names(families)) exit_unsupported(paste("the family", family_name))
if ("rw" %in% unlist(lapply(formulas, all.names))) exit_unsupported("a random walk")
if (any(vapply(formulas, has_correlation_label, logical(1)))) exit_unsupported("correlations between terms")
if (is_call_to(formula[[2]], "|")) exit_unsupported("an addition to the response")
if (length(formulas) > 1 && package == "lme4") exit_unsupported("a second formula")
group_terms <- unlist(lapply(formulas, reformulas::findbars))
if (length(group_terms) == 0 && package == "lme4") exit_unsupported("a model without group terms")
if (family_name == "lognormal") formula[[2]] <- call("log", formula[[2]])

data <- read.csv(arguments[2], check.names = FALSE, stringsAsFactors = TRUE)
group_columns <- unlist(lapply(group_terms, function(term) all.vars(term[[3]])))
factor_columns <- intersect(c(group_columns, arguments[-(1:4)]), names(data))
data[factor_columns] <- lapply(data[factor_columns], factor)

fit_model <- function() {
  family <- families[[family_name]]
  if (package == "glmmTMB") {
    if (family_name == "negbinomial") family <- glmmTMB::nbinom2()
    dispersion_formula <- if (length(formulas) > 1) formulas[[2]][-2] else ~1
    glmmTMB::glmmTMB(formula, data, family = family, dispformula = dispersion_formula)
  } else if (family_name == "negbinomial") {
    lme4::glmer.nb(formula, data)
  } else if (family$family == "gaussian") {
    lme4::lmer(formula, data, REML = FALSE)
  } else {
    lme4::glmer(formula, data, family = family)
  }
}

invisible(loadNamespace(package))
warning_count <- 0
count_warning <- function(condition) {
  warning_count <<- warning_count + 1
  invokeRestart("muffleWarning")
}
# bench enforces -peer-timeout-ratio between the two timer lines.
cat("timer: start\n")
flush(stdout())
seconds <- system.time(fit <- withCallingHandlers(fit_model(), warning = count_warning))[["elapsed"]]
cat("timer: stop\n")
flush(stdout())
cat(sprintf(
  '{"seconds": %.3f, "device": "cpu", "remarks": "point estimate; log-likelihood %.1f; %d warnings"}\n',
  seconds, as.numeric(logLik(fit)), warning_count
))
