/* Chooses the sizes of a reducing nest's bands and pieces, lays out each thread's memory, and shares the
 * work. */
#include <stdlib.h>
#include <string.h>

#include "runtime/cpu/rows/rows.h"
#include "runtime/cpu/threads.h"

enum {
    /* A band that is read again should fit in a core's own caches. One that is only staged suits the first
     * level. Several passes cost more for each band, so theirs suits the second. A band that cannot be as
     * small as that aims for the largest size. */
    STAGED_BAND_BYTES = 32 << 10,
    REREAD_BAND_BYTES = 256 << 10,
    LARGE_BAND_BYTES = 512 << 10,
    MOST_BAND_ROWS = 1024,
    ACROSS_GRANULE = 64,     /* rows: a whole number of any kernel's steps, or nearly */
    LEAST_ACROSS_ROWS = 16,  /* when each row has locals that are too large for more */
    LEAST_SHARED_ROWS = 256, /* across fewer, a thread reads too little of each line of memory at a time */
    /* A lane's 16 lines of memory compete for one set of the cache, and are too many to prefetch. So if the
     * lines come from main memory, follow one another, and are long enough to pay for more calls, a lane
     * takes only two at a time. */
    SHORT_SWEEP = 2 * IR_LANES,
    LEAST_SWEPT_BYTES = 2 << 10,
    LONGEST_PIECE = 128 * IR_BLOCK,
    STAGE_BYTES = 256 << 10,
    NEAR_PREFETCH_BYTES = 512,
    LARGEST_PREFETCHED_BAND = 256 << 10,
    SHARES_PER_THREAD =
        4, /* a row is cut at powers of two, so only several shares each make the threads even */
    LEAST_STREAMED_BYTES = 2 << 10 /* of a run of stores, so that few of its cache lines are partial */
};

static const double NANOSECONDS_PER_FOLD = 6;
static const double NANOSECONDS_PER_MERGE = 4000;
static const double NANOSECONDS_PER_STAGED_BYTE = 0.04;

typedef struct launcher {
    rows_job job;
    int threads;
    int64_t bands_per_line; /* a line is all the rows that differ only in the innermost kept dimension */
    int64_t band_count;
    int64_t share; /* 0 if threads take whole bands; else how much of each row a task takes */

    size_t worker_bytes;
    char *memory; /* a rows_worker and its own memory for each thread, and then a partial result for each
                     share */
    void *buffer; /* NULL, or the allocation that holds that memory */
    atomic_bool *is_taken;

    /* What the current tasks are to do: whole bands, or shares of one pass over one band. */
    int64_t bands_per_task;
    int64_t band;
    uint32_t pass;
} launcher;

/* ---- Sizes ---- */

/* Bytes for each element of a row. */
typedef struct footprint {
    int64_t arrays; /* those that are not broadcast along rows or between them */
    int64_t stages;
    int64_t locals;
    unsigned passes; /* over elements */
    unsigned states; /* the most of any pass */
} footprint;

static footprint measure(const call_nest *nest, const rows_schedule *chosen) {
    footprint found = {0};
    const ir_nest *plan = nest->plan;
    for (size_t array = 0; array < plan->array_count; array++) {
        bool varies =
            nest->reduced.strides[0][array] && (nest->loops.strides[0][array] || nest->loops.elements == 1);
        found.arrays += varies ? nest->loops.element_sizes[array] : 0;
        found.stages += chosen->is_staged[array] ? nest->loops.element_sizes[array] : 0;
    }
    for (uint32_t local = plan->array_count; local < plan->operand_count; local++) {
        found.locals +=
            plan->operands[local].role == IR_ROLE_PER_ELEMENT ? ir_size(plan->operands[local].type) : 0;
    }
    for (const ir_pass *pass = plan->passes; pass < plan->passes + plan->pass_count; pass++) {
        found.passes += !pass->is_per_row;
        found.states =
            pass->accumulator.state_count > found.states ? pass->accumulator.state_count : found.states;
    }
    return found;
}

static double estimate_nanoseconds(const rows_job *job, footprint size) {
    const ir_nest *plan = job->nest->plan;
    double length = (double)job->length;
    double per_row =
        job->chosen->reuses_stages ? 0 : NANOSECONDS_PER_STAGED_BYTE * (double)size.stages * length;
    for (uint32_t pass = 0; pass < plan->pass_count; pass++) {
        const rows_kernels *kernels = &job->chosen->kernels[pass];
        per_row += cpu_code_of(kernels->pass)->nanoseconds_per_element *
                   (plan->passes[pass].is_per_row ? 1 : length);
        per_row +=
            kernels->pass->form == KERNEL_ACCUMULATING && !job->chosen->is_across ? NANOSECONDS_PER_FOLD : 0;
    }
    return per_row * (double)job->nest->loops.elements;
}

