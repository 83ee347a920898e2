// predictors.cl: a block's linear predictors, and the transpose that turns their slopes into gradients.
// Dense columns are matrix products, in tiles whose accumulators stay in registers: CELL_TILE cells
// forward and COLUMN_TILE columns backward, each by one lane of chains.

#define CELL_TILE (BLOCK < 8 ? BLOCK : 8)
#define EACH_CELL UNROLL for (int i = 0; i < BLOCK; i++)
#define EACH_TILE_CELL UNROLL for (int i = 0; i < CELL_TILE; i++)
#define EACH_TILE_COLUMN UNROLL for (int c = 0; c < COLUMN_TILE; c++)

// Declares x as a block's values of one column. A GPU issues loads more slowly than arithmetic, and
// merges them only through an aligned vector type.
#if GPU && BLOCK > 1
typedef union {
    JOIN(SCALAR, BLOCK) all;
    scalar cell[BLOCK];
} block_column;
#define LOAD_COLUMN(x, address) \
    block_column x##_copy = {*(global const JOIN(SCALAR, BLOCK) *)(address)}; \
    const scalar *x = x##_copy.cell
#else
#define LOAD_COLUMN(x, address) global const scalar *x = address
#endif

// OpenCL's own prefetch does nothing on PoCL. This one never faults, even past a buffer's end.
#if !GPU && defined(__clang__) && (defined(__x86_64__) || defined(__aarch64__))
#define PREFETCH(address) __builtin_prefetch(address)
#else
#define PREFETCH(address)
#endif

// The sum over a block, in two halves so that they overlap.
INLINE real sum_block(const real *x) {
    real half_sums[2] = {-ZERO, -ZERO};
    EACH_CELL half_sums[i % 2] += x[i];
    return half_sums[0] + half_sums[1];
}

// Computes one linear predictor for CELL_TILE cells. The offset comes last, since in mixed precision it is
// the largest term.
INLINE void predict_tile(lane own, predictor p, global const term *terms,
                         global const scalar *values, global const LEVEL *levels, real *out) {
    real eta[CELL_TILE], intercept = p.intercept ? ROW(p.coef) : ZERO;
    EACH_TILE_CELL eta[i] = intercept;
    global const scalar *column = values + p.dense * BLOCK;
    lane coefs = {&ROW(p.coef + p.intercept), own.step};
    ROLLED for (size_t k = 0; k < p.denseEnd - p.dense; k++, column += BLOCK) {
        LOAD_COLUMN(x, column);
        real coef = AT(coefs, k);
        EACH_TILE_CELL eta[i] += coef * x[i];
    }
    ROLLED for (int t = p.term; t < p.termEnd; t++) {
        global const LEVEL *at = levels + terms[t].factor * BLOCK;
        lane effects = {&ROW(terms[t].coef), own.step};
        if (terms[t].value < 0) {
            EACH_TILE_CELL eta[i] += AT(effects, at[i]);
        } else {
            LOAD_COLUMN(x, values + terms[t].value * BLOCK);
            EACH_TILE_CELL eta[i] += AT(effects, at[i]) * x[i];
        }
    }
    if (p.offset >= 0) {
        LOAD_COLUMN(x, values + p.offset * BLOCK);
        EACH_TILE_CELL eta[i] += x[i];
    }
    EACH_TILE_CELL out[i] = eta[i];
}

INLINE void predict_block(lane own, predictor p, global const term *terms,
                          global const scalar *values, global const LEVEL *levels, real *out) {
    UNROLL for (int i = 0; i < BLOCK; i += CELL_TILE)
        predict_tile(own, p, terms, values + i, levels + i, out + i);
}

// Adds a block's amounts to the rows of their levels.
INLINE void scatter(lane own, global const LEVEL *at, int sorted, const real *amount) {
    if (sorted && at[0] == at[BLOCK - 1]) {
        ROW(at[0]) += sum_block(amount);
    } else if (sorted) { // later levels start from 0, so no cell need wait for the store of the one before
        real sum = ROW(at[0]);
        EACH_CELL {
            UNSIGNED same = -(UNSIGNED)(i == 0 || at[i] == at[i - 1]);
            ROW(at[i]) = sum = as_real(as_bits(sum) & same) + amount[i];
        }
    } else {
        EACH_CELL ROW(at[i]) += amount[i];
    }
}

// Adds the gradient of one predictor in a block to a run's rows, which start at `row` for the intercept and
// the dense columns. windows gives the row of each term's level 0; only the levels that the run meets exist.
// On a GPU only sorted terms have windows: rows for every level in each of many thousand runs would not fit.
INLINE void backpropagate_block(lane own, predictor p, int row, global const term *terms, global const int *windows,
                                global const scalar *values, int columns, global const LEVEL *levels, const real *slope) {
    if (p.intercept)
        ROW(row++) += sum_block(slope);
    int column = p.dense;
#if !GPU
    ROLLED for (; column + COLUMN_TILE <= p.summedEnd; column += COLUMN_TILE, row += COLUMN_TILE) {
        global const scalar *x = values + column * BLOCK;
        real sums[COLUMN_TILE];
        EACH_TILE_COLUMN {
            sums[c] = ROW(row + c);
            PREFETCH(x + (columns + c) * BLOCK); // the next block
        }
        ROLLED for (int i = 0; i < BLOCK; i++) // unrolled, it would spill an accumulator
            EACH_TILE_COLUMN sums[c] += slope[i] * x[c * BLOCK + i];
        EACH_TILE_COLUMN ROW(row + c) = sums[c];
    }
#endif
    ROLLED for (; column < p.summedEnd; column++) {
        LOAD_COLUMN(x, values + column * BLOCK);
        real half_sums[2] = {-ZERO, -ZERO};
        EACH_CELL half_sums[i % 2] += slope[i] * x[i];
        ROW(row++) += half_sums[0] + half_sums[1];
    }
    ROLLED for (int t = p.term; t < p.termEnd; t++) {
        int sorted = terms[t].sorted;
        if (GPU && !sorted)
            continue;
        global const LEVEL *at = levels + terms[t].factor * BLOCK;
        lane window = {own.first + (ptrdiff_t)windows[t] * (ptrdiff_t)(GPU ? own.step : 1), own.step};
        if (terms[t].value < 0) {
            scatter(window, at, sorted, slope);
        } else {
            LOAD_COLUMN(x, values + terms[t].value * BLOCK);
            real amount[BLOCK];
            EACH_CELL amount[i] = slope[i] * x[i];
            scatter(window, at, sorted, amount);
        }
    }
}

// Computes one tile of the product of the transposed dense columns with the slopes that a GPU's runs have stored.
INLINE void multiply_columns(lane own, product tile, global const scalar *values, int columns) {
    real sums[COLUMN_TILE];
    EACH_TILE_COLUMN sums[c] = ZERO;
    values += (size_t)tile.cell * columns + tile.column * BLOCK;
    for (int cell = tile.cell; cell < tile.cellEnd; cell += BLOCK, values += BLOCK * columns) {
        real slope[BLOCK];
        EACH_CELL slope[i] = ROW(tile.slopes + cell + i);
        EACH_TILE_COLUMN if (c < tile.columnCount) {
            LOAD_COLUMN(x, values + c * BLOCK);
            EACH_CELL sums[c] += slope[i] * x[i];
        }
    }
    EACH_TILE_COLUMN if (c < tile.columnCount)
        ROW(tile.row + c) = sums[c];
}
