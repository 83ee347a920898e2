// incomplete.cl: the twins of internal/special/incomplete.go, which has the formulas.
// A lane that has converged keeps its sum while the others continue.

#define FRACTION_TOLERANCE (MIXED ? 1e-7 : 1e-14)
#define MAX_FRACTION_TERMS 20000

#if LANES == 1
#define ANY_LANE(condition) (condition)
#else
#define ANY_LANE(condition) any(condition)
#endif

// The log odds of a probability and their derivative in its log, both times sign.
INLINE curve convert_to_log_odds(real log_p, real sign) {
    real complement = -expm1_(log_p);
    return (curve){sign * (log_p - log_(complement)), sign / complement};
}

enum { NO_SHAPE, SHAPE_A, SHAPE_B, BOTH_SHAPES }; // in which the caller needs derivatives

typedef struct {
    real value, da, db;
} dual;

INLINE dual add_duals(dual x, dual y) { return (dual){x.value + y.value, x.da + y.da, x.db + y.db}; }

INLINE dual multiply_duals(dual x, dual y) {
    return (dual){x.value * y.value, x.da * y.value + x.value * y.da, x.db * y.value + x.value * y.db};
}

INLINE dual invert_dual(dual x) {
    real r = 1 / x.value;
    return (dual){r, -r * (r * x.da), -r * (r * x.db)};
}

typedef struct {
    dual sum, increment, ratio;
    real da_weight, db_weight; // in the test of convergence
    real is_converging;        // 1 or 0
} continued_fraction;

INLINE continued_fraction start_fraction(real da_weight, real db_weight, dual b0) {
    return (continued_fraction){b0, {-ONE, ZERO, ZERO}, {ONE, ZERO, ZERO}, da_weight, db_weight, ONE};
}

INLINE void append_term(continued_fraction *f, int m, dual numerator, dual denominator) {
    dual tail = multiply_duals(numerator, f->ratio);
    f->ratio = invert_dual(m == 1 ? denominator : add_duals(denominator, tail));
    dual step = multiply_duals(f->increment, multiply_duals(tail, f->ratio));
    f->increment = (dual){-step.value, -step.da, -step.db};
    f->sum.value -= f->is_converging != 0 ? step.value : ZERO;
    f->sum.da -= f->is_converging != 0 ? step.da : ZERO;
    f->sum.db -= f->is_converging != 0 ? step.db : ZERO;
    real size = magnitude(step.value) + f->da_weight * magnitude(step.da) + f->db_weight * magnitude(step.db);
    f->is_converging = size > FRACTION_TOLERANCE * f->sum.value ? f->is_converging : ZERO;
}

#define EACH_TERM(f) ROLLED for (int index = 1; index <= MAX_FRACTION_TERMS && ANY_LANE(f.is_converging != 0); index++)

INLINE real get_fraction_value(continued_fraction f) { return f.is_converging != 0 ? (real)NAN : f.sum.value; }

INLINE real gamma_log_odds(int active, real log_a, real log_ratio, real *partials) {
    real a = exp_(log_a), x = exp_(log_a + log_ratio), lambda = -a * expm1_(log_ratio), q = 1 / (a + 1);
    real sign = lambda > -1 ? ONE : -ONE;
    continued_fraction f = start_fraction(active & SHAPE_A ? ONE : ZERO, ZERO, (dual){
        sign > 0 ? a * q * (lambda + 1) : 1 - lambda, sign > 0 ? a * q * (q * (lambda + 1) + lambda) : -lambda, ZERO});
    EACH_TERM(f) {
        scalar m = index;
        real p = q;
        q = 1 / (a + (2 * m + 1));
        real xp = x * p, decay = (2 * m - 1) * p, shifted = lambda + (2 * m + 1);
        dual numerator = {m * (sign > 0 ? xp * xp * (a + (m - 1)) : a - m),
                          m * (sign > 0 ? xp * xp * (a + 2 * (a + (m - 1)) * decay) : a), ZERO};
        dual denominator = {sign > 0 ? m + m * xp + (a + m) * q * shifted : 2 * m + 1 - lambda,
                            sign > 0 ? m * xp * decay + q * (a * q * (m + 1) * shifted + (a + m) * lambda) : -lambda, ZERO};
        append_term(&f, index, numerator, denominator);
    }
    real fraction = get_fraction_value(f), exponent = a * log_ratio + lambda;
    curve delta = stirling(a, log_a);
    curve log_odds = convert_to_log_odds(exponent + log_a / 2 - HALF_LOG_2PI - delta.value - log_(fraction), sign);
    partials[0] = log_odds.slope * (exponent + 0.5 - delta.slope - f.sum.da / fraction);
    partials[1] = sign * log_odds.slope * fraction;
    return log_odds.value;
}

