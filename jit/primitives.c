/* Lowers each primitive to LLVM instructions that give the interpreter's bits. Primitives are defined for
 * all operands, so no instruction here may give LLVM's `poison`. */
#include "jit/lower.h"

static LLVMValueRef constant_part(const jit_emitter *jit, ir_type type, uint64_t bits) {
    if (type == FUSEL_BOOL) {
        return LLVMConstInt(jit_integer_type(jit, 1), bits, false);
    }
    LLVMValueRef integer = LLVMConstInt(jit_integer_type(jit, ir_width(type)), bits, false);
    return LLVMConstBitCast(integer, jit_stored_type(jit, type));
}

static LLVMValueRef constant(const jit_emitter *jit, const ir_node *node) {
    ir_type part = ir_part_type(node->type);
    LLVMValueRef real = constant_part(jit, part, node->bits[0]);
    return part == node->type ? real : jit_interleave(jit, real, constant_part(jit, part, node->bits[1]), 1);
}

static LLVMValueRef integer_to_real(const jit_emitter *jit, ir_type from, ir_type to, LLVMValueRef x) {
    LLVMOpcode opcode = ir_is_signed(from) ? LLVMSIToFP : LLVMUIToFP;
    /* On NEON, LLVM 19 converts a vector of 64-bit integers to f32 by way of f64, which rounds twice. Its
     * scalar conversion is right, so each lane is converted alone. */
    bool rounds_twice = jit->target->isa == JIT_ISA_NEON && ir_width(from) > ir_width(to) && jit->lanes > 1;
    if (!rounds_twice) {
        return LLVMBuildCast(jit->builder, opcode, x, jit_type(jit, to), "");
    }
    LLVMValueRef result = LLVMGetPoison(jit_type(jit, to));
    for (unsigned i = 0; i < jit->lanes; i++) {
        LLVMValueRef lane = LLVMBuildExtractElement(jit->builder, x, jit_int32(jit, i), "");
        lane = LLVMBuildCast(jit->builder, opcode, lane, jit_stored_type(jit, to), "");
        result = LLVMBuildInsertElement(jit->builder, result, lane, jit_int32(jit, i), "");
    }
    return result;
}

static LLVMValueRef convert(const jit_emitter *jit, ir_type from, ir_type to, LLVMValueRef x) {
    LLVMBuilderRef builder = jit->builder;
    LLVMTypeRef type = jit_type(jit, to);
    LLVMTypeRef half = jit_vector_type(LLVMHalfTypeInContext(jit->context), jit->lanes);
    if (from == FUSEL_F16) {
        return LLVMBuildFPExt(builder, LLVMBuildBitCast(builder, x, half, ""), type, "");
    }
    if (to == FUSEL_F16) {
        return LLVMBuildBitCast(builder, LLVMBuildFPTrunc(builder, x, half, ""), type, "");
    }
    if (ir_is_float(from) && ir_is_float(to)) {
        return LLVMBuildFPCast(builder, x, type, "");
    }
    if (ir_is_float(from)) {
        LLVMValueRef integer =
            LLVMBuildCast(builder, ir_is_signed(to) ? LLVMFPToSI : LLVMFPToUI, x, type, "");
        return LLVMBuildFreeze(builder, integer, "");
    }
    if (ir_is_float(to)) {
        return integer_to_real(jit, from, to, x);
    }
    return LLVMBuildIntCast2(builder, x, type, ir_is_signed(from), "");
}

static LLVMValueRef absolute(const jit_emitter *jit, ir_type type, LLVMValueRef x) {
    if (ir_is_float(type)) {
        return jit_call(jit, "llvm.fabs", &x, 1);
    }
    LLVMValueRef lowest_is_poison = LLVMConstNull(jit_integer_type(jit, 1));
    return ir_is_signed(type) ? jit_call(jit, "llvm.abs", (LLVMValueRef[]){x, lowest_is_poison}, 2) : x;
}

static LLVMValueRef divide_unsigned(const jit_emitter *jit, LLVMValueRef a, LLVMValueRef b) {
    LLVMValueRef divisor = jit_call(jit, "llvm.umax", (LLVMValueRef[]){b, jit_like(jit, b, 1)}, 2);
    return LLVMBuildUDiv(jit->builder, a, divisor, "");
}

static LLVMValueRef low_half(const jit_emitter *jit, LLVMValueRef x) {
    return LLVMBuildAnd(jit->builder, x, jit_like(jit, x, UINT32_MAX), "");
}

static LLVMValueRef high_half(const jit_emitter *jit, LLVMValueRef x) {
    return LLVMBuildLShr(jit->builder, x, jit_like(jit, x, 32), "");
}

static LLVMValueRef multiply_add(const jit_emitter *jit, LLVMValueRef a, LLVMValueRef b, LLVMValueRef c) {
    return LLVMBuildAdd(jit->builder, LLVMBuildMul(jit->builder, a, b, ""), c, "");
}

