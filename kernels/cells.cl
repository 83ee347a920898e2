// cells.cl: a work-item evaluates one run of cells for one lane of chains, whatever the family.

#if VARYING_END <= 8
#define EACH_VARYING_PREDICTOR UNROLL for (int p = 0; p < VARYING_END; p++) if (!CONSTANT(p))
#else
#define EACH_VARYING_PREDICTOR ROLLED for (int p = 0; p < VARYING_END; p++) if (!CONSTANT(p))
#endif

// The defaults of a family's options, which link.cl describes.
#ifndef ADDS_TO_SLOPE
#define ADDS_TO_SLOPE 0
#endif
#ifndef EXPONENTIALS
#define EXPONENTIALS 0
INLINE void write_exponents(statistics cell, const real *eta, real *out) {}
#endif
#ifndef DEFERRED_SIGN
#define DEFERRED_SIGN 0
#endif

#define EACH_EXPONENTIAL UNROLL for (int k = 0; k < EXPONENTIALS; k++)

// Prepares the workspace for one cell's density.
INLINE void compute_exponentials(statistics cell, const real *eta, workspace *w) {
    write_exponents(cell, eta, w->exponentials);
    EACH_EXPONENTIAL w->exponentials[k] = exp_(w->exponentials[k]);
}

// Returns the log-likelihood of a block's first `count` cells. It replaces the varying predictors in `block`
// by their slopes, and adds the slopes of the constant predictors, whose values are in eta, to constant_slope.
INLINE real evaluate_block(global const scalar *values, int columns, int count,
                           real block[][BLOCK], real *eta, real *constant_slope) {
    real exponentials[BLOCK * MAX_EXPONENTIALS];
    if (GPU ? 0 : EXPONENTIALS) {
        ROLLED for (int i = 0; i < BLOCK; i++) {
            EACH_VARYING_PREDICTOR eta[p] = block[p][i];
            write_exponents(values + i, eta, exponentials + i * EXPONENTIALS);
        }
        _Pragma("unroll 2") for (int i = 0; i < BLOCK * EXPONENTIALS; i++)
            exponentials[i] = exp_(exponentials[i]);
    }
    real logp = ZERO;
    workspace w;
    w.may_defer = !GPU;
    w.deferred = ZERO;
    ROLLED for (int i = 0; i < count; i++) {
        PREFETCH(values + (BLOCK + i) * columns + 256); // some blocks on, while the arithmetic hides it
        EACH_VARYING_PREDICTOR eta[p] = block[p][i];
        if (GPU)
            compute_exponentials(values + i, eta, &w);
        else
            EACH_EXPONENTIAL w.exponentials[k] = exponentials[i * EXPONENTIALS + k];
#if ADDS_TO_SLOPE
        real *slope = constant_slope;
        EACH_VARYING_PREDICTOR slope[p] = -ZERO;
        logp += density(values + i, eta, slope, &w);
#else
        real slope[PREDICTORS];
        logp += density(values + i, eta, slope, &w);
        EACH_PREDICTOR if (CONSTANT(p))
            constant_slope[p] += slope[p];
#endif
        EACH_VARYING_PREDICTOR block[p][i] = slope[p];
    }
    if (GPU ? 0 : DEFERRED_SIGN)
        logp += DEFERRED_SIGN * log1p_(w.deferred);
    EACH_VARYING_PREDICTOR
        for (int i = count; i < BLOCK; i++)
            block[p][i] = ZERO;
    return logp;
}

// A function of a constant predictor, such as 1/sigma^2, would have the same rounding error in every cell, and
// in fp32 their sum would grow as the number of cells. So each SEGMENT of cells moves the predictor by its own
// multiple of predictor.dither, and a first-order correction removes the effect. The multiples are
// 0, 1, -1, 2, -2 and so on, so that their effects on the gradient cancel. They repeat before the
// third-order error matters.
INLINE int compute_dither_multiple(int cell) {
    int k = cell / SEGMENT % 16381;
    return k % 2 ? (k + 1) / 2 : -k / 2;
}

// slope_rows gives the row from which a GPU stores each predictor's slopes, a row per cell, or -1.
INLINE void evaluate_run(lane own, run r, global const predictor *predictors, global const term *terms,
                         global const int *slope_rows, global const int *windows,
                         global const scalar *values, int columns, global const LEVEL *levels, int factors) {
    for (int row = r.row; row < r.rowEnd; row++)
        ROW(row) = ZERO;
    wide logp = {ZERO, ZERO};
    values += (size_t)r.cell * columns;
    levels += (size_t)r.cell * factors;
    for (int cell = r.cell; cell < r.cellEnd;) {
        int segment_end = MIXED ? min((cell / SEGMENT + 1) * SEGMENT, r.cellEnd) : r.cellEnd;
        real eta[PREDICTORS], constant_slope[PREDICTORS];
        EACH_PREDICTOR if (CONSTANT(p)) {
            eta[p] = predictors[p].intercept ? ROW(predictors[p].coef) : ZERO;
            if (MIXED)
                eta[p] = predictors[p].reference + (eta[p] + predictors[p].dither * compute_dither_multiple(cell));
            constant_slope[p] = ZERO;
        }
        for (; cell < segment_end; cell += BLOCK, values += BLOCK * columns, levels += BLOCK * factors) {
            real block[PREDICTORS][BLOCK]; // first the predictors, then their slopes
            EACH_VARYING_PREDICTOR
                predict_block(own, predictors[p], terms, values, levels, block[p]);
            int count = r.cellEnd - cell < BLOCK ? r.cellEnd - cell : BLOCK;
            logp = add_wide(logp, evaluate_block(values, columns, count, block, eta, constant_slope));
            EACH_VARYING_PREDICTOR {
                backpropagate_block(own, predictors[p], r.row + predictors[p].head, terms, windows, values, columns, levels, block[p]);
                if (GPU && slope_rows[p] >= 0)
                    EACH_CELL ROW(slope_rows[p] + cell + i) = block[p][i];
            }
        }
        EACH_PREDICTOR if (CONSTANT(p) && predictors[p].intercept) {
            ROW(r.row + predictors[p].head) += constant_slope[p];
            if (MIXED) // this corrects the rounding of eta too
                logp.low -= constant_slope[p] * ((eta[p] - predictors[p].reference) - ROW(predictors[p].coef));
        }
    }
    ROW(r.row) = logp.high;
    ROW(r.row + 1) = logp.low;
}
