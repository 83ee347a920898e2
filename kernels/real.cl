// real.cl: the number type, and exp and log for it.
// A real holds one value for each of LANES chains. Nothing here branches or mixes lanes, so a
// chain's result cannot depend on its neighbours, and the compiler can move whatever depends only
// on constant predictors out of the loop over cells.
//
// fp64.cl or fp32.cl comes first, and defines the type `scalar`, its format and
//   EXP_UNDERFLOW, EXP_OVERFLOW  arguments at which split_exp's scale is 0 and infinite
//   REDUCE_EXPONENT(x, k)        x - k log 2, for an integer k
//   expm1_over_r                 (e^r - 1)/r, for |r| up to log(2)/2
//   log_over_s                   log((1 + s)/(1 - s))/s in powers of s^2, for ratios between 1/sqrt 2 and sqrt 2
//   mills                        (z + 5) times the normal's Mills ratio, in powers of (z - 5)/(z + 5)

#define JOIN_(a, b) a##b
#define JOIN(a, b) JOIN_(a, b)
#if LANES == 1
#define VECTOR_OF(type) type
#else
#define VECTOR_OF(type) JOIN(type, LANES)
#endif
typedef VECTOR_OF(SCALAR) real;
#define as_real JOIN(as_, VECTOR_OF(SCALAR))
#define as_bits JOIN(as_, VECTOR_OF(UNSIGNED))
#define as_scalar_bits JOIN(as_, UNSIGNED)

#ifndef INLINE
#define INLINE static inline __attribute__((always_inline))
#endif
#define UNROLL _Pragma("unroll")
#define ROLLED _Pragma("unroll 1")
#define INF ((scalar)INFINITY)
#define ZERO ((real)0.0)
#define ONE ((real)1.0)
#define LN2 0.69314718055994530942
#define LOG2E 1.44269504088896340736
#define INTEGER_SHIFTER ((scalar)((UNSIGNED)1 << MANTISSA_BITS)) // from here on, the spacing of scalars is 1

// Both keep a NaN in x.
INLINE real at_least(real x, real low) { return low > x ? low : x; }
INLINE real at_most(real x, real high) { return high < x ? high : x; }
INLINE real magnitude(real x) { return as_real(as_bits(x) & (~(UNSIGNED)0 >> 1)); }

// The sum of c[k] x^k for k < n <= 23, by even and odd powers so that two chains of steps overlap.
INLINE real polynomial(constant scalar *c, int n, real x) {
    real x2 = x * x, parts[2];
    parts[(n - 1) % 2] = c[n - 1];
    parts[n % 2] = c[n - 2];
    UNROLL for (int k = 20; k >= 0; k--) // LLVM unrolls before it inlines, so the bound cannot be n
        if (k < n - 2)
            parts[k % 2] = parts[k % 2] * x2 + c[k];
    return parts[0] + x * parts[1];
}

#define POLYNOMIAL(table, x) polynomial(table, sizeof(table) / sizeof(scalar), x)

// Splits e^x, for x up to EXP_OVERFLOW, into scale * (1 + result). The scale is a power of 2, or 0.
INLINE real split_exp(real x, real *scale) {
    const scalar rounder = 1.5 * INTEGER_SHIFTER + EXPONENT_BIAS; // leaves the biased exponent in the low bits
    x = at_least(x, EXP_UNDERFLOW);
    real rounded = x * LOG2E + rounder, k = rounded - rounder;
    *scale = as_real(as_bits(rounded) << MANTISSA_BITS);
    real r = REDUCE_EXPONENT(x, k);
    return r * POLYNOMIAL(expm1_over_r, r);
}

INLINE real exp_(real x) {
    real scale, rest = split_exp(at_most(x, EXP_OVERFLOW), &scale);
    return scale * (1 + rest);
}

// A shorter exp, for x <= 0.
INLINE real exp_fraction(real x) {
    real scale, rest = split_exp(x, &scale);
    return scale + scale * rest;
}

INLINE real expm1_(real x) {
    real scale, rest = split_exp(at_most(x, EXP_OVERFLOW), &scale);
    return x > EXP_OVERFLOW - 10 ? scale * (1 + rest) : scale * rest + (scale - 1);
}

// Splits a positive, normal x into 2^exponent * result, with the result between 1/sqrt 2 and sqrt 2.
INLINE real split_log(real x, real *exponent) {
    const UNSIGNED one = as_scalar_bits((scalar)1), root_half = as_scalar_bits((scalar)0.70710678118654752440);
    real biased = as_real((as_bits(x) + (one - root_half)) >> MANTISSA_BITS);
    *exponent = as_real(as_bits(biased) | as_scalar_bits(INTEGER_SHIFTER)) - (INTEGER_SHIFTER + EXPONENT_BIAS);
    return as_real(as_bits(x) + one - (as_bits(biased) << MANTISSA_BITS));
}

INLINE real twice_atanh(real s) { return s * POLYNOMIAL(log_over_s, s * s); }

// log(2^exponent * (1 + f)).
INLINE real join_log(real exponent, real f) { return exponent * LN2 + twice_atanh(f / (2 + f)); }

// Replaces y by log x where x is not positive and finite.
INLINE real log_edges(real x, real y) {
    return x > 0 ? (x < INF ? y : x) : (x == 0 ? (real)-INF : (real)NAN);
}

INLINE real log_(real x) {
    real exponent, m = split_log(x < MIN_NORMAL ? x * 0x1p64 : x, &exponent);
    return log_edges(x, join_log(x < MIN_NORMAL ? exponent - 64 : exponent, m - 1));
}

// log x for an x known to be positive, normal and finite.
INLINE real log_inside(real x) {
    real exponent, m = split_log(x, &exponent);
    return join_log(exponent, m - 1);
}

// log(1 + x) for an x known to be finite and above -1.
INLINE real log1p_inside(real x) {
    real exponent, m = split_log(1 + x, &exponent);
    return join_log(exponent, exponent == 0 ? x : m - 1);
}

INLINE real log1p_(real x) { return log_edges(1 + x, log1p_inside(x)); }
