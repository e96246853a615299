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

/* in_turn.c: a whole region. */
void jit_lower_in_turn(jit_emitter *jit, ir_value region);

/* primitives.c: sets the value, in every copy, of each node of a rate from `first` to `end - 1`. Inputs
 * must have been loaded already. */
void jit_lower_nodes(jit_emitter *jit, ir_value first, ir_value end, jit_rate rate);

/* pieces.c: the same for all the nodes of a rate that the plan splits. */
void jit_lower_pieces(jit_emitter *jit, jit_rate rate);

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
LLVMValueRef jit_stored_form(const jit_emitter *jit, LLVMValueRef value, ir_type type);
/* How many copies, joined into one vector, a store takes. */
unsigned jit_copies_per_store(const jit_emitter *jit, jit_cursor to);
void jit_store_elements(const jit_emitter *jit, LLVMValueRef stored, jit_cursor to);
/* A store that bypasses the cache needs an address that is a multiple of this; 0 if there is no such store.
 */
unsigned jit_streaming_alignment(const jit_emitter *jit, jit_cursor to);
void jit_stream_elements(const jit_emitter *jit, LLVMValueRef stored, jit_cursor to);

/* tail.c: a piece of an operand's row, shorter than a step, and a buffer that holds a whole step. */
typedef struct jit_tail {
    jit_cursor row;
    jit_cursor buffer;
} jit_tail;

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
