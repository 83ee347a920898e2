// scale.cl: the scale of a family on the real line. It precedes each family's file, whose macros it reads.

// A scale s made of sigma, se() or both: log s, its derivative in sigma's predictor, and 1/s^2.
typedef struct {
    real log_s, slope, precision;
} scale;

#define HAS_SIGMA (!SE || SE_AND_SIGMA)

// Sigma is the second predictor, and se^2 the last statistic.
INLINE scale to_scale(statistics cell, const real *eta, int link) {
    real variance = STAT(STATS - 1), slope = ZERO;
#if HAS_SIGMA
    curve log_sigma = logged(link, eta[1]);
    if (!SE)
        return (scale){log_sigma.value, log_sigma.slope, exp_(-2 * log_sigma.value)};
    real squared = exp_(2 * log_sigma.value);
    variance += squared;
    slope = log_sigma.slope * squared;
#endif
    real precision = 1 / variance;
    return (scale){log_(variance) / 2, slope * precision, precision};
}