static int64_t clamp(int64_t value, int64_t lowest, int64_t highest) {
    return value < lowest ? lowest : layout_smaller(value, highest);
}

static int64_t best_band_bytes(footprint size) {
    return size.passes > 1 ? REREAD_BAND_BYTES : STAGED_BAND_BYTES;
}

static int64_t rows_across(const rows_job *job, footprint size) {
    if (job->chosen->is_flattened) {
        return MOST_BAND_ROWS;
    }
    int64_t length = layout_smaller(job->length, LARGE_BAND_BYTES);
    /* A longer row is read in lines as long as can be, even though they may be gone from the cache by the
     * next pass. */
    bool is_read_again = size.passes > 1 && length <= IR_LANES;
    int64_t bytes = 1 + layout_smaller(length, IR_BLOCK) * size.stages +
                    length * (size.locals + (is_read_again ? size.arrays : 0));
    int64_t best = best_band_bytes(size);
    int64_t rows = (bytes * ACROSS_GRANULE <= best ? best : LARGE_BAND_BYTES) / bytes;
    return clamp(rows - rows % ACROSS_GRANULE, size.locals ? LEAST_ACROSS_ROWS : ACROSS_GRANULE,
                 MOST_BAND_ROWS);
}

static int64_t rows_along(const rows_job *job, footprint size) {
    if (job->chosen->is_interleaved && !size.locals) {
        return MOST_BAND_ROWS; /* There are few, and they share their cache lines. */
    }
    int64_t length = clamp(job->length, 1, LONGEST_PIECE);
    bool is_read_again = size.passes > 1 || size.stages;
    int64_t bytes = length * (1 + size.arrays + size.stages + size.locals);
    return clamp(is_read_again ? best_band_bytes(size) / bytes : LONGEST_PIECE / length, 1, MOST_BAND_ROWS);
}

/* Whether one band of `rows` rows, taken across, would read a dense array from its start to its end. */
static bool suits_short_sweeps(const rows_job *job, footprint size, int64_t rows) {
    const call_nest *nest = job->nest;
    bool is_dense = false;
    for (size_t array = 0; array < nest->loops.count; array++) {
        int64_t line_bytes = rows * nest->loops.strides[0][array];
        is_dense |= line_bytes >= LEAST_SWEPT_BYTES && line_bytes == nest->reduced.strides[0][array];
    }
    return is_dense && job->chosen->is_across && !job->chosen->is_flattened && !size.stages;
}

static bool exceeds_cache(const rows_job *job, footprint size) {
    double bytes = (double)size.arrays * (double)job->length * (double)job->nest->loops.elements;
    return bytes > (double)job->nest->call->context->cache_bytes;
}

