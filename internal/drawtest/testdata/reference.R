# Writes reference.json: what R's posterior and loo compute for seeded draws.
# Run it in this directory with Rscript. The draws come from a generator that GenerateDraws in
# ../reference.go repeats exactly, so only its arguments are stored.
library(posterior)

generate <- function(case) {
  state <- case$seed
  generate_innovation <- function() {
    total <- 0
    for (i in 1:4) {
      state <<- (state * 48271) %% 2147483647
      total <- total + state / 2147483647
    }
    (total - 2) * sqrt(3)
  }
  x <- matrix(0, case$iterations, case$chains)
  for (chain in seq_len(case$chains)) {
    value <- generate_innovation()
    for (i in seq_len(case$iterations)) {
      value <- case$rho * value + sqrt(1 - case$rho * case$rho) * generate_innovation()
      x[i, chain] <- value
    }
  }
  x <- round(x * 2^20) / 2^20 # so that the arithmetic below is exact or rounds alike everywhere
  x <- switch(case$transform,
    plain = x, ties = floor(2 * x), binary = (x > 1) + 0, huge = x + 1e9, constant = 0 * x + 0.1,
    heavy = 1 / (x + 2^-21), skewed = x * x * x * x, modes = x + 3 * (col(x) %% 2),
    stuck = replace(x, col(x) == 1, 0.25), missing = replace(x, 7, NaN), infinite = replace(x, 7, Inf),
    square = -x * x
  )
  x * case$scale
}

case <- function(transform, chains, iterations, rho = 0, superchains = 0, scale = 1) as.list(environment())
seeded <- function(cases) Map(function(case, i) c(case, seed = 1000003 * i), cases, seq_along(cases))

summaries <- lapply(seeded(list(
  case("plain", 4, 250), case("plain", 4, 251, 0.6), case("plain", 1, 500, 0.3), case("plain", 1, 77),
  case("plain", 4, 200, -0.5), case("plain", 4, 200, -0.97), case("plain", 3, 100, 0.95),
  case("plain", 2, 6000, 0.999), case("plain", 32, 51, 0.5, 8), case("plain", 256, 50, 0.9, 8),
  case("plain", 4, 30, 0, 4),
  case("plain", 4, 7), case("plain", 4, 10), case("plain", 4, 12, 0.5), case("plain", 4, 4), case("plain", 16, 1, 0, 4),
  case("ties", 4, 101, 0.5, 2), case("binary", 4, 200, 0.5), case("huge", 8, 125, 0.4, 2),
  case("constant", 4, 50, 0, 2),
  case("heavy", 4, 1000, 0.5, 2), case("skewed", 8, 187, 0.7), case("modes", 4, 1501, 0.2, 2), case("stuck", 4, 100),
  case("missing", 4, 50), case("infinite", 4, 50)
)), function(case) {
  x <- generate(case)
  diagnose <- function(f, ...) if (all(is.finite(x))) f(x, ...) else NA
  c(case, list(expected = as.list(sprintf("%.17g", c(
    mean(x), sd(x), if (anyNA(x)) rep(NA, 3) else quantile(x, c(0.05, 0.5, 0.95)),
    diagnose(mcse_mean), diagnose(ess_bulk), diagnose(ess_tail), diagnose(rhat),
    if (case$superchains > 0) diagnose(rhat_nested, (seq_len(case$chains) - 1) %% case$superchains) else NA
  )))))
}) |> suppressWarnings()

loo_cases <- lapply(seeded(list(
  case("plain", 4, 375, scale = 0.01), case("plain", 4, 375, 0.5), case("plain", 8, 187, -0.4, scale = 2),
  case("plain", 1, 1001, 0.95), case("plain", 4, 5000, 0.9, scale = 3), case("plain", 4, 250, scale = 300),
  case("square", 4, 250, scale = 0.1), case("square", 4, 250, 0.3, scale = 0.5), case("square", 32, 50, 0.3, scale = 3),
  case("square", 4, 250, scale = 40), case("square", 4, 250, scale = 5000), case("skewed", 4, 250, scale = 0.1),
  case("stuck", 4, 250), case("binary", 4, 250), case("ties", 4, 250), case("plain", 2, 10), case("plain", 2, 13)
)), function(case) {
  x <- array(generate(case), c(case$iterations, case$chains, 1))
  result <- loo::loo(x, r_eff = loo::relative_eff(exp(x - max(x))))$pointwise[1, ]
  c(case, list(expected = as.list(sprintf("%.17g", c(
    result[["elpd_loo"]], result[["elpd_loo"]] + result[["p_loo"]], result[["influence_pareto_k"]]
  )))))
}) |> suppressWarnings()

lines <- function(cases) paste(sapply(cases, jsonlite::toJSON, auto_unbox = TRUE), collapse = ",\n")
cat(sprintf(
  '{"versions": "posterior %s, loo %s",\n"summaries": [\n%s],\n"loo": [\n%s]}\n',
  packageVersion("posterior"), packageVersion("loo"), lines(summaries), lines(loo_cases)
), file = "reference.json")
