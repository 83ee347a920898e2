INLINE real density(statistics cell, const real *eta, real *slope, workspace *w) {
    scalar n = STAT(0), log_mean = STAT(1), spread = STAT(2);
    curve log_mu = logged(LINK_0, eta[0]), log_shape = logged(LINK_1, eta[1]);
    real shape = exp_(log_shape.value), log_ratio = log_mean - log_mu.value, excess = expm1_(log_ratio);
    curve delta = stirling(shape, log_shape.value);
    real misfit = shape * (spread + n * (excess - log_ratio));
    slope[0] = n * shape * excess * log_mu.slope;
    slope[1] = (n * (0.5 - delta.slope) - misfit) * log_shape.slope;
    return n * (log_shape.value / 2 - delta.value) - misfit;
}
