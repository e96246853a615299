/* A whole aarch64 Linux program, with no libc: calls an export on fixed operands, and prints the bytes. */
#include "tests/export/arm_call.h"

enum { SYSTEM_WRITE = 64, SYSTEM_EXIT = 93, STANDARD_OUTPUT = 1 };

int step(int64_t n, const float *x, float lr, double beta, int64_t t, float *out);
void start(void);

long system_call(long a, long b, long c, long number);
__asm__("system_call: mov x8, x3; svc 0; ret");

void start(void) {
    static float out[ARM_LENGTH];
    int status = step(ARM_LENGTH, arm_x, ARM_LR, ARM_BETA, ARM_T, out);
    system_call(STANDARD_OUTPUT, (long)out, sizeof out, SYSTEM_WRITE);
    system_call(status, 0, 0, SYSTEM_EXIT);
}
