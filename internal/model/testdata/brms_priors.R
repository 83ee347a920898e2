# Writes brms_priors.json: invented data, and the priors in the Stan code that brms generates for them.
# Run in this directory: Rscript brms_priors.R
suppressMessages(library(brms))
set.seed(1)
n <- 24
data <- data.frame(
  x = round(rnorm(n), 2), z = round(rnorm(n), 2), o = round(runif(n, 1, 3), 2), s = round(runif(n, 1, 2), 2),
  g = rep(c("g1", "g2", "g3", "g4"), 6), h = rep(c("h1", "h2", "h3"), 8),
  signed = round(rnorm(n, 30, 40), 1), wide = signif(exp(rnorm(n, 1, 5)), 3), tiny = signif(runif(n, 0.001, 0.02), 2),
  count = c(0, 0, 0, round(exp(runif(n - 3, 0, 12)))), binary = rep(0:1, 12), fraction = round(runif(n, 0.1, 0.9), 2),
  rating = rep(1:4, each = 6), tie = rep(c(12.3, 12.4), 12), a = rpois(n, 5), b = rpois(n, 5), c = rpois(n, 5)
)
data$amount <- data$wide * (data$count > 0)
data$inflated <- data$fraction * (data$count > 0)
data[c("pa", "pb", "pc")] <- list(data$fraction / 2, data$fraction / 2, 1 - data$fraction)
brms_data <- data
brms_data$proportions <- with(data, cbind(pa, pb, pc))
brms_data$counts <- with(data, cbind(a, b, c))

# Returns the prior and the bounds of each parameter, under its name in gpusample.
read_priors <- function(formula, family, priors) {
  table <- as.data.frame(default_prior(formula, brms_data, family))
  stan_data <- standata(formula, brms_data, family)
  code <- strsplit(suppressWarnings(stancode(formula, brms_data, family, prior = priors)), "\n")[[1]]
  code <- gsub("min_Y", min(as.numeric(stan_data$Y)), code)
  find <- function(pattern) Filter(length, regmatches(code, regexec(pattern, code)))
  describe <- function(variable, index = 1) {
    call <- find(sprintf("lprior \\+= (\\w+)_lpdf\\(%s(?:\\[%d\\])?(?: \\| (.*))?\\);?$", variable, index))
    declaration <- find(
      sprintf("^  (?:real|vector|ordered|cholesky_factor_corr)(?:<(.*)>)?(?:\\[.*\\])? %s;", variable)
    )[[1]]
    get_bound <- function(side) {
      as.numeric(regmatches(declaration[2], regexec(paste0(side, "=([^,]+)"), declaration[2]))[[1]][2])
    }
    text <- if (length(call)) sprintf("%s(%s)", call[[1]][2], call[[1]][3]) else "flat"
    bounds <- c(lb = get_bound("lower"), ub = get_bound("upper"))
    bounds <- bounds[!is.na(bounds)]
    paste(c(text, sprintf("%s = %s", names(bounds), bounds)), collapse = ", ")
  }
  join <- function(...) paste(Filter(nzchar, c(...)), collapse = "_")
  result <- list()
  for (i in seq_len(nrow(table))) {
    row <- table[i, ]
    is_same_class <- table$class == row$class & table$dpar == row$dpar
    if (row$class == "b" && nzchar(row$coef)) {
      columns <- setdiff(
        colnames(stan_data[[join("X", row$dpar)]]), if (!"Intercept" %in% table$coef[table$class == "b"]) "Intercept"
      )
      result[[join("b", row$dpar, row$coef)]] <- describe(join("b", row$dpar), match(row$coef, columns))
    } else if (row$class == "Intercept" && nzchar(row$coef)) {
      result[[sprintf("Intercept[%s]", row$coef)]] <- describe("Intercept", as.integer(row$coef))
    } else if (!row$class %in% c("b", "sd", "cor") && !any(is_same_class & nzchar(table$coef))) {
      result[[join(row$class, row$dpar)]] <- describe(join(row$class, row$dpar))
    }
  }
  effects <- brms:::frame_re(
    brmsterms(bf(formula, family = family) |> brms:::validate_formula(data = brms_data)), brms_data
  )
  for (i in seq_len(nrow(effects))) {
    row <- effects[i, ]
    result[[paste0("sd_", row$group, "__", join(row$dpar, row$coef))]] <- describe(paste0("sd_", row$id), row$cn)
    if (row$cor && row$cn > 1) result[[paste0("cor_", row$group)]] <- describe(paste0("L_", row$id))
  }
  result
}

