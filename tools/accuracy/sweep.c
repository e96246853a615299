/* Judges a unary f32 kernel on consecutive inputs, fast enough for all 2^32.
 *
 * Every result is compared with the screen, which is the function in double precision. Over most blocks of
 * neighbouring floats a parabola follows the screen to a thousandth of a ULP, and stands in for it.
 * MPFR then judges each chunk's worst result, if that could set a record. Should MPFR and the screen
 * disagree there, MPFR judges the whole chunk. */
#include "tools/accuracy/sweep.h"

#include <float.h>
#include <math.h>
#include <string.h>

enum { BLOCK = 256 };

/* Chunks go in steps of this prime, so that large errors are met early and few later blocks need a search. */
enum { CHUNK_STRIDE = 50021 };

/* A parabola goes through the first three places in a block, and is checked at the others. The odd spacing
 * keeps a periodic function from looking smooth. */
static const int places[] = {0, 127, BLOCK - 1, 54, 201};

static const double PARABOLA_TOLERANCE = 0x1p-10; /* in ULP */
static const double OVERFLOW_LIMIT = 0x1p128;

typedef struct suspect {
    uint64_t count;
    double error;
    int index;
} suspect;

typedef struct chunk {
    float inputs[SWEEP_CHUNK];
    float results[SWEEP_CHUNK];
    double screened[SWEEP_CHUNK]; /* NaN in a block that a parabola covered */
    suspect suspects[2];          /* outside the region, and inside */
} chunk;

/* The count of f32 ULP in 1, at a magnitude. */
static double ulp_per_unit(double magnitude) {
    enum { FRACTION_BITS = DBL_MANT_DIG - 1, BIAS = DBL_MAX_EXP - 1 };
    double size = fabs(magnitude) > FLT_MIN ? fabs(magnitude) : FLT_MIN;
    uint64_t bits;
    memcpy(&bits, &size, sizeof bits);
    bits = (2 * BIAS + FLT_MANT_DIG - 1 - (bits >> FRACTION_BITS)) << FRACTION_BITS;
    memcpy(&size, &bits, sizeof bits);
    return size;
}

static double screen_error(double result, double value, double magnitude) {
    if (isnan(result) || isnan(value)) {
        return isnan(result) && isnan(value) ? 0 : INFINITY;
    }
    if (result == 0 && !signbit(result) != !signbit(value)) {
        return INFINITY;
    }
    if (isinf(value) || (isinf(result) && fabs(value) >= OVERFLOW_LIMIT)) {
        return result == copysign(INFINITY, value) ? 0 : INFINITY;
    }
    return fabs((isinf(result) ? copysign(OVERFLOW_LIMIT, result) : result) - value) *
           ulp_per_unit(magnitude);
}

static error_unit unit_at(const verdict *record, double x, double value) {
    return record->region ? record->region->unit(&(number){x, 0}, fabs(value)) : (error_unit){0};
}

static void suspect_add(suspect *kept, int count, double error, int index) {
    if (kept->count == 0 || error > kept->error) {
        kept->error = error;
        kept->index = index;
    }
    kept->count += (uint64_t)count;
}

static double screen_at(const function *subject, chunk *work, int index) {
    bool is_mirrored = subject->parity && signbit(work->inputs[index]) && !isnan(work->screened[index]);
    return is_mirrored ? subject->parity * work->screened[index] : subject->screen(work->inputs[index]);
}

static void screen_each(const verdict *record, chunk *work, int start) {
    for (int index = start; index < start + BLOCK; index++) {
        double value = screen_at(record->subject, work, index);
        work->screened[index] = value;
        error_unit unit = unit_at(record, work->inputs[index], value);
        bool is_inside = unit.factor != 0;
        double magnitude = is_inside && unit.magnitude != 0 ? unit.magnitude : value;
        double error = screen_error(work->results[index], value, magnitude);
        suspect_add(&work->suspects[is_inside], 1, is_inside ? error / unit.factor : error, index);
    }
}

/* Newton's form, over the places in a block. */
typedef struct parabola {
    double value, slope, curve;
} parabola;

static double parabola_at(parabola fit, int place) {
    return fit.value + place * (fit.slope + (place - places[1]) * fit.curve);
}

static parabola parabola_through(const double *values) {
    double slope = (values[1] - values[0]) / places[1];
    double next_slope = (values[2] - values[1]) / (places[2] - places[1]);
    return (parabola){values[0], slope, (next_slope - slope) / places[2]};
}

/* Whether the block keeps one sign and one ULP, and follows its parabola. */
static bool is_smooth(const double *values, parabola fit) {
    double scale = ulp_per_unit(values[0]);
    for (size_t index = 0; index < LENGTH(places); index++) {
        double miss = fabs(parabola_at(fit, places[index]) - values[index]) * scale;
        if (!(miss < PARABOLA_TOLERANCE) || ulp_per_unit(values[index]) != scale ||
            !signbit(values[index]) != !signbit(values[0])) {
            return false;
        }
    }
    return true;
}

/* Whether every result is finite and has the sign of `value`. */
static bool are_plain(const float *results, double value) {
    enum { EXPONENT_MASK = 0x7f800000 };
    uint32_t sign = signbit(value) ? SWEEP_MAGNITUDES : 0;
    uint32_t bits[BLOCK];
    memcpy(bits, results, sizeof bits);
    int strays = 0;
    for (int place = 0; place < BLOCK; place++) {
        strays += (bits[place] ^ sign) >= EXPONENT_MASK;
    }
    return strays == 0;
}

