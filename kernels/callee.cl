// callee.cl: follows a family's file, so that a generated density can call it as CALLEE. See composite.go.

INLINE real CALLEE(statistics cell, const real *eta, real *slope) {
    workspace w;
    w.may_defer = false;
    w.deferred = ZERO;
#if defined(EXPONENTIALS)
    write_exponents(cell, eta, w.exponentials);
    UNROLL for (int k = 0; k < (EXPONENTIALS); k++) w.exponentials[k] = exp_(w.exponentials[k]);
#endif
    EACH_PREDICTOR slope[p] = ZERO;
    return density(cell, eta, slope, &w);
}
