// fp32.cl: the constants of mixed precision. real.cl describes them.
// The host adds the suffix f to every floating-point literal of the program.

#define SCALAR float
#define UNSIGNED uint
typedef SCALAR scalar;

#define MANTISSA_BITS 23
#define EXPONENT_BIAS 127
#define MIN_NORMAL 0x1p-126
#define EXP_UNDERFLOW -88.0
#define EXP_OVERFLOW 89.0
// The error is below that of x itself, even without a fused multiply-add.
#define REDUCE_EXPONENT(x, k) (x - k * LN2)

// From polynomials.py, with a relative error below 1e-7.
constant scalar expm1_over_r[6] = {
    1.00000001, 0.500000001, 0.166665052, 0.0416664649, 0.00836915396, 0.00139336479};
constant scalar log_over_s[4] = {
    2.0, 0.666668154, 0.399748457, 0.299245211};
constant scalar mills[12] = {
    1.92808103, -1.6678666, 1.24154797, -0.785910798, 0.413633934, -0.173257994, 0.0521726848, -0.0074892116,
    -0.00209547121, 0.00133810595, -5.48244034e-05, -9.88507248e-05};
