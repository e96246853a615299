/* Evaluates weak nodes. As in Python, a value's kind is known only once it has been computed. Operators are
 * computed directly, and any other function by interpreting its recipe on bool, i64, f64 or c128. */
#include "ir/scalars.h"

#include <string.h>

#include "ir/builder.h"
#include "ir/operators.h"
#include "ir/recipes/cast.h"

typedef struct ir_scalar_step {
    ir_node node; /* its arguments are steps */
    ir_value origin;
    ir_program *recipes[IR_KIND_COUNT];
} ir_scalar_step;

static ir_type type_for(ir_kind kind) {
    return ir_types[ir_weak_type(kind)].computed;
}

static fusel_status build_recipe(ir_scalar_step *step, ir_kind kind, const fusel_allocator *allocator,
                                 fusel_error *error) {
    ir_builder ir;
    ir_start(&ir, allocator, error);
    ir_value args[IR_MAX_ARGS] = {IR_NONE};
    for (unsigned index = 0; index < ir_arity(&step->node); index++) {
        ir_value input = ir_add_input(&ir, "", 0, type_for(kind));
        args[index] = step->node.args[index] ? input : IR_NONE;
    }
    ir_value result = ir_call_recipe(&ir, (ir_op)step->node.op, kind, args);
    /* A complex result may have been paired inside a region, but an output must stand outside. */
    ir_add_output(&ir, ir_negate_parts(&ir, result, false, false), NULL, 0);
    return ir_finish(&ir, &step->recipes[kind]);
}

/* An integer may turn out to be a float, and a choice may give any kind below its own. */
static fusel_status build_recipes(ir_scalars *scalars, ir_scalar_step *step, ir_kind highest,
                                  uint32_t *most_nodes, fusel_error *error) {
    ir_op op = (ir_op)step->node.op;
    highest = highest == IR_KIND_INTEGER ? IR_KIND_FLOAT : highest;
    for (ir_kind possible = IR_KIND_BOOL; possible <= highest; possible++) {
        ir_kind kind = ir_scalar_kind(op, possible);
        if (ir_has_recipe(op, kind) && !step->recipes[kind]) {
            IR_TRY(build_recipe(step, kind, &scalars->arena.allocator, error));
            uint32_t nodes = step->recipes[kind]->node_count;
            *most_nodes = nodes > *most_nodes ? nodes : *most_nodes;
        }
    }
    return FUSEL_OK;
}

static bool is_for_host(const ir_node *node) {
    return node->op == IR_SCALAR || ir_is_weak((ir_type)node->type);
}

static fusel_status add_step(ir_scalars *scalars, const ir_program *program, const ir_node *node,
                             const ir_value *arg_steps, uint32_t *most_nodes, fusel_error *error) {
    ir_scalar_step *step = &scalars->steps[scalars->step_count++];
    ir_kind highest = IR_KIND_BOOL;
    step->node = *node;
    for (unsigned index = 0; index < ir_arity(node); index++) {
        ir_kind kind = ir_kind_of(ir_value_type(program, node->args[index]));
        highest = kind > highest ? kind : highest;
        step->node.args[index] = arg_steps[index];
    }
    scalars->slot_count += node->op == IR_SCALAR;
    bool is_direct = ir_is_primitive(node->op) || node->op == IR_OP_where;
    return is_direct ? FUSEL_OK : build_recipes(scalars, step, highest, most_nodes, error);
}

static fusel_status prepare_hosts(const ir_program *program, ir_scalars *scalars, fusel_error *error) {
    if (program->host_count == 0) {
        return FUSEL_OK;
    }
    scalars->host_slots = ir_arena_array(&scalars->arena, program->host_count, sizeof(ir_slot));
    if (!scalars->host_slots) {
        return ir_fail_memory(error);
    }
    for (uint32_t host = 0; host < program->host_count; host++) {
        memcpy(scalars->host_slots[host].bytes, &program->hosts[host].address, sizeof(fusel_function));
    }
    scalars->slot_count = scalars->host_count = program->host_count;
    scalars->scratch_size = program->host_count * sizeof(ir_slot);
    return FUSEL_OK;
}

