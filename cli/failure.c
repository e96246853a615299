/* Records why a command failed. */
#include "cli/failure.h"

#include <stdarg.h>
#include <stdio.h>

void failure_set(cli_failure *failure, int status, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(failure->message, sizeof failure->message, format, arguments);
    va_end(arguments);
    failure->status = status;
}

void failure_place(cli_failure *failure, const char *place) {
    cli_failure cause = *failure;
    /* However long the place is, the cause must still fit. */
    failure_set(failure, cause.status, "%.*s: %s", FAILURE_MESSAGE_SIZE / 4, place, cause.message);
}

bool failure_check(cli_failure *failure, fusel_status status, const fusel_error *error) {
    return status == FUSEL_OK || FAIL_JOB(failure, "%s", error->message);
}
