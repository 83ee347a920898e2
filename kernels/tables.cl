// tables.cl: the memory of the kernel "evaluate", and the tables that describe a model to it.
//
// A lane is LANES chains: one on a GPU, a vector on a CPU. The chains of a launch fill the first slots.
//
//   in       [0]                          the number of slots in use
//            [HEADER + slot*pitch + k]    0: the launch's sequence number; then the coefficients
//   out      [slot*pitch + k]             0: the sequence number; the gradient; the log-likelihood as a `wide`
//   rows     [row*lanes + lane] on a GPU, for coalesced access; [lane*height + row] on a CPU
//   values   [(block*columns + column)*BLOCK + i]   statistics, pooled weights, then offsets and predictors
//   levels   [(block*factors + factor)*BLOCK + i]
// The host pads the cells to whole blocks by repeating the last. In mixed precision the coefficients are
// differences from a reference point, and the offsets are the linear predictors at that point.
// The structs mirror those in package gpu.

typedef struct {
    int coef;            // the row of its first coefficient
    int intercept;       // 0 or 1
    int offset;          // a column, or -1
    int dense, denseEnd; // columns
    int summedEnd;       // denseEnd if runs sum the columns' gradients, or dense if the PRODUCT stage does
    int term, termEnd;
    int head;                // where a run sums its intercept and dense columns, from the run's first row
    float reference, dither; // of a constant predictor in mixed precision
} predictor;

typedef struct {
    int coef;   // the row of level 0
    int factor;
    int value;  // a column, or -1 for ones
    int sorted; // no level is below the one before it
} term;

typedef struct {
    int cell, cellEnd;
    int row, rowEnd; // the first two hold the log-likelihood
} run;

// The products of up to COLUMN_TILE columns with the slopes in rows from slopes + cell on, for rows from `row` on.
typedef struct {
    int cell, cellEnd, column, columnCount, slopes, row;
} product;

// The sum over j < count of row base + sources[source + j], times weights[weight + j] if weight >= 0.
typedef struct {
    int source, count, base, weight;
    int target; // a row, or an index into `out`
} sum;
#define WIDE_SUM -2 // as weight: each source and the target are two rows that hold a `wide`

// One lane's view of the rows.
typedef struct {
    global real *first;
    size_t step;
} lane;

#define AT(view, row) view.first[(size_t)(row) * (GPU ? view.step : 1)]
#define ROW(row) AT(own, row)

// An unevaluated sum, with about twice the digits of a real.
typedef struct {
    real high, low;
} wide;

// Knuth's TwoSum.
INLINE wide add_wide(wide a, real x) {
    real high = a.high + x, x_part = high - a.high;
    return (wide){high, a.low + ((a.high - (high - x_part)) + (x - x_part))};
}
