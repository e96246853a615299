/* Moves elements between operands and vectors, in the way that suits each stride class. */
#include "jit/lower.h"

jit_cursor jit_advance(const jit_emitter *jit, jit_cursor cursor, LLVMValueRef elements) {
    cursor.address = jit_offset(jit, cursor.address, LLVMBuildMul(jit->builder, elements, cursor.stride, ""));
    return cursor;
}

static LLVMTypeRef stored_vector_type(const jit_emitter *jit, ir_type type) {
    return jit_vector_type(jit_stored_type(jit, type), jit->lanes * jit_part_count(type));
}

static bool is_contiguous(const jit_emitter *jit, jit_cursor cursor) {
    switch (cursor.stride_class) {
    case IR_STRIDE_UNIT:
        return true;
    case IR_STRIDE_ZERO:
    case IR_STRIDE_CONSTANT:
    case IR_STRIDE_GENERAL:
        break;
    }
    return jit->lanes == 1;
}

/* Where the number with this index in a vector lies. The cursor follows, so ask for them in order. */
static LLVMValueRef next_address(const jit_emitter *jit, jit_cursor *cursor, unsigned index) {
    if (index % jit_part_count(cursor->type) == 1) {
        return jit_offset(jit, cursor->address, jit_int64(jit, ir_size(ir_part_type(cursor->type))));
    }
    if (index > 0) {
        cursor->address = jit_offset(jit, cursor->address, cursor->stride);
    }
    return cursor->address;
}

static LLVMValueRef load_each(const jit_emitter *jit, jit_cursor from) {
    LLVMValueRef vector = LLVMGetPoison(stored_vector_type(jit, from.type));
    for (unsigned i = 0; i < jit_length(vector); i++) {
        LLVMValueRef number = jit_read(jit, jit_stored_type(jit, from.type), next_address(jit, &from, i));
        vector = LLVMBuildInsertElement(jit->builder, vector, number, jit_int32(jit, i), "");
    }
    return vector;
}

static void store_each(const jit_emitter *jit, LLVMValueRef vector, jit_cursor to) {
    for (unsigned i = 0; i < jit_length(vector); i++) {
        LLVMValueRef number = LLVMBuildExtractElement(jit->builder, vector, jit_int32(jit, i), "");
        jit_write(jit, number, next_address(jit, &to, i));
    }
}

LLVMValueRef jit_load_elements(const jit_emitter *jit, jit_cursor from) {
    LLVMValueRef stored = is_contiguous(jit, from)
                              ? jit_read(jit, stored_vector_type(jit, from.type), from.address)
                              : load_each(jit, from);
    return from.type == FUSEL_BOOL ? LLVMBuildIsNotNull(jit->builder, stored, "") : stored;
}

void jit_store_elements(const jit_emitter *jit, LLVMValueRef value, jit_cursor to) {
    if (to.type == FUSEL_BOOL) {
        value = LLVMBuildZExt(jit->builder, value, stored_vector_type(jit, to.type), "");
    }
    if (is_contiguous(jit, to)) {
        jit_write(jit, value, to.address);
    } else {
        store_each(jit, value, to);
    }
}
