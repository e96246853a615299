/* A folder of verdicts, one file for each function and dtype, and the tables that the manual makes of it.
 * A file's first line has the error and bound outside the region, then those inside. The rest is for people.
 */
#include "tools/accuracy/results.h"

#include <ctype.h>
#include <errno.h>
#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <sys/stat.h>

typedef struct path {
    char text[PATH_MAX];
} path;

typedef struct figure {
    double error;
    double bound;
} figure;

/* "elu(x, 1.75)" in f32 is kept in "elu_x_1.75_f32". */
static path path_of(const char *folder, const function *subject, fusel_dtype dtype) {
    char name[NAME_MAX] = "";
    size_t length = 0;
    for (const char *letter = subject->text; *letter; letter++) {
        if (*letter != ' ') {
            name[length++] = isalnum((unsigned char)*letter) || *letter == '.' ? *letter : (char)'_';
        }
    }
    path found;
    snprintf(found.text, sizeof found.text, "%s/%s%s", folder, name, fusel_dtype_name(dtype));
    return found;
}

/* A file that was cut short counts as missing. */
static bool load(const char *folder, const function *subject, fusel_dtype dtype, figure figures[2]) {
    FILE *file = fopen(path_of(folder, subject, dtype).text, "r");
    if (!file) {
        return false;
    }
    char line[256] = "";
    char *next = fgets(line, sizeof line, file);
    fclose(file);
    for (int index = 0; next && index < 2; index++) {
        figures[index].error = strtod(next, &next);
        figures[index].bound = strtod(next, &next);
    }
    return next && next != line && *next == '\n';
}

bool results_has(const char *folder, const function *subject, fusel_dtype dtype) {
    figure figures[2];
    return load(folder, subject, dtype, figures);
}

bool results_save(const char *folder, const verdict *record) {
    if (mkdir(folder, S_IRWXU | S_IRWXG | S_IRWXO) != 0 && errno != EEXIST) {
        return false;
    }
    FILE *file = fopen(path_of(folder, record->subject, record->operand.dtype).text, "w");
    if (!file) {
        return false;
    }
    fprintf(file, "%.17g %.17g %.17g %.17g\n%s\n", record->plain.error, record->plain.bound,
            record->in_region.error, record->in_region.bound, judge_describe(record).text);
    return fclose(file) == 0;
}

typedef struct table {
    const char *folder;
    FILE *out;
    const fusel_dtype *dtypes;
    int dtype_count;
    bool is_sound;
} table;

static void print_heading(const table *sheet, const char *labels, const char *rules) {
    fprintf(sheet->out, "| %s |", labels);
    for (int index = 0; index < sheet->dtype_count; index++) {
        fprintf(sheet->out, " %s |", fusel_dtype_name(sheet->dtypes[index]));
    }
    fprintf(sheet->out, "\n| %s |", rules);
    for (int index = 0; index < sheet->dtype_count; index++) {
        fputs(" ---: |", sheet->out);
    }
    fputc('\n', sheet->out);
}

/* Errors are rounded up. */
static void print_errors(table *sheet, const function *subject, bool is_inside) {
    for (int index = 0; index < sheet->dtype_count; index++) {
        fusel_dtype dtype = sheet->dtypes[index];
        figure figures[2];
        if (is_inside && !region_find(subject, dtype)) {
            fputs(" |", sheet->out);
        } else if (load(sheet->folder, subject, dtype, figures)) {
            bool passes = figures[is_inside].error <= figures[is_inside].bound;
            fprintf(sheet->out, " %.2f%s |", ceil(100 * figures[is_inside].error) / 100,
                    passes ? "" : " (over)");
            sheet->is_sound = sheet->is_sound && passes;
        } else {
            fputs(" not measured |", sheet->out);
            sheet->is_sound = false;
        }
    }
    fputc('\n', sheet->out);
}

/* The bound shown is the widest dtype's. */
static void print_functions(table *sheet) {
    print_heading(sheet, "function | bound", "--- | ---:");
    fusel_dtype widest = sheet->dtypes[sheet->dtype_count - 1];
    for (const function *subject = functions; subject < functions + function_count; subject++) {
        if (function_takes(subject, widest)) {
            figure figures[2] = {{.bound = NAN}};
            load(sheet->folder, subject, widest, figures);
            fprintf(sheet->out, "| `%s` | %g |", subject->text, figures[0].bound);
            print_errors(sheet, subject, false);
        }
    }
}

static void print_regions(table *sheet) {
    print_heading(sheet, "function | region | unit | bound", "--- | --- | --- | ---:");
    for (const function *subject = functions; subject < functions + function_count; subject++) {
        const region *found = NULL;
        for (int index = 0; !found && index < sheet->dtype_count; index++) {
            fusel_dtype dtype = sheet->dtypes[index];
            found = function_takes(subject, dtype) ? region_find(subject, dtype) : NULL;
        }
        if (found) {
            fprintf(sheet->out, "| `%s` | %s | %s | %g |", subject->text, found->where, found->measure,
                    found->bound);
            print_errors(sheet, subject, true);
        }
    }
}

static bool print_section(const char *title, table sheet) {
    fprintf(sheet.out, "\n### %s\n\n", title);
    print_functions(&sheet);
    fputc('\n', sheet.out);
    print_regions(&sheet);
    return sheet.is_sound;
}

bool results_print_tables(const char *folder, FILE *out) {
    enum { REALS = FORMAT_REAL_DTYPE_COUNT, COMPLEXES = FORMAT_DTYPE_COUNT - REALS };
    bool is_sound = print_section("Real operands", (table){folder, out, format_dtypes, REALS, true});
    return print_section("Complex operands", (table){folder, out, format_dtypes + REALS, COMPLEXES, true}) &&
           is_sound;
}