cases <- list()
add_case <- function(family, formulas, priors = character()) {
  brms_formulas <- sub("^cbind\\(a, b, c\\)", "counts | trials(a + b + c)", formulas)
  brms_formulas <- sub("^cbind\\(pa, pb, pc\\)", "proportions", brms_formulas)
  formula <- do.call(bf, lapply(brms_formulas, as.formula))
  call <- as.list(str2lang(family))
  brms_family <- try(do.call(brmsfamily, c(as.character(call[[1]]), call[-1])), silent = TRUE)
  if (inherits(brms_family, "try-error")) return(message("brms has no ", family))
  brms_priors <- if (length(priors)) do.call(c, lapply(priors, function(text) eval(str2lang(text))))
  cases[[length(cases) + 1]] <<- list(
    family = family, formula = paste(formulas, collapse = "; "), priors = I(priors),
    expected = read_priors(formula, brms_family, brms_priors)
  )
}

# The defaults of every family and link, then of each other parameter's formula under each of its links.
positive <- c("log", "identity")
unit <- c("logit", "probit", "cloglog")
counting <- c("log", "identity", "sqrt", "inverse")
families <- list(
  gaussian = list(c("signed", "wide", "tiny"), c("identity", "log", "inverse"), list(sigma = positive)),
  student = list("wide", c("identity", "log", "inverse"), list(sigma = positive, nu = c("logm1", "identity"))),
  lognormal = list("wide", c("identity", "inverse"), list(sigma = positive)),
  gamma = list("wide", c("log", "identity", "inverse"), list(shape = positive)),
  beta = list("fraction", unit, list(phi = positive)),
  poisson = list("count", counting, list()),
  negbinomial = list("count", counting, list(shape = positive)),
  zero_inflated_poisson = list("count", counting, list(zi = c(unit, "identity"))),
  geometric = list("count", "log", list()),
  zero_inflated_negbinomial = list("count", "log", list(zi = "logit")),
  zero_inflated_binomial = list("a | trials(20)", "logit", list()),
  zero_inflated_beta = list("inflated", "logit", list()),
  zero_inflated_beta_binomial = list("a | trials(20)", "logit", list()),
  zero_one_inflated_beta = list("inflated", "logit", list(zoi = "logit", coi = "identity")),
  hurdle_poisson = list("count", c("log", "identity"), list(hu = c("logit", "identity"))),
  hurdle_negbinomial = list("count", "log", list()),
  hurdle_gamma = list("amount", c("log", "inverse"), list()),
  hurdle_lognormal = list("amount", c("identity", "inverse"), list(sigma = positive)),
  beta_binomial = list("a | trials(20)", "logit", list(phi = "log")),
  dirichlet = list("cbind(pa, pb, pc)", "logit", list()),
  dirichlet_multinomial = list("cbind(a, b, c)", "logit", list(phi = positive)),
  bernoulli = list("binary", unit, list()),
  binomial = list("a | trials(20)", unit, list()),
  cumulative = list("rating", unit, list(disc = positive)),
  sratio = list("rating", unit, list(disc = positive)),
  cratio = list("rating", unit, list(disc = positive)),
  acat = list("rating", unit, list(disc = positive)),
  categorical = list("h", "logit", list()),
  multinomial = list("cbind(a, b, c)", "logit", list()),
  exponential = list("wide", c("log", "inverse"), list()),
  weibull = list("wide | cens(binary)", c("log", "identity"), list(shape = positive)),
  shifted_lognormal = list("wide", c("identity", "inverse"), list(sigma = "log", ndt = positive)),
  exgaussian = list("wide", c("identity", "log"), list(beta = positive)),
  wiener = list("wide | dec(binary)", "identity", list(bs = positive, ndt = "log", bias = c("logit", "identity"))),
  skew_normal = list("signed | trunc(lb = -500)", "identity", list(alpha = positive)),
  asym_laplace = list("signed", "identity", list(quantile = c("logit", "identity")))
)
for (name in names(families)) {
  others <- families[[name]][[3]]
  for (response in families[[name]][[1]]) {
    for (link in families[[name]][[2]]) {
      add_case(sprintf("%s(link = '%s')", name, link), paste(response, "~ x + offset(o) + (1 | g)"))
    }
    for (dpar in names(others)) for (link in others[[dpar]]) {
      add_case(
        sprintf("%s(link_%s = '%s')", name, dpar, link),
        c(paste(response, "~ 1"), paste(dpar, "~ z + offset(o) + (1 | g)"))
      )
    }
  }
}
add_case("gaussian", "tie ~ 1")
add_case("negbinomial", "count | rate(o) ~ 1")
add_case("gaussian", "signed | se(s) ~ (x | g)")
add_case("gaussian", "signed | se(s, sigma = TRUE) + weights(o) ~ 1")
add_case("gaussian(link = 'log')", c("wide ~ 1", "sigma ~ 1"))

