# Evaluates a formula's variables in R, and collects them as the columns that the binary reads.
#
# A computed column is named by its expression, so the binary derives the same coefficient name as brms does.

# templates is NULL when fitting. When predicting, it is the result of build_templates() for the fitted rows.
create_context <- function(data, environment, data2, is_brmsfit, templates = NULL) {
  list2env(list(
    data = data, environment = environment, data2 = data2, is_brmsfit = is_brmsfit, templates = templates,
    grouping_names = character(), evaluated = list(), prototypes = list(), column_names = list(),
    columns = list(), column_inputs = list(), declarations = list(), matrices = list()
  ))
}

is_call_to <- function(expression, names) {
  is.call(expression) && is.name(expression[[1]]) && as.character(expression[[1]]) %in% names
}

# Spells an expression for the binary, with exact numbers.
format_code <- function(expression) deparse1(expression, control = "digits17", backtick = TRUE)

# Is as.factor(), but converts only the distinct values to text.
convert_to_factor <- function(values) {
  if (is.factor(values)) {
    return(values)
  }
  distinct <- unique(values)
  factor(distinct)[match(values, distinct)]
}

evaluate_variable <- function(context, expression) {
  text <- deparse1(expression)
  if (is.null(context$evaluated[[text]])) {
    # brms's model frame holds the variables as they were computed before incomplete rows were dropped.
    values <- context$data[[text]]
    if (is.null(values) || is.call(expression) && !context$is_brmsfit) {
      require_variables(context, expression)
      call <- context$templates[[text]]$call %||% expression
      values <- eval(call, c(context$data, context$data2), context$environment)
    }
    if (is.character(values) && NROW(values) == nrow(context$data)) {
      values <- convert_to_factor(values)
    }
    context$evaluated[[text]] <- list(expression = expression, values = values)
  }
  context$evaluated[[text]]$values
}

# Has the binary report a name that is no column, since its message suggests a similar one.
require_variables <- function(context, expression) {
  if (is_call_to(expression, "$")) {
    return()
  }
  for (name in setdiff(all.vars(expression), c(names(context$data), names(context$data2)))) {
    value <- get0(name, context$environment)
    if (is.null(value) || is.name(expression) && is.function(value)) {
      model <- list(formula = paste(format_code(as.name(name)), "~ 1"), columns = lapply(context$data, function(x) 0))
      with_workspace(function(workspace) run_binary(c("check", "--model", write_model(model, workspace)), workspace))
    }
  }
}

# Returns a variable as model.matrix() sees it: numbers, a matrix, or a factor with its contrasts.
evaluate_predictor <- function(context, expression) {
  values <- evaluate_variable(context, expression)
  text <- deparse1(expression)
  prototype <- context$templates[[text]]$prototype
  if (!is.null(prototype)) {
    return(recode_factor(values, prototype, text))
  }
  if (is.logical(values)) {
    values <- structure(as.integer(values) + 1L, levels = c("FALSE", "TRUE"), class = "factor")
  } else if (!is.factor(values)) {
    return(convert_to_numbers(values))
  } else if (!context$is_brmsfit && is.null(attr(values, "contrasts"))) {
    values <- droplevels(values)
  }
  if (nlevels(values) > 1) {
    attr(values, "contrasts") <- stats::contrasts(values)
  }
  context$prototypes[[text]] <- values[0]
  values
}

convert_to_numbers <- function(values) {
  if (NCOL(values) > 1) unclass(values) else as.vector(unclass(values))
}

recode_factor <- function(values, prototype, text) {
  codes <- match(as.character(values), levels(prototype))
  if (any(is_unseen <- is.na(codes) & !is.na(values))) {
    raise_error(text, " has the level ", values[is_unseen][1], ", which the fit lacks", class = "gpusample_input_error")
  }
  attributes(codes) <- attributes(prototype)
  codes
}

# Returns the binary's name for a factor's contrasts, or NA if it has none such.
identify_contrasts <- function(values) {
  actual <- attr(values, "contrasts")
  generators <- list(
    treatment = stats::contr.treatment, sum = stats::contr.sum, helmert = stats::contr.helmert,
    poly = if (identical(colnames(actual)[1], ".L")) stats::contr.poly
  )
  for (name in names(Filter(length, generators))) {
    if (is.null(actual)) {
      return(name) # of a single level, which the binary refuses
    }
    expected <- generators[[name]](levels(values))
    is_same_shape <- identical(dim(actual), dim(expected)) && identical(colnames(actual), colnames(expected))
    if (is_same_shape && all(abs(actual - expected) < 1e-12)) {
      return(name)
    }
  }
  NA_character_
}

# The binary trims labels, and takes an empty one as missing, whereas R keeps both. These markers stand for outer white
# space and for the empty label. Like spaces, they are removed from the names of coefficients.
space_marker <- "?'"
empty_marker <- "?\""

encode_labels <- function(context, labels) {
  labels <- paste(labels)
  if (context$is_brmsfit) sub("^$", empty_marker, gsub("^\\s|\\s$", space_marker, labels)) else labels
}

# brms writes a period for white space in a group's level.
decode_labels <- function(names) gsub(empty_marker, "", gsub(space_marker, ".", names, fixed = TRUE), fixed = TRUE)

