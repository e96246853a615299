/* Chooses the shape of a Metal kernel. */
#include "metal_backend/shape.h"

metal_span metal_shape_span(const layout *loops, size_t operand) {
    metal_span span = {.length = loops->element_sizes[operand]};
    for (int dimension = 0; dimension < loops->rank && loops->elements > 0; dimension++) {
        int64_t reach = (loops->sizes[dimension] - 1) * loops->strides[dimension][operand];
        span.start += reach < 0 ? reach : 0;
        span.length += reach < 0 ? -reach : reach;
    }
    return span;
}

static bool is_scalar(const layout *loops, size_t operand) {
    return loops->element_sizes[operand] == 0;
}

static bool is_aligned(const layout *loops, size_t operand, ir_type type) {
    uint64_t bits = (uintptr_t)loops->data[operand];
    for (int dimension = 0; dimension < loops->rank; dimension++) {
        bits |= loops->sizes[dimension] > 1 ? (uint64_t)loops->strides[dimension][operand] : 0;
    }
    return bits % ir_size(ir_part_type(type)) == 0;
}

/* The access that an operand would have on its own. */
static metal_access best_access(const layout *loops, size_t operand, ir_type type) {
    if (is_scalar(loops, operand)) {
        return METAL_ACCESS_NONE;
    }
    if (!is_aligned(loops, operand, type)) {
        return METAL_ACCESS_BYTEWISE;
    }
    int64_t step = loops->strides[0][operand];
    bool is_one_row = loops->sizes[0] == loops->elements;
    if (loops->elements <= 1 || (is_one_row && step == loops->element_sizes[operand])) {
        return METAL_ACCESS_DENSE;
    }
    return is_one_row && step == 0 ? METAL_ACCESS_CONSTANT : METAL_ACCESS_STRIDED;
}

/* Narrow indexes stay below 2^31, so that adding a run's length or a part's offset cannot wrap. */
static bool needs_wide_indexes(const layout *loops, const ir_signature *signature) {
    bool is_wide = loops->elements > INT32_MAX;
    for (size_t operand = 0; operand < loops->count; operand++) {
        if (!is_scalar(loops, operand)) {
            metal_span span = metal_shape_span(loops, operand);
            is_wide |=
                span.start < 0 || span.length / metal_shape_unit(signature->operands[operand]) > INT32_MAX;
        }
    }
    return is_wide;
}

void metal_shape_choose(const layout *loops, ir_signature *signature) {
    ir_operand_class *operands = signature->operands;
    metal_grid grid = METAL_GRID_DENSE;
    for (size_t index = 0; index < loops->count; index++) {
        metal_access access = best_access(loops, index, (ir_type)operands[index].type);
        operands[index].stride = (uint8_t)access;
        if (access == METAL_ACCESS_STRIDED || access == METAL_ACCESS_BYTEWISE) {
            grid = loops->rank <= METAL_AXES ? METAL_GRID_STRIDED : METAL_GRID_ANY_RANK;
        }
    }
    for (size_t index = 0; index < loops->count && grid != METAL_GRID_DENSE; index++) {
        if (operands[index].stride == METAL_ACCESS_DENSE || operands[index].stride == METAL_ACCESS_CONSTANT) {
            operands[index].stride = METAL_ACCESS_STRIDED;
        }
    }
    signature->shape = (uint8_t)((unsigned)grid | (needs_wide_indexes(loops, signature) ? METAL_WIDE : 0U));
}

const char *metal_shape_grid_name(metal_grid grid) {
    static const char *const names[] = {
        [METAL_GRID_DENSE] = "dense", [METAL_GRID_STRIDED] = "strided", [METAL_GRID_ANY_RANK] = "any-rank"};
    return names[grid];
}

const char *metal_shape_access_name(metal_access access) {
    static const char *const names[] = {[METAL_ACCESS_NONE] = "scalar",
                                        [METAL_ACCESS_DENSE] = "dense",
                                        [METAL_ACCESS_CONSTANT] = "constant",
                                        [METAL_ACCESS_STRIDED] = "strided",
                                        [METAL_ACCESS_BYTEWISE] = "bytewise"};
    return names[access];
}
