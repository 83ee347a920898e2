// wiener.cl: the twin of internal/special/wiener.go, which has the formulas. It sums both series, and selects one.

INLINE real wiener_log_density(real time, real log_odds, real *partials) {
    real excess = at_least(magnitude(log_odds) - 60, ZERO), odds = exp_fraction(-at_most(magnitude(log_odds), 60.0));
    real distance = odds / (1 + odds), start = log_odds > 0 ? 1 - distance : distance, r = 1 / time;

    real unit_decay = expm1_(-2 * distance * r), step_decay = unit_decay * (2 + unit_decay);
    real n = log_odds > 0 ? ONE : 2 * ONE, pair_decay = log_odds > 0 ? unit_decay : step_decay;
    real scale = log_odds > 0 ? ONE : -exp_fraction(-2 * (1 - distance) * r);
    real sum = log_odds > 0 ? ZERO : start, squares = log_odds > 0 ? ZERO : 1 - start * start * r, cubes = sum * sum * sum;
    real ratio = exp_fraction(-2 * (n + 1 - distance) * r), ratio_step = exp_fraction(-4 * r);
    UNROLL for (int k = 0; k < 3; k++) {
        real inner = n - distance, outer = n + distance;
        sum -= scale * (outer * pair_decay + 2 * distance);
        squares += magnitude(scale) * (1 - inner * inner * r + (1 + pair_decay) * (1 - outer * outer * r));
        cubes -= scale * (outer * outer * outer * pair_decay + 2 * distance * (3 * n * n + distance * distance));
        n += 2;
        pair_decay += step_decay * (1 + pair_decay);
        scale *= ratio;
        ratio *= ratio_step;
    }

    const scalar rate = PI * PI / 2;
    real sine = sinpi(distance), cosine = cospi(start), decay = exp_fraction(-rate * time);
    real late_sum = sine, late_squares = cosine, late_cubes = sine, term = ONE, factor = decay, sine_k = sine, cosine_k = cosine;
    UNROLL for (int k = 2; k <= 4; k++) {
        factor *= decay * decay;
        term *= factor;
        real next_sine = sine_k * cosine + cosine_k * sine;
        cosine_k = cosine_k * cosine - sine_k * sine;
        sine_k = next_sine;
        late_sum += k * term * sine_k;
        late_squares += k * k * term * cosine_k;
        late_cubes += k * k * k * term * sine_k;
    }

    partials[0] = time < 0.5 ? r * (r * cubes / sum - 3) / 2 : -rate * late_cubes / late_sum;
    partials[1] = (time < 0.5 ? squares / sum : PI * late_squares / late_sum) * distance * (1 - distance);
    return log_(time < 0.5 ? sum : PI * late_sum) - excess -
           (time < 0.5 ? 1.5 * log_(time) + start * start * r / 2 + HALF_LOG_2PI : rate * time);
}
