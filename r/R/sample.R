# Writes a translated model for the binary, and samples it.

checkpoint_name <- ".unfinished-fit"

# Returns what sampling produced: the fit's directory, its fit.json and its draws.
sample_model <- function(model, settings, workspace) {
  directory <- file.path(workspace, "fit")
  if (is.null(settings$directory)) {
    on.exit(keep_checkpoint(directory))
  } else {
    directory <- make_absolute_path(settings$directory)
  }
  # A resumed fit keeps its own seed, unless one is given.
  if (is.na(settings$seed)) {
    is_resumed <- length(dir(directory, all.files = TRUE, no.. = TRUE)) > 0
    settings$seed <- if (!is_resumed) sample.int(.Machine$integer.max, 1)
  }
  flags <- settings[c("seed", "chains", "ess", "draws", "device", "precision")]
  arguments <- c("fit", "--model", write_model(model, workspace), "--out", directory, "--resume", "--format", "csv")
  run_binary(c(arguments, format_flags(flags)), workspace, settings$silent)
  list(
    directory = directory, workspace = workspace,
    manifest = read_json(file.path(directory, "fit.json"), simplifyVector = TRUE),
    draws = read_draws(file.path(directory, "draws.arrow"))
  )
}

make_absolute_path <- function(path) {
  file.path(normalizePath(dirname(path), mustWork = TRUE), basename(path))
}

format_flags <- function(values) {
  values <- Filter(length, values)
  texts <- vapply(values, function(value) paste(format(value, scientific = FALSE, trim = TRUE), collapse = ","), "")
  sprintf("--%s=%s", names(values), texts)
}

# Returns the name of the model file in workspace. Messages call the data by the name of its file.
write_model <- function(model, workspace) {
  write_columns(model$columns, file.path(workspace, "data"))
  matrix_files <- sprintf("matrix-%d", seq_along(model$matrices))
  Map(write_columns, model$matrices, file.path(workspace, matrix_files))
  fields <- list(
    data = "data", formula = model$formula, priors = model$priors, prior_only = model$prior_only,
    columns = model$declarations, data2 = as.list(stats::setNames(matrix_files, names(model$matrices)))
  )
  write_json(Filter(length, fields), file.path(workspace, "model.json"), auto_unbox = TRUE)
  "model.json"
}

# Moves an unfinished fit out of tempdir(), which R removes when it exits.
keep_checkpoint <- function(directory) {
  if (!dir.exists(file.path(directory, checkpoint_name))) {
    return()
  }
  kept_directory <- create_private_directory(dirname(tempdir()))
  file.rename(file.path(directory, checkpoint_name), file.path(kept_directory, checkpoint_name))
  message(
    "The checkpoint is kept, with a copy of the data. To resume, repeat the call with directory = ",
    deparse1(kept_directory)
  )
}

warn_if_untrusted <- function(fit, signal = warning) {
  if (length(fit$gpusample$problems)) {
    text <- paste(c("Do not trust this fit:", fit$gpusample$problems), collapse = "\n  - ")
    signal(warningCondition(text, class = "gpusample_untrusted"))
  }
}

# Returns the element gpusample of either kind of result.
describe_sampling <- function(sampled, settings) {
  list(
    problems = as.character(unlist(sampled$manifest$problems)),
    manifest = sampled$manifest[setdiff(names(sampled$manifest), c("storage", "checksum"))],
    settings = settings[c("chains", "ess", "draws", "device", "precision", "silent")],
    # Unserialising a namespace loads it, which registers the methods after readRDS() and in a parallel worker.
    namespace = asNamespace("gpusample")
  )
}
