/* The writers of a kernel's parts, from the innermost out. */
#ifndef JIT_LOWER_H
#define JIT_LOWER_H

#include "jit/emitter.h"
#include "jit/wrapper.h"

/* lookup.c */
LLVMValueRef jit_lower_lookup(jit_emitter *jit, uint32_t number, LLVMValueRef index);

/* host.c */
LLVMValueRef jit_lower_host_call(jit_emitter *jit, uint32_t number, const LLVMValueRef *args);

/* regions.c */
void jit_lower_region(jit_emitter *jit, ir_value value);
void jit_lower_carry(jit_emitter *jit, ir_value carry);
void jit_lower_yield(jit_emitter *jit, ir_value yield);
void jit_lower_end(jit_emitter *jit, ir_value end);

/* primitives.c: sets a node's value in every copy. Inputs and scalars must have been loaded already. */
void jit_lower_node(jit_emitter *jit, ir_value value);

/* access.c: a place in a row of an operand. */
typedef struct jit_cursor {
    ir_type type;
    ir_stride_class stride_class;
    LLVMValueRef address;
    LLVMValueRef stride; /* in bytes */
} jit_cursor;

jit_cursor jit_advance(const jit_emitter *jit, jit_cursor cursor, LLVMValueRef elements);
/* These move one element for each lane. */
LLVMValueRef jit_load_elements(const jit_emitter *jit, jit_cursor from);
void jit_store_elements(const jit_emitter *jit, LLVMValueRef value, jit_cursor to);

/* tail.c: the last elements of an operand's row, fewer than a step, and a buffer that holds a whole step. */
typedef struct jit_tail {
    jit_cursor row;
    jit_cursor buffer;
} jit_tail;

/* Must be written in the entry block. */
jit_cursor jit_add_buffer(const jit_emitter *jit, jit_cursor row);
void jit_fill_buffers(const jit_emitter *jit, const jit_tail *tails, unsigned count, LLVMValueRef length);
void jit_drain_buffers(const jit_emitter *jit, const jit_tail *tails, unsigned count, LLVMValueRef length);

/* kernel.c: the body of the emitter's function, which is a jit_kernel. */
fusel_status jit_lower_kernel(jit_emitter *jit, ir_arena *arena, fusel_error *error);

/* wrapper.c: a second function in the module, which calls the kernel. */
fusel_status jit_lower_wrapper(const jit_emitter *kernel, const jit_wrapper *wrapper, ir_arena *arena,
                               fusel_error *error);

/* compile.c: tells the code generator what it must know of the emitter's function. */
void jit_add_attributes(const jit_emitter *jit);

#endif
