INLINE real density(statistics cell, const real *eta, real *slope, workspace *w) {
    scalar n = STAT(0), mean = STAT(1), squares = STAT(2);
    curve mu = natural(LINK_0, eta[0]);
    scale s = to_scale(cell, eta, LINK_1);
    real residual = mean - mu.value, pull = n * residual * s.precision;
    real misfit = squares * s.precision + pull * residual;
    slope[0] = pull * mu.slope;
#if HAS_SIGMA
    slope[1] = (misfit - n) * s.slope;
#endif
    return -0.5 * misfit - n * s.log_s;
}