# The Stan code of cox needs splines2, so its priors come from the table of defaults.
cox_table <- default_prior(wide ~ 1, brms_data, cox())
cox_priors <- as.list(setNames(cox_table$prior, cox_table$class))
cox_priors$sbhaz <- sub("\\((.*)\\)", "(\\1, \\1, \\1, \\1, \\1)", cox_priors$sbhaz)
cases[[length(cases) + 1]] <- list(family = "cox", formula = "wide ~ 1", priors = I(character()), expected = cox_priors)

# Inheritance of distributions and bounds.
add_case("gaussian", "signed ~ x + z + h", c(
  "prior(normal(0, 2), class = b, lb = 0)", "prior(normal(0.5, 1), coef = x)", "set_prior('', coef = 'z')",
  "set_prior('', class = 'Intercept')", "prior(normal(0, 9), class = sigma, ub = 70)"
))
add_case("gaussian", "signed ~ 0 + Intercept + x", c(
  "set_prior('', lb = -1, ub = 90)", "prior(normal(3, 1), coef = Intercept)"
))
add_case("gaussian", "signed ~ (x + z | g) + (x | h)", c(
  "prior(normal(0, 2), class = sd, lb = 0.1, ub = 8)", "prior(exponential(1), class = sd, group = g)",
  "prior(exponential(2), class = sd, group = g, coef = x)", "set_prior('', class = 'sd', group = 'g', coef = 'z')",
  "set_prior('', class = 'sd', group = 'h', ub = 3)", "prior(exponential(3), class = sd, group = h, coef = x)",
  "prior(lkj(2), class = cor)", "set_prior('', class = 'cor', group = 'g')", "prior(lkj(3), class = cor, group = h)"
))
add_case("gaussian", "signed ~ (1 | g) + (1 | h)", c(
  "set_prior('', class = 'sd', group = 'g')", "set_prior('', class = 'sd', group = 'h', lb = 1)"
))
add_case("gaussian", c("signed ~ x + (1 | g)", "sigma ~ x + z + (1 | g) + (1 | h)"), c(
  "prior(normal(0, 2), lb = 0)", "prior(normal(0, 3), dpar = sigma, ub = 1)",
  "prior(normal(0, 4), dpar = sigma, coef = x)",
  "prior(exponential(1), class = sd, ub = 9)", "prior(exponential(2), class = sd, group = g)",
  "prior(exponential(3), class = sd, group = h, dpar = sigma)",
  "prior(normal(1, 1), class = Intercept, dpar = sigma, lb = 0)"
))
add_case("gaussian", c("signed ~ (1 | p | g)", "sigma ~ (1 | p | g)"), "prior(exponential(1), class = sd)")
add_case("gaussian", c("signed ~ (1 | p | g)", "sigma ~ (1 | p | g)"), "prior(exponential(1), class = sd, group = g)")
add_case("categorical", "h ~ x + z + (1 | g)", c(
  "prior(normal(0, 2), dpar = muh2, lb = 0)", "prior(normal(0, 3), dpar = muh2, coef = x)",
  "prior(normal(0, 4), dpar = muh3, coef = x)",
  "set_prior('', class = 'Intercept', dpar = 'muh2')", "prior(exponential(1), class = sd, dpar = muh3)"
))
add_case("cumulative", "rating ~ x", c(
  "prior(normal(0, 2), class = Intercept)", "prior(normal(1, 1), class = Intercept, coef = 2)",
  "set_prior('', class = 'Intercept', coef = '3')"
))

to_json <- function(value) jsonlite::toJSON(value, auto_unbox = TRUE, digits = NA)
writeLines(c(
  sprintf('{"brms": "%s",', packageVersion("brms")), sprintf('"data": %s,', to_json(as.list(data))),
  '"cases": [', paste(sapply(cases, to_json), collapse = ",\n"), "]}"
), "brms_priors.json")
