# Runs the code of the installed brms's vignettes, with gpusample's brm() and brm_multiple() in place of brms's.
# A download is skipped, and so is every statement that needs its result.
# Usage: Rscript vignettes.R [VIGNETTE...]

suppressPackageStartupMessages(library(gpusample))

default_vignettes <- c("brms_distreg", "brms_missings", "brms_monotonic", "brms_multivariate", "brms_nonlinear")

# Returns the number of statements that fail.
run_vignette <- function(name) {
  statements <- parse(system.file("doc", paste0(name, ".R"), package = "brms", mustWork = TRUE))
  environment <- list2env(list(brm = gpusample::brm, brm_multiple = gpusample::brm_multiple), parent = globalenv())
  unavailable_names <- c("knitr", "opts_chunk") # its options only format the page
  counts <- c(passed = 0, skipped = 0, failed = 0)
  set.seed(1)
  for (statement in statements) {
    text <- deparse1(statement)
    outcome <- "skipped"
    if (grepl("https?://", text) || any(all.names(statement) %in% unavailable_names)) {
      unavailable_names <- c(unavailable_names, if (identical(statement[[1]], quote(`<-`))) all.vars(statement[[2]]))
    } else {
      outcome <- run_statement(statement, environment)
    }
    counts[outcome] <- counts[outcome] + 1
  }
  fit_count <- sum(vapply(as.list(environment), inherits, TRUE, "gpusample_brmsfit"))
  cat(sprintf("%-18s %d fits; statements: %s\n", name, fit_count, toString(paste(counts, names(counts)))))
  counts[["failed"]]
}

run_statement <- function(statement, environment) {
  report <- function(condition) cat(" ", strtrim(deparse1(statement), 70), "\n   ", conditionMessage(condition), "\n")
  tryCatch(
    {
      suppressMessages(suppressWarnings(withCallingHandlers(
        utils::capture.output(eval(statement, environment)),
        gpusample_untrusted = function(condition) cat(" ", conditionMessage(condition), "\n", file = stderr())
      )))
      "passed"
    },
    error = function(error) {
      report(error)
      "failed"
    }
  )
}

main <- function(names) {
  grDevices::pdf(NULL)
  sum(vapply(if (length(names)) names else default_vignettes, run_vignette, 0)) == 0
}

if (sys.nframe() == 0) {
  quit(status = !main(commandArgs(trailingOnly = TRUE)))
}
