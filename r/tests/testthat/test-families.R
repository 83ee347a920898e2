data <- within(test_data, {
  zero_positive <- positive * flag
  zero_share <- share * (w > 1)
  bounded_share <- ifelse(w == 3, 1, zero_share)
  counts <- cbind(`on foot` = successes, bus = count + 1, car = w)
  total <- rowSums(counts)
  shares <- counts + 1
  shares <- shares / rowSums(shares)
  censoring <- rep_len(c("none", "left", "right", "interval", "none"), length(y))
})

left_sides <- list(
  y = c("gaussian", "student", "exgaussian", "skew_normal", "asym_laplace"),
  positive = c("lognormal", "gamma", "exponential", "weibull", "shifted_lognormal", "cox"),
  `positive | dec(flag)` = "wiener",
  zero_positive = c("hurdle_gamma", "hurdle_lognormal"),
  share = "beta", zero_share = "zero_inflated_beta", bounded_share = "zero_one_inflated_beta",
  count = c(
    "poisson", "negbinomial", "geometric", "zero_inflated_poisson", "zero_inflated_negbinomial", "hurdle_poisson",
    "hurdle_negbinomial"
  ),
  arm = "bernoulli", f = "categorical", shares = "dirichlet",
  `successes | trials(n)` = c("binomial", "beta_binomial", "zero_inflated_binomial", "zero_inflated_beta_binomial"),
  `counts | trials(total)` = c("multinomial", "dirichlet_multinomial"),
  o = c("cumulative", "sratio", "cratio", "acat")
)

for (left_side in names(left_sides)) {
  for (family in left_sides[[left_side]]) {
    test_that(paste("the family", family, "gives a brmsfit"), {
      if (family == "cox") skip_if_not_installed("splines2")
      expect_brmsfit(paste(left_side, "~ x"), family = family, data = data)
    })
  }
}

test_that("links, reference categories and thresholds are passed on", {
  expect_brmsfit(bf(y ~ x, sigma ~ 1, nu = 4), family = student(link_sigma = "identity"))
  expect_brmsfit(positive ~ 1, family = Gamma())
  expect_brmsfit(I(flag + 1) ~ x, family = bernoulli("probit_approx"))
  fit <- expect_brmsfit(bf(f ~ x + (1 | p | g), mutop ~ z), family = categorical(refcat = "mid"))
  expect_contains(variables(fit), c("b_mutop_z", "b_mulow_x"))
  expect_brmsfit(bf(o ~ x, disc ~ 0 + z), family = cumulative("probit", threshold = "equidistant"))
  expect_brmsfit(o | thres(gr = arm) ~ x, family = cumulative())
  expect_brmsfit(o ~ z + cs(x + f) + (cs(1) | g), family = acat())
})

test_that("a response's additions are evaluated", {
  expect_brmsfit(y | se(sqrt(1 / w), sigma = TRUE) + weights(w, scale = TRUE) ~ x)
  expect_brmsfit(count | rate(w) ~ x + offset(z / 2), family = negbinomial())
  expect_brmsfit(positive | cens(censoring, positive + 1) ~ x, family = weibull(), data = data)
  expect_brmsfit(y | trunc(lb = ifelse(flag, -Inf, min(y) - 1)) ~ x)
})

test_that("log_lik() cuts a censored range at the truncation bounds", {
  fit <- expect_brmsfit(y | cens(censoring, y + 3) + trunc(lb = -3, ub = 3) + weights(w) ~ 1, data = data)
  compute_mass <- function(lower, upper) {
    draws <- as.data.frame(fit)
    stats::pnorm(upper, draws$b_Intercept, draws$sigma) - stats::pnorm(lower, draws$b_Intercept, draws$sigma)
  }
  expect_equal(log_lik(fit)[, 3], data$w[3] * log(compute_mass(data$y[3], 3) / compute_mass(-3, 3)))
})

test_that("log_lik() lets a count equal its lower bound", {
  fit <- expect_brmsfit(w | trunc(lb = 1) ~ 1, family = poisson())
  mean <- exp(as.data.frame(fit)$b_Intercept)
  expect_equal(log_lik(fit)[, 3], log(stats::dpois(1, mean) / (1 - exp(-mean))))
})

test_that("a cox model with delayed entry is no brmsfit, whose likelihood would be wrong", {
  expect_s3_class(fit_briefly(positive | trunc(lb = z / 5) ~ x, family = cox()), "gpusample_fit")
})
