# Writes brms's Stan program and data for a model: Rscript brms_model.R DIRECTORY FORMULA FAMILY PRIORS
# The last three are R code, which the benchmark itself supplies.
suppressMessages(library(brms))
arguments <- commandArgs(trailingOnly = TRUE)
directory <- arguments[1]
evaluate <- function(text) eval(parse(text = text))
model <- list(evaluate(arguments[2]),
  data = read.csv(file.path(directory, "data.csv")), family = evaluate(arguments[3]), prior = evaluate(arguments[4])
)
writeLines(do.call(stancode, model), file.path(directory, "model.stan"))

# Stan reads a number as a scalar, and a one-dimensional array as a list.
unbox <- function(x) if (is.null(dim(x))) jsonlite::unbox(x) else x
data <- lapply(unclass(do.call(standata, model)), unbox)
jsonlite::write_json(data, file.path(directory, "data.json"), digits = NA)
