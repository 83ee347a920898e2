// basic.cl: the twins of family/functions.go. autodiff.Function gives their calling convention.

INLINE real unpack_curve(curve c, real *outputs) {
    outputs[0] = c.slope;
    return c.value;
}

INLINE real expm1_function(real x, real *outputs) { return unpack_curve((curve){expm1_(x), exp_(x)}, outputs); }
INLINE real exp_remainder_function(real x, real *outputs) { return unpack_curve((curve){0 * expm1_(x) + expm1_(x) - x, expm1_(x)}, outputs); }
INLINE real sqrt_function(real x, real *outputs) { return unpack_curve((curve){sqrt(x), 0.5 / sqrt(x)}, outputs); }
INLINE real log1m_exp_function(real x, real *outputs) { return unpack_curve(log1m_exp(x), outputs); }
INLINE real stirling_function(real log_x, real *outputs) { return unpack_curve(stirling(exp_(log_x), log_x), outputs); }
INLINE real natural_function(int link, real eta, real *outputs) { return unpack_curve(natural(link, eta), outputs); }

INLINE real log_add_exp_function(real x, real y, real *outputs) {
    real odds = smaller_odds(x - y);
    curve normalizer = log1p_curve(odds);
    outputs[0] = x < y ? odds * normalizer.slope : normalizer.slope;
    outputs[1] = x < y ? normalizer.slope : odds * normalizer.slope;
    return at_least(x, y) + normalizer.value;
}

INLINE real probability_function(int link, real eta, real *outputs) {
    chance c = to_chance(link, eta);
    outputs[0] = c.up;
    outputs[1] = c.log_q;
    outputs[2] = -c.down;
    return c.log_p;
}
