# Translates the right-hand side of a linear formula.

smooth_functions <- c("s", "t2", "te", "ti", "gp")
series_functions <- c("ar", "ma", "arma", "cosy", "unstr", "car", "sar", "fcor")
# Functions whose value depends on parameters, so that R cannot evaluate them.
parameter_functions <- c("mo", "me", "mi", "mmc")
special_functions <- c("|", "||", "cs", "cse", "rw", "offset", smooth_functions, series_functions)

has_call_to <- function(expression, names, min_argument_count = 0) {
  if (is_call_to(expression, names) && length(expression) > min_argument_count) {
    return(TRUE)
  }
  is.call(expression) && any(vapply(as.list(expression)[-1], has_call_to, TRUE, names, min_argument_count))
}

is_special_variable <- function(variable) {
  is_call_to(variable, special_functions) || has_call_to(variable, parameter_functions)
}

make_one_sided <- function(expression) stats::as.formula(call("~", expression))

# uses_cell_means is brms's cmc.
translate_terms <- function(context, formula, uses_cell_means = TRUE) {
  terms <- stats::terms(formula, data = context$data)
  variables <- as.list(attr(terms, "variables"))[-1]
  is_special <- vapply(variables, is_special_variable, TRUE)
  members <- lapply(seq_along(labels(terms)), function(index) which(attr(terms, "factors")[, index] > 0))
  is_ordinary <- !vapply(members, function(indices) any(is_special[indices]), TRUE)
  special_texts <- vapply(c(members[!is_ordinary], attr(terms, "offset")), function(indices) {
    paste(vapply(variables[indices], translate_special, "", context, uses_cell_means), collapse = ":")
  }, "")
  intercept <- attr(terms, "intercept")
  ordinary_texts <- translate_ordinary(context, labels(terms)[is_ordinary], intercept, uses_cell_means)
  paste(c(intercept, ordinary_texts, special_texts), collapse = " + ")
}

# The binary codes numbers and factors with standard contrasts itself, at the cost of one index per row. Any other
# variable makes R compute the columns.
translate_ordinary <- function(context, labels, intercept, uses_cell_means) {
  reserved <- if (!intercept) intersect(labels, "Intercept")
  if (!length(labels <- setdiff(labels, reserved))) {
    return(reserved)
  }
  has_contrasts <- intercept || length(reserved) || !uses_cell_means
  terms <- stats::terms(stats::reformulate(labels, intercept = has_contrasts))
  variables <- as.list(attr(terms, "variables"))[-1]
  is_simple <- vapply(variables, is_simple_predictor, TRUE, context = context)
  matrix <- if (!all(is_simple)) build_model_matrix(context, terms)
  c(reserved, unlist(lapply(seq_along(labels(terms)), function(index) {
    members <- which(attr(terms, "factors")[, index] > 0)
    if (all(is_simple) || has_contrasts && length(members) == 1 && is_simple[members]) {
      paste(vapply(variables[members], add_predictor, "", context = context), collapse = ":")
    } else {
      add_matrix_columns(context, matrix, terms, which(attr(matrix, "assign") == index))
    }
  })))
}

translate_special <- function(variable, context, uses_cell_means = TRUE) {
  if (is_call_to(variable, c("|", "||"))) {
    translate_group_term(context, variable, uses_cell_means)
  } else if (is_call_to(variable, c("cs", "cse"))) {
    sprintf("cs(%s)", translate_terms(context, make_one_sided(variable[[2]])))
  } else if (is_special_variable(variable)) {
    translate_call(context, variable)
  } else if (is_simple_predictor(context, variable)) {
    add_predictor(context, variable)
  } else { # crossed with mo(), me() or mi()
    terms <- stats::terms(make_one_sided(variable))
    matrix <- build_model_matrix(context, terms)
    sprintf("(%s)", paste(add_matrix_columns(context, matrix, terms, seq_len(ncol(matrix))[-1]), collapse = " + "))
  }
}

translate_group_term <- function(context, term, uses_cell_means) {
  effects <- term[[2]]
  label <- NULL
  if (is_call_to(effects, "|")) {
    label <- paste("|", format_code(effects[[3]]))
    effects <- effects[[2]]
  }
  effects_text <- translate_terms(context, make_one_sided(effects), uses_cell_means)
  if (has_call_to(effects, c("cs", "cse"))) { # cs() holds the intercept of such a term
    effects_text <- sub("^[01] [+] cs[(]", "cs(", effects_text)
  }
  grouping <- translate_grouping(context, term[[3]])
  paste(c("(", effects_text, label, as.character(term[[1]]), grouping, ")"), collapse = " ")
}

