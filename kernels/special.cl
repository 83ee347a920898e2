// special.cl: special functions that stay accurate far into their tails.

#define HALF_LOG_2PI 0.91893853320467274178

// A function's value and its derivative.
typedef struct {
    real value, slope;
} curve;

// log(1 + x) for a moderate x >= 0, with one division for both the value and the derivative.
INLINE curve log1p_curve(real x) {
    real exponent, m = split_log(1 + x, &exponent), power = as_real(as_bits(1 + x) - as_bits(m) + as_bits(ONE));
    real numerator = x + (1 - power), denominator = 1 + x + power, reciprocal = 1 / (denominator * (1 + x));
    return (curve){exponent * LN2 + twice_atanh(numerator * (1 + x) * reciprocal), denominator * reciprocal};
}

// log(1 - exp(-x)), for x > 0.
INLINE curve log1m_exp(real x) {
    real scale, rest = split_exp(at_most(-x, EXP_OVERFLOW), &scale);
    real q = scale * (1 + rest), p = (1 - scale) - scale * rest;
    real exponent, m = split_log(p, &exponent);
    return (curve){log_edges(p, join_log(exponent, exponent == 0 ? -q : m - 1)), q / p};
}

// The error of Stirling's formula, lgamma(x) - (x - 1/2) log x + x - log(2 pi)/2, and its derivative
// in log x. These stand in for lgamma, whose error OpenCL does not bound, and digamma, which it lacks.
INLINE curve stirling(real x, real log_x) {
    // Below 8 the series is used at x + 8. The factors x + 1 to x + 7 pair up around x + 4.
    real z = x < 8 ? x + 8 : x, r = 1 / z, s = r * r;
    real value = r * (1.0 / 12 + s * (-1.0 / 360 + s * (1.0 / 1260 + s * (-1.0 / 1680 + s * (1.0 / 1188 +
                 s * (-691.0 / 360360 + s * (1.0 / 156 - s * (3617.0 / 122400))))))));
    real slope = -x * s * (1.0 / 12 + s * (-1.0 / 120 + s * (1.0 / 252 + s * (-1.0 / 240 + s * (1.0 / 132 +
                 s * (-691.0 / 32760 + s * (1.0 / 12 - s * (3617.0 / 8160))))))));
    real u = x * (x + 8), a = u + 7, b = u + 12, c = u + 15, d = x + 4, product = a * b * c * d;
    real reciprocals = (2 * d * d * (a * b + (a + b) * c) + a * b * c) / product;
    // Ratios to z keep the terms that cancel small.
    real log_ratio = log_inside(z / at_least(x, ONE)) - at_most(log_x, ZERO);
    return (curve){x < 8 ? value + ((x + 0.5) * log_ratio - 8 - log_inside(product * (r * s) * (s * s))) : value,
                   x < 8 ? slope - 0.5 + x * (log_ratio - r / 2 - reciprocals) : slope};
}

// The normal density over its upper tail, for z >= 0.
INLINE real normal_hazard(real z) {
    return (z + 5) / POLYNOMIAL(mills, 1 - 10 / (z + 5));
}
