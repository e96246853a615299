/* Runs a trial on each side, and judges the device's side by the interpreter's. */
#include "cli/trial.h"

#include <inttypes.h>
#include <string.h>

#include "cli/list.h"
#include "cli/samples.h"
#include "cli/verdict.h"

enum { MAX_INPUTS = 5, SCALAR = 3, UNWRITTEN = 0xa5, MAX_REPORTED_FAILURES = 40 };

typedef enum side_role {
    SIDE_DEVICE,
    SIDE_REFERENCE,
    SIDE_FLUSHED /* the interpreter, on inputs whose subnormals are zero */
} side_role;

/* One run, with memory of its own. The array of a scalar, and of an input that is an output, stays empty. */
typedef struct side {
    cli_array inputs[MAX_INPUTS];
    cli_array outputs[TRIAL_MAX_CHECKS];
    fusel_status status;
    fusel_error error;
} side;

typedef struct contest {
    trial_session *session;
    const cli_trial *trial;
    char text[TRIAL_MAX_CHECKS * (TRIAL_TEXT_CAPACITY + 2)];
    fusel_expr *expr;
    size_t input_count;
    cli_array inputs[MAX_INPUTS]; /* as they are before any run */
    fusel_operand operands[MAX_INPUTS];
    fusel_call call;
    fusel_results results;
    side sides[SIDE_FLUSHED + 1];
} contest;

static bool is_scalar(const char *name) {
    return strcmp(name, "s") == 0;
}

static bool make_array(const trial_layout *layout, fusel_dtype dtype, const int64_t *strides,
                       cli_array *array, cli_failure *failure) {
    *array = (cli_array){.dtype = dtype, .rank = layout->rank};
    for (int axis = 0; axis < layout->rank; axis++) {
        array->shape[axis] = layout->shape[axis];
        array->strides[axis] = strides[axis] * (int64_t)fusel_dtype_size(dtype);
    }
    /* A spare row shows a write past the end, and leaves room to misalign the data. */
    array->shape[0]++;
    if (!array_allocate(array, failure)) {
        return false;
    }
    array->shape[0]--;
    array->data += layout->twist == TRIAL_UNALIGNED;
    memset(array->memory, UNWRITTEN, array->memory_size);
    return true;
}

static bool make_input(const cli_trial *trial, const char *name, cli_array *array, cli_failure *failure) {
    const trial_layout *layout = trial->layout;
    int operand = name[0] - 'a';
    if (!make_array(layout, trial->dtype, operand == 0 ? layout->first_strides : layout->other_strides, array,
                    failure)) {
        return false;
    }
    samples_fill(array, operand, layout->twist == TRIAL_EDGES);
    return true;
}

/* Parses and types the trial. The caller closes the contest, even after a failure. */
static bool open_contest(contest *match, fusel_context *context, cli_failure *failure) {
    const cli_trial *trial = match->trial;
    for (size_t index = 0; index < trial->count; index++) {
        size_t used = strlen(match->text);
        snprintf(match->text + used, sizeof match->text - used, "%s%s", index > 0 ? ", " : "",
                 trial->texts[index]);
    }
    fusel_error error;
    if (!failure_check(failure, fusel_parse(context, match->text, NULL, &match->expr, &error), &error)) {
        return false;
    }
    match->input_count = fusel_input_count(match->expr);
    for (size_t index = 0; index < match->input_count; index++) {
        const char *name = fusel_input_name(match->expr, index);
        match->operands[index] = is_scalar(name) ? fusel_int(name, SCALAR)
                                                 : fusel_array(name, NULL, trial->dtype, trial->layout->rank,
                                                               trial->layout->shape);
    }
    match->call = (fusel_call){.inputs = match->operands,
                               .input_count = match->input_count,
                               .device = FUSEL_DEVICE_INTERP,
                               .promotion = trial->promotion};
    return failure_check(failure, fusel_infer(context, match->expr, &match->call, &match->results, &error),
                         &error);
}

static void release_arrays(cli_array *arrays, size_t count) {
    for (size_t index = 0; index < count; index++) {
        array_release(&arrays[index]);
    }
}

static void close_contest(contest *match) {
    for (side_role role = SIDE_DEVICE; role <= SIDE_FLUSHED; role++) {
        release_arrays(match->sides[role].inputs, MAX_INPUTS);
        release_arrays(match->sides[role].outputs, TRIAL_MAX_CHECKS);
    }
    release_arrays(match->inputs, MAX_INPUTS);
    fusel_expr_destroy(match->expr);
}

