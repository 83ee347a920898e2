INLINE real density(statistics cell, const real *eta, real *slope, workspace *w) {
    scalar count = STAT(0), log_exposure = STAT(1);
    curve log_mu = logged(LINK_0, eta[0]);
    real expected = exp_(log_mu.value + log_exposure);
    slope[0] = (count - expected) * log_mu.slope;
    return count * log_mu.value - expected;
}
