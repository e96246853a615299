/* Random calls. */
#include "tests/support/random_call.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "ir/ops.h"
#include "runtime/api/expr.h"
#include "tests/support/calls.h"
#include "tests/support/guarded.h"
#include "tests/support/random.h"
#include "tests/support/suite.h"

static const char *const input_names[RANDOM_MAX_INPUTS] = {"a", "b", "c", "d"};

typedef struct maker {
    random_call *made;
    fusel_context *context;
    uint64_t *seed;
    random_limits limits;
    int rank;
    int64_t shape[RANDOM_MAX_RANK];
    int reducing_statement; /* with reductions, one that is sure to be a reduction */
    int last_statement;
} maker;

static bool one_in(const maker *m, int chances) {
    return random_below(m->seed, chances) == 0;
}

static bool is_double(ir_type type) {
    return ir_part_type(type) == FUSEL_F64;
}

static ir_type choose_dtype(const maker *m) {
    ir_type type = one_in(m, 4) ? FUSEL_F32 : (ir_type)(FUSEL_BOOL + random_below(m->seed, FUSEL_C128));
    return m->limits.without_f64 && is_double(type) ? choose_dtype(m) : type;
}

/* One value in about half of `rarity` is at an edge, or has any bits at all. */
static uint64_t choose_bits(const maker *m, ir_type type, int rarity) {
    static const double edges[] = {0, -0.0, 1, -1, 0.5, 2, INFINITY, -INFINITY, NAN, 1e30, -1e30, 1e-40, 100};
    if (one_in(m, rarity)) {
        return random_bits(m->seed);
    }
    double value =
        one_in(m, rarity) ? edges[random_below(m->seed, COUNT(edges))] : random_between(m->seed, -6, 9);
    bool is_signalling = isnan(value) && *m->seed % 2;
    return is_signalling ? ir_bits_from_double(type, INFINITY) + 1 : ir_bits_from_double(type, value);
}

static void choose_shape(maker *m) {
    static const int extents[] = {2, 5, 20, 80, 300};
    m->rank = 1 + random_below(m->seed, RANDOM_MAX_RANK);
    int64_t elements = 1;
    for (int dimension = 0; dimension < m->rank; dimension++) {
        int64_t extent = 1 + random_below(m->seed, extents[random_below(m->seed, COUNT(extents))]);
        m->shape[dimension] = elements * extent <= m->limits.elements ? extent : 1;
        elements *= m->shape[dimension];
    }
    m->shape[random_below(m->seed, m->rank)] *=
        1 + random_below(m->seed, (int)(m->limits.elements / elements));
}

/* Mostly dense; else transposed, stepped, reversed, padded or misaligned. */
static void choose_strides(const maker *m, random_view *view, int rank, int64_t size) {
    int order[RANDOM_MAX_RANK] = {0};
    for (int place = 0; place < rank; place++) {
        int other = one_in(m, 4) ? random_below(m->seed, place + 1) : place;
        order[place] = place;
        order[place] = order[other];
        order[other] = place;
    }
    int64_t stride = one_in(m, 4) ? size * (2 + random_below(m->seed, 4)) : size;
    for (int place = rank - 1; place >= 0; place--) {
        stride += one_in(m, 8) ? random_below(m->seed, 9) : 0;
        view->strides[order[place]] = one_in(m, 7) ? -stride : stride;
        stride *= view->shape[order[place]];
    }
}

/* The offset of element number `index`, in C order; false past the last. */
static bool locate(const fusel_operand *array, int64_t index, int64_t *offset) {
    *offset = 0;
    for (int dimension = array->rank - 1; dimension >= 0; dimension--) {
        *offset += index % array->shape[dimension] * array->strides[dimension];
        index /= array->shape[dimension];
    }
    return index == 0;
}

/* The view has its shape. An array with a name is an input, and is filled. */
static fusel_operand make_array(const maker *m, random_view *view, int rank, const char *name, ir_type type) {
    choose_strides(m, view, rank, ir_size(type));
    int64_t first = 0;
    view->size = ir_size(type);
    for (int dimension = 0; dimension < rank; dimension++) {
        int64_t reach = (view->shape[dimension] - 1) * view->strides[dimension];
        first += reach < 0 ? -reach : 0;
        view->size += (size_t)llabs(reach);
    }
    view->memory = guarded_allocate(view->size, !one_in(m, 3));
    fusel_operand array =
        calls_strided(fusel_array(name, view->memory + first, type, rank, view->shape), view->strides);
    size_t part_size = ir_size(ir_part_type(type));
    /* A single NaN or huge value would hide the order of a sum, so most rows must have none. */
    int rarity = m->limits.with_reductions && !one_in(m, 4) ? 4 * (int)m->limits.elements : 8;
    int64_t offset = 0;
    for (int64_t index = 0; name && locate(&array, index, &offset); index++) {
        for (size_t part = 0; part < ir_size(type); part += part_size) {
            uint64_t bits = choose_bits(m, ir_part_type(type), rarity);
            memcpy((char *)array.data + offset + part, &bits, part_size);
        }
    }
    return array;
}