bool trial_avoids_f64(const trial_session *session, const cli_trial *trial) {
    contest match = {.trial = trial};
    cli_failure ignored;
    char *program = NULL;
    bool avoids =
        open_contest(&match, session->context, &ignored) &&
        fusel_dump(session->context, match.expr, &match.call, FUSEL_STAGE_IR, &program, NULL) == FUSEL_OK &&
        !strstr(program, "f64") && !strstr(program, "c128");
    fusel_free(session->context, program);
    close_contest(&match);
    return avoids;
}

static bool run_side(contest *match, side_role role, cli_failure *failure) {
    const cli_trial *trial = match->trial;
    side *own = &match->sides[role];
    fusel_operand inputs[MAX_INPUTS];
    for (size_t index = 0; index < match->input_count; index++) {
        inputs[index] = match->operands[index];
        const char *name = inputs[index].name;
        if (is_scalar(name)) {
            continue;
        }
        cli_array *array =
            trial->layout->twist == TRIAL_IN_PLACE && name[0] == 'a' ? &own->outputs[0] : &own->inputs[index];
        if (!make_input(trial, name, array, failure)) {
            return false;
        }
        for (int64_t element = 0; role == SIDE_FLUSHED && element < array_count(array); element++) {
            verdict_flush(array_element(array, element), array->dtype);
        }
        inputs[index] = array_operand(array, name);
    }
    fusel_operand outputs[TRIAL_MAX_CHECKS];
    for (size_t index = 0; index < trial->count; index++) {
        cli_array *array = &own->outputs[index];
        if (!array->data && !make_array(trial->layout, match->results.dtypes[index],
                                        trial->layout->output_strides, array, failure)) {
            return false;
        }
        outputs[index] = array_operand(array, NULL);
    }
    fusel_call call = match->call;
    call.inputs = inputs;
    call.outputs = outputs;
    call.output_count = trial->count;
    call.device = role == SIDE_DEVICE ? match->session->device : FUSEL_DEVICE_INTERP;
    trial_runner *run = role == SIDE_DEVICE ? match->session->run : fusel_run;
    own->status = run(match->session->context, match->expr, &call, &own->error);
    return role == SIDE_DEVICE || own->status == FUSEL_ZERO_DIVISION ||
           failure_check(failure, own->status, &own->error);
}

/* Counts a failure. Returns false if the report is long enough already. */
static bool begin_failure(const contest *match, const char *text) {
    trial_session *session = match->session;
    if (++session->failed_checks > MAX_REPORTED_FAILURES) {
        fputs(session->failed_checks == MAX_REPORTED_FAILURES + 1 ? "Further failures are only counted.\n"
                                                                  : "",
              session->report);
        return false;
    }
    fprintf(session->report, "FAILED %s on %s, %s%s\n", text, fusel_dtype_name(match->trial->dtype),
            match->trial->layout->name,
            match->trial->promotion == FUSEL_PROMOTION_TORCH ? ", --promotion torch" : "");
    return true;
}

static void print_element(FILE *report, const char *label, const cli_array *array, int64_t index) {
    fputs(label, report);
    list_print(report, &(cli_array){.dtype = array->dtype, .data = array_element(array, index)});
}

/* Whether a name of one letter stands in a text, other than as a part of a longer word. */
static bool mentions(const char *text, char name) {
    for (const char *place = strchr(text, name); place; place = strchr(place + 1, name)) {
        if ((place == text || strchr("( =", place[-1])) && strchr("), ", place[1])) {
            return true;
        }
    }
    return false;
}

static bool report_values(contest *match, size_t output, int64_t first, size_t count, cli_failure *failure) {
    const char *text = match->trial->texts[output];
    if (!begin_failure(match, text)) {
        return true;
    }
    FILE *report = match->session->report;
    fprintf(report, "  wrong values: %zu, first at element %" PRId64 ":", count, first);
    for (size_t index = 0; index < match->input_count; index++) {
        const char *name = match->operands[index].name;
        cli_array *input = &match->inputs[index];
        if (!mentions(text, name[0])) {
            continue;
        }
        if (is_scalar(name)) {
            fprintf(report, " %s=%d", name, SCALAR);
            continue;
        }
        if (!input->data && !make_input(match->trial, name, input, failure)) {
            return false;
        }
        fprintf(report, " %s", name);
        print_element(report, "=", input, first);
    }
    print_element(report, "\n  device ", &match->sides[SIDE_DEVICE].outputs[output], first);
    print_element(report, ", interpreter ", &match->sides[SIDE_REFERENCE].outputs[output], first);
    fputc('\n', report);
    return true;
}