static void choose_bands(launcher *self, footprint size) {
    rows_job *job = &self->job;
    const layout *kept = &job->nest->loops;
    bool is_across = job->chosen->is_across;
    int64_t line = kept->sizes[0];
    int64_t line_count = kept->elements == line ? 1 : kept->elements / line;
    int64_t rows = layout_smaller((is_across ? rows_across : rows_along)(job, size), line);
    bool can_share_rows = job->length > (is_across ? IR_BLOCK : ROWS_SHORTEST_PIECE);
    int64_t round = (int64_t)self->threads * IR_BLOCK; /* a block for each thread */
    bool shares_evenly = job->length % round == 0 || job->length >= SHARES_PER_THREAD * round;
    bool keeps_bands =
        is_across ? shares_evenly && suits_short_sweeps(job, size, rows) : job->chosen->is_interleaved;
    if (self->threads > line_count && !(can_share_rows && keeps_bands)) {
        /* Bands are made smaller, and equal, until there is one for each thread. */
        int64_t granule = is_across ? ACROSS_GRANULE : 1;
        int64_t wanted = layout_divide_up(self->threads, line_count);
        wanted *= layout_divide_up(layout_divide_up(line, rows), wanted);
        int64_t even = granule * layout_divide_up(layout_divide_up(line, wanted), granule);
        rows = layout_smaller(
            rows, is_across && can_share_rows && even < LEAST_SHARED_ROWS ? LEAST_SHARED_ROWS : even);
    }
    job->band_rows = rows;
    self->bands_per_line = rows == line ? 1 : layout_divide_up(line, rows);
    self->band_count = self->bands_per_line * line_count;

    job->piece = IR_BLOCK;
    while (!is_across && job->piece < LONGEST_PIECE &&
           (job->piece < ROWS_SHORTEST_PIECE ||
            2 * job->piece * rows * (size.stages ? size.stages : 4) <= STAGE_BYTES)) {
        job->piece *= 2;
    }
    job->sweep = exceeds_cache(job, size) && suits_short_sweeps(job, size, rows) ? SHORT_SWEEP : job->piece;
    /* A call of the across form comes back to each line of memory for every step of columns, so it takes all
     * the lanes at once only if those lines are few, or stay in the cache. */
    int64_t span = job->length * llabs(job->nest->reduced.strides[0][0]);
    job->is_whole = job->length <= job->piece && !job->chosen->is_flattened &&
                    (!is_across || job->length <= IR_LANES || span <= LARGE_BAND_BYTES);
    bool are_uneven =
        self->band_count < (int64_t)SHARES_PER_THREAD * self->threads && self->band_count % self->threads;
    self->share = can_share_rows && are_uneven ? IR_BLOCK : 0;
    while (self->share && job->length > self->share * 2 * SHARES_PER_THREAD * self->threads) {
        self->share *= 2;
    }
}

/* After a short sweep, the next one goes on where each line of memory ends. A band that is one small, dense
 * block is followed by the next block, which is worth fetching from main memory. Otherwise, only the next few
 * columns are sure to be read. */
static int64_t choose_prefetch(const rows_job *job, footprint size) {
    const layout *kept = &job->nest->loops;
    if (job->sweep < job->piece) {
        return JIT_PREFETCH_BYTES;
    }
    for (size_t input = 0; job->is_whole && exceeds_cache(job, size) && input < kept->input_count; input++) {
        int64_t block = kept->strides[1][input];
        int64_t line = job->nest->reduced.strides[0][input];
        if (block > NEAR_PREFETCH_BYTES && block <= LARGEST_PREFETCHED_BAND && block / job->length == line &&
            line == job->band_rows * kept->strides[0][input]) {
            return block - block % IR_CACHE_LINE;
        }
    }
    return NEAR_PREFETCH_BYTES;
}

static int64_t share_count(const launcher *self) {
    return self->share ? layout_divide_up(self->job.length, self->share) : 0;
}

/* As for an elementwise call, stores bypass the cache if the arrays cannot stay in it, unless they are in
 * place. */
static bool should_stream(const rows_job *job, footprint size) {
    const layout *kept = &job->nest->loops;
    bool streams = exceeds_cache(job, size);
    for (size_t output = kept->input_count; streams && output < kept->count; output++) {
        streams = (job->chosen->is_across ? job->band_rows : job->length) * kept->element_sizes[output] >=
                  LEAST_STREAMED_BYTES;
        for (size_t input = 0; input < kept->input_count; input++) {
            streams &= layout_address(kept, input) != layout_address(kept, output);
        }
    }
    return streams;
}

/* ---- Memory ---- */

static size_t reserve(launcher *self, int64_t bytes) {
    size_t place = self->worker_bytes;
    self->worker_bytes += ((size_t)bytes + IR_CACHE_LINE - 1) & ~(size_t)(IR_CACHE_LINE - 1);
    return place;
}

static int64_t operand_bytes(const rows_job *job, uint32_t operand) {
    const ir_nest_operand *about = &job->nest->plan->operands[operand];
    int64_t piece = layout_smaller(job->piece, job->length);
    if (operand < job->nest->plan->array_count) {
        return job->chosen->is_staged[operand]
                   ? job->band_rows * piece * job->nest->loops.element_sizes[operand]
                   : 0;
    }
    if (about->role == IR_ROLE_POSITION) {
        return (job->chosen->is_across ? piece : 1) * rows_repeats(job) * ir_size(about->type);
    }
    int64_t per_row = job->chosen->is_flattened ? IR_LANES : 1;
    return job->band_rows * (about->role == IR_ROLE_PER_ELEMENT ? job->length : per_row) *
           ir_size(about->type);
}

static size_t view_count(const ir_nest *plan) {
    return plan->operand_count + 3 * (size_t)IR_MAX_STATES;
}

