# Fits a model with the package in one library, and with no other copy of it.
# Usage: Rscript install.R LIBRARY

library(gpusample, lib.loc = commandArgs(trailingOnly = TRUE), warn.conflicts = FALSE)

fit <- brm(Reaction ~ Days + (Days | Subject), lme4::sleepstudy, seed = 1)
stopifnot(inherits(fit, "brmsfit"), abs(fixef(fit)["Days", "Estimate"] - 10.47) < 0.3)