translate_grouping <- function(context, expression) {
  if (is_call_to(expression, c("gr", "mm"))) {
    translate_call(context, expression)
  } else if (is_call_to(expression, c(":", "/", "+", "*"))) {
    operands <- vapply(as.list(expression)[-1], translate_grouping, "", context = context)
    paste(operands, collapse = as.character(expression[[1]]))
  } else if (is_call_to(expression, "(")) {
    sprintf("(%s)", translate_grouping(context, expression[[2]]))
  } else if (!length(all.vars(expression))) {
    format_code(expression)
  } else {
    if (is_call_to(expression, c("factor", "as.factor")) && length(expression) == 2) {
      expression <- expression[[2]]
    }
    add_variable(context, expression, convert_to_factor(evaluate_variable(context, expression)))
  }
}

# Returns the parameter that each argument of a call is matched to, or "" for those of `...`.
match_parameters <- function(call) {
  name <- deparse1(call[[1]])
  parameters <- names(call)[-1] %||% character(length(call) - 1)
  definition <- if (name == "rw") {
    function(time, by, order, cov) NULL
  } else if (name %in% c(series_functions, "me", "gr", "mm")) {
    getExportedValue("brms", name)
  }
  if (!is.null(definition) && length(parameters)) {
    call[-1] <- as.list(seq_along(parameters))
    matched <- unlist(as.list(match.call(definition, call))[-1])
    parameters[matched] <- names(matched) %||% ""
  }
  parameters
}

is_grouping_parameter <- function(function_name, parameter) {
  function_name %in% c("gr", "mm") & parameter == "" | function_name %in% c("gr", "rw") & parameter == "by" |
    function_name %in% c(series_functions, "me") & parameter == "gr"
}

# Keeps a call that the binary interprets, and replaces its arguments by columns and constants.
translate_call <- function(context, call) {
  name <- deparse1(call[[1]])
  arguments <- as.list(call)[-1]
  parameters <- match_parameters(call)
  is_grouping <- is_grouping_parameter(name, parameters)
  is_matrix <- (parameters == "M" | name %in% c("gr", "mm", "rw") & parameters == "cov") & lengths(arguments) > 0
  texts <- vapply(seq_along(arguments), function(index) {
    argument <- arguments[[index]]
    if (is_grouping[index]) {
      translate_grouping(context, argument)
    } else if (is_matrix[index]) {
      add_matrix(context, argument, if (any(is_grouping)) arguments[is_grouping][[1]])
    } else if (has_call_to(argument, parameter_functions)) {
      translate_call(context, argument)
    } else {
      translate_argument(context, argument, name)
    }
  }, "")
  format_code(as.call(c(call[[1]], stats::setNames(lapply(texts, str2lang), names(arguments)))))
}

translate_argument <- function(context, expression, function_name = "") {
  keeps_dates <- function_name == "rw"
  keeps_infinity <- sub("^resp_", "", function_name) %in% c("trunc", "cens")
  values <- evaluate_variable(context, expression)
  if (!length(all.vars(expression)) || length(values) == 1 && nrow(context$data) > 1) {
    format_code(if (is.numeric(values)) as.double(values) else as.vector(values))
  } else if (NCOL(values) > 1) {
    translate_matrix(context, expression, values)
  } else if (is.factor(values) || is.logical(values) || keeps_dates && inherits(values, c("Date", "POSIXct"))) {
    add_variable(context, expression, values)
  } else if (keeps_infinity && any(is.infinite(values))) {
    # The binary refuses an infinite cell, but not a bound that overflows.
    largest <- .Machine$double.xmax
    column <- add_variable(context, expression, pmax(pmin(convert_to_numbers(values), largest), -largest))
    sprintf("ifelse(abs(%1$s) > 1e308, 2 * %1$s, %1$s)", column)
  } else {
    add_variable(context, expression, convert_to_numbers(values))
  }
}

# Returns a call of cbind() that has the matrix's column names, which are a response's categories.
translate_matrix <- function(context, expression, values) {
  labels <- colnames(values) %||% character(ncol(values))
  labels[!nzchar(labels)] <- which(!nzchar(labels))
  columns <- lapply(seq_along(labels), function(index) {
    key <- paste(index, deparse1(expression))
    str2lang(add_column(context, labels[index], as.vector(unclass(values)[, index]), all.vars(expression), key))
  })
  format_code(as.call(c(quote(cbind), stats::setNames(columns, labels))))
}

# Lists the columns that a formula's right-hand side groups by. They must keep their names in the binary.
list_grouping_names <- function(expression) {
  if (!is.call(expression)) {
    return(character())
  }
  arguments <- as.list(expression)[-1]
  groupings <- if (is_call_to(expression, c("|", "||"))) {
    arguments[2]
  } else {
    arguments[is_grouping_parameter(deparse1(expression[[1]]), match_parameters(expression))]
  }
  unlist(c(lapply(groupings, all.vars), lapply(arguments, list_grouping_names)))
}
