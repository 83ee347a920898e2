# Fits a model that brms cannot express. The result holds the files of the fit directory, and its methods pass them to
# the binary.

translate_native_model <- function(arguments) {
  arguments$formula <- attach_families(arguments$formula, arguments$family)
  if (length(arguments$autocor) || length(arguments$sparse)) {
    arguments$formula <- brms::bf(arguments$formula, autocor = arguments$autocor, sparse = arguments$sparse)
  }
  translate_model(arguments, is_brmsfit = FALSE)
}

hash_model <- function(model) cli::hash_obj_sha256(model[names(model) != "context"])

fit_native <- function(arguments, settings, workspace, brms_error) {
  reason <- trimws(conditionMessage(brms_error))
  has_walk <- uses_function(arguments$formula, "rw")
  tryCatch(
    {
      model <- translate_native_model(arguments)
      sampled <- sample_model(model, settings, workspace)
    },
    error = function(error) {
      if (!has_walk && conditionMessage(error) != reason) {
        error$message <- paste0(conditionMessage(error), "\nbrms refuses the model too: ", reason)
      }
      stop(error)
    }
  )
  if (settings$silent < 2) {
    message("The result is a gpusample_fit and no brmsfit, since brms cannot express the model: ", reason)
  }
  if (arguments$sample_prior == "yes") {
    warning("A gpusample_fit has no prior_ variables; fit it again with sample_prior = \"only\"", call. = FALSE)
  }
  file_names <- c(basename(names(sampled$manifest$storage$files)), "fit.json")
  files <- lapply(stats::setNames(file.path(sampled$directory, file_names), file_names), function(path) {
    readBin(path, "raw", file.size(path))
  })
  structure(class = "gpusample_fit", list(
    formula = arguments$formula, data = arguments$data,
    arguments = arguments[!names(arguments) %in% c("formula", "data")],
    files = files, templates = build_templates(model$context), model_hash = hash_model(model),
    gpusample = describe_sampling(sampled, settings)
  ))
}

# Calls use with a workspace whose directory "fit" holds the fit.
with_fit_directory <- function(fit, use) {
  with_workspace(function(workspace) {
    dir.create(file.path(workspace, "fit"))
    Map(writeBin, fit$files, file.path(workspace, "fit", names(fit$files)))
    use(workspace)
  })
}

read_table <- function(path) as.data.frame(read_ipc_file(path, mmap = FALSE))

# Evaluates the fit's columns in new rows. One whose inputs are absent is left out, so the binary says if it is needed.
translate_new_rows <- function(fit, newdata) {
  newdata <- as.data.frame(newdata)
  absent_names <- setdiff(names(fit$data), names(newdata))
  newdata[absent_names] <- fit$data[rep(1, nrow(newdata)), absent_names, drop = FALSE]
  formula <- attach_families(fit$formula, fit$arguments$family)
  environment <- environment(list_formulas(formula)[[1]])
  context <- create_context(newdata[names(fit$data)], environment, fit$arguments$data2, FALSE, fit$templates)
  translate_formula(context, formula)
  is_present <- !vapply(context$column_inputs, function(inputs) any(inputs %in% absent_names), TRUE)
  if (any(is_present)) context$columns[is_present] else list(.row = seq_len(nrow(newdata)))
}

# Returns draws by rows, and by categories or responses if there are those.
predict_draws <- function(fit, type, newdata = NULL, re_formula = NULL, resp = NULL, dpar = NULL, nlpar = NULL,
                          ndraws = NULL, draw_ids = NULL, allow_new_levels = TRUE, sample_new_levels = "gaussian") {
  if (sample_new_levels != "gaussian") {
    raise_error("A gpusample_fit draws unseen groups only as sample_new_levels = \"gaussian\" does")
  }
  result <- with_fit_directory(fit, function(workspace) {
    if (!is.null(newdata)) {
      write_columns(translate_new_rows(fit, newdata), file.path(workspace, "newdata"))
    }
    flags <- format_flags(list(
      type = type, data = if (!is.null(newdata)) "newdata", parameter = c(dpar, nlpar), format = "arrow",
      seed = sample.int(.Machine$integer.max, 1), `save-draws` = "draws.arrow"
    ))
    path <- run_binary(c("predict", flags, translate_re_formula(re_formula)), workspace, silent = 1)
    list(index = read_table(path), draws = read_draws(file.path(workspace, "draws.arrow")))
  })
  index <- result$index
  is_selected <- if (is.null(resp) || is.null(index$response)) TRUE else index$response %in% resp
  if (!any(is_selected)) {
    raise_error("resp must be among ", toString(unique(index$response)))
  }
  draws <- result$draws[select_draws(fit, ndraws, draw_ids), is_selected, drop = FALSE]
  index <- index[is_selected, ]
  labels <- index[index$row == 1, intersect(c("response", "category"), names(index)), drop = FALSE]
  if (nrow(labels) == 1) {
    return(unname(draws))
  }
  labels <- do.call(paste, c(Filter(function(column) length(unique(column)) > 1, labels), sep = "_"))
  aperm(array(draws, c(nrow(draws), length(labels), max(index$row)), list(NULL, labels, NULL)), c(1, 3, 2))
}

translate_re_formula <- function(re_formula) {
  if (is.null(re_formula)) {
    return(NULL)
  }
  terms <- if (inherits(re_formula, "formula")) as.list(attr(stats::terms(re_formula), "variables"))[-1]
  if (length(terms)) paste0("--groups=", vapply(terms, function(term) deparse1(term[[3]]), "")) else "--no-groups"
}

select_draws <- function(fit, ndraws, draw_ids) {
  draw_ids %||% if (is.null(ndraws)) seq_len(ndraws(fit)) else sample.int(ndraws(fit), ndraws)
}