fusel_status ir_scalars_prepare(const ir_program *program, const fusel_allocator *allocator,
                                ir_scalars *scalars, fusel_error *error) {
    *scalars = (ir_scalars){.step_count = 1, .arena.allocator = *allocator};
    IR_TRY(prepare_hosts(program, scalars, error));
    size_t count = 1;
    for (ir_value value = 1; value < program->node_count; value++) {
        count += is_for_host(&program->nodes[value]);
    }
    if (count == 1) {
        return FUSEL_OK;
    }
    scalars->steps = ir_arena_array(&scalars->arena, count, sizeof *scalars->steps);
    ir_value *step_of = ir_arena_array(&scalars->arena, program->node_count, sizeof *step_of);
    if (!scalars->steps || !step_of) {
        return ir_fail_memory(error);
    }
    uint32_t most_nodes = 0;
    for (ir_value value = 1; value < program->node_count; value++) {
        const ir_node *node = &program->nodes[value];
        if (is_for_host(node)) {
            ir_value arg_steps[IR_MAX_ARGS] = {IR_NONE};
            for (unsigned index = 0; index < ir_arity(node); index++) {
                arg_steps[index] = step_of[node->args[index]];
            }
            step_of[value] = scalars->step_count;
            scalars->steps[step_of[value]].origin = ir_origin(program, value);
            IR_TRY(add_step(scalars, program, node, arg_steps, &most_nodes, error));
        }
    }
    scalars->scratch_size =
        scalars->slot_count * sizeof(ir_slot) + count * sizeof(ir_number) + most_nodes * sizeof(uint64_t);
    return FUSEL_OK;
}

void ir_scalars_release(ir_scalars *scalars) {
    for (uint32_t index = 1; index < scalars->step_count; index++) {
        for (int kind = 0; kind < IR_KIND_COUNT; kind++) {
            ir_program_destroy(scalars->steps[index].recipes[kind]);
        }
    }
    ir_arena_release(&scalars->arena);
}

static ir_number run_recipe(const ir_program *recipe, ir_kind kind, const ir_number *const *args,
                            uint64_t *values) {
    uint64_t bits[IR_MAX_ARGS + 1][2] = {{0}};
    char *elements[IR_MAX_ARGS + 1];
    for (uint32_t index = 0; index <= recipe->input_count; index++) {
        elements[index] = (char *)bits[index];
        if (index < recipe->input_count && args[index]) {
            ir_number_bind(args[index], type_for(kind), IR_BIND_CAST, bits[index], (ir_place){0}, NULL);
        }
    }
    ir_interpret(recipe, elements, NULL, values);
    return ir_number_from_bits(ir_value_type(recipe, recipe->outputs[0].value), bits[recipe->input_count]);
}

/* Returns false if the op does not take the kind that its operands turn out to have. */
static bool apply(const ir_scalar_step *step, const ir_number *numbers, uint64_t *values, ir_number *result) {
    ir_op op = (ir_op)step->node.op;
    const ir_value *steps = step->node.args;
    if (op == IR_OP_where && !numbers[steps[0]].undefined_by) {
        *result = numbers[steps[ir_number_is_true(&numbers[steps[0]]) ? 1 : 2]];
        return true;
    }
    const ir_number *args[IR_MAX_ARGS] = {&numbers[steps[0]]};
    ir_kind highest = IR_KIND_BOOL;
    bool fits_i64 = true;
    for (unsigned index = 0; index < ir_arity(&step->node); index++) {
        const ir_number *arg = &numbers[steps[index]];
        if (steps[index] && arg->undefined_by) {
            *result = *arg;
            return true;
        }
        if (steps[index]) {
            args[index] = arg;
            highest = arg->kind > highest ? arg->kind : highest;
            fits_i64 = fits_i64 && arg->integer == (int64_t)arg->integer;
        }
    }
    if (ir_operator_divides_by_zero(op, args)) {
        *result = (ir_number){.undefined_by = step->origin};
        return true;
    }
    ir_kind kind = ir_scalar_kind(op, highest);
    if (ir_operate(op, kind, args, result)) {
        return true;
    }
    kind = kind == IR_KIND_INTEGER && !fits_i64 ? IR_KIND_FLOAT : kind;
    if (step->recipes[kind]) {
        *result = run_recipe(step->recipes[kind], kind, args, values);
    }
    return step->recipes[kind] != NULL;
}