static bool flushing_explains(const contest *match, size_t output, int64_t index) {
    const cli_array *got = &match->sides[SIDE_DEVICE].outputs[output];
    for (side_role role = SIDE_REFERENCE; role <= SIDE_FLUSHED; role++) {
        const char *wanted = array_element(&match->sides[role].outputs[output], index);
        if (verdict_is_same_but_for_underflow(array_element(got, index), wanted, got->dtype)) {
            return true;
        }
    }
    return false;
}

/* Erases the elements, to see whether anything else was written. */
static bool wrote_outside(const cli_array *array) {
    for (int64_t index = 0; index < array_count(array); index++) {
        memset(array_element(array, index), UNWRITTEN, fusel_dtype_size(array->dtype));
    }
    for (size_t offset = 0; offset < array->memory_size; offset++) {
        if ((unsigned char)array->memory[offset] != UNWRITTEN) {
            return true;
        }
    }
    return false;
}

static bool judge_output(contest *match, size_t output, cli_failure *failure) {
    trial_session *session = match->session;
    const cli_array *got = &match->sides[SIDE_DEVICE].outputs[output];
    const cli_array *wanted = &match->sides[SIDE_REFERENCE].outputs[output];
    size_t wrong_count = 0;
    int64_t first_wrong = 0;
    for (int64_t index = array_count(got) - 1; index >= 0; index--) {
        if (verdict_is_same(array_element(got, index), array_element(wanted, index), got->dtype)) {
            continue;
        }
        if (session->device == FUSEL_DEVICE_METAL && flushing_explains(match, output, index)) {
            session->flushed_values++;
        } else {
            wrong_count++;
            first_wrong = index;
        }
    }
    session->checks++;
    session->values += (size_t)array_count(got);
    if (wrong_count > 0) {
        return report_values(match, output, first_wrong, wrong_count, failure);
    }
    if (wrote_outside(got) && begin_failure(match, match->trial->texts[output])) {
        fputs("  memory outside the output was written\n", session->report);
    }
    return true;
}

static const char *outcome(const side *own) {
    return own->status == FUSEL_OK ? "no error" : own->error.message;
}

/* A status belongs to a whole kernel, so each output runs alone to find the one at fault. */
static bool judge_status(const contest *match, cli_failure *failure) {
    trial_session *session = match->session;
    size_t failed_before = session->failed_checks;
    cli_trial single = *match->trial;
    single.count = 1;
    for (size_t index = 0; match->trial->count > 1 && index < match->trial->count; index++) {
        memcpy(single.texts[0], match->trial->texts[index], TRIAL_TEXT_CAPACITY);
        if (!trial_run(session, &single, failure)) {
            return false;
        }
    }
    if (session->failed_checks == failed_before) {
        session->checks++;
        if (begin_failure(match, match->text)) {
            fprintf(session->report, "  device: %s\n  interpreter: %s\n", outcome(&match->sides[SIDE_DEVICE]),
                    outcome(&match->sides[SIDE_REFERENCE]));
        }
    }
    return true;
}

static bool judge(contest *match, cli_failure *failure) {
    if (match->sides[SIDE_DEVICE].status != match->sides[SIDE_REFERENCE].status) {
        return judge_status(match, failure);
    }
    for (size_t output = 0; output < match->trial->count; output++) {
        if (!judge_output(match, output, failure)) {
            return false;
        }
    }
    return true;
}

bool trial_run(trial_session *session, const cli_trial *trial, cli_failure *failure) {
    contest match = {.session = session, .trial = trial};
    bool done = open_contest(&match, session->context, failure) &&
                run_side(&match, SIDE_REFERENCE, failure) &&
                (session->device != FUSEL_DEVICE_METAL || run_side(&match, SIDE_FLUSHED, failure)) &&
                run_side(&match, SIDE_DEVICE, failure) && judge(&match, failure);
    close_contest(&match);
    return done || FAIL_IN(failure, fusel_dtype_name(trial->dtype));
}