/* Long multiplication of 64-bit lanes, with digits of 32 bits. LLVM would multiply each lane alone. */
static LLVMValueRef multiply_high_by_halves(const jit_emitter *jit, LLVMValueRef a, LLVMValueRef b) {
    LLVMValueRef a_low = low_half(jit, a);
    LLVMValueRef b_low = low_half(jit, b);
    LLVMValueRef a_high = high_half(jit, a);
    LLVMValueRef b_high = high_half(jit, b);
    LLVMValueRef lowest = LLVMBuildMul(jit->builder, a_low, b_low, "");
    LLVMValueRef first = multiply_add(jit, a_high, b_low, high_half(jit, lowest));
    LLVMValueRef second = multiply_add(jit, a_low, b_high, low_half(jit, first));
    LLVMValueRef highest = multiply_add(jit, a_high, b_high, high_half(jit, first));
    return LLVMBuildAdd(jit->builder, highest, high_half(jit, second), "");
}

static LLVMValueRef multiply_high(const jit_emitter *jit, ir_type type, LLVMValueRef a, LLVMValueRef b) {
    if (type == FUSEL_U64 && jit->lanes > 1 && jit->target->vector_bits >= 256) {
        return multiply_high_by_halves(jit, a, b);
    }
    LLVMBuilderRef builder = jit->builder;
    LLVMTypeRef wide = jit_vector_type(jit_integer_type(jit, 2 * ir_width(type)), jit->lanes);
    LLVMValueRef wide_a = LLVMBuildZExt(builder, a, wide, "");
    LLVMValueRef wide_b = LLVMBuildZExt(builder, b, wide, "");
    LLVMValueRef product = LLVMBuildMul(builder, wide_a, wide_b, "");
    LLVMValueRef high = LLVMBuildLShr(builder, product, jit_like(jit, product, ir_width(type)), "");
    return LLVMBuildTrunc(builder, high, LLVMTypeOf(a), "");
}

static LLVMValueRef shift(const jit_emitter *jit, LLVMOpcode opcode, ir_type type, const LLVMValueRef *args) {
    LLVMValueRef count = LLVMBuildAnd(jit->builder, args[1], jit_like(jit, args[1], ir_width(type) - 1), "");
    return LLVMBuildBinOp(jit->builder, opcode, args[0], count, "");
}

/* On NEON, LLVM turns `a < c | b < c` into `fminnm(a, b) < c`, which is false if either is a signalling NaN.
 * This hides where a mask comes from, by comparing it with all ones that LLVM must load from memory. */
static LLVMValueRef hide_comparison(const jit_emitter *jit, ir_type type, LLVMValueRef mask) {
    LLVMTypeRef integer = jit_integer_type(jit, ir_width(type));
    LLVMValueRef global = LLVMGetNamedGlobal(jit->module, "ones");
    global = global ? global : jit_add_global(jit, jit_int64(jit, UINT64_MAX), "ones");
    LLVMValueRef ones = jit_read(jit, integer, global);
    jit_annotate(jit, ones, "invariant.load", NULL, 0);
    LLVMValueRef lanes = LLVMBuildSExt(jit->builder, mask, jit_vector_type(integer, jit->lanes), "");
    return LLVMBuildICmp(jit->builder, LLVMIntEQ, lanes, jit_splat(jit, ones, jit->lanes), "");
}

static LLVMValueRef compare(const jit_emitter *jit, ir_type type, const LLVMValueRef *args,
                            LLVMRealPredicate if_real, LLVMIntPredicate if_signed,
                            LLVMIntPredicate if_unsigned) {
    if (ir_is_float(type)) {
        LLVMValueRef mask = LLVMBuildFCmp(jit->builder, if_real, args[0], args[1], "");
        bool is_ordering = if_real == LLVMRealOLT || if_real == LLVMRealOLE;
        return is_ordering && jit->target->isa == JIT_ISA_NEON ? hide_comparison(jit, type, mask) : mask;
    }
    return LLVMBuildICmp(jit->builder, ir_is_signed(type) ? if_signed : if_unsigned, args[0], args[1], "");
}

