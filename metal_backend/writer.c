/* Lines of MSL, and the names of types and arrays. */
#include "metal_backend/writer.h"

#include <stdio.h>

enum { INDENT = 4, LINE_SIZE = 256 /* no line holds users' text, so none is longer */ };

void metal_write_indent(const metal_writer *out) {
    ir_text_format(out->text, "%*s", INDENT * out->depth, "");
}

void metal_write_line(const metal_writer *out, const char *format, ...) {
    char line[LINE_SIZE];
    va_list list;
    va_start(list, format);
    vsnprintf(line, sizeof line, format, list);
    va_end(list);
    metal_write_indent(out);
    ir_text_format(out->text, "%s\n", line);
}

void metal_write_close(metal_writer *out, const char *line) {
    out->depth--;
    metal_write_line(out, "%s", line);
}

const char *metal_type(ir_type type) {
    static const char *const names[IR_TYPE_COUNT] = {
        [FUSEL_BOOL] = "bool", [FUSEL_I8] = "char",    [FUSEL_I16] = "short",   [FUSEL_I32] = "int",
        [FUSEL_I64] = "long",  [FUSEL_U8] = "uchar",   [FUSEL_U16] = "ushort",  [FUSEL_U32] = "uint",
        [FUSEL_U64] = "ulong", [FUSEL_F16] = "ushort", [FUSEL_BF16] = "ushort", [FUSEL_F32] = "float"};
    return names[ir_part_type(type)];
}

const char *metal_stored_type(ir_type type) {
    return metal_type(type == FUSEL_BOOL ? FUSEL_U8 : type);
}

const char *metal_bits_type(ir_type type) {
    return metal_type(ir_integer_type(ir_size(ir_part_type(type)), false));
}

metal_name metal_array_name(const metal_writer *out, const metal_array *array) {
    metal_name name;
    snprintf(name.text, sizeof name.text, "%s%u", array->is_output ? "output" : "input",
             array->operand - (array->is_output ? out->program->input_count : 0));
    return name;
}
