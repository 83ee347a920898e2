#define DEFERRED_SIGN 1
#define EXPONENTIALS 1

INLINE void write_exponents(statistics cell, const real *eta, real *out) { out[0] = logged(LINK_0, eta[0]).value; }

INLINE real density(statistics cell, const real *eta, real *slope, workspace *w) {
    scalar zeros = STAT(0), others = STAT(1), count = STAT(2);
    curve log_mu = logged(LINK_0, eta[0]);
    chance zi = to_chance(LINK_1, eta[1]);
    real mu = w->exponentials[0], log_poisson_zero = zi.log_q - mu;
    real logp = others * log_poisson_zero + count * log_mu.value;
    real poisson_rows = others, inflated_rows = ZERO; // the expected weight of each mixture component
    if (zeros != 0) {
        real log_odds = zi.log_p - log_poisson_zero, odds = smaller_odds(log_odds);
        curve normalizer = weighted_log1p(zeros, odds, w);
        real larger = zeros * normalizer.slope, smaller = larger * odds;
        logp += zeros * at_least(log_poisson_zero, zi.log_p) + normalizer.value;
        poisson_rows += log_odds < 0 ? larger : smaller;
        inflated_rows = log_odds < 0 ? smaller : larger;
    }
    slope[0] = (count - poisson_rows * mu) * log_mu.slope;
    slope[1] = inflated_rows * zi.up - poisson_rows * zi.down;
    return logp;
}
