// link.cl: from linear predictors to parameters, and what the families' files share.
//
// A family's file defines
//   real density(statistics cell, const real *eta, real *slope, workspace *w)
// which returns one cell's log density and sets its derivative in each of the PREDICTORS. Its twin
// in package family lists the statistics and gives the formula. LINK_0, LINK_1 and so on are the
// parameters' links; being constants, they leave no test in the compiled code. It may also define
//   ADDS_TO_SLOPE  1 if density adds to slope instead, and so can skip derivatives that are 0
//   DEFERRED_SIGN  the sign, 1 or -1, with which weighted_log1p enters the log density
//   EXPONENTIALS   the number of values, up to MAX_EXPONENTIALS, that density reads from w->exponentials. They are
//                  exp of the results of the family's
//                    void write_exponents(statistics cell, const real *eta, real *out)
//                  A CPU computes them for a whole block first: short loops pipeline better than one long one.
//
// The same file serves both precisions: a statistic is a `scalar`, and whatever depends on a chain is a `real`.
// In fp32 it may overflow to infinity or NaN, since the host then evaluates that point in fp64.

enum { IDENTITY, LOG, INVERSE, SQRT, LOGM1, LOGIT, PROBIT, CLOGLOG, CAUCHIT, PROBIT_APPROX, SOFTPLUS };

typedef global const scalar *statistics;
#define STAT(k) cell[(k) * BLOCK]

// The weight of a cell's response term (see family.Traits). If POOLED, the first cell with each
// response has the weight of all such cells, and the others have 0.
#define RESPONSE_WEIGHT STAT(POOLED ? STATS : 0)

#define MAX_EXPONENTIALS 2
typedef struct {
    real exponentials[MAX_EXPONENTIALS];
    bool may_defer;
    real deferred; // 1 + deferred is the product of the block's factors whose log weighted_log1p has deferred
} workspace;

#if PREDICTORS <= 8
#define EACH_PREDICTOR UNROLL for (int p = 0; p < PREDICTORS; p++)
#else
#define EACH_PREDICTOR ROLLED for (int p = 0; p < PREDICTORS; p++)
#endif

// Returns weight * log(1 + x) and 1/(1 + x), for x from 0 to 3. If w->may_defer, a weight of 1 instead
// multiplies 1 + w->deferred by 1 + x and gives the value 0, so that a block of such cells needs only one log.
INLINE curve weighted_log1p(scalar weight, real x, workspace *w) {
    if (w->may_defer && weight == 1) {
        w->deferred = w->deferred * (1 + x) + x;
        return (curve){ZERO, 1 / (1 + x)};
    }
    curve result = log1p_curve(x);
    return (curve){weight * result.value, result.slope};
}

// A parameter that is not a probability.
INLINE curve natural(int link, real eta) {
    switch (link) {
    case LOG: return (curve){exp_(eta), exp_(eta)};
    case LOGM1: return (curve){1 + exp_(eta), exp_(eta)};
    case INVERSE: return (curve){1 / eta, -1 / (eta * eta)};
    case SQRT: return (curve){eta * eta, 2 * eta};
    case SOFTPLUS: {
        real odds = exp_(-magnitude(eta));
        curve excess = log1p_curve(odds);
        return (curve){at_least(eta, ZERO) + excess.value, (eta < 0 ? odds : ONE) * excess.slope};
    }
    default: return (curve){eta, ONE};
    }
}

// The log of a positive parameter, or NaN where eta makes it negative.
INLINE curve logged(int link, real eta) {
    if (link == LOG)
        return (curve){eta, ONE};
    curve x = natural(link, eta);
    return (curve){log_(x.value), x.slope / x.value};
}

// The logs of a probability p and of q = 1 - p, with the derivatives of log p (up) and -log q (down).
typedef struct {
    real log_p, log_q, up, down;
} chance;

// The odds of the less probable outcome, for log odds x.
INLINE real smaller_odds(real x) { return exp_fraction(-magnitude(x)); }

INLINE chance odds_to_chance(real x, real odds) {
    curve normalizer = log1p_curve(odds);
    real excess = normalizer.value, likely = normalizer.slope, unlikely = odds * likely;
    return (chance){at_most(x, ZERO) - excess, at_most(-x, ZERO) - excess, x < 0 ? likely : unlikely, x < 0 ? unlikely : likely};
}

INLINE chance probit_chance(real x) {
    real z = magnitude(x), log_height = -z * z / 2 - HALF_LOG_2PI, height = exp_fraction(log_height);
    real hazard = normal_hazard(z), tail = height / hazard;
    real log_tail = log_height - log_inside(hazard), log_bulk = log1p_inside(-tail), bulk_slope = height / (1 - tail);
    return (chance){x < 0 ? log_tail : log_bulk, x < 0 ? log_bulk : log_tail, x < 0 ? hazard : bulk_slope, x < 0 ? bulk_slope : hazard};
}

INLINE chance cloglog_chance(real x) {
    real rate = exp_(at_most(x, 700.0)); // finite in fp64, so that a count of 0 times log_q is 0
    curve log_p = log1m_exp(rate);
    return (chance){x < -40 ? x : log_p.value, -rate, x < -40 ? ONE : at_most(rate, 1 / MIN_NORMAL) * log_p.slope, rate};
}

INLINE chance to_chance(int link, real eta) {
    switch (link) {
    case LOGIT: return odds_to_chance(eta, smaller_odds(eta));
    case PROBIT: return probit_chance(eta);
    case CLOGLOG: return cloglog_chance(eta);
    case CAUCHIT: {
        real p = atan2pi(ONE, -eta), q = atan2pi(ONE, eta), density = 0.31830988618379067154 / (1 + eta * eta); // 1/pi
        return (chance){log_(p), log_(q), density / p, density / q};
    }
    case PROBIT_APPROX: {
        real log_odds = eta * (0.07056 * eta * eta + 1.5976), derivative = 3 * 0.07056 * eta * eta + 1.5976;
        chance c = odds_to_chance(log_odds, smaller_odds(log_odds));
        return (chance){c.log_p, c.log_q, c.up * derivative, c.down * derivative};
    }
    case LOG: {
        curve log_q = log1m_exp(-eta);
        return (chance){eta > 0 ? (real)NAN : eta, eta > 0 ? (real)NAN : log_q.value, ONE, log_q.slope};
    }
    }
    real p = eta < 0 || eta > 1 ? (real)NAN : eta;
    return (chance){log_(p), log1p_(-p), 1 / p, 1 / (1 - p)};
}
