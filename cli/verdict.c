/* Compares elements, part by part. */
#include "cli/verdict.h"

#include <float.h>
#include <math.h>
#include <string.h>

#include "cli/element.h"

static bool may_be_flushed(fusel_dtype part) {
    return part == FUSEL_F32 || part == FUSEL_BF16;
}

static bool numbers_agree(const char *number, const char *other, fusel_dtype dtype, bool allows_underflow) {
    if (memcmp(number, other, fusel_dtype_size(dtype)) == 0) {
        return true;
    }
    if (element_kind_of(dtype) != ELEMENT_FLOAT) {
        return false;
    }
    double x = element_load_float(number, dtype);
    double y = element_load_float(other, dtype);
    /* No underflow explains two zeros that differ in sign. */
    return (isnan(x) && isnan(y)) ||
           (allows_underflow && may_be_flushed(dtype) && x != y && fabs(x - y) < FLT_MIN);
}

static bool elements_agree(const char *element, const char *other, fusel_dtype dtype, bool allows_underflow) {
    fusel_dtype part = element_part(dtype);
    for (size_t offset = 0; offset < fusel_dtype_size(dtype); offset += fusel_dtype_size(part)) {
        if (!numbers_agree(element + offset, other + offset, part, allows_underflow)) {
            return false;
        }
    }
    return true;
}

bool verdict_is_same(const char *element, const char *other, fusel_dtype dtype) {
    return elements_agree(element, other, dtype, false);
}

bool verdict_is_same_but_for_underflow(const char *element, const char *other, fusel_dtype dtype) {
    return elements_agree(element, other, dtype, true);
}

void verdict_flush(char *element, fusel_dtype dtype) {
    fusel_dtype part = element_part(dtype);
    for (size_t offset = 0; may_be_flushed(part) && offset < fusel_dtype_size(dtype);
         offset += fusel_dtype_size(part)) {
        double value = element_load_float(element + offset, part);
        if (fabs(value) < FLT_MIN) {
            element_store_float(element + offset, part, copysign(0, value));
        }
    }
}
