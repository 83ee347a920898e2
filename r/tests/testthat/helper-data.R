simulate_data <- function(row_count = 96) {
  withr::local_seed(1)
  rows <- seq_len(row_count)
  data <- data.frame(
    x = stats::rnorm(row_count), z = stats::runif(row_count), w = 1 + rows %% 3, n = 8L,
    f = factor(sample(c("low", "mid", "top"), row_count, TRUE), c("top", "low", "mid")),
    o = ordered(sample(4, row_count, TRUE), labels = c("never", "rarely", "often", "always")),
    g = factor(rep_len(letters[1:8], row_count), letters[8:1]), h = sample(letters[4:11], row_count, TRUE),
    time = sample(row_count), flag = rows %% 2 == 0
  )
  data$arm <- ifelse(as.integer(data$g) > 4, "treated", "control")
  predictor <- data$x / 2 + sin(4 * data$z) / 2 + (as.integer(data$g) - 4) / 5
  data$y <- predictor + stats::rnorm(row_count, sd = 0.5)
  data$y2 <- data$y / 2 + stats::rnorm(row_count)
  data$positive <- exp(data$y) + 0.2
  data$count <- stats::rpois(row_count, exp(predictor))
  data$successes <- stats::rbinom(row_count, data$n, stats::plogis(predictor))
  data$share <- stats::plogis(data$y)
  data
}

test_data <- simulate_data()

# Returns a brmsfit with too few draws to trust. brm() has compared its log_lik() with the binary's.
fit_briefly <- function(formula, ..., data = test_data) {
  withCallingHandlers(
    brm(formula, data, ..., chains = 2, draws = 20, seed = 1, silent = 2, device = "cpu"),
    gpusample_untrusted = function(condition) invokeRestart("muffleWarning")
  )
}

expect_brmsfit <- function(formula, ...) {
  testthat::expect_no_warning(fit <- fit_briefly(formula, ...))
  testthat::expect_s3_class(fit, "brmsfit")
  invisible(fit)
}

# Compares posterior means with least squares, which they equal under flat priors.
expect_least_squares <- function(formula, data = test_data) {
  fit <- brm(formula, data, seed = 1, silent = 2, device = "cpu", prior = set_prior("", class = "Intercept"))
  reference <- summary(stats::lm(formula, data))$coefficients
  testthat::expect_lt(max(abs(fixef(fit)[, "Estimate"] - reference[, 1]) / reference[, 2]), 0.15)
  invisible(fit)
}
