// pointwise.cl: the linear predictors or the log density of a batch of rows in every draw, whatever the family.
//
// A real holds LANES draws, and a series is `vectors` reals. A work-item takes `span` vectors of one row: one on a
// GPU, so that neighbours read neighbouring draws, and all of them on a CPU.
//
//   draws    [slot*vectors + vector]        the series of the coefficients
//   ends     [predictor]                    the end of its entries within a row
//   slots    [row*width + entry]            the series that the entry multiplies
//   numbers  [row*(width + STATS) + k]      the entries' values, then the row's statistics
//   out      [(row*OUTPUTS + output)*vectors + vector]
// A launch may cover unused rows, up to `capacity`; the host keeps their slots valid. BLOCK is 1.

#define LOG_DENSITY (STATS > 0)
#define OUTPUTS (LOG_DENSITY ? 1 : PREDICTORS)
#if !LOG_DENSITY // link.cl is absent
#define EACH_PREDICTOR for (int p = 0; p < PREDICTORS; p++)
#endif

kernel void pointwise(int capacity, int vectors, int span, global const real *draws, global const int *ends,
                      global const int *slots, global const double *numbers, global real *out) {
    uint items_per_row = vectors / span;
    int row = get_global_id(0) / items_per_row, first = get_global_id(0) % items_per_row * span;
    if (row >= capacity)
        return;
    int width = ends[PREDICTORS - 1];
    slots += (size_t)row * width;
    numbers += (size_t)row * (width + STATS);
    out += (size_t)row * OUTPUTS * vectors;
    ROLLED for (int vector = first; vector < first + span; vector++) {
        real eta[PREDICTORS];
        int entry = 0;
        EACH_PREDICTOR {
            real sum = ZERO;
            ROLLED for (; entry < ends[p]; entry++)
                sum += numbers[entry] * draws[(size_t)slots[entry] * vectors + vector];
            eta[p] = sum;
        }
#if LOG_DENSITY
        real slope[PREDICTORS];
        EACH_PREDICTOR slope[p] = ZERO;
        workspace w;
        w.may_defer = false;
        compute_exponentials(numbers + width, eta, &w);
        out[vector] = density(numbers + width, eta, slope, &w);
#else
        EACH_PREDICTOR out[(size_t)p * vectors + vector] = eta[p];
#endif
    }
}
