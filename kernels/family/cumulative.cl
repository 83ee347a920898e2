#define EXPONENTIALS (LINK_0 == LOGIT ? 2 : 0)
#define ADDS_TO_SLOPE 1
#define DEFERRED_SIGN (LINK_0 == LOGIT ? -1 : 0)

// log(F(upper) - F(lower)), and its derivatives in mu and in each end. The width is passed apart,
// since upper - lower would lose its digits where thresholds are close.
typedef struct {
    real logp, mu, lower, upper;
} interval;

// F(upper) - F(lower) = F(upper) (1 - F(lower)) (1 - exp(-width)). This returns n times the log of
// the first two factors, whose denominators share one log and one division.
INLINE interval logit_interval(scalar n, real lower, real upper, workspace *w) {
    real lower_odds = w->exponentials[0], upper_odds = w->exponentials[1];
    real both_odds = lower_odds * upper_odds;
    curve normalizer = weighted_log1p(n, lower_odds + upper_odds + both_odds, w);
    real lower_tail = (lower < 0 ? lower_odds + both_odds : 1 + upper_odds) * (n * normalizer.slope);
    real upper_tail = (upper > 0 ? upper_odds + both_odds : 1 + lower_odds) * (n * normalizer.slope);
    return (interval){n * (at_most(upper, ZERO) - at_least(lower, ZERO)) - normalizer.value, lower_tail - upper_tail, -lower_tail, upper_tail};
}

// Works in the lower tail, by symmetry, with drop = log(F(to)/F(from)).
INLINE interval probit_interval(real lower, real upper, real width) {
    real side = lower + upper, from = side > 0 ? -upper : lower, to = side > 0 ? -lower : upper;
    chance below = probit_chance(from), above = probit_chance(to);
    // In a narrow interval the difference would cancel; Simpson's rule on its derivative is exact enough.
    real simpson = width * (below.up + 4 * probit_chance(from + width / 2).up + above.up) / 6;
    curve factor = log1m_exp(width < 0.01 ? simpson : above.log_p - below.log_p);
    real logp = from == -INF ? above.log_p : above.log_p + factor.value;
    real from_slope = from == -INF ? ZERO : -below.up * factor.slope;
    real to_slope = from == -INF ? above.up : above.up * (1 + factor.slope);
    real mu_slope = to_slope * expm1_(width * (from + to) / 2);
    return (interval){logp, side > 0 ? -mu_slope : mu_slope, side > 0 ? -to_slope : from_slope, side > 0 ? -from_slope : to_slope};
}

INLINE interval cloglog_interval(real lower, real upper, real width) {
    real rate = exp_(at_most(lower, 700.0));
    curve factor = log1m_exp(width);
    chance c = cloglog_chance(upper + factor.value);
    return (interval){c.log_p - rate, rate - c.up, -rate - c.up * factor.slope, c.up * (1 + factor.slope)};
}

// A lookup, since a CPU's compiler would turn a choice by category into an unpredictable branch.
constant scalar infinite_if[2] = {0, INFINITY};

// The thresholds around a cell's category, and their predictors. An infinite end has the other end's index.
typedef struct {
    int below_index, above_index;
    real below, above;
} thresholds;

INLINE thresholds find_thresholds(statistics cell, const real *eta) {
    int k = STAT(1), first = k == 0, last = k == PREDICTORS - 1;
    return (thresholds){k + first, k + !last, eta[k + first] - infinite_if[first], eta[k + !last] + infinite_if[last]};
}

INLINE void write_exponents(statistics cell, const real *eta, real *out) {
    thresholds t = find_thresholds(cell, eta);
    out[0] = -magnitude(t.below - eta[0]);
    out[1] = -magnitude(t.above - eta[0]);
}

INLINE real density(statistics cell, const real *eta, real *slope, workspace *w) {
    scalar n = STAT(0);
    thresholds t = find_thresholds(cell, eta);
    real lower = t.below - eta[0], upper = t.above - eta[0], width = t.above - t.below;
    interval v;
    if (LINK_0 == LOGIT) {
        v = logit_interval(n, lower, upper, w);
        if (RESPONSE_WEIGHT != 0 && t.below_index != t.above_index) {
            curve factor = log1m_exp(width);
            v.logp += RESPONSE_WEIGHT * factor.value;
            v.lower -= RESPONSE_WEIGHT * factor.slope;
            v.upper += RESPONSE_WEIGHT * factor.slope;
        }
    } else {
        v = LINK_0 == PROBIT ? probit_interval(lower, upper, width) : cloglog_interval(lower, upper, width);
        v = (interval){n * v.logp, n * v.mu, n * v.lower, n * v.upper};
    }
    if (!POOLED || RESPONSE_WEIGHT != 0)
        EACH_PREDICTOR if (p > 1)
            v.logp = eta[p - 1] > eta[p] ? (real)NAN : v.logp;
    // The derivative in an infinite end is 0, so any threshold can receive it.
    slope[t.below_index] += v.lower;
    slope[t.above_index] += v.upper;
    slope[0] += v.mu;
    return v.logp;
}
