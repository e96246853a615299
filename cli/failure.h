/* Why a command failed, and the exit status that says so. */
#ifndef CLI_FAILURE_H
#define CLI_FAILURE_H

#include "fusel.h"

enum { EXIT_FAILED_JOB = 1, EXIT_WRONG_CALL = 2, FAILURE_MESSAGE_SIZE = 4096 };

typedef struct cli_failure {
    int status;
    char message[FAILURE_MESSAGE_SIZE];
} cli_failure;

__attribute__((format(printf, 3, 4))) void failure_set(cli_failure *failure, int status, const char *format,
                                                       ...);

/* Each of these is false, so that `return FAIL_JOB(...)` both records the cause and reports it. */
#define FAIL_JOB(failure, ...) (failure_set(failure, EXIT_FAILED_JOB, __VA_ARGS__), false)
#define FAIL_CALL(failure, ...) (failure_set(failure, EXIT_WRONG_CALL, __VA_ARGS__), false)
#define FAIL_MEMORY(failure) FAIL_JOB(failure, "out of memory")
#define FAIL_IN(failure, place) (failure_place(failure, place), false)

/* Puts "place: " before the message. */
void failure_place(cli_failure *failure, const char *place);

/* True if the library's call succeeded; else takes over its message. */
bool failure_check(cli_failure *failure, fusel_status status, const fusel_error *error);

#endif