static void lay_out_worker(launcher *self, footprint size) {
    rows_job *job = &self->job;
    const ir_nest *plan = job->nest->plan;
    reserve(self, (int64_t)(sizeof(rows_worker) + view_count(plan) * sizeof(ir_view) +
                            plan->array_count * (sizeof(rows_stage) + sizeof(int64_t))));
    for (uint32_t operand = 0; operand < plan->operand_count; operand++) {
        job->operand_places[operand] = reserve(self, operand_bytes(job, operand));
    }
    job->state_bytes = (size_t)job->band_rows * IR_LANES * sizeof(uint64_t);
    job->partial_bytes = size.states * job->state_bytes;
    int64_t depth = self->share || !job->is_whole;
    for (int64_t reach = job->piece; reach < job->length; reach *= 2) {
        depth++;
    }
    job->partials_place = reserve(self, depth * (int64_t)job->partial_bytes);
}

static rows_worker *worker_at(const launcher *self, int index) {
    return (rows_worker *)(self->memory + (size_t)index * self->worker_bytes);
}

static char *share_result(const launcher *self, int64_t share) {
    return (char *)worker_at(self, self->threads) + (size_t)share * self->job.partial_bytes;
}

/* Returns false if there is no memory. */
static bool start_workers(launcher *self, footprint size) {
    const ir_nest *plan = self->job.nest->plan;
    scratch *memory = &self->job.nest->call->memory;
    self->job.operand_places = scratch_take(memory, plan->operand_count * sizeof(size_t) +
                                                        (size_t)self->threads * sizeof(atomic_bool));
    if (!self->job.operand_places) {
        return false;
    }
    self->is_taken = (atomic_bool *)(self->job.operand_places + plan->operand_count);
    lay_out_worker(self, size);
    size_t bytes = IR_CACHE_LINE + (size_t)self->threads * self->worker_bytes +
                   (size_t)share_count(self) * self->job.partial_bytes;
    char *block = NULL;
    if (scratch_has_room(memory, bytes)) {
        block = scratch_take(memory, bytes);
    } else {
        /* The context keeps the buffer for the next call, if it is large enough. */
        bytes = bytes < BUFFERS_LEAST_KEPT_BYTES ? BUFFERS_LEAST_KEPT_BYTES : bytes;
        block = self->buffer = fusel_buffer_allocate(self->job.nest->call->context, bytes);
    }
    if (!block) {
        return false;
    }
    self->memory = block + -(uintptr_t)block % IR_CACHE_LINE;
    for (int index = 0; index < self->threads; index++) {
        rows_worker *worker = worker_at(self, index);
        *worker =
            (rows_worker){.job = &self->job, .memory = (char *)worker, .views = (ir_view *)(worker + 1)};
        worker->locals = self->share ? self->memory : worker->memory;
        worker->stages = memset(worker->views + view_count(plan), 0, plan->array_count * sizeof(rows_stage));
        worker->offsets = (int64_t *)(worker->stages + plan->array_count);
        atomic_init(&self->is_taken[index], false);
    }
    return true;
}

/* ---- Tasks ---- */

/* If stages are reused, the bands that share them come one after another. */
static void enter_band(const launcher *self, rows_worker *worker, int64_t band) {
    const layout *kept = &self->job.nest->loops;
    int64_t line_count = self->band_count / self->bands_per_line;
    bool is_reordered = self->job.chosen->reuses_stages;
    int64_t line = is_reordered ? band % line_count : band / self->bands_per_line;
    int64_t first = (is_reordered ? band / line_count : band % self->bands_per_line) * self->job.band_rows;
    worker->rows = layout_smaller(self->job.band_rows, kept->sizes[0] - first);
    for (size_t array = 0; array < kept->count; array++) {
        worker->offsets[array] = first * kept->strides[0][array] +
                                 (line ? layout_offset_of(kept, array, line * kept->sizes[0]) : 0);
    }
}

static bool is_cancelled(const launcher *self) {
    return atomic_load_explicit(&self->job.is_cancelled, memory_order_relaxed);
}

/* After a cancellation a pass may have left its results unwritten, so no later one runs. */
static void run_bands(const launcher *self, rows_worker *worker, int64_t first, int64_t end) {
    for (int64_t band = first; band < end; band++) {
        enter_band(self, worker, band);
        for (uint32_t pass = 0; pass < self->job.nest->plan->pass_count && !is_cancelled(self); pass++) {
            rows_run_pass(worker, pass);
        }
    }
}

