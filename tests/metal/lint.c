/* A lint over the tokens of a shader. It knows only the small part of MSL that kernels are written in. */
#include "tests/metal/lint.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>

static const char missing_words[] = "double goto new delete throw try catch virtual typeid dynamic_cast main";
static const char reserved_words[] =
    "vertex fragment threadgroup threadgroup_imageblock ray_data object_data "
    "bfloat vec matrix assert llong ullong quad complex imaginary";
static const char unsafe_words[] = "restrict reinterpret_cast const_cast typedef auto";
static const char scalar_types[] = "void bool char short int long uchar ushort uint ulong half float "
                                   "unsigned signed uint3 atomic_uint";
static const char *const directives[] = {"#include <metal_stdlib>", "#pragma METAL fp contract(off)",
                                         "#pragma STDC FP_CONTRACT OFF"};

enum { DIRECTIVE_COUNT = sizeof directives / sizeof directives[0], LOOKAROUND = 8 };

typedef struct linter {
    const char *source;
    ir_word *tokens; /* with LOOKAROUND empty ones on either side */
    int count;
    const ir_word *parameters; /* the kernel's */
    const ir_word *parameters_end;
    char own_types[256]; /* structs and template parameters, with a space after each */
    char *message;
} linter;

static bool fail(const linter *lint, const ir_word *token, const char *flaw) {
    int line = 1;
    for (const char *cursor = lint->source; token->bytes && cursor < token->bytes; cursor++) {
        line += *cursor == '\n';
    }
    snprintf(lint->message, SHADER_MESSAGE_SIZE, "lint: line %d, at `%.*s`: %s", line, (int)token->length,
             token->bytes ? token->bytes : "", flaw);
    return false;
}

static bool is(const ir_word *token, const char *words) {
    return ir_word_is_among(*token, words);
}

static size_t token_length(const char *text) {
    if (*text == '#') {
        return strcspn(text, "\n");
    }
    bool is_number = isdigit((unsigned char)*text);
    size_t length = 0;
    while (isalnum((unsigned char)text[length]) || text[length] == '_' ||
           (is_number && text[length] == '.')) {
        length++;
    }
    if (length == 0) {
        return strncmp(text, "[[", 2) == 0 ? 2 : 1;
    }
    return length;
}

static void split(linter *lint) {
    for (const char *cursor = lint->source; *(cursor += strspn(cursor, " \n"));) {
        bool is_comment = strncmp(cursor, "//", 2) == 0;
        size_t length = is_comment ? strcspn(cursor, "\n") : token_length(cursor);
        if (!is_comment) {
            lint->tokens[lint->count++] = (ir_word){cursor, length};
        }
        cursor += length;
    }
}

static bool check_directives(const linter *lint) {
    for (int index = 0; index < DIRECTIVE_COUNT; index++) {
        if (!ir_word_is(lint->tokens[index], directives[index])) {
            return fail(lint, &lint->tokens[index],
                        "a shader starts with its header, and turns contraction off");
        }
    }
    return true;
}

static bool check_number(const linter *lint, const ir_word *token) {
    const char *end = token->bytes + token->length;
    bool is_hexadecimal = token->length > 1 && token->bytes[1] == 'x';
    bool is_float = memchr(token->bytes, '.', token->length) ||
                    (!is_hexadecimal && memchr(token->bytes, 'e', token->length));
    if (is_float && end[-1] != 'f') {
        return fail(lint, token, "a float with no suffix is a double to clang");
    }
    const char *suffix = memchr(token->bytes, 'l', token->length);
    return suffix && suffix[1] == 'l' ? fail(lint, token, "MSL has no long long") : true;
}

static bool check_pointer(const linter *lint, const ir_word *mark) {
    const ir_word *before = mark - 1;
    while (is(before, scalar_types) || is(before, lint->own_types) || is(before, "const")) {
        before--;
    }
    if (before == mark - 1) {
        return true; /* an operator */
    }
    if (is(mark + 1, ") >")) {
        return fail(lint, mark, "a pointer cast hides its address space and alignment from clang");
    }
    return is(before, "device constant thread") ||
           fail(lint, mark, "a pointer or reference needs an address space");
}

static bool check_token(linter *lint, const ir_word *token) {
    if (isdigit((unsigned char)token->bytes[0])) {
        return check_number(lint, token);
    }
    if (is(token, "struct typename")) {
        size_t used = strlen(lint->own_types);
        snprintf(lint->own_types + used, sizeof lint->own_types - used, "%.*s ", IR_WORD_ARGS(token[1]));
    }
    if (token->bytes[0] == '#' || strncmp(token->bytes, "__", 2) == 0) {
        return fail(lint, token, "this belongs to the compiler, not to MSL");
    }
    if (is(token, missing_words) || (is(token, "long") && is(token + 1, "long"))) {
        return fail(lint, token, "MSL does not have this");
    }
    if (is(token, reserved_words)) {
        return fail(lint, token, "MSL reserves this word");
    }
    if (is(token, unsafe_words)) {
        return fail(lint, token, "this could hide aliasing or an address space");
    }
    if (is(token, "%")) {
        return fail(lint, token, "MSL leaves the remainder of a negative number undefined");
    }
    if (is(token, "[[") && (token < lint->parameters || token > lint->parameters_end)) {
        return fail(lint, token, "only the kernel's parameters take attributes");
    }
    return is(token, "* &") ? check_pointer(lint, token) : true;
}

