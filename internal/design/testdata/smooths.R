# Writes smooths.json: what mgcv and splines give for the terms of smooth_test.go. Run it in this directory.
library(mgcv)
library(splines)

# generateSmoothRows is the same table in Go.
generate_rows <- function(row_count) {
  i <- seq_len(row_count)
  data.frame(
    x = ((i * 7919) %% 10007 / 10007)^2, z = (i * i * 31) %% 101 / 10, w = (i * 13) %% 7 - 2,
    f = factor(c("a", "b", "c")[i %% 3 + 1])
  )
}
new_rows <- data.frame(x = c(-0.2, 0.37, 1.3), z = c(4.44, 11, -1), w = c(1, 2, -1), f = factor(c("a", "b", "c")))

# A block's prior covariance and the projection on the unpenalised columns do not depend on the choice of eigenvectors.
describe_smooth <- function(text, row_count) {
  rows <- generate_rows(row_count)
  smooths <- smoothCon(eval(str2lang(text)), rows, absorb.cons = TRUE, modCon = 3, diagonal.penalty = TRUE)
  covariances <- list()
  unpenalised <- NULL
  probe <- c(1:3, row_count + 1:3)
  for (smooth in smooths) {
    mixed <- smooth2random(smooth, names(rows), type = 2)
    design <- rbind(smooth$X, PredictMat(smooth, new_rows))
    if (!is.null(mixed$trans.U)) design <- design %*% mixed$trans.U
    design <- t(t(design) * mixed$trans.D)
    for (block in seq_along(mixed$rand)) {
      covariances <- c(covariances, list(c(tcrossprod(design[probe, mixed$pen.ind == block, drop = FALSE]))))
    }
    unpenalised <- cbind(unpenalised, design[, mixed$pen.ind == 0, drop = FALSE])
  }
  fitted <- unpenalised[seq_len(row_count), , drop = FALSE]
  probed <- unpenalised[probe, , drop = FALSE]
  projection <- if (ncol(fitted) > 0) c(probed %*% solve(crossprod(fitted), t(probed))) else numeric()
  list(term = text, row_count = row_count, covariances = covariances, projection = projection, squares = sum(fitted^2))
}

describe_columns <- function(text) {
  basis <- eval(str2lang(text), generate_rows(60))
  columns <- rbind(basis[1:3, , drop = FALSE], suppressWarnings(predict(basis, new_rows[[all.vars(str2lang(text))]])))
  list(term = text, row_count = 60, columns = c(columns))
}

smooths <- c(
  "s(x)", "s(x, k = 25)", "s(x, m = 1)", "s(x, m = 3)", "s(x, k = 3)", "s(x, z)", "s(x, z, w, k = 20)",
  "s(x, by = f, k = 6)", "s(x, by = w)", "s(x, by = ordered(f))",
  's(x, bs = "cr")', 's(z, bs = "cr", k = 3)', 's(z, bs = "cc", k = 7)', 's(x, bs = "ps")',
  's(x, bs = "ps", m = c(1, 3))',
  's(f, bs = "re")', 's(f, z, bs = "re")',
  "t2(x, z)", "t2(x, z, k = 4)", "t2(z, x, k = c(3, 6), by = f)", 't2(x, z, bs = c("tp", "cc"))',
  't2(x, z, w, d = c(2, 1), k = c(8, 3), bs = "tp")'
)
bases <- c(
  "bs(x, df = 6)", "bs(x, degree = 2, knots = c(0.5, 0.2), intercept = TRUE)", "bs(z, 5, Boundary.knots = c(1, 9))",
  "ns(x, 4)", "splines::ns(z, knots = 5, intercept = TRUE)", "ns(x)"
)
cases <- c(
  lapply(smooths, describe_smooth, 60), lapply(c("s(x)", "s(x, z, k = 8)"), describe_smooth, 2100),
  lapply(bases, describe_columns)
)
lines <- vapply(cases, jsonlite::toJSON, "", auto_unbox = TRUE, digits = I(9))
writeLines(c("[", paste(lines, collapse = ",\n"), "]"), "smooths.json")