static fusel_operand make_input(const maker *m, random_view *view, const char *name, ir_type type) {
    int rank = one_in(m, 4) ? random_below(m->seed, m->rank + 1) : m->rank;
    for (int dimension = 0; dimension < rank; dimension++) {
        view->shape[dimension] = one_in(m, 8) ? 1 : m->shape[m->rank - rank + dimension];
    }
    return make_array(m, view, rank, name, type);
}

static void make_inputs(const maker *m, size_t least) {
    random_call *made = m->made;
    ir_type usual = choose_dtype(m);
    made->call.inputs = made->inputs;
    made->call.input_count = least + (size_t)random_below(m->seed, RANDOM_MAX_INPUTS + 1 - (int)least);
    for (size_t index = 0; index < made->call.input_count; index++) {
        const char *name = input_names[index];
        if (index > 0 && one_in(m, 5)) {
            made->inputs[index] = one_in(m, 2) ? fusel_int(name, random_below(m->seed, 9) - 1)
                                               : fusel_float(name, random_between(m->seed, -2, 2));
        } else {
            made->inputs[index] =
                make_input(m, &made->input_views[index], name, one_in(m, 3) ? choose_dtype(m) : usual);
            made->inputs[index].flags = one_in(m, 12) ? FUSEL_BYTE_SWAPPED | FUSEL_CONJUGATED : 0;
        }
    }
}

/* Temporaries up to number `latest` exist. */
static void write_argument(const maker *m, FILE *text, int latest, bool is_first) {
    static const char *const literals[] = {"2", "3", "7", "-1", "0", "0.5", "-2.25", "100"};
    if (latest >= 0 && (is_first ? !one_in(m, 4) : one_in(m, 3))) {
        fprintf(text, "t%d", is_first ? latest : random_below(m->seed, latest + 1));
    } else if (!is_first && one_in(m, 4)) {
        fputs(literals[random_below(m->seed, COUNT(literals))], text);
    } else {
        fputs(input_names[random_below(m->seed, (int)m->made->call.input_count)], text);
    }
}

static void write_axes(const maker *m, FILE *text) {
    if (one_in(m, 6)) {
        fputs(", axis=None", text);
        return;
    }
    fputs(", axis=(", text);
    int chosen = random_below(m->seed, m->rank);
    for (int axis = 0; axis < m->rank; axis++) {
        if (axis == chosen || one_in(m, 5)) {
            fprintf(text, "%d,", one_in(m, 2) ? axis : axis - m->rank);
        }
    }
    fputs(")", text);
}

/* Its result often meets an array again, so that a later pass needs it. */
static void write_reduction(const maker *m, FILE *text, int number) {
    size_t count = 0;
    fusel_function_info info;
    while (fusel_describe_reduction(count, &info)) {
        count++;
    }
    fusel_describe_reduction(one_in(m, 5) ? 0 : (size_t)random_below(m->seed, (int)count), &info);
    fprintf(text, "t%d = %s(", number, info.name);
    write_argument(m, text, number - 1, true);
    write_axes(m, text);
    fputs(strstr(info.parameters, "keepdims") && one_in(m, 2) ? ", keepdims=True)" : ")", text);
    if (one_in(m, 2)) {
        fputs(" + ", text);
        write_argument(m, text, number - 1, false);
    }
    fputs("\n", text);
}

/* Most indexes are brought into the table, from either end, and the rest are left to be out of range. */
static void write_take(const maker *m, FILE *text, int number, size_t input) {
    static const char *const casts[] = {"i8", "i16", "i32", "i64", "u8", "u16", "u32", "u64"};
    const fusel_operand *table = &m->made->inputs[input];
    int64_t length = 1;
    for (int axis = 0; axis < table->rank; axis++) {
        length *= table->shape[axis];
    }
    fprintf(text, "t%d = take(%s, %s(", number, input_names[input],
            casts[random_below(m->seed, COUNT(casts))]);
    write_argument(m, text, number - 1, true);
    if (one_in(m, 4)) {
        fputs("))\n", text);
    } else {
        fprintf(text, ") %% %d)\n", (int)(one_in(m, 3) ? -length : length));
    }
}

static void write_gradient(const maker *m, FILE *text, int number) {
    fprintf(text, "t%d = grad(t%d, ", number, number - 1);
    if (one_in(m, 4)) {
        fprintf(text, "t%d", random_below(m->seed, number));
    } else {
        write_argument(m, text, -1, true);
    }
    if (one_in(m, 2)) {
        fputs(", ", text);
        write_argument(m, text, number - 1, false);
    }
    fputs(")\n", text);
}

