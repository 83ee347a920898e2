// Adding a statistic's negative part to a predictor removes a category that is not on offer.
#define COUNT(k) at_least(STAT(k), ZERO)
#define ABSENT(k) at_most(STAT(k), ZERO)

INLINE real density(statistics cell, const real *eta, real *slope, workspace *w) {
    real largest = ABSENT(0), total = COUNT(0);
    EACH_PREDICTOR {
        largest = at_least(largest, eta[p] + ABSENT(p + 1));
        total += COUNT(p + 1);
    }
    real logp = -COUNT(0) * largest, sum = exp_fraction(ABSENT(0) - largest);
    EACH_PREDICTOR {
        real shifted = eta[p] - largest;
        logp += COUNT(p + 1) * shifted;
        slope[p] = exp_fraction(shifted + ABSENT(p + 1));
        sum += slope[p];
    }
    real rate_per_odds = total / sum;
    EACH_PREDICTOR slope[p] = COUNT(p + 1) - slope[p] * rate_per_odds;
    // MIN_NORMAL keeps the log finite where the total is 0. A NaN has reached logp already.
    return logp + total * (log_inside(rate_per_odds + MIN_NORMAL) - 1);
}
