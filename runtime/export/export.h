/* What the writers of an export's files share. */
#ifndef RUNTIME_EXPORT_EXPORT_H
#define RUNTIME_EXPORT_EXPORT_H

#include "jit/wrapper.h"
#include "runtime/compile.h"

/* The two counts, and then a pointer and two strides for each operand. */
enum { EXPORT_MAX_PARAMETERS = 2 + 3 * IR_MAX_OPERANDS };

typedef struct export_job {
    const fusel_context *context;
    const fusel_call *call;
    const char *name;
    binding bound;
    layout loops;
    compilation stages;
    ir_arena arena;
    ir_text code;
    ir_text interface;
} export_job;

typedef struct export_function {
    jit_wrapper wrapper;
    bool has_rows;
    jit_parameter parameters[EXPORT_MAX_PARAMETERS];
    const char *names[EXPORT_MAX_PARAMETERS];
} export_function;

/* names.c */
fusel_status export_check_name(const char *name, fusel_error *error);
/* Gives each parameter a name of its own that is safe in C and C++: its operand's, if that is. */
fusel_status export_name_parameters(export_job *job, export_function *function, fusel_error *error);

/* object.c and metal.c: each writes the code and the interface of a call that has been bound. */
fusel_status export_object(export_job *job, fusel_error *error);
fusel_status export_metal(export_job *job, fusel_error *error);

/* header.c */
void export_header(export_job *job, const export_function *function);

/* The operand's own name, or NULL for an output that has none. */
static inline const char *export_operand_name(const ir_program *program, uint32_t operand) {
    return operand < program->input_count ? program->input_names[operand]
                                          : program->outputs[operand - program->input_count].name;
}

#endif