/* Computes one vector, or one scalar, of a node's value from the matching ones of its arguments. */
static LLVMValueRef compute(jit_emitter *jit, const ir_node *node, LLVMValueRef *args) {
    LLVMBuilderRef builder = jit->builder;
    ir_type type = ir_arity(node) ? ir_value_type(jit->program, node->args[0]) : (ir_type)node->type;
    bool is_real = ir_is_float(type);
    switch ((ir_primitive)node->op) {
    case IR_CONST:
        return constant(jit, node);
    case IR_SLOT:
        return jit_load_elements(
            jit, (jit_cursor){.type = type, .address = jit_slot_at(jit, jit->slots, node->attribute)});
    case IR_REAL:
        return jit_shuffle(jit, args[0], (jit_pattern){.length = jit->lanes, .first = 0, .stride = 2});
    case IR_IMAG:
        return jit_shuffle(jit, args[0], (jit_pattern){.length = jit->lanes, .first = 1, .stride = 2});
    case IR_PAIR:
        return jit_interleave(jit, args[0], args[1], 1);
    case IR_CONVERT:
        return convert(jit, type, node->type, args[0]);
    case IR_BITCAST:
        return LLVMBuildBitCast(builder, args[0], jit_type(jit, node->type), "");
    case IR_ADD:
        return LLVMBuildBinOp(builder, is_real ? LLVMFAdd : LLVMAdd, args[0], args[1], "");
    case IR_SUB:
        return LLVMBuildBinOp(builder, is_real ? LLVMFSub : LLVMSub, args[0], args[1], "");
    case IR_MUL:
        return LLVMBuildBinOp(builder, is_real ? LLVMFMul : LLVMMul, args[0], args[1], "");
    case IR_NEG:
        return is_real ? LLVMBuildFNeg(builder, args[0], "") : LLVMBuildNeg(builder, args[0], "");
    case IR_ABS:
        return absolute(jit, type, args[0]);
    case IR_DIV:
        return LLVMBuildFDiv(builder, args[0], args[1], "");
    case IR_SQRT:
        return jit_call(jit, "llvm.sqrt", args, 1);
    case IR_FMA:
        return jit_call(jit, "llvm.fma", args, 3);
    case IR_FLOOR:
        return jit_call(jit, "llvm.floor", args, 1);
    case IR_TRUNC:
        return jit_call(jit, "llvm.trunc", args, 1);
    case IR_RINT:
        return jit_call(jit, "llvm.rint", args, 1);
    case IR_UDIV:
        return divide_unsigned(jit, args[0], args[1]);
    case IR_MULHI:
        return multiply_high(jit, type, args[0], args[1]);
    case IR_AND:
        return LLVMBuildAnd(builder, args[0], args[1], "");
    case IR_OR:
        return LLVMBuildOr(builder, args[0], args[1], "");
    case IR_XOR:
        return LLVMBuildXor(builder, args[0], args[1], "");
    case IR_NOT:
        return LLVMBuildNot(builder, args[0], "");
    case IR_SHL:
        return shift(jit, LLVMShl, type, args);
    case IR_SHR:
        return shift(jit, ir_is_signed(type) ? LLVMAShr : LLVMLShr, type, args);
    case IR_EQ:
        return compare(jit, type, args, LLVMRealOEQ, LLVMIntEQ, LLVMIntEQ);
    case IR_NE:
        return compare(jit, type, args, LLVMRealUNE, LLVMIntNE, LLVMIntNE);
    case IR_LT:
        return compare(jit, type, args, LLVMRealOLT, LLVMIntSLT, LLVMIntULT);
    case IR_LE:
        return compare(jit, type, args, LLVMRealOLE, LLVMIntSLE, LLVMIntULE);
    case IR_SELECT:
        return LLVMBuildSelect(builder, args[0], args[1], args[2], "");
    case IR_LOOKUP:
        return jit_lower_lookup(jit, node->attribute, args[0]);
    case IR_CALL:
        return jit_lower_host_call(jit, node->attribute, args);
    case IR_INPUT:
    case IR_SCALAR:
    case IR_IOTA:
    case IR_LENGTH:
    case IR_GATHER:
    case IR_REGION:
    case IR_CARRY:
    case IR_YIELD:
    case IR_END:
        break;
    }
    return NULL;
}

static LLVMValueRef argument(const jit_emitter *jit, ir_value value, unsigned index) {
    if (!jit->schedule.nodes[value].is_pooled) {
        return jit_values(jit, value)[index];
    }
    LLVMValueRef scalar = jit->scalars[value];
    LLVMValueRef loaded = jit_read(jit, LLVMTypeOf(scalar), jit_add_global(jit, scalar, "constant"));
    LLVMSetVolatile(loaded, true); /* LLVM does not hoist a volatile load out of the loop. */
    return jit_splat(jit, loaded, jit->lanes);
}

void jit_lower_primitive(jit_emitter *jit, ir_value value) {
    const ir_node *node = &jit->program->nodes[value];
    if (node->op == IR_GATHER) {
        LLVMValueRef indexes[JIT_MAX_UNROLL];
        for (unsigned i = 0; i < jit->unroll; i++) {
            indexes[i] = argument(jit, node->args[0], i);
        }
        jit_lower_gather(jit, value, indexes);
        return;
    }
    for (unsigned i = 0; node->op != IR_INPUT && i < jit->unroll; i++) {
        LLVMValueRef args[IR_MAX_ARGS] = {0};
        for (unsigned arg = 0; arg < ir_arity(node); arg++) {
            args[arg] = argument(jit, node->args[arg], i);
        }
        jit_values(jit, value)[i] = compute(jit, node, args);
    }
}
