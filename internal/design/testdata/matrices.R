# Writes rows.csv and matrices.json: random formulas, and what model.matrix makes of them.
# Usage, in this directory: Rscript matrices.R [number of formulas]
count <- as.integer(c(commandArgs(TRUE), 150)[1])
set.seed(1)
invisible(Sys.setlocale("LC_COLLATE", "C"))
n <- 36
some <- function(values) sample(rep_len(values, n))
d <- data.frame(
  y = round(rnorm(n), 2), x = round(rnorm(n), 2), z = round(runif(n, 1, 9), 2), k = some(c(80, 100, 5)),
  a = some(c("lo", "hi")), b = some(c("Zinc", "1.5-2 l", "oil")), s = some(c("p", "q", "r")), ok = some(c(TRUE, FALSE))
)
write.csv(d, "rows.csv", row.names = FALSE)
d$a <- factor(d$a)
d$b <- factor(d$b)
d$s <- factor(d$s, c("r", "p", "q"))
contrasts(d$s) <- contr.sum(3)

computed <- c(
  "factor(k)", "as.factor(k > 50)", "relevel(b, ref = 'oil')", "log(z)", "log(z, 2)", "sqrt(z)", "I(x^2)", "I(-x^2/z)",
  "I(2^-x * 1e5)", "I(x > 0)", "I(!ok | x > 0 & z < 5)", "I(b == 'oil')", "I(ok * z)", "I(k %% 3 + k %/% 7)",
  "scale(z)", "scale(x, center = FALSE)", "scale(z, scale = F)", "scale(z, 2, 0.5)", "I(z - mean(z))",
  "I((x - median(x))/sd(x))", "poly(z, 3)", "poly(x, 1)", "poly(x, 2, raw = TRUE)", "poly(log(z), degree = 2)",
  "ifelse(x > 0, log1p(z), 1)", "pmax(x, 0)", "floor(log10(k * 10))", "sin(2 * pi * z)"
)
terms_text <- function(depth) {
  if (depth == 0 || runif(1) < 0.15) {
    return(if (runif(1) < 0.75) sample(c("x", "z", "a", "b", "s", "ok"), 1) else sample(computed, 1))
  }
  operator <- sample(c("+", ":", "*", "/", "-", "%in%", "^"), 1, prob = c(6, 4, 3, 2, 1, 1, 1))
  if (operator == "^") {
    return(sprintf("((%s + %s)^%d)", terms_text(depth - 1), terms_text(0), sample(2:3, 1)))
  }
  sprintf(sample(c("%s %s %s", "(%s %s %s)"), 1), terms_text(depth - 1), operator, terms_text(depth - 1))
}

# A column is kept as its inner product with these weights.
weights <- sin(seq_len(n))
fixed <- c(
  "y ~ 0 + a:b + a:s", "y ~ 0 + x + x:a + b", "y ~ 0 + x:a + x:b", "y ~ x:a:b + a:b", "y ~ b:a + a", "y ~ a:s",
  "y ~ -1 + a + 1", "y ~ a - 0", "y ~ a + b - (b - 1)", "y ~ x^2", "y ~ (a + ok)/x"
)
last <- c(
  "y ~ . - s", "y ~ (. - b - s - k)^2", "y ~ x * factor(k, levels = c(100, 5, 80))", "y ~ factor(k, labels = 'L')",
  "y ~ factor(b, c('oil', 'Zinc', '1.5-2 l'), labels = c('u', 'v', 'u'))", "y ~ ordered(k) + as.ordered(a)",
  "y ~ factor(k %% 3, levels = 2:1, ordered = TRUE)", "y ~ ordered(b, levels = c('oil', 'Zinc', '1.5-2 l')):x",
  "y ~ factor(ok, levels = c(TRUE, FALSE), labels = c('on', 'off'))", "y ~ a * C(b, contr.helmert)",
  "y ~ C(factor(k), 'contr.poly') + C(b, contr.sum(3)) + C(ordered(a), treatment)",
  "y ~ I(b %in% c('oil', 'Zinc', 'tin')) + x:I(!k %in% c(-1, 4:6))"
)
cases <- list()
while (length(cases) < count + length(last)) {
  text <- sprintf(sample(c("y ~ %s", "y ~ 0 + %s", "y ~ %s - 1"), 1, prob = c(4, 2, 1)), terms_text(sample(3, 1)))
  if (length(cases) < length(fixed)) text <- fixed[length(cases) + 1]
  if (length(cases) >= count) text <- last[length(cases) - count + 1]
  # brms reads the formula, writes its terms out, and reads them again.
  first <- terms(as.formula(text), data = d)
  again <- reformulate(c(attr(first, "intercept"), attr(first, "term.labels")))
  design <- model.matrix(again, d)
  design <- design[, colnames(design) != "(Intercept)", drop = FALSE]
  if (ncol(design) == 0 || ncol(design) > 16 + count / 20) next
  cases[[length(cases) + 1]] <- jsonlite::toJSON(list(
    formula = jsonlite::unbox(text), intercept = jsonlite::unbox(attr(first, "intercept") == 1),
    columns = colnames(design), sums = drop(weights %*% design)
  ), digits = I(12))
}
writeLines(c("[", paste(cases, collapse = ",\n"), "]"), "matrices.json")
