#define DEFERRED_SIGN (LINK_0 == LOGIT ? -1 : 0)
#define EXPONENTIALS (LINK_0 == LOGIT ? 1 : 0)

INLINE void write_exponents(statistics cell, const real *eta, real *out) { out[0] = -magnitude(eta[0]); }

INLINE real density(statistics cell, const real *eta, real *slope, workspace *w) {
    scalar successes = STAT(0), failures = STAT(1);
    if (LINK_0 == LOGIT) {
        real x = eta[0], odds = w->exponentials[0];
        curve normalizer = weighted_log1p(successes + failures, odds, w);
        slope[0] = (x < 0 ? successes - failures * odds : successes * odds - failures) * normalizer.slope;
        return x * (x < 0 ? (real)successes : (real)-failures) - normalizer.value;
    }
    chance c = to_chance(LINK_0, eta[0]);
    slope[0] = successes * c.up - failures * c.down;
    return successes * c.log_p + failures * c.log_q;
}
