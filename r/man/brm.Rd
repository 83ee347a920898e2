\name{brm}
\alias{brm}
\alias{brm_multiple}
\alias{gpusample_fit}
\title{Fit a brms model with gpusample}
\description{
Replaces \code{brms::\link[brms]{brm}} and \code{brms::\link[brms]{brm_multiple}}, and needs no compiler. It runs
\code{getOption("gpusample.binary")}, or else \env{GPUSAMPLE_BINARY}, or else \command{gpusample} on the \env{PATH}.
The guide is \file{docs/r.md} in gpusample's repository.
}
\usage{
brm(formula, data, family = stats::gaussian(), prior = NULL, autocor = NULL,
    data2 = NULL, cov_ranef = NULL, sample_prior = "no", ..., fit = NA,
    chains = NULL, seed = NA, silent = 1, file = NULL, file_compress = TRUE,
    file_refit = getOption("brms.file_refit", "never"), empty = FALSE,
    ess = NULL, draws = NULL, device = getOption("gpusample.device"),
    precision = NULL, directory = NULL)

brm_multiple(formula, data, family = stats::gaussian(), prior = NULL,
    data2 = NULL, ..., combine = TRUE, draws = 1000, seed = NA, file = NULL,
    file_compress = TRUE, file_refit = getOption("brms.file_refit", "never"))
}
\arguments{
\item{formula, data, family, prior, autocor, data2, sample_prior, fit, seed, silent, file, file_compress, file_refit, empty, combine}{As in brms.}
\item{cov_ranef}{Refused; write \code{gr(group, cov = A)}.}
\item{...}{brms's \code{stanvars}, for constants in priors, \code{drop_unused_levels} and \code{sparse}. Arguments that only
tune Stan, such as \code{iter} and \code{control}, are ignored.}
\item{chains}{The number of chains. By default it suits the device.}
\item{ess}{The bulk effective sample size that every variable must reach; 1000 by default.}
\item{draws}{The number of draws per chain, in place of \code{ess}.}
\item{device}{\code{"auto"}, \code{"cpu"}, or one or more numbers from \command{gpusample devices}.}
\item{precision}{The likelihood's arithmetic on a device: \code{"auto"}, \code{"double"} or \code{"mixed"}.}
\item{directory}{A path at which to keep the fit directory. A fit that is already there is resumed or extended.}
}
\value{
A \code{\link[brms]{brmsfit}}. \code{update()}, \code{kfold()} and \code{reloo()} refit it with gpusample.

If brms cannot express the model, as with \code{rw()}, a \code{gpusample_fit}. It has methods for \code{summary},
\code{update}, \code{as_draws}, \code{log_lik}, \code{loo}, \code{waic}, \code{posterior_epred},
\code{posterior_linpred}, \code{posterior_predict}, \code{fitted} and \code{predict}.

In both, \code{fit$gpusample$problems} holds the reasons not to trust the fit, which are also a warning.
}
\examples{
if (nzchar(Sys.which("gpusample"))) {
  fit <- brm(count ~ zAge + Trt + (1 | patient), epilepsy, negbinomial(), seed = 1)
  summary(fit)
}
}
