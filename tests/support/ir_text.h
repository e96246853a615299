/* Programs to and from the text form, for tests. A failure that is not expected fails the test. */
#ifndef TESTS_IR_TEXT_H
#define TESTS_IR_TEXT_H

#include "ir/program.h"

#define IR_HEADER "fusel-ir 1\n"

ir_program *program_from_ir(const char *text);
/* The caller frees the text. */
char *program_to_ir(const ir_program *program, bool with_names);

/* Checks that reading fails with this status, and with a message that contains `cause`. */
fusel_error assert_ir_refused(const char *text, const char *const *inputs, fusel_status status,
                              const char *cause);

/* A file of tests/ir/stored. The caller frees the text. */
char *stored_ir(const char *name);

#endif