static void write_statement(const maker *m, FILE *text, int number) {
    /* The last statement is not always a gradient, since there may be no float to take one for. */
    if (m->limits.with_gradients && number > 0 &&
        (number == m->last_statement ? !one_in(m, 8) : one_in(m, 8))) {
        write_gradient(m, text, number);
        return;
    }
    if (m->limits.with_reductions && (number == m->reducing_statement || one_in(m, 3))) {
        write_reduction(m, text, number);
        return;
    }
    size_t table = (size_t)random_below(m->seed, (int)m->made->call.input_count);
    bool is_flat = m->made->inputs[table].rank <= 1;
    if (!m->limits.without_tables &&
        (is_flat ? one_in(m, 5) : !m->limits.with_flat_tables && one_in(m, 15))) {
        write_take(m, text, number, table);
        return;
    }
    ir_op op = one_in(m, 8) ? IR_OP_cast
                            : (ir_op)(IR_OP_cast + random_below(m->seed, IR_FIRST_REDUCTION - IR_OP_cast));
    fprintf(text, "t%d = %s(", number, op == IR_OP_cast ? ir_type_name(choose_dtype(m)) : ir_ops[op].name);
    for (unsigned index = 0; index < ir_ops[op].arity; index++) {
        const char *keyword = strstr(ir_ops[op].parameters, "*, ");
        if (keyword && index + 1 == ir_ops[op].arity) {
            fprintf(text, ", %.*s=", (int)strcspn(keyword + 3, "="), keyword + 3);
        } else if (index > 0) {
            fputs(", ", text);
        }
        write_argument(m, text, number - 1, index == 0);
    }
    fputs(")\n", text);
}

/* Once axes are dropped, broadcasting can make a result far larger than the inputs. It is refused. */
static bool infer(const maker *m, fusel_result *results) {
    const random_call *made = m->made;
    size_t count = fusel_output_count(made->expr);
    bool is_valid = count <= RANDOM_MAX_OUTPUTS &&
                    fusel_infer_each(m->context, made->expr, &made->call, results, NULL) == FUSEL_OK;
    for (size_t index = 0; is_valid && index < count; index++) {
        is_valid = results[index].elements <= 2 * m->limits.elements;
    }
    return is_valid;
}

/* Keeps a statement only if the expression still has a type with it. */
static bool try_statement(const maker *m, int number, size_t *length, fusel_result *results) {
    random_call *made = m->made;
    FILE *text = fmemopen(made->text + *length, sizeof made->text - *length, "w");
    ck_assert_ptr_nonnull(text);
    write_statement(m, text, number);
    size_t added = (size_t)ftell(text);
    fprintf(text, number > 0 && one_in(m, 3) ? "t%d, t0" : "t%d", number);
    fclose(text);
    fusel_expr_destroy(made->expr);
    fusel_error error;
    fusel_status status = fusel_parse(m->context, made->text, NULL, &made->expr, &error);
    ck_assert_msg(status == FUSEL_OK || strstr(error.message, "a table of `take`"), "%s", error.message);
    bool is_valid = status == FUSEL_OK && infer(m, results);
    if (is_valid && m->limits.without_f64) {
        char *typed = calls_dump(m->context, made->text, made->call, FUSEL_STAGE_IR);
        is_valid = !strstr(typed, ":f64") && !strstr(typed, ":c128");
        fusel_free(m->context, typed);
    }
    *length += is_valid ? added : 0;
    return is_valid;
}

/* Makes the inputs, and a text that reads each. Returns its length. */
static size_t start(maker *m, size_t least_inputs) {
    random_call *made = m->made;
    *made = (random_call){.call = {.promotion = one_in(m, 2), .rounding = one_in(m, 4)}};
    choose_shape(m);
    make_inputs(m, least_inputs);
    size_t length = 0;
    for (size_t index = 0; index < made->call.input_count; index++) {
        length += (size_t)sprintf(made->text + length, "unused = %s\n", input_names[index]);
    }
    return length;
}

/* Without reductions, every output has the shape that the inputs were drawn from. */
static void make_outputs(const maker *m, const fusel_result *results) {
    random_call *made = m->made;
    made->call.outputs = made->outputs;
    made->call.output_count = fusel_output_count(made->expr);
    for (size_t index = 0; index < made->call.output_count; index++) {
        random_view *view = &made->output_views[index];
        int rank = m->limits.with_reductions ? results[index].rank : m->rank;
        memcpy(view->shape, m->limits.with_reductions ? results[index].shape : m->shape,
               (size_t)rank * sizeof *view->shape);
        made->outputs[index] = make_array(m, view, rank, NULL, results[index].dtype);
    }
}

