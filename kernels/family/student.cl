#define NU (PREDICTORS - 1)
#define NU_LINK (HAS_SIGMA ? LINK_2 : LINK_1)

// The terms in nu alone, and their derivative in log nu.
INLINE curve student_norm(real nu) {
    real a = (nu < 1 ? (real)NAN : nu) / 2, growth = a * log1p_(1 / nu);
    curve below = stirling(a, log_(a)), above = stirling(a + 0.5, log_(a + 0.5));
    return (curve){growth - 0.5 + above.value - below.value, growth + a / (a + 0.5) * (above.slope - 0.5) - below.slope};
}

INLINE real density(statistics cell, const real *eta, real *slope, workspace *w) {
    scalar n = STAT(0), y = STAT(1);
    curve mu = natural(LINK_0, eta[0]), nu = natural(NU_LINK, eta[NU]), norm = student_norm(nu.value);
    scale s = to_scale(cell, eta, LINK_1);
    real residual = y - mu.value, scaled = residual * (s.precision / nu.value), ratio = residual * scaled;
    real log_kernel = log1p_(ratio), damping = (nu.value + 1) / (1 + ratio);
    slope[0] = n * damping * scaled * mu.slope;
#if HAS_SIGMA
    slope[1] = n * (damping * ratio - 1) * s.slope;
#endif
    slope[NU] = n * (norm.slope + (damping * ratio - nu.value * log_kernel) / 2) * (nu.slope / nu.value);
    return n * (norm.value - s.log_s - (nu.value + 1) / 2 * log_kernel);
}
