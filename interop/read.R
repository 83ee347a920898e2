# Usage: Rscript read.R FIT STAN_CSV_DIR OUT
# Writes the means and sds that R's readers find to OUT/posterior.csv and OUT/cmdstanr.csv.
args <- commandArgs(trailingOnly = TRUE)

save_moments <- function(draws, reader) {
  moments <- posterior::summarise_draws(draws, mean = mean, sd = sd)
  write.csv(data.frame(variable = moments$variable,
                       mean = sprintf("%.17g", as.numeric(moments$mean)),
                       sd = sprintf("%.17g", as.numeric(moments$sd))),
            file.path(args[3], paste0(reader, ".csv")), row.names = FALSE)
}

save_moments(posterior::as_draws_df(arrow::read_feather(file.path(args[1], "draws.arrow"))), "posterior")

fit <- cmdstanr::as_cmdstan_fit(Sys.glob(file.path(args[2], "*.csv")))
save_moments(fit$draws(), "cmdstanr")
sampler <- arrow::read_feather(file.path(args[1], "sampler.arrow"))
stopifnot(sum(fit$sampler_diagnostics()[, , "n_leapfrog__"]) == sum(sampler$n_leapfrog__))
