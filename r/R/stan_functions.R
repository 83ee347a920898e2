# The functions of non-linear formulas that Stan has and neither R nor brms does. Post-processing evaluates those
# formulas in R, where brms would otherwise ask for expose_functions(), which compiles Stan code.

stan_functions <- list(
  fmin = function(x, y) pmin(x, y),
  fmax = function(x, y) pmax(x, y),
  ceil = ceiling,
  tgamma = gamma,
  fdim = function(x, y) pmax(x - y, 0),
  fma = function(x, y, z) x * y + z,
  erf = function(x) 2 * stats::pnorm(x * sqrt(2)) - 1,
  erfc = function(x) 2 * stats::pnorm(-x * sqrt(2)),
  Phi_approx = function(x) stats::plogis(0.07056 * x^3 + 1.5976 * x),
  int_step = function(x) 1 * (x > 0),
  pi = function() base::pi,
  e = function() exp(1)
)

provide_stan_functions <- function(formula) {
  used_functions <- stan_functions[vapply(names(stan_functions), has_call_to, TRUE, expression = formula)]
  if (length(used_functions)) {
    environment(formula) <- list2env(used_functions, parent = environment(formula))
  }
  formula
}
