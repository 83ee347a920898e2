#define EXPONENTIALS 1

// The terms in the count y and the shape alone, and their derivative in log shape. Both are 0 at y = 0.
INLINE curve count_term(scalar y, real shape, real log_shape) {
    real total = shape + y, log_growth = log1p_(y / shape);
    curve delta = stirling(shape, log_shape), total_delta = stirling(total, log_shape + log_growth);
    return (curve){total * log_growth - log_growth / 2 - y + (total_delta.value - delta.value),
                   shape * log_growth + ((y / 2 + shape * total_delta.slope) / total - delta.slope)};
}

INLINE void write_exponents(statistics cell, const real *eta, real *out) {
    out[0] = -magnitude(logged(LINK_0, eta[0]).value - logged(LINK_1, eta[1]).value);
}

INLINE real density(statistics cell, const real *eta, real *slope, workspace *w) {
    scalar n = STAT(0), y = STAT(1);
    curve log_mu = logged(LINK_0, eta[0]), log_shape = logged(LINK_1, eta[1]);
    real shape = exp_(log_shape.value);
    chance c = odds_to_chance(log_mu.value - log_shape.value, w->exponentials[0]);
    real score = n * (y * c.up - shape * c.down), zero_logp = n * shape * c.log_q;
    real logp = zero_logp + n * y * (c.log_q + log_mu.value), shape_score = zero_logp - score;
    if (RESPONSE_WEIGHT != 0 && y != 0) {
        curve term = count_term(y, shape, log_shape.value);
        logp += RESPONSE_WEIGHT * term.value;
        shape_score += RESPONSE_WEIGHT * term.slope;
    }
    slope[0] = score * log_mu.slope;
    slope[1] = shape_score * log_shape.slope;
    return logp;
}
