# Converts the latent residuals of ar(cov = FALSE).

# The model adds err, and ar times the previous row's err. brms's R code adds only err, so err becomes that sum.
convert_lagged_residuals <- function(draws, fit) {
  if (!any(startsWith(colnames(draws), "sderr"))) {
    return(draws)
  }
  stan_data <- brms::standata(fit)
  for (name in grep("^J_lag", names(stan_data), value = TRUE)) {
    suffix <- sub("^J_lag", "", name)
    columns <- which(startsWith(colnames(draws), paste0("err", suffix, "[")))
    if (length(columns)) {
      previous_rows <- which(stan_data[[name]] > 0) # J_lag counts the lags of the next row
      ar <- draws[, paste0("ar", suffix, "[1]")]
      draws[, columns[previous_rows + 1]] <- draws[, columns[previous_rows + 1]] + ar * draws[, columns[previous_rows]]
    }
  }
  draws
}