/* Whether the screen is NaN, or past overflow, at every place, and all results have the bits that it asks. */
static bool is_saturated(const float *results, const double *values) {
    for (size_t index = 0; index < LENGTH(places); index++) {
        if (isfinite(results[0]) || screen_error(results[0], values[index], 0) != 0) {
            return false;
        }
    }
    int strays = 0;
    for (int place = 0; place < BLOCK; place++) {
        strays += isnan(results[0]) ? !isnan(results[place]) : results[place] != results[0];
    }
    return strays == 0;
}

/* Looks for the worst result only if one is off by more than `threshold` ULP. */
static void screen_by_parabola(suspect *kept, const float *results, int start, parabola fit,
                               double threshold) {
    double scale = ulp_per_unit(fit.value);
    double limit = threshold / scale;
    double misses[BLOCK];
    int64_t strays = 0;
    for (int place = 0; place < BLOCK; place++) {
        misses[place] = fabs(results[place] - parabola_at(fit, place));
        strays += misses[place] > limit;
    }
    int top = 0;
    for (int place = 1; strays && place < BLOCK; place++) {
        top = misses[place] > misses[top] ? place : top;
    }
    suspect_add(kept, BLOCK, misses[top] * scale, start + top);
}

/* Returns false if the block needs the screen at every input. */
static bool screen_at_once(const verdict *record, chunk *work, int start) {
    double values[LENGTH(places)];
    double factor = 0;
    for (size_t index = 0; index < LENGTH(places); index++) {
        double x = work->inputs[start + places[index]];
        values[index] = record->subject->screen(x);
        error_unit unit = unit_at(record, x, values[index]);
        bool is_plain_ulp = unit.factor == 0 || (unit.factor == 1 && unit.magnitude == 0);
        if (!is_plain_ulp || (index > 0 && unit.factor != factor)) {
            return false;
        }
        factor = unit.factor;
    }
    suspect *kept = &work->suspects[factor != 0];
    const float *results = work->results + start;
    parabola fit = parabola_through(values);
    if (is_saturated(results, values)) {
        suspect_add(kept, BLOCK, 0, start);
    } else if (is_smooth(values, fit) && are_plain(results, values[0])) {
        double to_beat = (factor != 0 ? record->in_region : record->plain).error - SCREEN_TOLERANCE;
        screen_by_parabola(kept, results, start, fit, kept->error > to_beat ? kept->error : to_beat);
    } else {
        return false;
    }
    for (int index = start; record->subject->parity && index < start + BLOCK; index++) {
        work->screened[index] = NAN;
    }
    return true;
}

static double judge_at(verdict *record, const chunk *work, int index) {
    trial judged = {.operands = {{work->inputs[index], 0}}, .result = {work->results[index], 0}};
    return judge_trial(record, &judged);
}

static bool screen_holds(verdict *record, const chunk *work, const suspect *found, const worst *kept) {
    if (found->count == 0 || found->error + SCREEN_TOLERANCE < kept->error) {
        return true;
    }
    double error = judge_at(record, work, found->index);
    /* A function that is already past its bound fails whatever else the chunk holds. */
    return fabs(error - found->error) <= SCREEN_TOLERANCE || !judge_passes(record);
}

static void judge_chunk(verdict *record, chunk *work) {
    memset(work->suspects, 0, sizeof work->suspects);
    for (int start = 0; start < SWEEP_CHUNK; start += BLOCK) {
        if (!screen_at_once(record, work, start)) {
            screen_each(record, work, start);
        }
    }
    uint64_t plain_count = record->plain.count + work->suspects[0].count;
    uint64_t region_inputs = record->in_region.count + work->suspects[1].count;
    if (!screen_holds(record, work, &work->suspects[0], &record->plain) ||
        !screen_holds(record, work, &work->suspects[1], &record->in_region)) {
        for (int index = 0; index < SWEEP_CHUNK; index++) {
            judge_at(record, work, index);
        }
    }
    record->plain.count = plain_count;
    record->in_region.count = region_inputs;
}

fusel_status sweep_range(const kernel *opened, uint32_t first, uint32_t end, verdict *record,
                         fusel_error *error) {
    chunk work = {0};
    uint64_t chunks = (end - first) / SWEEP_CHUNK;
    for (uint64_t step = 0; step < chunks; step++) {
        uint32_t start = first + (uint32_t)(step * CHUNK_STRIDE % chunks) * SWEEP_CHUNK;
        for (uint32_t sign = 0; sign < 2; sign++) {
            for (uint32_t index = 0; index < SWEEP_CHUNK; index++) {
                uint32_t bits = sign * SWEEP_MAGNITUDES + start + index;
                memcpy(&work.inputs[index], &bits, sizeof bits);
            }
            void *inputs[MAX_OPERANDS] = {work.inputs};
            fusel_status status = kernel_run_arrays(opened, inputs, work.results, SWEEP_CHUNK, error);
            if (status != FUSEL_OK) {
                return status;
            }
            judge_chunk(record, &work);
        }
    }
    return FUSEL_OK;
}
