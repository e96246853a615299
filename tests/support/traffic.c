/* Kernel number k computes a * k + 1, so a call that got another's kernel shows. */
#include "tests/support/traffic.h"

#include <check.h>
#include <stdio.h>
#include <unistd.h>

#include "tests/support/calls.h"

enum { NAP_MICROSECONDS = 200 };

bool traffic_call(fusel_context *context, int kernel, int64_t length) {
    int32_t *values = fusel_buffer_allocate(context, (size_t)length * sizeof *values);
    if (!values) {
        return false;
    }
    for (int index = 0; index < length; index++) {
        values[index] = index;
    }
    char text[32];
    snprintf(text, sizeof text, "a * %d + 1", kernel);
    fusel_call call = {INPUTS(fusel_array("a", values, FUSEL_I32, 1, &length)),
                       OUTPUTS(fusel_array(NULL, values, FUSEL_I32, 1, &length))};
    bool is_right = calls_try(context, text, call, NULL) == FUSEL_OK;
    for (int index = 0; index < length; index++) {
        is_right &= values[index] == index * kernel + 1;
    }
    fusel_buffer_release(context, values);
    return is_right;
}

static void *drive(void *opaque) {
    traffic *flow = opaque;
    while (!flow->is_stopping) {
        unsigned draw = (unsigned)flow->calls++ * 2654435761U >> 16;
        int64_t length = draw % 7 ? TRAFFIC_SHORT : TRAFFIC_LONG;
        flow->failures += !traffic_call(flow->context, (int)draw % flow->kernels, length);
    }
    return NULL;
}

void traffic_start(traffic *flow) {
    for (int index = 0; index < flow->thread_count; index++) {
        ck_assert_int_eq(pthread_create(&flow->threads[index], NULL, drive, flow), 0);
    }
}

void traffic_await(traffic *flow, int calls) {
    for (int goal = flow->calls + calls; flow->calls < goal;) {
        usleep(NAP_MICROSECONDS);
    }
}

void traffic_stop(traffic *flow) {
    flow->is_stopping = true;
    for (int index = 0; index < flow->thread_count; index++) {
        pthread_join(flow->threads[index], NULL);
    }
    ck_assert_int_eq(flow->failures, 0);
}
