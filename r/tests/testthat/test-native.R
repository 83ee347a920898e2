data <- transform(test_data, day = as.Date("2030-01-01") + time %% 8)
contrasts(data$f) <- cbind(c(1, -1, 0), c(2, 2, -4))
formula <- y ~ f + poly(z, 2) + I(x - mean(x)) + rw(day) + (1 | g)
fit <- brm(formula, data, seed = 1, silent = 2, device = "cpu")

test_that("a model with rw() has posterior's generics", {
  expect_s3_class(fit, "gpusample_fit")
  expect_contains(variables(fit), c("b_f1", "b_polyz22", "sd_rw_day", "rw_day[2030-01-03]"))
  expect_equal(dim(as_draws_array(fit, variable = "^b_f", regex = TRUE)), c(niterations(fit), nchains(fit), 2))
  expect_equal(summary(fit)$mean[1], mean(as_draws_df(fit)$b_Intercept))
  expect_output(print(fit), "sd_rw_day")
})

test_that("new rows are coded as the fitted ones", {
  expected <- posterior_epred(fit)
  newdata <- transform(data, f = as.character(f), y = NULL)[5, ]
  expect_equal(posterior_epred(fit, newdata = newdata), expected[, 5, drop = FALSE])
  draws <- as_draws_df(fit)
  without_groups <- posterior_linpred(fit, newdata = data[1:2, names(data) != "g"], re_formula = NA)
  expect_equal(without_groups[, 1], expected[, 1] - draws$`r_g[a,Intercept]`)
  expect_equal(fitted(fit)[, "Estimate"], colMeans(expected))
  expect_gt(predict(fit, newdata = data[1, ])[, "Est.Error"], 0.4)
  expect_equal(dim(posterior_predict(fit, newdata = transform(data[1:3, ], g = "new"), ndraws = 7)), c(7, 3))
  expect_error(posterior_epred(fit, newdata = data[c("f", "x", "z", "g")]), "no column \"day\"")
  expect_error(posterior_epred(fit, newdata = transform(data, f = "other")), "level other")
})

test_that("log_lik() and loo() work, and compare with a brmsfit", {
  expect_equal(log_lik(fit)[, 3], dnorm(data$y[3], posterior_epred(fit)[, 3], as_draws_df(fit)$sigma, log = TRUE))
  null_fit <- brm(y ~ 1, data, seed = 1, silent = 2, device = "cpu")
  expect_equal(rownames(suppressWarnings(loo_compare(loo(null_fit), loo(fit)))), c("fit", "null_fit"))
  expect_error(loo(null_fit, fit), "loo_compare")
})

test_that("it survives saveRDS(), and can be updated", {
  restored <- unserialize(serialize(fit, NULL))
  expect_equal(fitted(restored), fitted(fit))
  expect_s3_class(update(restored, . ~ x + z), "brmsfit")
})

test_that("other models that brms refuses are fitted, with a message", {
  expect_message(
    counts_fit <- brm("cbind(count, w, n) ~ x", data, "multinomial", prior = "b ~ normal(0, 1)", device = "cpu"),
    "no brmsfit"
  )
  expected_counts <- posterior_epred(counts_fit, draw_ids = 1)[1, , ]
  expect_equal(colnames(expected_counts), c("count", "w", "n"))
  expect_equal(rowSums(expected_counts), data$count + data$w + data$n)
  ordinal_fit <- fit_briefly(o ~ rw(w), family = cumulative())
  expect_equal(unname(rowSums(predict(ordinal_fit))), rep(1, nrow(data)))
})
