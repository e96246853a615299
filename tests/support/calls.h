/* Short ways through the public API. Each fails the test if its step does. */
#ifndef TESTS_CALLS_H
#define TESTS_CALLS_H

#include "fusel.h"

/* A call's fields, from braced operands: `(fusel_call){INPUTS(a, b), OUTPUTS(c)}`. */
#define OPERAND_LIST(list, count, ...)                                                                       \
    .list = (const fusel_operand[]){__VA_ARGS__},                                                            \
    .count = sizeof((const fusel_operand[]){__VA_ARGS__}) / sizeof(fusel_operand)
#define INPUTS(...) OPERAND_LIST(inputs, input_count, __VA_ARGS__)
#define OUTPUTS(...) OPERAND_LIST(outputs, output_count, __VA_ARGS__)
#define EXTENTS(...) ((const int64_t[]){__VA_ARGS__})

fusel_context *calls_context(fusel_config config);
fusel_expr *calls_parse(fusel_context *context, const char *text);
fusel_operand calls_strided(fusel_operand array, const int64_t *strides);

/* Parses and runs. A failure to parse is returned too. */
fusel_status calls_try(fusel_context *context, const char *text, fusel_call call, fusel_error *error);
void calls_run(fusel_context *context, const char *text, fusel_call call);
void calls_refuse(fusel_context *context, const char *text, fusel_call call, fusel_status status,
                  const char *fragment);
/* The caller frees the text with fusel_free. */
char *calls_dump(fusel_context *context, const char *text, fusel_call call, fusel_stage stage);

/* Whether the call would stage operands through tiles. */
bool calls_is_tiled(fusel_context *context, const char *text, const fusel_call *call);

#endif