static fusel_status fill_slot(const ir_scalars *scalars, const ir_scalar_step *step, const ir_number *numbers,
                              ir_scalar_call *call, ir_slot *slot, fusel_error *error) {
    const ir_number *number = &numbers[step->node.args[0]];
    ir_type type = (ir_type)step->node.type;
    ir_binding binding = (ir_binding)step->node.attribute;
    ir_value origin = scalars->steps[step->node.args[0]].origin;
    if (number->undefined_by) {
        return ir_fail_at(error, FUSEL_ERROR_SCALAR_ZERO_DIVISION,
                          ir_place_of(call->expression, number->undefined_by), "a scalar is divided by zero");
    }
    bool wants_integer = ir_is_integer(type) && binding != IR_BIND_CAST && !call->expression->is_typed;
    if (wants_integer &&
        (binding <= IR_BIND_EXPONENT ? ir_number_needs_float(number) : number->kind > IR_KIND_INTEGER)) {
        call->widen = origin;
        return FUSEL_OK;
    }
    uint64_t bits[2];
    IR_TRY(ir_number_bind(number, type, binding, bits, ir_place_of(call->expression, origin), error));
    /* Whole words, each over the unused end of the one before: the host is little-endian. */
    memcpy(slot->bytes, &bits[0], sizeof bits[0]);
    memcpy(slot->bytes + ir_size(ir_part_type(type)), &bits[1], sizeof bits[1]);
    return FUSEL_OK;
}

fusel_status ir_scalars_evaluate(const ir_scalars *scalars, ir_scalar_call *call, fusel_error *error) {
    ir_slot *slot = call->scratch;
    ir_number *numbers = (ir_number *)(slot + scalars->slot_count);
    uint64_t *values = (uint64_t *)(numbers + scalars->step_count);
    call->widen = IR_NONE;
    for (uint32_t host = 0; host < scalars->host_count; host++) {
        *slot++ = scalars->host_slots[host];
    }
    for (uint32_t index = 1; index < scalars->step_count && !call->widen; index++) {
        const ir_scalar_step *step = &scalars->steps[index];
        if (step->node.op == IR_INPUT) {
            numbers[index] = call->inputs[step->node.attribute];
        } else if (step->node.op == IR_CONST) {
            numbers[index] = ir_number_from_bits((ir_type)step->node.type, step->node.bits);
        } else if (step->node.op == IR_SCALAR) {
            IR_TRY(fill_slot(scalars, step, numbers, call, slot++, error));
        } else if (!apply(step, numbers, values, &numbers[index])) {
            return ir_fail_at(error, FUSEL_ERROR_TYPE, ir_place_of(call->expression, step->origin),
                              "`%s` does not take the float that an integer scalar has become here",
                              ir_ops[step->node.op].name);
        }
    }
    return FUSEL_OK;
}

fusel_status ir_scalars_fold(const ir_program *program, const ir_node *node, ir_number *result,
                             fusel_error *error) {
    ir_scalar_step steps[2] = {[1].origin = 1};
    ir_scalars scalars = {.steps = steps, .step_count = 1, .arena.allocator = program->arena.allocator};
    ir_number numbers[IR_MAX_ARGS + 1] = {{0}};
    ir_value arg_steps[IR_MAX_ARGS] = {IR_NONE};
    for (unsigned index = 0; index < ir_arity(node); index++) {
        const ir_node *arg = &program->nodes[node->args[index]];
        arg_steps[index] = node->args[index] ? index + 1 : IR_NONE;
        numbers[index + 1] = ir_number_from_bits((ir_type)arg->type, arg->bits);
    }
    uint32_t most_nodes = 0;
    fusel_status status = add_step(&scalars, program, node, arg_steps, &most_nodes, error);
    uint64_t *values = status == FUSEL_OK ? ir_arena_array(&scalars.arena, most_nodes, sizeof *values) : NULL;
    if (status == FUSEL_OK && !values) {
        status = ir_fail_memory(error);
    }
    if (status == FUSEL_OK && !apply(&steps[1], numbers, values, result)) {
        *result = (ir_number){.undefined_by = steps[1].origin};
    }
    ir_scalars_release(&scalars);
    return status;
}
