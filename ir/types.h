/* The type table, and how a value of each real type is held in 64 bits. */
#ifndef IR_TYPES_H
#define IR_TYPES_H

#include <stdbool.h>

#include "fusel_types.h"

/* FUSEL_NO_DTYPE is the type of an expression's nodes before inference, and of nodes with no value. */
typedef fusel_dtype ir_type;

enum { IR_TYPE_COUNT = FUSEL_SCALAR_COMPLEX + 1 };

/* In order of rank: promotion never lowers the kind. */
typedef enum ir_kind { IR_KIND_BOOL, IR_KIND_INTEGER, IR_KIND_FLOAT, IR_KIND_COMPLEX } ir_kind;

enum { IR_KIND_COUNT = IR_KIND_COMPLEX + 1 };

typedef struct ir_type_info {
    const char *name;
    const char *long_name;
    ir_kind kind;
    unsigned size; /* in bytes; 0 for weak types */
    bool is_signed;
    unsigned fraction_bits; /* the stored bits of a float's significand */
    ir_type part;           /* each half of a complex type; any other type itself */
    ir_type computed;       /* what arithmetic on this type is done in */
} ir_type_info;

extern const ir_type_info ir_types[IR_TYPE_COUNT];

static inline const char *ir_type_name(ir_type type) {
    return ir_types[type].name;
}

static inline unsigned ir_size(ir_type type) {
    return ir_types[type].size;
}

static inline unsigned ir_width(ir_type type) {
    return 8 * ir_types[type].size;
}

static inline ir_kind ir_kind_of(ir_type type) {
    return ir_types[type].kind;
}

static inline bool ir_is_weak(ir_type type) {
    return type >= FUSEL_SCALAR_BOOL;
}

static inline bool ir_is_array_dtype(ir_type type) {
    return type != FUSEL_NO_DTYPE && !ir_is_weak(type);
}

static inline bool ir_is_integer(ir_type type) {
    return ir_kind_of(type) == IR_KIND_INTEGER;
}

static inline bool ir_is_signed(ir_type type) {
    return ir_types[type].is_signed;
}

static inline bool ir_is_float(ir_type type) {
    return ir_kind_of(type) == IR_KIND_FLOAT;
}

static inline bool ir_is_complex(ir_type type) {
    return ir_kind_of(type) == IR_KIND_COMPLEX;
}

/* f16, bf16 and c32: stored, but computed in a wider type. */
static inline bool ir_is_half(ir_type type) {
    return !ir_is_weak(type) && ir_types[type].computed != type;
}

static inline ir_type ir_part_type(ir_type type) {
    return ir_types[type].part;
}

/* An array dtype by its short or long name, or FUSEL_NO_DTYPE. */
ir_type ir_type_find(const char *name, size_t length);
ir_type ir_integer_type(unsigned size, bool is_signed);
/* The narrowest complex type that holds a float type's values. */
ir_type ir_complex_type(ir_type part);
ir_type ir_weak_type(ir_kind kind);
/* bool, i64, f64 or c128: what a weak value of that kind is computed in. */
ir_type ir_widest_type(ir_kind kind);

/* A value's "bits" are its stored form, zero-extended. These work on bool, integer and float types. */
static inline uint64_t ir_bits_mask(ir_type type) {
    if (type == FUSEL_BOOL) {
        return 1;
    }
    return ir_width(type) >= 64 ? UINT64_MAX : (UINT64_C(1) << ir_width(type)) - 1;
}

int64_t ir_bits_to_signed(ir_type type, uint64_t bits);
double ir_bits_to_double(ir_type type, uint64_t bits);
/* Rounds to the nearest float, ties to even; for an integer, truncates and saturates, and NaN gives 0. */
uint64_t ir_bits_from_double(ir_type type, double value);

/* The exponent bias of a float type. */
int ir_exponent_bias(ir_type type);
/* The finite extremes of an integer or float type. */
uint64_t ir_bits_lowest(ir_type type);
uint64_t ir_bits_highest(ir_type type);

#endif
