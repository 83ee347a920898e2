test_that("contrasts come from the factor and from options()", {
  data <- test_data
  expect_least_squares(y ~ x * f + o + h + flag)
  contrasts(data$f) <- cbind(first = c(1, -1, 0), second = c(2, 2, -4))
  fit <- expect_least_squares(y ~ g + x * f, data)
  expect_contains(variables(fit), c("b_ffirst", "b_x:fsecond"))
  data$arm <- C(factor(data$arm), cbind(half = c(-0.5, 0.5)))
  expect_brmsfit(y ~ 0 + f + mo(o) * arm + (f | g), data = data)
  withr::local_options(contrasts = c("contr.sum", "contr.helmert"))
  expect_least_squares(y ~ f * flag + o + h)
})

test_that("R evaluates functions and finds variables in the formula's environment", {
  degree <- 2
  outside <- rev(test_data$z)
  shift <- function(values) values + 1
  fit <- expect_least_squares(
    y ~ relevel(f, ref = 2) + scale(x)[, 1] + round(y2, 1) + poly(z, degree) + log(shift(outside)) + C(g, contr.sum)
  )
  newdata <- fit$data[1:2, c("f", "x", "y2", "z", "outside", "g")]
  expect_equal(dim(posterior_epred(fit, newdata = newdata, ndraws = 3)), c(3, 2))
})

test_that("new rows get the fitted levels, centres and scales", {
  fit <- expect_brmsfit(y ~ factor(w) + scale(x) + scale(z)[, 1] + I(y2 - mean(y2)))
  expect_equal(posterior_epred(fit, newdata = test_data[2, ]), posterior_epred(fit)[, 2, drop = FALSE])
})

test_that("reversed and unused levels change no group's effect", {
  fit_groups <- function(levels, ...) {
    data <- transform(test_data, g = factor(g, levels))
    fit <- brm(y ~ x + (1 | g), data, seed = 1, silent = 2, device = "cpu", ...)
    ranef(fit)$g[, "Estimate", "Intercept"]
  }
  expected <- fit_groups(letters[1:8])
  expect_gt(expected[["a"]] - expected[["h"]], 1)
  expect_lt(max(abs(fit_groups(c("unused", letters[8:1]))[letters[1:8]] - expected)), 0.06)
  kept <- fit_groups(c("unused", letters[8:1]), drop_unused_levels = FALSE)
  expect_lt(max(abs(kept[c(letters[1:8], "unused")] - c(expected, 0))), 0.1)
})

test_that("labels stay as they are spelled", {
  labels <- c("Male", "male", "NA", "a,b]", "é ü", "007", "", " x")
  data <- transform(test_data, g = labels[g], id = as.integer(g) * 1e5, f = c("7 ", "007", "")[f])
  fit <- expect_brmsfit(y ~ f + w + (1 | g) + (1 | id) + (1 | w), data = data)
  expect_setequal(rownames(ranef(fit)$g), labels)
})

test_that("a large table is compared on some rows, or on all if new rows differ", {
  data <- simulate_data(2001)
  expect_brmsfit(y ~ h + (1 | arm) + (1 | g), data = data)
  expect_brmsfit(y ~ ar(time, g), data = data)
})

test_that("incomplete rows are dropped after scale() is computed", {
  data <- transform(test_data, y = replace(y, 1:20, NA))
  expect_warning(fit <- fit_briefly(y ~ scale(x), data = data), "Rows containing NAs")
  expect_equal(nobs(fit), 76)
})

test_that("group structures give a brmsfit", {
  covariance <- 0.5^abs(outer(1:9, 1:9, "-"))
  dimnames(covariance) <- rep(list(letters[c(5:9, 1:4)]), 2)
  expect_brmsfit(y ~ (x | gr(g, cov = covariance)) + (1 | arm / f) + (0 + z + f || h))
  expect_brmsfit(y ~ (x | gr(g, by = arm)))
  expect_brmsfit(y ~ (1 + mmc(x, z) | mm(g, h, weights = cbind(w, 1))))
  expect_brmsfit(bf(y ~ 0 + Intercept + f + (x | p | g), sigma ~ (1 | p | g)))
  expect_brmsfit(bf(y ~ x * f, decomp = "QR") + lf(sigma ~ 0 + f, cmc = FALSE))
})