void random_call_create(random_call *made, fusel_context *context, uint64_t *seed, random_limits limits) {
    maker m = {.made = made, .context = context, .seed = seed, .limits = limits};
    size_t length = start(&m, 1);
    fusel_result results[RANDOM_MAX_OUTPUTS] = {0};
    int count = 1 + random_below(seed, limits.ops);
    m.reducing_statement = count / 2;
    m.last_statement = count - 1;
    for (int number = 0; number < count;) {
        number += try_statement(&m, number, &length, results);
    }
    make_outputs(&m, results);
}

bool random_call_of_text(random_call *made, fusel_context *context, uint64_t *seed, random_limits limits,
                         const char *text) {
    maker m = {.made = made, .context = context, .seed = seed, .limits = limits};
    size_t length = start(&m, RANDOM_MAX_INPUTS);
    snprintf(made->text + length, sizeof made->text - length, "%s", text);
    fusel_result results[RANDOM_MAX_OUTPUTS];
    if (fusel_parse(context, made->text, NULL, &made->expr, NULL) != FUSEL_OK || !infer(&m, results)) {
        return false;
    }
    m.limits.with_reductions |= made->expr->has_reductions;
    make_outputs(&m, results);
    return true;
}

static void unify_nans(const fusel_operand *array) {
    ir_type type = ir_part_type(array->dtype);
    int64_t offset = 0;
    for (int64_t index = 0; ir_is_float(type) && locate(array, index, &offset); index++) {
        for (size_t part = 0; part < ir_size(array->dtype); part += ir_size(type)) {
            uint64_t bits = 0;
            memcpy(&bits, (char *)array->data + offset + part, ir_size(type));
            if (isnan(ir_bits_to_double(type, bits))) {
                memset((char *)array->data + offset + part, 0xff, ir_size(type));
            }
        }
    }
}

static fusel_status run_on(random_call *made, fusel_context *context, fusel_device device, bool is_tuned) {
    enum { UNTOUCHED = 0x5a };
    for (size_t index = 0; index < made->call.output_count; index++) {
        memset(made->output_views[index].memory, UNTOUCHED, made->output_views[index].size);
    }
    made->call.device = device;
    fusel_error error;
    fusel_prepared *prepared = NULL;
    ck_assert_msg(!is_tuned || fusel_prepare(context, made->expr, &made->call, &prepared, &error) == FUSEL_OK,
                  "%s\n%s", made->text, error.message);
    fusel_status status = prepared ? fusel_run_prepared(prepared, &made->call, &error)
                                   : fusel_run(context, made->expr, &made->call, &error);
    fusel_prepared_destroy(prepared);
    ck_assert_msg(ir_has_run_whole(status), "%s\n%s", made->text, error.message);
    for (size_t index = 0; index < made->call.output_count; index++) {
        unify_nans(&made->outputs[index]);
    }
    return status;
}

void random_call_check(random_call *made, fusel_context *context, fusel_device device) {
    fusel_status expected_status = run_on(made, context, FUSEL_DEVICE_INTERP, false);
    size_t count = made->call.output_count;
    char *expected[RANDOM_MAX_OUTPUTS];
    for (size_t index = 0; index < count; index++) {
        const random_view *view = &made->output_views[index];
        expected[index] = memcpy(guarded_allocate(view->size, true), view->memory, view->size);
    }
    /* On the CPU, a small first call runs quick code, and a prepared one runs tuned code. */
    for (int is_tuned = 0; is_tuned <= (device == FUSEL_DEVICE_CPU); is_tuned++) {
        bool agrees = run_on(made, context, device, is_tuned) == expected_status;
        for (size_t index = 0; index < count; index++) {
            const random_view *view = &made->output_views[index];
            agrees = agrees && memcmp(expected[index], view->memory, view->size) == 0;
        }
        ck_assert_msg(agrees, "the interpreter differs from the %s call of\n%s\n%.1500s",
                      is_tuned ? "prepared" : "first", made->text,
                      calls_dump(context, made->text, made->call, FUSEL_STAGE_KEY));
    }
    for (size_t index = 0; index < count; index++) {
        guarded_release(expected[index], made->output_views[index].size);
    }
}

static void release_views(const random_view *views, int count) {
    for (int index = 0; index < count; index++) {
        if (views[index].memory) {
            guarded_release(views[index].memory, views[index].size);
        }
    }
}

void random_call_destroy(random_call *made) {
    release_views(made->input_views, RANDOM_MAX_INPUTS);
    release_views(made->output_views, RANDOM_MAX_OUTPUTS);
    fusel_expr_destroy(made->expr);
}
