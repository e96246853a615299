/* Runs kernels on threads, and the interpreter on the caller's. */
#include "runtime/launch.h"

#include "runtime/floating_point.h"
#include "runtime/walk.h"

enum {
    LEAST_NANOSECONDS_PER_THREAD = 10000, /* less work does not pay for a wake-up */
    TASK_NANOSECONDS = 50000, /* short enough that a thread which falls behind delays no one much */
    TASK_GRANULE = 256        /* elements: tasks share no cache line of a dense, aligned output */
};

typedef struct job {
    jit_kernel *kernel;
    const ir_slot *slots;
    const layout *loops;
    int64_t task_elements;
    atomic_bool divided_by_zero;
} job;

static bool run_range(const job *work, int64_t begin, int64_t end) {
    int32_t faults = 0;
    walk w;
    for (walk_start(&w, work->loops, begin, end); walk_next(&w);) {
        faults |= work->kernel(w.views, work->slots, w.rows, w.columns);
    }
    return faults != 0;
}

static void run_task(void *opaque, size_t task) {
    job *work = opaque;
    int64_t begin = (int64_t)task * work->task_elements;
    int64_t left = work->loops->elements - begin;
    floating_point_state host = floating_point_enter();
    if (run_range(work, begin, begin + (left < work->task_elements ? left : work->task_elements))) {
        atomic_store(&work->divided_by_zero, true);
    }
    floating_point_leave(host);
}

static int64_t divide_up(int64_t dividend, int64_t divisor) {
    return (dividend - 1) / divisor + 1;
}

/* A host's parallel-for need not be re-entrant, so it gets one job at a time, as the pool does. */
static void run_tasks(fusel_context *context, int threads, size_t count, job *work) {
    const fusel_parallel_for *host = &context->parallel_for;
    if (host->run && !atomic_exchange(&context->is_in_parallel_for, true)) {
        host->run(host->user, threads, count, run_task, work);
        atomic_store(&context->is_in_parallel_for, false);
    } else {
        pool_run(context->workers, host->run ? 1 : threads, count, run_task, work);
    }
}

fusel_status launch_kernel(const plan_lease *lease, const layout *loops) {
    fusel_context *context = lease->plan->context;
    job work = {.kernel = lease->plan->code.kernel, .slots = lease->slots, .loops = loops};
    double nanoseconds = lease->plan->nanoseconds_per_element * (double)loops->elements;
    int threads = atomic_load_explicit(&context->threads, memory_order_relaxed);
    if (nanoseconds < threads * LEAST_NANOSECONDS_PER_THREAD) {
        threads = (int)(nanoseconds / (double)LEAST_NANOSECONDS_PER_THREAD);
    }
    if (threads <= 1) {
        return run_range(&work, 0, loops->elements) ? FUSEL_ZERO_DIVISION : FUSEL_OK;
    }
    int64_t tasks = threads * (1 + (int64_t)(nanoseconds / threads / (double)TASK_NANOSECONDS));
    work.task_elements = TASK_GRANULE * divide_up(divide_up(loops->elements, tasks), TASK_GRANULE);
    run_tasks(context, threads, (size_t)divide_up(loops->elements, work.task_elements), &work);
    return atomic_load(&work.divided_by_zero) ? FUSEL_ZERO_DIVISION : FUSEL_OK;
}

static bool interpret_rectangle(const plan_lease *lease, const walk *w, uint64_t *values) {
    bool divided_by_zero = false;
    char *elements[IR_MAX_OPERANDS];
    for (int64_t row = 0; row < w->rows; row++) {
        for (int64_t column = 0; column < w->columns; column++) {
            for (size_t operand = 0; operand < w->loops->count; operand++) {
                const jit_view *view = &w->views[operand];
                elements[operand] = view->data + row * view->row_stride + column * view->column_stride;
            }
            divided_by_zero |= ir_interpret(lease->plan->expanded, elements, lease->slots, values);
        }
    }
    return divided_by_zero;
}

fusel_status launch_interpreter(const plan_lease *lease, const layout *loops, fusel_error *error) {
    const fusel_allocator *allocator = &lease->plan->context->allocator;
    uint64_t *values = ir_allocate(allocator, lease->plan->expanded->node_count * sizeof *values);
    if (!values) {
        return ir_fail_memory(error);
    }
    bool divided_by_zero = false;
    walk w;
    for (walk_start(&w, loops, 0, loops->elements); walk_next(&w);) {
        divided_by_zero |= interpret_rectangle(lease, &w, values);
    }
    ir_release(allocator, values);
    return divided_by_zero ? FUSEL_ZERO_DIVISION : FUSEL_OK;
}
