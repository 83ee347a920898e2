// normal.cl: the twins of internal/special/normal.go, which has the formulas.

#define SQRT_2PI 2.50662827463100050242
#define PI 3.14159265358979323846

INLINE real compute_mills_ratio(real z) {
    real r = 1 / (z + 5);
    return r * POLYNOMIAL(mills, 1 - 10 * r);
}

INLINE real scaled_normal_tail(real z, real *partials) {
    real ratio = compute_mills_ratio(magnitude(z)), height = exp_fraction(-z * z / 2 - HALF_LOG_2PI), tail = 1 - height * ratio;
    // Laplace's continued fraction, in powers of 1/z^2, so that it takes one division and cannot overflow.
    real r = 1 / z, numerator = ONE, denominator = ONE;
    UNROLL for (int k = 9; k > 1; k--) {
        real next = denominator + k * r * r * numerator;
        numerator = denominator;
        denominator = next;
    }
    partials[0] = z < (MIXED ? 5 : 20) ? at_least(z, ZERO) - (z < 0 ? height : ONE) / (z < 0 ? tail : ratio) : -r * numerator / denominator;
    return log_(z < 0 ? tail : ratio / SQRT_2PI);
}

constant scalar legendre_nodes[10] = {
    0.07652652113349734, 0.22778585114164507, 0.37370608871541955, 0.5108670019508271, 0.636053680726515,
    0.7463319064601508, 0.8391169718222188, 0.912234428251326, 0.9639719272779138, 0.993128599185095};
constant scalar legendre_weights[10] = {
    0.15275338713072628, 0.14917298647260424, 0.1420961093183824, 0.1316886384491769, 0.1181945319615186,
    0.1019301198172407, 0.08327674157670471, 0.06267204833410879, 0.040601429800386446, 0.017614007139150893};

INLINE real integrate_skew_tail(real start, real delta) {
    real half_width = 33 / (sqrt(start * start + 66) + start), sum = ZERO;
    ROLLED for (int k = 0; k < 20; k++) {
        real offset = half_width * (1 + (k % 2 ? 1 : -1) * legendre_nodes[k / 2]);
        sum += legendre_weights[k / 2] * exp_fraction(-offset * (start + offset / 2)) * compute_mills_ratio(delta * (start + offset));
    }
    return sum * half_width;
}

INLINE real skew_normal_log_odds(real z, real alpha, real *partials) {
    real sign = z < 0 ? ONE : -ONE, h = magnitude(z), norm = sqrt(1 + alpha * alpha), k = magnitude(alpha) * h;
    real tail = integrate_skew_tail(norm * h, magnitude(alpha) / norm) / norm, height = compute_mills_ratio(k);
    real decay = sign * alpha < 0 ? exp_fraction(-k * k / 2) : ONE, exponent = -(h * h + (sign * alpha < 0 ? ZERO : k * k)) / 2;
    tail = sign * alpha < 0 ? SQRT_2PI * compute_mills_ratio(h) - decay * tail : tail;
    height = sign * alpha < 0 ? SQRT_2PI - decay * height : height;
    curve log_odds = convert_to_log_odds(exponent + log_(tail / PI), sign);
    partials[0] = sign * log_odds.slope * height / tail;
    partials[1] = -sign * log_odds.slope * decay / (norm * norm * tail);
    return log_odds.value;
}