# Adds a column, unless one with the same key exists, and returns its spelling in a formula. A name that is taken gets
# a question mark, which the binary removes from the names of coefficients.
add_column <- function(context, name, values, inputs, key = paste(is.factor(values), name)) {
  if (is.null(context$column_names[[key]])) {
    if (NROW(values) != nrow(context$data) || NCOL(values) != 1 || !is.atomic(values)) {
      raise_error(name, " must have one value for each of the ", nrow(context$data), " rows")
    }
    while (name %in% c(names(context$columns), if (!is.factor(values)) context$grouping_names)) {
      name <- paste0(name, "?")
    }
    if (is.factor(values)) {
      labels <- encode_labels(context, levels(values))
      values <- structure(as.integer(values), levels = labels, class = setdiff(class(values), "AsIs"))
      # Declared levels are read as they are spelled, and are kept even if no row has them.
      context$declarations[[name]] <- if (context$is_brmsfit) list(levels = I(labels))
    }
    context$column_names[[key]] <- name
    context$columns[[name]] <- values
    context$column_inputs[name] <- list(inputs)
  }
  format_code(as.name(context$column_names[[key]]))
}

add_variable <- function(context, expression, values) {
  add_column(context, deparse1(expression), values, all.vars(expression))
}

# Adds a predictor that the binary can code: numbers, or a factor with contrasts that it knows.
add_predictor <- function(context, expression) {
  values <- evaluate_predictor(context, expression)
  spelling <- add_variable(context, expression, values)
  if (is.factor(values)) {
    name <- as.character(str2lang(spelling))
    context$declarations[[name]] <- utils::modifyList(
      as.list(context$declarations[[name]]), list(contrasts = identify_contrasts(values))
    )
  }
  spelling
}

is_simple_predictor <- function(context, expression) {
  values <- evaluate_predictor(context, expression)
  if (is.factor(values)) !is.na(identify_contrasts(values)) else NCOL(values) == 1
}

# Returns R's model matrix of a terms object, with a row for incomplete rows too.
build_model_matrix <- function(context, terms) {
  variables <- as.list(attr(terms, "variables"))[-1]
  frame <- structure(
    lapply(variables, evaluate_predictor, context = context),
    names = vapply(variables, deparse1, ""), class = "data.frame", row.names = c(NA, -nrow(context$data)), terms = terms
  )
  stats::model.matrix(terms, frame)
}

add_matrix_columns <- function(context, matrix, terms, indices) {
  variables <- as.list(attr(terms, "variables"))[-1]
  formula_key <- deparse1(list(attr(terms, "intercept"), labels(terms)))
  vapply(indices, function(index) {
    inputs <- unlist(lapply(variables[attr(terms, "factors")[, attr(matrix, "assign")[index]] > 0], all.vars))
    name <- gsub("`", "", colnames(matrix)[index], fixed = TRUE)
    add_column(context, name, unname(matrix[, index]), inputs, key = paste(index, formula_key))
  }, "")
}

# Adds the matrix of car() or cov as an edge list, and returns its name. brms keeps only the levels of the data.
add_matrix <- function(context, expression, grouping) {
  name <- all.vars(expression)[1]
  values <- context$data2[[name]]
  if (length(dim(values)) != 2) {
    raise_error("data2 has no matrix named ", name, class = "gpusample_input_error")
  }
  if (is.data.frame(values)) {
    values <- as.matrix(values)
  }
  labels <- rownames(values) %||% colnames(values) %||% raise_error("the matrix ", name, " needs row names")
  if (context$is_brmsfit && is.name(grouping)) {
    indices <- match(levels(convert_to_factor(evaluate_variable(context, grouping))), labels)
    values <- values[indices, indices, drop = FALSE]
    labels <- labels[indices]
    name <- paste0(name, " of ", grouping)
  }
  entries <- Matrix::which(values != 0 | is.na(values), arr.ind = TRUE)
  islands <- setdiff(seq_along(labels), entries)
  missing_values <- rep(NA, length(islands))
  labels <- encode_labels(context, labels)
  as_levels <- function(indices) structure(as.integer(indices), levels = labels, class = "factor")
  context$matrices[[name]] <- list(
    from = as_levels(c(entries[, 1], islands)), to = as_levels(c(entries[, 2], missing_values)),
    value = as.double(c(values[entries], missing_values))
  )
  format_code(as.name(name))
}

# Returns what evaluates each variable in new rows as in the fitted ones.
build_templates <- function(context) {
  Map(function(variable, text) {
    call <- freeze_statistics(variable$expression, context$data, context$environment)
    list(call = call, prototype = context$prototypes[[text]])
  }, context$evaluated, names(context$evaluated))
}

# Fixes what a call takes from all fitted rows, at any depth: a summary such as mean(x), or the centre of scale(x).
freeze_statistics <- function(expression, data, environment) {
  if (!is.call(expression) || !any(all.vars(expression) %in% names(data)) || is_call_to(expression, "function")) {
    return(expression)
  }
  value <- tryCatch(suppressWarnings(eval(expression, data, environment)), error = function(error) NULL)
  if (is.atomic(value) && length(value) > 0 && NROW(value) <= nrow(data) / 2) {
    return(value)
  }
  freeze_arguments(stats::makepredictcall(value, expression), data, environment)
}

freeze_arguments <- function(call, data, environment) {
  as.call(c(call[[1]], lapply(as.list(call)[-1], freeze_statistics, data, environment)))
}
