# Translates brms's formula objects into the binary's syntax.

max_constant_length <- 100
formula_operators <- c("~", "+", "-", "*", "/", ":", "(", "|", "||", "%in%", "^")

# Returns a brmsformula or mvbrmsformula. Text may join formulas with semicolons, as on the command line.
convert_to_bform <- function(formula, environment) {
  if (is.character(formula)) {
    parts <- lapply(str2expression(formula), stats::as.formula, env = environment)
    formula <- do.call(brms::bf, parts)
  }
  if (inherits(formula, "bform")) formula else brms::bf(formula)
}

list_responses <- function(bform) if (brms::is.mvbrmsformula(bform)) bform$forms else list(bform)

list_formulas <- function(bform) {
  unlist(lapply(unname(list_responses(bform)), function(response) c(list(response$formula), response$pforms)))
}

get_right_side <- function(formula) formula[[length(formula)]]

uses_function <- function(bform, names) any(vapply(list_formulas(bform), has_call_to, TRUE, names))

# Gives each response that lacks one its family, as an object of brms.
attach_families <- function(bform, family) {
  if (!brms::is.mvbrmsformula(bform)) {
    return(if (is.null(bform$family)) brms::bf(bform, family = family) else bform)
  }
  bform$forms[] <- Map(attach_families, bform$forms, if (inherits(family, "list")) family else list(family))
  bform
}

# brms reads only data and data2. This adds the formula's other variables, from its environment: a value per row as a
# column, a square matrix to data2, and a constant to the formula itself.
capture_environment <- function(arguments) {
  reserved_names <- c(".", "Intercept", names(list_formulas(arguments$formula)))
  captured <- list2env(list(data = arguments$data, data2 = arguments$data2, reserved_names = reserved_names))
  capture_formula <- function(formula) {
    for (index in seq_along(formula)[-1]) {
      is_arithmetic <- isTRUE(attr(formula, "nl")) && index == length(formula)
      formula[[index]] <- capture_variables(formula[[index]], captured, environment(formula), is_arithmetic)
    }
    if (isTRUE(attr(formula, "nl"))) provide_stan_functions(formula) else formula
  }
  capture_response <- function(response) {
    response$formula <- capture_formula(response$formula)
    response$pforms[] <- lapply(response$pforms, capture_formula)
    response
  }
  if (brms::is.mvbrmsformula(arguments$formula)) {
    arguments$formula$forms[] <- lapply(arguments$formula$forms, capture_response)
  } else {
    arguments$formula <- capture_response(arguments$formula)
  }
  arguments[c("data", "data2")] <- list(captured$data, captured$data2)
  arguments
}

capture_variables <- function(expression, captured, environment, is_argument) {
  if (is.call(expression) && !is_call_to(expression, c("$", "::", "function"))) {
    for (index in seq_along(expression)[-1]) {
      if (is_call_to(expression, "[") && identical(as.character(expression[[index]]), "")) {
        expression[[index]] <- TRUE # brms cannot parse the empty index of scale(x)[, 1]
      } else if (length(all.vars(expression[[index]]))) {
        is_inner_argument <- is_argument || !is_call_to(expression, formula_operators)
        expression[[index]] <- capture_variables(expression[[index]], captured, environment, is_inner_argument)
      }
    }
  } else if (is.name(expression)) {
    return(capture_name(as.character(expression), captured, environment, is_argument))
  }
  expression
}

capture_name <- function(name, captured, environment, is_argument) {
  is_known <- name %in% c(captured$reserved_names, names(captured$data), names(captured$data2))
  value <- if (!is_known) get0(name, environment)
  if (length(dim(value)) == 2 && nrow(value) == ncol(value) && !is.data.frame(value)) {
    captured$data2[[name]] <- value
  } else if (is.atomic(value) && NROW(value) == nrow(captured$data)) {
    captured$data[[name]] <- value
  } else if (is_argument && is.atomic(value) && length(value) %in% seq_len(max_constant_length)) {
    return(str2lang(format_code(as.vector(value))))
  } else if (is.function(value) && startsWith(name, "contr.")) { # C(f, contr.sum), which brms takes for a column
    return(name)
  }
  as.name(name)
}

# Returns the formula's text, and fills the context with the columns and matrices that it names.
translate_formula <- function(context, bform) {
  formulas <- list_formulas(bform)
  autocorrelations <- Filter(length, lapply(formulas, attr, "autocor"))
  context$grouping_names <- unlist(lapply(lapply(c(formulas, autocorrelations), get_right_side), list_grouping_names))
  texts <- vapply(list_responses(bform), translate_response, "", context = context)
  options <- c(set_rescor = bform$rescor, set_mecor = if (isFALSE(bform$mecor)) FALSE)
  paste(c(texts, sprintf("%s(%s)", names(options), options)), collapse = " + ")
}

