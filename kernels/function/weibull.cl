// weibull.cl: the twin of weibullLogMeanFunction in family/weibull.go.

INLINE real weibull_log_mean(real log_shape, real *partials) {
    real power = exp_(-log_shape), x = 1 + power, log_x = log1p_(power);
    curve delta = stirling(x, log_x);
    partials[0] = -power * (log_x + (delta.slope - 0.5) / x);
    return (x - 0.5) * log_x - x + HALF_LOG_2PI + delta.value;
}
