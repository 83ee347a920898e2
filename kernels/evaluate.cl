// evaluate.cl: the log-likelihood and its gradient for a batch of chains. tables.cl gives the memory layout.
//
// Neighbouring work-items take the lanes of one task. The host orders the stages, each over its own kind of task:
//   TRANSPOSE  copies a range of coefficients from `in` to the first rows
//   CELLS      evaluates a run of cells, leaving the run's sums in rows of its own
//   PRODUCT    on a GPU, multiplies a tile of dense columns with the stored slopes
//   SUM        adds lists of rows, into further rows or finally into `out`
// Every row has one writer and every sum a fixed order, so there are no atomics and no barriers.

#define TRANSPOSE 1
#define CELLS 2
#define PRODUCT 4
#define SUM 8
#define SET_OUT 16 // SUM writes to `out`,
#define ADD_OUT 32 // or adds to what earlier tiles of cells left there

#define EACH_CHAIN UNROLL for (int c = 0; c < LANES; c++)

typedef union {
    real all;
    scalar chain[LANES];
} chains;

INLINE real gather_slots(global const scalar *first, int pitch) {
    chains x;
    EACH_CHAIN x.chain[c] = first[(size_t)c * pitch];
    return x.all;
}

INLINE void scatter_slots(global scalar *first, int pitch, real value) {
    chains x = {value};
    EACH_CHAIN first[(size_t)c * pitch] = x.chain[c];
}

INLINE real add_rows(lane own, sum s, global const int *sources, global const scalar *weights) {
    real result = ZERO;
    sources += s.source;
#if GPU
    // Unrolling keeps several loads in flight.
    if (s.weight >= 0)
        _Pragma("unroll 8") for (int j = 0; j < s.count; j++) result += ROW(s.base + sources[j]) * weights[s.weight + j];
    else
        _Pragma("unroll 8")
#else
    ROLLED
#endif
    for (int j = 0; j < s.count; j++) result += ROW(s.base + sources[j]);
    return result;
}

INLINE wide add_wide_rows(lane own, sum s, global const int *sources, wide result) {
    for (int j = 0; j < s.count; j++) {
        int row = s.base + sources[s.source + j];
        result = add_wide(result, ROW(row));
        result.low += ROW(row + 1);
    }
    return result;
}

INLINE void evaluate_sum(lane own, sum s, int stages, global scalar *out, int pitch,
                         global const int *sources, global const scalar *weights) {
    wide result = {ZERO, ZERO};
    bool is_wide = s.weight == WIDE_SUM;
    if (stages & ADD_OUT) {
        result.high = gather_slots(out + s.target, pitch);
        if (is_wide)
            result.low = gather_slots(out + s.target + 1, pitch);
    }
    if (is_wide)
        result = add_wide_rows(own, s, sources, result);
    else
        result.high += add_rows(own, s, sources, weights);
    if (stages & (SET_OUT | ADD_OUT)) {
        scatter_slots(out + s.target, pitch, result.high);
        if (is_wide)
            scatter_slots(out + s.target + 1, pitch, result.low);
    } else {
        ROW(s.target) = result.high;
        if (is_wide)
            ROW(s.target + 1) = result.low;
    }
}

// TRANSPOSE and SUM cover items first to end, items_per_task at a time. Only every `spacing`-th work-item has a task.
kernel void evaluate(int stages, int tasks, int items_per_task, int first, int end, int spacing,
                     int height, int pitch, int inputs, int columns, int factors, int term_count,
                     global const scalar *in, global scalar *out, global real *rows,
                     global const predictor *predictors, global const term *terms,
                     global const scalar *values, global const LEVEL *levels,
                     global const run *runs, global const int *slope_rows, global const int *windows, global const product *products,
                     global const sum *sums, global const int *sources, global const scalar *weights) {
    uint id = get_global_id(0);
    if (!GPU) {
        if (id % spacing != spacing - 1)
            return;
        id /= spacing;
    }
    uint lanes = ((uint)in[0] + LANES - 1) / LANES;
    if (id >= (uint)tasks * lanes)
        return;
    int task = id / lanes, lane_index = id % lanes;
    in += HEADER + (size_t)lane_index * LANES * pitch;
    out += (size_t)lane_index * LANES * pitch;

    lane own = {rows + (GPU ? lane_index : (size_t)lane_index * height), lanes};
    int from = first + task * items_per_task, to = from + items_per_task < end ? from + items_per_task : end;
    if (stages & TRANSPOSE)
        ROLLED for (int k = from; k < to && k < inputs; k++)
            ROW(k) = gather_slots(in + k, pitch);
    if (stages & CELLS)
        evaluate_run(own, runs[task], predictors, terms, slope_rows, windows + task * term_count, values, columns, levels, factors);
    if (GPU && (stages & PRODUCT))
        multiply_columns(own, products[task], values, columns);
    if (stages & SUM)
        ROLLED for (int k = from; k < to; k++)
            evaluate_sum(own, sums[k], stages, out, pitch, sources, weights);
}
