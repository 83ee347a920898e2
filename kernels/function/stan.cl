// stan.cl: the twins of family/stan_functions.go.

INLINE real sin_function(real x, real *outputs) { return unpack_curve((curve){sin(x), cos(x)}, outputs); }
INLINE real cos_function(real x, real *outputs) { return unpack_curve((curve){cos(x), -sin(x)}, outputs); }
INLINE real atan_function(real x, real *outputs) { return unpack_curve((curve){atan(x), 1 / (1 + x * x)}, outputs); }
INLINE real cbrt_function(real x, real *outputs) { return unpack_curve((curve){cbrt(x), cbrt(x) / (3 * x)}, outputs); }
INLINE real floor_function(real x, real *outputs) { return unpack_curve((curve){floor(x), ZERO}, outputs); }

INLINE real pow_function(real base, real exponent, real *outputs) {
    real log_base = log_(magnitude(base)), size = exponent == 0 ? ONE : exp_(exponent * log_base);
    real sign = floor(exponent) != exponent ? (real)NAN : floor(exponent / 2) == exponent / 2 ? ONE : -ONE;
    real value = base < 0 ? sign * size : size;
    outputs[0] = base == 0 ? ZERO : value * exponent / base;
    outputs[1] = base == 0 ? ZERO : base < 0 ? (real)NAN : value * log_base;
    return value;
}
