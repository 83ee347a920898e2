// sums.cl: the twins of internal/special/betabinomial.go. The counts are the same in every lane.

typedef struct {
    real value, log_value;
} beta_shape;

INLINE curve add_count(beta_shape s, real count, real factor) {
    real value = log_((count == 0 ? ONE : s.value + count) * factor);
    return (curve){count == 0 ? s.log_value + value : value, count == 0 ? ONE : s.value / (s.value + count)};
}

INLINE dual compute_log_probability_ratio(real k, real trials, beta_shape a, beta_shape b) {
    curve success = add_count(a, k, trials - k), failure = add_count(b, trials - k - 1, k + 1);
    return (dual){success.value - failure.value, success.slope, -failure.slope};
}

INLINE dual sum_lower_probabilities(real y, real trials, beta_shape a, beta_shape b) {
    dual sum = {ZERO, ZERO, ZERO};
    ROLLED for (int k = 0; ANY_LANE((real)((scalar)k) < y); k++) {
        dual step = compute_log_probability_ratio((real)((scalar)k), trials, a, b);
        real weights[2], value = log_add_exp_function(sum.value - step.value, ZERO, weights);
        sum = (dual){value, weights[0] * (sum.da - step.da), weights[0] * (sum.db - step.db)};
    }
    return sum;
}

INLINE real beta_binomial_log_odds(real y, real trials, real log_a, real log_b, real *partials) {
    beta_shape a = {exp_(log_a), log_a}, b = {exp_(log_b), log_b};
    dual lower = sum_lower_probabilities(y, trials, a, b), upper = sum_lower_probabilities(trials - y - 1, trials, b, a);
    dual step = compute_log_probability_ratio(y, trials, a, b);
    partials[0] = partials[1] = ZERO;
    partials[2] = lower.da - step.da - upper.db;
    partials[3] = lower.db - step.db - upper.da;
    return lower.value - step.value - upper.value;
}
