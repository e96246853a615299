/* A hash table of variables, and the check of a text's inputs against those that its caller declared. */
#include "ir/scope.h"

#include "ir/functions.h"
#include "ir/lex.h"
#include "ir/literal.h"

/* A variable takes a few bytes of text, so a table that is sized by the text never has to grow. */
enum { SOURCE_BYTES_PER_BUCKET = 16 };

/* FNV-1a. */
static uint64_t hash_name(ir_word name) {
    uint64_t hash = UINT64_C(0xcbf29ce484222325);
    for (size_t index = 0; index < name.length; index++) {
        hash = (hash ^ (unsigned char)name.bytes[index]) * UINT64_C(0x100000001b3);
    }
    return hash;
}

/* A new variable has no value. NULL after an error. */
static ir_variable *find_or_add(ir_scope *scope, ir_word name) {
    if (scope->ir->status != FUSEL_OK) {
        return NULL;
    }
    ir_variable **bucket = &scope->buckets[hash_name(name) % scope->bucket_count];
    for (ir_variable *variable = *bucket; variable; variable = variable->next) {
        if (ir_word_equal(variable->name, name)) {
            return variable;
        }
    }
    ir_variable *variable = ir_scratch(scope->ir, 1, sizeof *variable);
    if (variable) {
        *variable = (ir_variable){.name = name, .next = *bucket};
        *bucket = variable;
    }
    return variable;
}

static void declare(ir_scope *scope, unsigned number) {
    ir_builder *ir = scope->ir;
    const char *name = scope->declared[number];
    if (!ir_lex_is_name(name)) {
        ir_reject(ir, FUSEL_ERROR_BINDING,
                  "declared input %u is not a name: give one name each, without spaces", number + 1);
    }
    ir_reject_constant_input(ir, name);
    ir_variable *variable = find_or_add(scope, ir_word_of(name));
    if (variable && variable->value) {
        ir_reject(ir, FUSEL_ERROR_BINDING, "the input `%s` is declared twice", name);
    } else if (variable) {
        variable->value = ir_add_input(ir, name, strlen(name), FUSEL_NO_DTYPE);
    }
}

void ir_scope_start(ir_scope *scope, ir_builder *ir, const char *const *declared) {
    *scope = (ir_scope){.ir = ir, .declared = declared};
    if (ir->status != FUSEL_OK) {
        return;
    }
    ir_place place = ir->place;
    scope->bucket_count = strlen(place.text) / SOURCE_BYTES_PER_BUCKET + 1;
    scope->buckets = ir_scratch(ir, scope->bucket_count, sizeof(ir_variable *));
    /* The declaration is no part of the text, so its errors have no caret. */
    ir->place.text = NULL;
    for (unsigned number = 0; declared && declared[number] && ir->status == FUSEL_OK; number++) {
        declare(scope, number);
    }
    ir->place = place;
}

static ir_value first_value(ir_scope *scope, ir_word name) {
    double constant = 0;
    if (ir_find_constant(name, &constant)) {
        return ir_emit(scope->ir, ir_literal_float(constant));
    }
    if (memchr(name.bytes, '.', name.length)) {
        return ir_reject_dotted(scope->ir, name);
    }
    if (scope->declared) {
        return ir_reject(scope->ir, FUSEL_ERROR_BINDING, "`%.*s` is not among the declared inputs",
                         IR_WORD_ARGS(name));
    }
    return ir_add_input(scope->ir, name.bytes, name.length, FUSEL_NO_DTYPE);
}

/* Declared inputs are the first nodes. They were added before their place in the text was known. */
static void note_use(ir_scope *scope, ir_value value) {
    ir_builder *ir = scope->ir;
    uint32_t number = value - ir_input_value(0);
    if (scope->declared && number < ir->draft.input_count && !scope->is_used[number]) {
        scope->is_used[number] = true;
        ir->draft.offsets[value] = (uint32_t)ir->place.offset;
    }
}

ir_value ir_scope_read(ir_scope *scope, ir_word name, const ir_variable **temporary) {
    ir_variable *variable = find_or_add(scope, name);
    *temporary = variable && variable->is_temporary ? variable : NULL;
    if (!variable) {
        return IR_NONE;
    }
    if (!variable->value) {
        variable->value = first_value(scope, name);
    }
    variable->is_read = true;
    note_use(scope, variable->value);
    return variable->value;
}

const ir_variable *ir_scope_assign(ir_scope *scope, ir_word name, ir_value value) {
    if (memchr(name.bytes, '.', name.length)) {
        ir_reject(scope->ir, FUSEL_ERROR_SYNTAX, "only a plain name can be assigned to, not an attribute");
    }
    ir_variable *variable = find_or_add(scope, name);
    if (variable) {
        variable->value = value;
        variable->is_temporary = true;
        variable->is_read = false;
    }
    return variable;
}

void ir_scope_finish(ir_scope *scope) {
    ir_builder *ir = scope->ir;
    for (uint32_t number = 0; scope->declared && number < ir->draft.input_count; number++) {
        if (!scope->is_used[number]) {
            ir->place.text = NULL;
            ir_reject(ir, FUSEL_ERROR_BINDING, "the expression does not use the declared input `%s`",
                      scope->declared[number]);
        }
    }
}
