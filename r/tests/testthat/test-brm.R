list_workspaces <- function() dir(tempdir(), "^gpusample-")

test_that("a seed, or else R's generator, decides the draws", {
  sample_draws <- function(...) as.matrix(brm(y ~ x, test_data, ..., silent = 2, device = "cpu"))
  expect_identical(sample_draws(seed = 1e5), sample_draws(seed = 1e5))
  expected <- withr::with_seed(1, sample_draws())
  expect_identical(withr::with_seed(1, sample_draws()), expected)
  expect_false(identical(withr::with_seed(2, sample_draws()), expected))
})

test_that("Stan's arguments are reported once, and unknown ones are errors", {
  session$reported_names <- NULL
  fit_empty <- function(...) brm(y ~ x, test_data, ..., empty = TRUE)
  expect_message(fit_empty(iter = 10, cores = 2, backend = "cmdstanr"), "iter, cores, backend")
  expect_silent(fit_empty(iter = 10))
  expect_error(fit_empty(famly = poisson()), "no argument \"famly\"")
})

test_that("bad input is an error with gpusample's message, and leaves no files", {
  expect_error(fit_briefly(y ~ (1 | arms)), "no column \"arms\"; did you mean \"arm\"", class = "gpusample_input_error")
  expect_error(fit_briefly(y ~ x, family = poisson()), "poisson needs", class = "gpusample_input_error")
  expect_error(fit_briefly(y ~ x + I(2 * x)), "b_I2MUx", class = "gpusample_input_error")
  expect_error(fit_briefly(y ~ x, family = mixture(gaussian, gaussian, order = TRUE)), "mixture.*brms")
  expect_error(fit_briefly(y ~ s(x), knots = list(x = 1:10)), "knots")
  expect_length(list_workspaces(), 0)
})

test_that("an untrusted fit warns, and carries its problems", {
  expect_warning(fit <- brm(y ~ x, test_data, draws = 10, device = "cpu"), class = "gpusample_untrusted")
  expect_match(fit$gpusample$problems, "ESS", all = FALSE)
  expect_warning(summary(fit), class = "gpusample_untrusted") |> suppressWarnings()
})

test_that("file caches a fit", {
  path <- file.path(withr::local_tempdir(), "fit")
  fit_cached <- function(formula, ...) brm(formula, test_data, file = path, ..., silent = 2, device = "cpu")
  expected <- as.matrix(fit_cached(y ~ x))
  expect_true(file.exists(paste0(path, ".rds")))
  expect_identical(as.matrix(fit_cached(y ~ z)), expected)
  expect_identical(as.matrix(fit_cached(y ~ x, file_refit = "on_change")), expected)
  expect_contains(variables(fit_cached(y ~ z, file_refit = "on_change")), "b_z")
  expected <- as_draws(fit_cached(y ~ rw(w), file_refit = "always"))
  expect_identical(as_draws(fit_cached(y ~ rw(w), file_refit = "on_change")), expected)
})

test_that("a missing binary and another version are clear errors", {
  skip_on_os("windows")
  path <- file.path(withr::local_tempdir(), "gpusample")
  withr::local_options(gpusample.binary = path)
  expect_error(fit_briefly(y ~ x), "not found.*go install", class = "gpusample_binary_error")
  writeLines(c("#!/bin/sh", "echo gpusample version 0.0.1+abc"), path)
  Sys.chmod(path, "0700")
  expect_error(fit_briefly(y ~ x), "has version 0.0.1\\.", class = "gpusample_binary_error")
})

test_that("an interrupt stops the binary and keeps a private checkpoint, from which the fit resumes", {
  skip_on_os("windows")
  fit_slowly <- function(...) brm(y ~ x + (1 | g), test_data, chains = 2, device = "cpu", ...)
  modes <- NULL
  local_mocked_bindings(parse_json = function(line) {
    event <- jsonlite::parse_json(line)
    if (is.null(modes) && identical(event$phase, "sampling")) {
      modes <<- format(file.mode(file.path(tempdir(), list_workspaces())))
      tools::pskill(Sys.getpid(), tools::SIGINT)
    }
    event
  })
  messages <- capture_messages(
    outcome <- tryCatch(fit_slowly(draws = 1e6), interrupt = function(condition) "interrupted")
  )
  directory <- str2lang(sub(".*directory = ", "", messages[length(messages)]))
  withr::defer(unlink(directory, recursive = TRUE))
  expect_equal(outcome, "interrupted")
  expect_equal(c(modes, format(file.mode(directory))), c("700", "700"))
  expect_length(list_workspaces(), 0)
  expect_error(fit_slowly(directory = directory, prior = prior(normal(0, 1))), class = "gpusample_input_error")
  expect_s3_class(fit_slowly(directory = directory, ess = 1000, silent = 2), "brmsfit")
  expect_true(file.exists(file.path(directory, "fit.json")))
})
