/* Counts the values that a kernel keeps at once. */
#include "jit/pressure.h"

/* A loop may come back for a value. So one lives to the end of a region that reads it, and to the end of the
 * program if a node of a faster rate reads it. */
static void find_deaths(const ir_program *program, const jit_node_plan *nodes, ir_value *deaths) {
    ir_value until = IR_NONE;
    for (ir_value value = 1; value < program->node_count; value++) {
        const ir_node *node = &program->nodes[value];
        if (value > until) {
            until = node->op == IR_REGION ? node->attribute : value;
        }
        for (unsigned i = 0; i < ir_arity(node); i++) {
            ir_value read = node->args[i];
            ir_value death = nodes[read].rate < nodes[value].rate ? program->node_count : until;
            bool is_kept = program->nodes[read].op != IR_CONST && nodes[read].rate != JIT_NEVER;
            if (is_kept && death > deaths[read]) {
                deaths[read] = death;
            }
        }
    }
}

fusel_status jit_check_pressure(const ir_program *program, const jit_node_plan *nodes, ir_arena *arena,
                                fusel_error *error) {
    ir_value *deaths = ir_arena_array(arena, program->node_count, sizeof *deaths);
    uint32_t *dying = ir_arena_array(arena, program->node_count, sizeof *dying);
    if (!deaths || !dying) {
        return ir_fail_memory(error);
    }
    find_deaths(program, nodes, deaths);
    /* Those that outlive the loops are computed before them, wherever they stand in the program. */
    uint32_t lasting = 0;
    uint32_t live = 0;
    uint32_t most = 0;
    for (ir_value value = 1; value < program->node_count; value++) {
        if (deaths[value] == program->node_count) {
            lasting++;
        } else if (deaths[value]) {
            live++;
            dying[deaths[value]]++;
        }
        live -= dying[value];
        most = live > most ? live : most;
    }
    if (lasting + most > JIT_MAX_LIVE_VALUES) {
        return ir_fail(error, FUSEL_ERROR_LIMIT,
                       "the kernel keeps %u values at once, and the limit is %d; use each sooner after it is "
                       "computed, or split the expression",
                       lasting + most, JIT_MAX_LIVE_VALUES);
    }
    return FUSEL_OK;
}