test_that("smooths are converted to brms's basis", {
  fit <- expect_brmsfit(bf(y ~ s(z) + s(x, by = f, k = 4) + s(g, bs = "re"), sigma ~ s(log(z), bs = "cr", k = 4)))
  expect_s3_class(conditional_smooths(fit, "s(z)", resolution = 5), "brms_conditional_effects")
  expect_brmsfit(y ~ t2(x, z, k = 4) + s(time, bs = "cc", k = 5) + s(y2, by = o, bs = "ps", k = 5))
  expect_brmsfit(y ~ s(x, z, k = 8) + s(time, by = y2, k = 4), prior = prior(normal(0, 1), sds, coef = s(x, z, k = 8)))
  expect_brmsfit(f ~ s(x, k = 4), family = categorical())
})

test_that("Gaussian processes give a brmsfit", {
  expect_brmsfit(y ~ gp(z, k = 6, by = arm) + gp(x, y2, k = 3, iso = FALSE))
  # At this scale brms's own factorisation of the covariance fails.
  data <- transform(test_data, y = 1000 * y, z = round(20 * z) / 20)
  fit <- expect_brmsfit(y ~ gp(z), data = data)
  nearby <- transform(data[1:3, ], z = z + 1e-4)
  expect_equal(posterior_epred(fit, newdata = nearby), posterior_epred(fit)[, 1:3], tolerance = 0.01)
  expect_brmsfit(y ~ gp(z, w, by = arm, iso = FALSE) + gp(x, k = 3), data = transform(test_data, z = round(3 * z)))
})

test_that("monotonic, noisy and missing predictors give a brmsfit", {
  expect_brmsfit(y ~ arm * mo(o) + mo(w) + (x + mo(o) | g), prior = prior(dirichlet(c(2, 1, 1)), simo, coef = moo1))
  data <- transform(test_data, error = 0.2, size = as.integer(g) %% 3 + 1, z = replace(z, c(9, 2, 40), NA))
  expect_brmsfit(y ~ me(x, error) * arm + me(size, error, gr = g), data = data)
  expect_brmsfit(bf(y ~ mi(z) * x) + bf(z | mi() ~ x) + set_rescor(FALSE), data = data)
  expect_brmsfit(z | mi() ~ x, data = data)
  expect_brmsfit(bf(y ~ mi(z)) + bf(z | mi() ~ x) + set_rescor(TRUE), data = data)
  expect_brmsfit(bf(y ~ mi(x)) + bf(x | mi(error) ~ 1) + set_rescor(FALSE), data = data)
})

test_that("autocorrelation gives a brmsfit, whatever the order of the rows", {
  data <- transform(test_data, visit = (seq_along(y) - 1) %% 3, person = (seq_along(y) - 1) %/% 3)[96:1, ]
  expect_brmsfit(y ~ x + arma(time, g, p = 2))
  expect_brmsfit(bf(y ~ x, autocor = ~ ar(time, gr = g, cov = TRUE)), family = student())
  expect_brmsfit(y ~ x + cosy(gr = g))
  expect_brmsfit(y ~ x + unstr(visit, person), data = data)
  expect_brmsfit(count ~ x + ar(time, g, cov = TRUE), family = poisson())
  expect_brmsfit(count ~ x + ar(visit, person), family = poisson(), data = data)
  expect_brmsfit(count ~ x + arma(time, g, cov = TRUE), family = poisson())
  expect_brmsfit(count ~ x + unstr(visit, person), family = poisson(), data = data)
})

test_that("car() leaves out a region without rows, as brms does", {
  neighbours <- 1 * (abs(outer(1:9, 1:9, "-")) == 1)
  dimnames(neighbours) <- rep(list(letters[1:9]), 2)
  fit <- expect_brmsfit(y ~ car(W, gr = g, type = "icar"), data2 = list(W = neighbours))
  expect_equal(grep("^rcar", variables(fit), value = TRUE), sprintf("rcar[%d]", 1:8))
  expect_brmsfit(y ~ car(W, g), data2 = list(W = Matrix::Matrix(neighbours, sparse = TRUE)))
})

test_that("non-linear and multivariate formulas give a brmsfit", {
  rate <- 0.5
  expect_brmsfit(
    bf(y ~ a * fmin(2, exp(rate * x)) + b * arm, a ~ s(z, k = 4), b ~ (1 | g), nl = TRUE) + nlf(sigma ~ b / 2),
    prior = prior(normal(0, 1), nlpar = a) + prior(normal(0, 1), nlpar = b)
  )
  expect_brmsfit(bf(mvbind(y, log(positive + z)) ~ x + (1 | p | g)) + set_rescor(TRUE), family = student())
  expect_brmsfit(
    bf(y | subset(flag) ~ s(z, k = 4) + (1 | p | g), sigma ~ x) + bf(count | subset(w > 1) ~ f + (1 | p | g)) +
      set_rescor(FALSE),
    family = list(gaussian(), poisson())
  )
})
