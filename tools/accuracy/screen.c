/* The unary functions that libm lacks, in double precision. */
#include "tools/accuracy/screen.h"

#include <math.h>

double screen_reciprocal(double x) {
    return 1 / x;
}

double screen_rsqrt(double x) {
    return 1 / sqrt(x);
}

double screen_logit(double x) {
    return x < 0.25 ? log(x / (1 - x)) : 2 * atanh(2 * x - 1);
}

double screen_sinc(double x) {
    if (x == 0) {
        return 1;
    }
    double whole = rint(x);
    if (x == whole) {
        return x - whole;
    }
    double sine = sin(M_PI * (x - whole));
    return (whole == 2 * rint(whole / 2) ? sine : -sine) / (M_PI * x);
}

double screen_angle(double x) {
    if (isnan(x)) {
        return x;
    }
    return signbit(x) ? M_PI : 0;
}

/* Newton's method: on erf near 0, and in the tail on the logarithm of erfc, which is nearly a parabola. */
double screen_erfinv(double x) {
    enum { STEPS = 6 };
    double size = fabs(x);
    if (!(size < 1)) {
        return size == 1 ? x * INFINITY : NAN;
    }
    double root = size < 0.5 ? size : sqrt(-log(1 - size));
    for (int step = 0; step < STEPS; step++) {
        double slope = M_2_SQRTPI * exp(-root * root);
        root += size < 0.5 ? (size - erf(root)) / slope : log(erfc(root) / (1 - size)) * erfc(root) / slope;
    }
    return copysign(root, x);
}

/* Reflects, steps up, and ends with the asymptotic series. */
double screen_digamma(double x) {
    enum { ASYMPTOTIC = 24 };
    if (x < 0) {
        return x == rint(x) ? NAN : screen_digamma(1 - x) - M_PI / tan(M_PI * (x - rint(x)));
    }
    if (x < (double)ASYMPTOTIC) {
        return screen_digamma(x + 1) - 1 / x;
    }
    double r = 1 / (x * x);
    return log(x) - 0.5 / x - r * (1.0 / 12 - r * (1.0 / 120 - r * (1.0 / 252 - r / 240)));
}

double screen_sigmoid(double x) {
    return 1 / (1 + exp(-x));
}

double screen_logsigmoid(double x) {
    return x < 0 ? x - log1p(exp(x)) : -log1p(exp(-x));
}

double screen_silu(double x) {
    return x * screen_sigmoid(x);
}

double screen_mish(double x) {
    return x * tanh(log1p(exp(x)));
}

double screen_softplus(double x) {
    return x > (double)SOFTPLUS_THRESHOLD ? x : log1p(exp(x));
}

double screen_elu(double x) {
    return x > 0 ? x : expm1(x);
}

double screen_selu(double x) {
    return SELU_SCALE * (x > 0 ? x : SELU_ALPHA * expm1(x));
}

double screen_tanhshrink(double x) {
    double square = x * x;
    if (x != 0 && fabs(x) < 0x1p-6) {
        return x * square * (1.0 / 3 - square * (2.0 / 15 - square * 17 / 315));
    }
    return x - tanh(x);
}

double screen_gelu(double x) {
    return x * erfc(-x * M_SQRT1_2) / 2;
}

double screen_gelu_tanh(double x) {
    return x * screen_sigmoid(sqrt(8 / M_PI) * (x + (double)GELU_CUBIC_MILLIONTHS * 1e-6 * x * x * x));
}