format_arguments <- function(values) sprintf("%s = %s", names(values), vapply(values, format_code, ""))

translate_response <- function(context, response) {
  parameters <- names(response$pforms)
  left_side <- translate_left_side(context, response$formula[[2]], response$family$family)
  arguments <- c(
    translate_part(context, left_side, response$formula, parameters),
    if (isTRUE(attr(response$formula, "nl"))) "nl = TRUE",
    vapply(parameters, function(parameter) {
      formula <- response$pforms[[parameter]]
      part <- translate_part(context, format_code(as.name(parameter)), formula, parameters)
      sprintf("%s(%s)", if (isTRUE(attr(formula, "nl"))) "nlf" else "lf", paste(part, collapse = ", "))
    }, ""),
    format_arguments(response$pfix),
    paste("family =", translate_family(response$family, parameters))
  )
  sprintf("bf(%s)", paste(arguments, collapse = ", "))
}

# Returns the arguments of bf() or lf() for one formula.
translate_part <- function(context, left_side, formula, parameters) {
  right_side <- if (isTRUE(attr(formula, "nl"))) {
    translate_arithmetic(context, get_right_side(formula), parameters)
  } else {
    translate_terms(context, formula, uses_cell_means = !isFALSE(attr(formula, "cmc")))
  }
  options <- attributes(formula)[intersect(c("center", "cmc", "sparse", "decomp"), names(attributes(formula)))]
  autocorrelation <- attr(formula, "autocor")
  c(
    paste(left_side, "~", right_side), format_arguments(options),
    if (length(autocorrelation)) paste("autocor = ~", sub("^1 [+] ", "", translate_terms(context, autocorrelation)))
  )
}

# As in brms, a factor of two levels stands for its contrast.
translate_arithmetic <- function(context, expression, parameters) {
  covariates <- setdiff(all.vars(expression), parameters)
  columns <- lapply(stats::setNames(nm = covariates), function(name) {
    values <- evaluate_predictor(context, as.name(name))
    if (is.factor(values)) {
      values <- unname(attr(values, "contrasts")[as.integer(values), ])
    }
    str2lang(add_variable(context, as.name(name), values))
  })
  format_code(replace_variables(expression, columns))
}

# Is substitute(), but leaves the names of functions alone.
replace_variables <- function(expression, replacements) {
  if (is.call(expression)) {
    as.call(c(expression[[1]], lapply(as.list(expression)[-1], replace_variables, replacements)))
  } else if (is.name(expression)) {
    replacements[[as.character(expression)]] %||% expression
  } else {
    expression
  }
}

translate_left_side <- function(context, expression, family_name) {
  if (is_call_to(expression, "|")) {
    response <- translate_left_side(context, expression[[2]], family_name)
    return(paste(response, "|", translate_additions(context, expression[[3]])))
  }
  values <- evaluate_variable(context, expression)
  if (family_name == "categorical" || family_name == "bernoulli" && !is.logical(values) && is_two_labels(values)) {
    return(add_variable(context, expression, convert_to_factor(values)))
  }
  translate_argument(context, expression)
}

# brms takes any two values as a binary response, of which the greater is 1.
is_two_labels <- function(values) {
  distinct <- stats::na.omit(unique(values))
  length(distinct) == 2 && !all(distinct %in% 0:1)
}

translate_additions <- function(context, expression) {
  if (is_call_to(expression, "+")) {
    paste(vapply(as.list(expression)[-1], translate_additions, "", context = context), collapse = " + ")
  } else if (is.call(expression)) {
    translate_call(context, expression)
  } else {
    format_code(expression)
  }
}

translate_family <- function(family, parameters) {
  options <- c(
    family[intersect(c("link", paste0("link_", parameters)), names(family))],
    threshold = setdiff(family$threshold, "flexible"),
    refcat = setdiff(family$refcat, family$cats[1])
  )
  sprintf("brmsfamily(%s)", paste(c(format_code(family$family), format_arguments(options)), collapse = ", "))
}

# Returns the model for sample_model(), and the context in which its variables were evaluated.
translate_model <- function(arguments, is_brmsfit) {
  environment <- environment(list_formulas(arguments$formula)[[1]]) %||% globalenv()
  context <- create_context(arguments$data, environment, arguments$data2, is_brmsfit)
  formula <- translate_formula(context, arguments$formula)
  list(
    formula = formula, columns = context$columns, declarations = context$declarations, matrices = context$matrices,
    priors = translate_priors(arguments, environment, is_brmsfit), prior_only = arguments$sample_prior == "only",
    context = context
  )
}
