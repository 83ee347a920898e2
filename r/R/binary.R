# Finds the binary and runs it.

session <- new.env(parent = emptyenv())

exit_untrusted <- 3L
exit_input <- 2L
checkpoint_timeout_ms <- 60000

raise_error <- function(..., class = NULL) {
  stop(errorCondition(paste0(...), class = c(class, "gpusample_error")))
}

refuse_feature <- function(...) {
  raise_error(..., " is not supported; fit this model with brms::brm()", class = "gpusample_input_error")
}

find_binary <- function() {
  name <- getOption("gpusample.binary", Sys.getenv("GPUSAMPLE_BINARY"))
  name <- if (nzchar(name)) path.expand(name) else "gpusample"
  expected_version <- as.character(getNamespaceVersion("gpusample"))
  remedy <- paste0(
    "Take gpusample ", expected_version, " from a release archive, or run `go install ./cmd/gpusample` in a clone of ",
    "the repository. Put it on the PATH, or set options(gpusample.binary = \"/path/to/gpusample\")."
  )
  path <- unname(Sys.which(name))
  if (!nzchar(path)) {
    raise_error("The program ", name, " was not found. ", remedy, class = "gpusample_binary_error")
  }
  path <- normalizePath(path)
  cache_key <- list(path, file.mtime(path))
  if (!identical(session$checked_binary, cache_key)) {
    output <- processx::run(path, "--version", error_on_status = FALSE)$stdout
    version <- sub("[+].*", "", sub("^gpusample version ", "", trimws(output)))
    if (version != expected_version) {
      raise_error(
        "The R package has version ", expected_version, ", but ", path, " has version ", version, ". ", remedy,
        class = "gpusample_binary_error"
      )
    }
    session$checked_binary <- cache_key
  }
  path
}

# Runs a command in workspace, and returns the path of its standard output. silent has brms's meaning.
run_binary <- function(arguments, workspace, silent = 2) {
  output_path <- file.path(workspace, "stdout")
  child <- process$new(
    find_binary(), c("--progress", "json", arguments),
    stdout = output_path, stderr = "|", wd = workspace, encoding = "UTF-8", windows_hide_window = TRUE
  )
  on.exit(stop_process(child))
  error_lines <- relay_events(child, silent)
  child$wait()
  status <- child$get_exit_status()
  if (!status %in% c(0L, exit_untrusted)) {
    text <- if (length(error_lines)) paste(error_lines, collapse = "\n") else paste("gpusample exited with", status)
    # A position refers to the translated formula, which the user does not see.
    text <- sub("^formula:[0-9]+:[0-9]+:", "formula:", text)
    raise_error(text, class = if (status == exit_input) "gpusample_input_error")
  }
  output_path
}

# Gives the process time to save its checkpoint. A second interrupt kills it.
stop_process <- function(child) {
  on.exit(child$kill())
  if (child$is_alive()) {
    child$interrupt()
    child$wait(checkpoint_timeout_ms)
  }
}

# Shows progress and notes until the process closes stderr, and returns the lines of its error.
relay_events <- function(child, silent) {
  bar <- if (silent < 2) {
    cli::cli_progress_bar(total = 100, format = "{cli::pb_bar} {cli::pb_status}", auto_terminate = FALSE)
  }
  error_lines <- character()
  while (child$is_incomplete_error()) {
    child$poll_io(200)
    for (line in child$read_error_lines()) {
      # Only a crash of Go's runtime or of a driver writes a line that is no event.
      event <- if (startsWith(line, "{")) parse_json(line) else list(type = "error", message = line)
      if (event$type == "error") {
        error_lines <- c(error_lines, event$message)
      } else if (event$type == "note" && silent < 2) {
        message(event$message)
      } else if (event$type == "progress" && silent < 2) {
        percent <- min(100 * event$done / max(event$total, 1), 100)
        cli::cli_progress_update(id = bar, set = percent, status = event$message)
      }
    }
  }
  error_lines
}

create_private_directory <- function(parent = tempdir(check = TRUE)) {
  path <- tempfile("gpusample-", parent)
  if (!dir.create(path, mode = "0700")) {
    raise_error("Cannot create the temporary directory ", path)
  }
  path
}

# Calls use with a private directory, which is removed afterwards.
with_workspace <- function(use) {
  workspace <- create_private_directory()
  on.exit(unlink(workspace, recursive = TRUE))
  use(workspace)
}

write_columns <- function(columns, path) {
  write_ipc_file(list2DF(columns), path, compression = "uncompressed")
  Sys.chmod(path, "0600") # the fit's files get the mode of its data
}

# Returns an Arrow file of draws as a matrix. Its attribute draw_ids has the column .draw.
read_draws <- function(path) {
  columns <- as.list(as.data.frame(read_ipc_file(path, as_data_frame = FALSE, mmap = FALSE)))
  structure(do.call(cbind, columns[-(1:3)]), draw_ids = columns$.draw)
}
