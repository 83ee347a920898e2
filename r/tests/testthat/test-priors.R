summarise_prior <- function(formula, ...) {
  fit <- brm(formula, test_data, ..., sample_prior = "only", ess = 4000, seed = 1, silent = 2, device = "cpu")
  posterior_summary(fit)[, c("Estimate", "Est.Error")]
}

test_that("priors, bounds and stanvar() constants are what is sampled", {
  actual <- summarise_prior(
    bf(y ~ x + round(z, 1), sigma ~ w),
    prior = prior(normal(0, 1), lb = 0) + prior(normal(means[2], width / 2), coef = roundz1) +
      prior(constant(3), class = Intercept) + prior(normal(-2, 0.1), dpar = sigma) +
      prior(normal(0, 1), class = Intercept, dpar = sigma),
    stanvars = stanvar(c(1, 7), "means") + stanvar(1, "width")
  )
  expected <- rbind(c(sqrt(2 / pi), sqrt(1 - 2 / pi)), c(7, 0.5), c(-2, 0.1))
  expect_lt(max(abs(actual[c("b_x", "b_roundz1", "b_sigma_w"), ] - expected) / expected[, 2]), 0.08)
})

test_that("sample_prior = TRUE adds brms's prior variables", {
  fit <- brm(
    y ~ x + mo(o) + (x | g), test_data,
    prior = prior(normal(1, 2)) + prior(normal(0, 1), class = sd) + prior(lkj(2), class = cor) +
      prior(dirichlet(c(2, 1, 1)), class = simo, coef = moo1),
    sample_prior = TRUE, draws = 1000, seed = 1, silent = 2, device = "cpu"
  )
  draws <- prior_draws(fit)[c("b", "sd_g", "cor_g", "simo_moo1[1]")]
  expected_sds <- c(2, sqrt(1 - 2 / pi), sqrt(1 / 5), sqrt(1 / 20))
  expect_lt(max(abs(colMeans(draws) - c(1, sqrt(2 / pi), 0, 0.5)) / expected_sds), 0.08)
  expect_lt(max(abs(vapply(draws, sd, 0) / expected_sds - 1)), 0.08)
  expect_lt(hypothesis(fit, "x = 0")$hypothesis$Evid.Ratio, 0.5)
  ordinal_fit <- expect_brmsfit(o ~ cs(x), family = sratio(), prior = prior(normal(0, 1)), sample_prior = TRUE)
  expect_named(prior_draws(ordinal_fit), c("bcs", "Intercept"), ignore.order = TRUE)
})

test_that("shrinkage priors take arguments from R", {
  ratio <- 0.25
  fit <- expect_brmsfit(y ~ x + z + f, prior = prior(horseshoe(par_ratio = ratio)), sample_prior = TRUE)
  expect_contains(variables(fit), c("hs_global", "sdb_x"))
  expect_brmsfit(y ~ x + z + f, prior = prior(R2D2(mean_R2 = 1 / 3)))
})

test_that("an asymmetric prior on a smooth's linear part holds, or else warns", {
  outcomes <- vapply(c("x", "z", "time", "y2"), function(input) {
    tryCatch(
      {
        fit <- fit_briefly(sprintf("y ~ s(%s, k = 4)", input), prior = prior(normal(50, 0.1)))
        if (abs(fixef(fit)[2, "Estimate"] - 50) < 1) "holds" else "violated"
      },
      warning = function(condition) if (grepl("not symmetric", conditionMessage(condition))) "warns" else "other"
    )
  }, "")
  expect_in(outcomes, c("holds", "warns"))
})

test_that("Stan code is refused", {
  expect_error(fit_briefly(y ~ x, stanvars = stanvar(scode = "real a;", block = "parameters")), "Stan code")
  expect_error(fit_briefly(y ~ x, prior = set_prior("b ~ normal(0, 1)", check = FALSE)), "Stan code")
})