/* A declaration is a variable's if it has no parameters and no members. */
static bool check_globals(const linter *lint) {
    int depth = 0;
    const ir_word *start = lint->tokens + DIRECTIVE_COUNT;
    bool has_parameters = false;
    for (const ir_word *token = start; token->length; token++) {
        has_parameters |= is(token, "(");
        depth += is(token, "{") - is(token, "}");
        bool is_variable = depth == 0 && !has_parameters && is(token, "= ;") && token != start;
        if (is_variable && !is(start, "constant using")) {
            return fail(lint, start, "a variable at program scope must be constant");
        }
        if (depth > 0 && is(token, "static")) {
            return fail(lint, token, "a function has no static variables");
        }
        if (depth == 0 && is(token, "; }")) {
            start = token + 1;
            has_parameters = false;
        }
    }
    return true;
}

/* `attribute` is the `[[` that follows the parameter's name. */
static bool read_buffer(const linter *lint, const ir_word *start, const ir_word *attribute,
                        lint_parameter *parameter) {
    const ir_word *mark = attribute - 2;
    if (!is(start, "device constant") || !is(mark, "* &")) {
        return fail(lint, start, "a buffer is a pointer or reference in device or constant");
    }
    char *end = NULL;
    long slot = attribute[3].length ? strtol(attribute[3].bytes, &end, 10) : -1;
    if (slot < 0 || slot >= SHADER_SLOTS || end != attribute[4].bytes) {
        return fail(lint, attribute + 3, "there is no such buffer slot");
    }
    *parameter = (lint_parameter){.slot = (int)slot,
                                  .type = {start->bytes, (size_t)(mark->bytes - start->bytes)},
                                  .is_reference = is(mark, "&"),
                                  .is_constant = is(start, "constant"),
                                  .is_written = is(start, "device") && !is(start + 1, "const")};
    return true;
}

static bool read_parameter(const linter *lint, const ir_word *start, const ir_word *end,
                           lint_parameter *parameter) {
    const ir_word *attribute = start;
    while (attribute < end && !is(attribute, "[[")) {
        attribute++;
    }
    if (is(attribute + 1, "buffer") && end == attribute + 7) {
        return read_buffer(lint, start, attribute, parameter);
    }
    if (!is(attribute + 1, "thread_position_in_grid") || end != attribute + 4) {
        return fail(lint, start, "a kernel's parameter needs one known attribute");
    }
    *parameter = (lint_parameter){.slot = LINT_POSITION};
    return (is(start, "uint3") && attribute == start + 2) || fail(lint, start, "a position is a uint3");
}

static bool add_parameter(const linter *lint, const ir_word *start, const ir_word *end, lint_kernel *kernel) {
    lint_parameter parameter = {0};
    if (!read_parameter(lint, start, end, &parameter)) {
        return false;
    }
    for (int other = 0; other < kernel->parameter_count; other++) {
        if (kernel->parameters[other].slot == parameter.slot) {
            return fail(lint, start, "two parameters have the same attribute");
        }
    }
    kernel->parameters[kernel->parameter_count++] = parameter;
    return true;
}

static bool read_kernel(linter *lint, lint_kernel *kernel) {
    const ir_word *keyword = NULL;
    int kernels = 0;
    for (const ir_word *token = lint->tokens; token->length; token++) {
        keyword = is(token, "kernel") ? token : keyword;
        kernels += keyword == token;
    }
    if (kernels != 1 || !is(keyword + 1, "void") || !is(keyword + 3, "(")) {
        return fail(lint, keyword ? keyword : lint->tokens, "a shader has one kernel, which returns void");
    }
    *kernel = (lint_kernel){.name = keyword[2]};
    const ir_word *start = lint->parameters = keyword + 4;
    const ir_word *token = start;
    for (int depth = 1; depth > 0 && token->length; token++) {
        depth += is(token, "(") - is(token, ")");
        if (depth == 0 || is(token, ",")) {
            if (!add_parameter(lint, start, token, kernel)) {
                return false;
            }
            start = token + 1;
        }
    }
    lint->parameters_end = token;
    return true;
}

bool lint_shader(const char *source, lint_kernel *kernel, char message[SHADER_MESSAGE_SIZE]) {
    ir_word *room = calloc(strlen(source) + (size_t)2 * LOOKAROUND, sizeof *room);
    if (!room) {
        snprintf(message, SHADER_MESSAGE_SIZE, "lint: out of memory");
        return false;
    }
    linter lint = {.source = source, .tokens = room + LOOKAROUND, .message = message};
    split(&lint);
    bool is_clean = check_directives(&lint) && read_kernel(&lint, kernel) && check_globals(&lint);
    for (int index = DIRECTIVE_COUNT; is_clean && index < lint.count; index++) {
        is_clean = check_token(&lint, &lint.tokens[index]);
    }
    free(room);
    return is_clean;
}
