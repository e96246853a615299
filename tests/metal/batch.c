/* Batches of calls for the simulator. Their arrays stay mapped until the test's process ends. */
#include "tests/metal/batch.h"

#include <check.h>
#include <stdlib.h>
#include <string.h>

#include "tests/support/calls.h"
#include "tests/support/guarded.h"
#include "tests/support/random.h"

enum { UNTOUCHED = 0x5a };

static uint64_t fill(ir_type part, uint32_t input, int64_t index) {
    static const double reaches[] = {1, 4, 20, 120};
    uint64_t seed = (uint64_t)index * FUSEL_MAX_INPUTS + input;
    if (index < BATCH_EDGE_PAIRS || part == FUSEL_BOOL) {
        return kernel_fill_with_edges(part, input, index);
    }
    double reach = reaches[random_below(&seed, IR_COUNT(reaches))];
    return index % 8 ? ir_bits_from_double(part, random_between(&seed, -reach, reach)) : random_bits(&seed);
}

void batch_start(batch *calls) {
    *calls = (batch){.gpu = simulator_create(), .fill = fill, .against_end = true};
}

static void *keep(batch *calls, const void *items, size_t count, size_t size) {
    void *copy = ir_arena_array(&calls->gpu->arena, count + 1, size);
    ck_assert_ptr_nonnull(copy);
    return count ? memcpy(copy, items, count * size) : copy;
}

fusel_operand batch_output(batch *calls, ir_type type, batch_view view) {
    batch_view *kept = keep(calls, &view, 1, sizeof view);
    int64_t first = calls->against_end ? 0 : view.shift;
    int64_t size = ir_size(type) + view.shift;
    for (int dimension = 0; dimension < view.rank; dimension++) {
        kept->strides[dimension] = view.strides[dimension] * ir_size(type) + (dimension ? 0 : view.gap);
        int64_t reach = (view.shape[dimension] - 1) * kept->strides[dimension];
        first += reach < 0 ? -reach : 0;
        size += llabs(reach);
    }
    char *memory = memset(guarded_allocate((size_t)size, calls->against_end), UNTOUCHED, (size_t)size);
    return calls_strided(fusel_array(NULL, memory + first, type, view.rank, kept->shape), kept->strides);
}

fusel_operand batch_input(batch *calls, uint32_t number, ir_type type, batch_view view) {
    fusel_operand array = batch_output(calls, type, view);
    array.name = keep(calls, &(char){(char)('a' + number)}, 1, 1);
    size_t part_size = ir_size(ir_part_type(type));
    for (int64_t index = 0;; index++) {
        char *element = array.data;
        int64_t rest = index;
        for (int dimension = view.rank - 1; dimension >= 0; dimension--) {
            element += rest % view.shape[dimension] * array.strides[dimension];
            rest /= view.shape[dimension];
        }
        if (rest > 0) {
            return array;
        }
        for (uint32_t part = 0; part * part_size < ir_size(type); part++) {
            uint64_t bits = calls->fill(ir_part_type(type), number + part, index);
            memcpy(element + part * part_size, &bits, part_size);
        }
    }
}

static void add_outputs(batch *calls, batch_entry *entry) {
    fusel_results results;
    fusel_error error;
    ck_assert_msg(fusel_infer(calls->gpu->context, entry->expr, &entry->call, &results, &error) == FUSEL_OK,
                  "%s", error.message);
    batch_view view = {.rank = results.rank};
    memcpy(view.shape, results.shape, (size_t)results.rank * sizeof *view.shape);
    memcpy(view.strides, results.strides, (size_t)results.rank * sizeof *view.strides);
    fusel_operand outputs[FUSEL_MAX_OUTPUTS];
    for (size_t index = 0; index < results.count; index++) {
        outputs[index] = batch_output(calls, results.dtypes[index], view);
    }
    entry->call.outputs = keep(calls, outputs, results.count, sizeof *outputs);
    entry->call.output_count = results.count;
}

const batch_entry *batch_add(batch *calls, const char *text, fusel_call call) {
    ck_assert_uint_lt(calls->count, SIMULATOR_MAX_KERNELS);
    batch_entry *entry = &calls->entries[calls->count++];
    call.inputs = keep(calls, call.inputs, call.input_count, sizeof *call.inputs);
    call.outputs = keep(calls, call.outputs, call.output_count, sizeof *call.outputs);
    *entry = (batch_entry){keep(calls, text, strlen(text), 1), calls_parse(calls->gpu->context, text), call};
    if (call.output_count == 0) {
        add_outputs(calls, entry);
    }
    simulator_expect(calls->gpu, entry->expr, &entry->call);
    return entry;
}

/* This asks the typed program, so that a recipe with an f64 of its own fails the test. */
bool batch_add_if_valid(batch *calls, const char *text, fusel_call call) {
    fusel_context *context = calls->gpu->context;
    fusel_expr *expr = NULL;
    char *typed = NULL;
    bool is_valid = fusel_parse(context, text, NULL, &expr, NULL) == FUSEL_OK &&
                    fusel_dump(context, expr, &call, FUSEL_STAGE_IR, &typed, NULL) == FUSEL_OK &&
                    !strstr(typed, ":f64") && !strstr(typed, ":c128");
    fusel_free(context, typed);
    fusel_expr_destroy(expr);
    if (is_valid) {
        batch_add(calls, text, call);
    }
    return is_valid;
}

void batch_check(batch *calls, const batch_entry *entry) {
    char difference[SHADER_MESSAGE_SIZE];
    ck_assert_msg(simulator_agrees(calls->gpu, entry->expr, &entry->call, difference), "%.500s, on %s: %s",
                  entry->text, fusel_dtype_name(entry->call.inputs[0].dtype), difference);
}

void batch_check_all(batch *calls) {
    ck_assert_uint_gt(calls->count, 0);
    for (size_t index = 0; index < calls->count; index++) {
        batch_check(calls, &calls->entries[index]);
    }
}

void batch_finish(batch *calls) {
    for (size_t index = 0; index < calls->count; index++) {
        fusel_expr_destroy(calls->entries[index].expr);
    }
    simulator_destroy(calls->gpu);
}
