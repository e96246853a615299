/* An expression with its operands: what `run`, `dump` and `bench` work on. */
#ifndef CLI_JOB_H
#define CLI_JOB_H

#include "cli/input.h"
#include "cli/options.h"

typedef struct cli_job {
    fusel_context *context; /* borrowed */
    fusel_expr *expr;
    fusel_call call; /* counts the inputs and the outputs, and points to the operands */
    cli_input inputs[FUSEL_MAX_INPUTS];
    cli_array outputs[FUSEL_MAX_OUTPUTS];
    fusel_operand input_operands[FUSEL_MAX_INPUTS];
    fusel_operand output_operands[FUSEL_MAX_OUTPUTS];
} cli_job;

/* Parses the expression and reads the operands. The caller closes the job, even after a failure. */
bool job_open(cli_job *job, fusel_context *context, const cli_options *options, cli_failure *failure);
void job_close(cli_job *job);

/* Describes the outputs, in the inputs' dimension order. They get no memory yet. */
bool job_infer(cli_job *job, cli_failure *failure);
bool job_allocate_outputs(cli_job *job, cli_failure *failure);

/* The call on the inputs and outputs as they are now. */
const fusel_call *job_call(cli_job *job);
bool job_run(cli_job *job, cli_failure *failure);

#endif
