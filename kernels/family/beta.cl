// The terms in the shape a = share * phi, and their derivative in log a with the share held fixed.
INLINE curve beta_side(scalar n, scalar sum_log, real log_share, real log_phi) {
    real log_a = log_share + log_phi, a = exp_(log_a), fit = a * (sum_log - n * log_share);
    curve delta = stirling(a, log_a);
    return (curve){fit + n * (log_a / 2 - delta.value), fit + n * (0.5 - delta.slope)};
}

INLINE real density(statistics cell, const real *eta, real *slope, workspace *w) {
    scalar n = STAT(0);
    chance mu = to_chance(LINK_0, eta[0]);
    curve log_phi = logged(LINK_1, eta[1]), delta = stirling(exp_(log_phi.value), log_phi.value);
    curve a = beta_side(n, STAT(1), mu.log_p, log_phi.value), b = beta_side(n, STAT(2), mu.log_q, log_phi.value);
    slope[0] = a.slope * mu.up - b.slope * mu.down;
    slope[1] = (a.slope + b.slope + n * (delta.slope - 0.5)) * log_phi.slope;
    return a.value + b.value + n * (delta.value - log_phi.value / 2);
}
