fit <- brm(y ~ x + f + (x | g), test_data, seed = 1, silent = 2, device = "cpu")
compute_mean <- function(name) mean(as.data.frame(fit)[[name]])

test_that("brms's post-processing works", {
  expect_no_warning(expect_output(print(fit), "Data: test_data .*sd\\(Intercept\\)"))
  expect_equal(VarCorr(fit)$g$cor["x", "Estimate", "Intercept"], compute_mean("cor_g__Intercept__x"))
  expect_equal(coef(fit)$g["c", "Estimate", "x"], compute_mean("b_x") + compute_mean("r_g[c,x]"))
  expect_named(conditional_effects(fit, resolution = 5), c("x", "f"))
  expect_s3_class(pp_check(fit, ndraws = 3), "ggplot")
  other_fit <- fit
  expect_setequal(rownames(suppressWarnings(loo(fit, other_fit))$diffs), c("fit", "other_fit"))
  expect_equal(dim(as.array(fit$fit)), c(niterations(fit), nchains(fit), nvariables(fit)))
  expect_equal(dim(rstan::extract(fit$fit, "r_g")$r_g), c(ndraws(fit), 16))
})

test_that("bayesplot finds the sampler's statistics", {
  skip_if_not_installed("bayesplot")
  expect_s3_class(mcmc_plot(fit, type = "nuts_divergence"), "bayesplot_grid")
  expect_true(all(nuts_params(fit, pars = "n_leapfrog__")$Value >= 1))
  expect_lt(max(rhat(fit)), 1.05)
})

test_that("tidybayes works", {
  skip_if_not_installed("tidybayes")
  effects <- tidybayes::spread_draws(fit, r_g[g, term])
  expect_equal(mean(effects$r_g[effects$g == "c" & effects$term == "x"]), compute_mean("r_g[c,x]"))
  expect_equal(nrow(tidybayes::add_epred_draws(test_data[1:2, ], fit, ndraws = 5)), 10)
})

test_that("emmeans works", {
  skip_if_not_installed("emmeans")
  contrast <- summary(emmeans::contrast(emmeans::emmeans(fit, "f"), "trt.vs.ctrl"), point.est = mean)
  expect_equal(contrast$estimate, c(compute_mean("b_flow"), compute_mean("b_fmid")))
})

test_that("marginaleffects works", {
  skip_if_not_installed("marginaleffects")
  expect_no_warning(comparison <- marginaleffects::avg_comparisons(fit, variables = "x", re_formula = NA))
  expect_equal(comparison$estimate, median(as.data.frame(fit)$b_x))
})

test_that("update() refits with gpusample", {
  smaller_data <- test_data[1:60, ]
  expect_silent(updated <- update(fit, . ~ . - f + z, newdata = smaller_data, prior = prior(constant(2), coef = z)))
  expect_s3_class(updated, "gpusample_brmsfit")
  expect_equal(fixef(updated)["z", "Estimate"], 2)
  expect_equal(rownames(fixef(updated)), c("Intercept", "x", "z"))
  expect_output(print(updated), "Data: smaller_data \\(Number of observations: 60\\)")
  expect_equal(family(update(fit, y ~ 1, family = student()))$family, "student")
})

test_that("kfold(), reloo and moment matching refit with gpusample", {
  withr::local_seed(1)
  data <- data.frame(y = c(stats::qnorm(stats::ppoints(19)), 9))
  outlier_fit <- brm(y ~ 1, data, silent = 2, device = "cpu")
  folds <- suppressMessages(add_criterion(outlier_fit, "kfold", folds = rep(1:2, 10)))$criteria$kfold
  expect_equal(which.min(folds$pointwise[, "elpd_kfold"]), 20)
  expect_message(refitted <- loo(outlier_fit, reloo = TRUE), "refit 1 times") |> suppressMessages()
  expect_lt(refitted$pointwise[20, "elpd_loo"], -10)
  expect_message(loo(outlier_fit, moment_match = TRUE), "gpusample refits") |> suppressMessages()
  expect_error(bridge_sampler(outlier_fit), "needs Stan")
})

test_that("every fold gets as many draws as the fit has", {
  longer_fit <- update(fit, y ~ 1, ess = 3000)
  longer_fit$gpusample$settings$ess <- 200
  folds <- suppressMessages(kfold(longer_fit, K = 2, save_fits = TRUE))
  expect_equal(vapply(folds$fits[, "fit"], ndraws, 0), rep(ndraws(longer_fit), 2))
  expect_equal(attr(folds, "model_name"), "longer_fit")
})

test_that("brm_multiple() pools the fits", {
  data_sets <- list(test_data, transform(test_data, y = y + 10))
  pooled <- brm_multiple(y ~ 1, data_sets, seed = 1, silent = 2, device = "cpu")
  expect_s3_class(pooled, "brmsfit_multiple")
  expect_equal(fixef(pooled)[, "Estimate"], mean(test_data$y) + 5, tolerance = 0.01)
  expect_equal(nchains(update(pooled, . ~ x, newdata = data_sets)), nchains(pooled))
})

test_that("a mismatch with brms stops the fit", {
  list_effects <- list_group_effects
  local_mocked_bindings(list_group_effects = function(ranef) rev(list_effects(ranef)))
  expect_error(fit_briefly(y ~ (1 | g)), class = "gpusample_mismatch_error")
  expect_error(fit_briefly(y * 1e9 ~ (1 | g)), class = "gpusample_mismatch_error")
  expect_error(fit_briefly(y ~ (1 | g), data = simulate_data(2001)), class = "gpusample_mismatch_error")
})