static void run_share(const launcher *self, rows_worker *worker, int64_t share) {
    bool accumulates = self->job.nest->plan->passes[self->pass].accumulator.state_count;
    int64_t begin = share * self->share;
    enter_band(self, worker, self->band);
    rows_run_part(worker, self->pass, begin, layout_smaller(begin + self->share, self->job.length),
                  accumulates ? share_result(self, share) : NULL);
}

/* A host's parallel-for does not say which thread runs a task, so a task takes whichever worker is free. */
static void run_task(void *opaque, size_t task) {
    launcher *self = opaque;
    if (is_cancelled(self) || call_should_cancel(self->job.nest->call)) {
        atomic_store(&self->job.is_cancelled, true);
        return;
    }
    int index = 0;
    while (atomic_exchange(&self->is_taken[index], true)) {
        index = (index + 1) % self->threads;
    }
    floating_point_state host_mode = floating_point_enter();
    if (self->share) {
        run_share(self, worker_at(self, index), (int64_t)task);
    } else {
        int64_t first = (int64_t)task * self->bands_per_task;
        run_bands(self, worker_at(self, index), first,
                  layout_smaller(first + self->bands_per_task, self->band_count));
    }
    cpu_fence_if(self->job.streams);
    floating_point_leave(host_mode);
    atomic_store(&self->is_taken[index], false);
}

/* Each share is a whole subtree of ir/order.h, so combining neighbours in rounds completes that tree. */
static void merge_shares(const launcher *self, rows_worker *worker) {
    int64_t count = share_count(self);
    for (int64_t width = 1; width < count; width *= 2) {
        for (int64_t head = 0; head + width < count; head += 2 * width) {
            rows_merge(worker, self->pass, share_result(self, head), share_result(self, head + width),
                       self->job.length - (head + width) * self->share);
        }
    }
    rows_fold(worker, self->pass, share_result(self, 0));
}

static void share_rows(launcher *self) {
    const call_nest *nest = self->job.nest;
    rows_worker *first = worker_at(self, 0);
    for (self->band = 0; self->band < self->band_count; self->band++) {
        for (self->pass = 0; self->pass < nest->plan->pass_count && !is_cancelled(self); self->pass++) {
            const ir_pass *pass = &nest->plan->passes[self->pass];
            if (!pass->is_per_row) {
                threads_run(nest->call, self->threads, (size_t)share_count(self), run_task, self);
            }
            enter_band(self, first, self->band);
            if (pass->is_per_row) {
                rows_run_pass(first, self->pass);
            } else if (pass->accumulator.state_count && !is_cancelled(self)) {
                merge_shares(self, first);
            }
        }
    }
}

fusel_status rows_launch(call_nest *nest, fusel_error *error) {
    fusel_context *context = nest->call->context;
    launcher self = {.job = {.nest = nest, .chosen = nest->schedule, .length = nest->reduced.elements}};
    footprint size = measure(nest, nest->schedule);
    double nanoseconds = estimate_nanoseconds(&self.job, size);
    /* Threads that share a row each leave a partial result, which the caller must fetch and merge. */
    bool may_share_rows = nest->loops.elements == 1 || self.job.chosen->is_across;
    double gain = nanoseconds - (may_share_rows ? NANOSECONDS_PER_MERGE : 0);
    self.threads = threads_is_long(nest->call, gain) ? threads_worth_using(nest->call, gain) : 1;
    choose_bands(&self, size);
    self.job.prefetch_bytes = self.job.chosen->is_across ? choose_prefetch(&self.job, size) : 0;
    self.job.streams = should_stream(&self.job, size);
    if (!start_workers(&self, size)) {
        return ir_fail_memory(error);
    }
    if (self.share) {
        share_rows(&self);
    } else if (threads_is_long(nest->call, gain)) {
        self.bands_per_task =
            layout_divide_up(self.band_count, threads_task_count(self.threads, nanoseconds));
        threads_run(nest->call, self.threads, (size_t)layout_divide_up(self.band_count, self.bands_per_task),
                    run_task, &self);
    } else {
        run_bands(&self, worker_at(&self, 0), 0, self.band_count);
        cpu_fence_if(self.job.streams);
    }
    fusel_buffer_release(context, self.buffer);
    if (is_cancelled(&self)) {
        return FUSEL_CANCELLED;
    }
    return ir_fault_status(atomic_load(&self.job.faults));
}