INLINE real compute_log_mixture(real weight, real complement, real t) {
    real excess = weight * expm1_(t), decay = exp_fraction(-magnitude(t));
    real direct = at_least(t, ZERO) + log_(t > 0 ? weight + complement * decay : complement + weight * decay);
    return t > 80 || excess <= -0.5 ? direct : log1p_(excess);
}

INLINE continued_fraction sum_beta_fraction(real da_weight, real db_weight, real a, real b, real x, real y, real lambda) {
    real q = 1 / (a + 1);
    continued_fraction f = start_fraction(
        da_weight, db_weight, multiply_duals((dual){a * q, a * q * q, ZERO}, (dual){lambda + 1, y * lambda, x * lambda}));
    EACH_TERM(f) {
        scalar m = index;
        real p = q;
        q = 1 / (a + (2 * m + 1));
        real ap = a * p, rising = (a + b + (m - 1)) * x * p, falling = m * (b - m) * x;
        dual falling_term = {falling, falling * y, m * b * x - falling * y};
        dual rising_term = multiply_duals((dual){(a + (m - 1)) * p, ap * m * p, ZERO},
                                          (dual){rising, ap * x + rising * (y - ap), b * x * p - rising * y});
        dual shifted = {lambda + 1 + m * (1 + y), y * (lambda - m * x), x * (lambda + m * y)};
        dual denominator = add_duals(multiply_duals(falling_term, (dual){p, -ap * p, ZERO}),
                                     multiply_duals((dual){(a + m) * q, a * q * (m + 1) * q, ZERO}, shifted));
        denominator.value += m;
        append_term(&f, index, multiply_duals(rising_term, falling_term), denominator);
    }
    return f;
}

INLINE real beta_log_odds(int active, real log_a, real log_b, real log_ratio, real *partials) {
    real a = exp_(log_a), b = exp_(log_b), total = a + b, x_mean = a / total, y_mean = b / total;
    real log_x_ratio = -compute_log_mixture(y_mean, x_mean, -log_ratio), log_y_ratio = -compute_log_mixture(x_mean, y_mean, log_ratio);
    real x = x_mean * exp_(log_x_ratio), y = y_mean * exp_(log_y_ratio);
    real lambda = expm1_(-magnitude(log_ratio)) * (log_ratio < 0 ? -a * y : b * x), sign = lambda > x - y ? ONE : -ONE;
    real da_weight = active & SHAPE_A ? ONE : ZERO, db_weight = active & SHAPE_B ? ONE : ZERO;
    continued_fraction f = sum_beta_fraction(sign > 0 ? da_weight : db_weight, sign > 0 ? db_weight : da_weight,
                                             sign > 0 ? a : b, sign > 0 ? b : a, sign > 0 ? x : y, sign > 0 ? y : x, sign * lambda);
    real fraction = get_fraction_value(f), log_total = log_(total);
    curve delta_a = stirling(a, log_a), delta_b = stirling(b, log_b), delta_total = stirling(total, log_total);
    curve log_odds = convert_to_log_odds(a * log_x_ratio + b * log_y_ratio + (log_a + log_b - log_total) / 2 - HALF_LOG_2PI +
                                         delta_total.value - delta_a.value - delta_b.value - log_(fraction), sign);
    partials[0] = log_odds.slope * (a * log_x_ratio + lambda + y_mean / 2 + x_mean * delta_total.slope - delta_a.slope -
                                    (sign > 0 ? f.sum.da : f.sum.db) / fraction);
    partials[1] = log_odds.slope * (b * log_y_ratio - lambda + x_mean / 2 + y_mean * delta_total.slope - delta_b.slope -
                                    (sign > 0 ? f.sum.db : f.sum.da) / fraction);
    partials[2] = sign * log_odds.slope * fraction;
    return log_odds.value;
}
