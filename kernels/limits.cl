// limits.cl: loops that do nothing but read memory or take exp, to find what a device can do.

// Work-item i reads `count` reals, from i*start on and `step` apart.
kernel void stream(global const real *data, int count, int start, int step, global real *out) {
    data += get_global_id(0) * start;
    real sums[4] = {ZERO, ZERO, ZERO, ZERO};
    for (int j = 0; j < count; j += 4)
        UNROLL for (int k = 0; k < 4; k++) sums[k] += data[(size_t)(j + k) * step];
    out[get_global_id(0)] = (sums[0] + sums[1]) + (sums[2] + sums[3]);
}

// Each work-item takes exp of `count` reals, starting from zeros that the compiler cannot foresee.
kernel void exps(global const real *data, int count, global real *out) {
    real x = data[get_global_id(0)], sum = ZERO;
    for (int j = 0; j < count; j++, x -= 0x1p-10)
        sum += exp_(x);
    out[get_global_id(0)] = sum;
}
