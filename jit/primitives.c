/* Lowers each primitive to LLVM instructions that give the interpreter's bits, and never poison. */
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
    /* LLVM 19 takes a NEON vector of 64-bit integers to f32 by way of f64, which rounds twice. */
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

static LLVMValueRef multiply_high(const jit_emitter *jit, ir_type type, LLVMValueRef a, LLVMValueRef b) {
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

static LLVMValueRef compare(const jit_emitter *jit, ir_type type, const LLVMValueRef *args,
                            LLVMRealPredicate if_real, LLVMIntPredicate if_signed,
                            LLVMIntPredicate if_unsigned) {
    if (ir_is_float(type)) {
        return LLVMBuildFCmp(jit->builder, if_real, args[0], args[1], "");
    }
    return LLVMBuildICmp(jit->builder, ir_is_signed(type) ? if_signed : if_unsigned, args[0], args[1], "");
}

/* One copy of a node that is a function of its arguments. */
static LLVMValueRef compute(jit_emitter *jit, const ir_node *node, LLVMValueRef *args) {
    LLVMBuilderRef builder = jit->builder;
    ir_type type = ir_arity(node) ? ir_value_type(jit->program, node->args[0]) : (ir_type)node->type;
    bool is_real = ir_is_float(type);
    switch ((ir_primitive)node->op) {
    case IR_CONST:
        return constant(jit, node);
    case IR_REAL:
        return jit_pick(jit, args[0], (jit_pattern){.length = jit->lanes, .first = 0, .stride = 2});
    case IR_IMAG:
        return jit_pick(jit, args[0], (jit_pattern){.length = jit->lanes, .first = 1, .stride = 2});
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
    case IR_REGION:
    case IR_CARRY:
    case IR_YIELD:
    case IR_END:
        break;
    }
    return NULL;
}

static LLVMValueRef argument(const jit_emitter *jit, ir_value value, unsigned copy) {
    if (!jit->plan.nodes[value].is_pooled) {
        return jit_values(jit, value)[copy];
    }
    LLVMValueRef scalar = jit->scalars[value];
    LLVMValueRef loaded = jit_read(jit, LLVMTypeOf(scalar), jit_add_global(jit, scalar, "constant"));
    LLVMSetVolatile(loaded, true); /* so that it stays here */
    return jit_repeat(jit, loaded, jit->lanes);
}

static LLVMValueRef load_slot(const jit_emitter *jit, ir_value scalar) {
    LLVMValueRef address = jit_slot_at(jit, jit->slots, jit->plan.nodes[scalar].slot);
    return jit_load_elements(jit,
                             (jit_cursor){.type = ir_value_type(jit->program, scalar), .address = address});
}

static void lower_node(jit_emitter *jit, ir_value value) {
    const ir_node *node = &jit->program->nodes[value];
    if (node->op == IR_REGION) {
        jit_lower_region(jit, value);
    } else if (node->op == IR_CARRY) {
        jit_lower_carry(jit, value);
    } else if (node->op == IR_YIELD) {
        jit_lower_yield(jit, value);
    } else if (node->op == IR_END) {
        jit_lower_end(jit, value);
    } else if (node->op == IR_SCALAR) {
        jit->scalars[value] = load_slot(jit, value);
    } else if (node->op != IR_INPUT) {
        for (unsigned copy = 0; copy < jit->copies; copy++) {
            LLVMValueRef args[IR_MAX_ARGS] = {0};
            for (unsigned i = 0; i < ir_arity(node); i++) {
                args[i] = argument(jit, node->args[i], copy);
            }
            jit_values(jit, value)[copy] = compute(jit, node, args);
        }
    }
}

void jit_lower_nodes(jit_emitter *jit, ir_value first, ir_value end, jit_rate rate) {
    unsigned count = 0;
    for (ir_value value = first; value < end; value++) {
        const ir_node *node = &jit->program->nodes[value];
        if (jit->plan.nodes[value].rate != rate) {
            continue;
        }
        if (jit->copies > 1 && jit->plan.nodes[value].runs_in_turn) {
            jit_lower_in_turn(jit, value);
            value = node->attribute;
        } else {
            lower_node(jit, value);
        }
        count = node->op == IR_REGION || node->op == IR_END ? 0 : count + (node->op != IR_CONST);
        if (count == JIT_BLOCK_NODES) {
            jit_cut_block(jit);
            count = 0;
        }
    }
}
