/* The command that measures the error of fusel's functions. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "tools/accuracy/measure.h"
#include "tools/accuracy/results.h"

static const char USAGE[] =
    "usage: fusel_accuracy [FUNCTION...] [DTYPE...] [--samples N | --all | --save FOLDER]\n"
    "       fusel_accuracy --table FOLDER\n"
    "\n"
    "Prints the largest error of each function in each dtype, and where it is. Naming none means all.\n"
    "  --samples N     judges N seeded inputs (default: 20000)\n"
    "  --all           judges every f16, bf16 and f32 input of a unary function, and else a million\n"
    "  --save FOLDER   is --all, and keeps the results; it skips those it has, unless functions are named\n"
    "  --table FOLDER  prints the kept results as the tables of docs/accuracy.md\n"
    "The status is 1 if a bound is exceeded or a result is missing.\n";

enum { DEFAULT_SAMPLES = 20000, EXIT_USAGE = 2 };

typedef struct request {
    char **names; /* of functions */
    int name_count;
    unsigned dtypes;  /* one bit each; 0 for all */
    uint64_t samples; /* 0 for all */
    const char *folder;
    bool wants_table;
} request;

_Noreturn static void refuse(const char *reason, const char *word) {
    fprintf(stderr, "fusel_accuracy: %s: '%s'\n\n%s", reason, word, USAGE);
    exit(EXIT_USAGE);
}

static uint64_t read_count(const char *word) {
    char *end;
    double count = strtod(word, &end);
    if (*end || !(count >= 1 && count <= 0x1p53)) {
        refuse("not a count of samples", word);
    }
    return (uint64_t)count;
}

static void read_option(request *asked, const char *option, const char *value) {
    asked->wants_table = strcmp(option, "--table") == 0;
    bool is_count = strcmp(option, "--samples") == 0;
    if (!asked->wants_table && !is_count && strcmp(option, "--save") != 0) {
        refuse("unknown option", option);
    }
    if (!value) {
        refuse("this option needs a value", option);
    }
    asked->samples = is_count ? read_count(value) : 0;
    asked->folder = is_count ? NULL : value;
}

static void read_name(request *asked, char *word) {
    for (int index = 0; index < FORMAT_DTYPE_COUNT; index++) {
        if (fusel_dtype_from_name(word) == format_dtypes[index]) {
            asked->dtypes |= 1U << format_dtypes[index];
            return;
        }
    }
    for (int index = 0; index < function_count; index++) {
        if (function_calls(&functions[index], word)) {
            asked->names[asked->name_count++] = word;
            return;
        }
    }
    refuse("neither a float dtype nor a function that has an error bound", word);
}

/* Gathers the names at the front of `words`. */
static request read_request(char **words) {
    request asked = {.names = words, .samples = DEFAULT_SAMPLES};
    for (char **word = words; *word; word++) {
        if (strcmp(*word, "--help") == 0 || strcmp(*word, "-h") == 0) {
            fputs(USAGE, stdout);
            exit(EXIT_SUCCESS);
        } else if (strcmp(*word, "--all") == 0) {
            asked.samples = 0;
        } else if (**word == '-') {
            read_option(&asked, word[0], word[1]);
            word++;
        } else {
            read_name(&asked, *word);
        }
    }
    return asked;
}

static bool is_wanted(const request *asked, const function *subject, fusel_dtype dtype) {
    if (!function_takes(subject, dtype) || (asked->dtypes && !(asked->dtypes >> dtype & 1))) {
        return false;
    }
    for (int index = 0; index < asked->name_count; index++) {
        if (function_calls(subject, asked->names[index])) {
            return true;
        }
    }
    return asked->name_count == 0 && !(asked->folder && results_has(asked->folder, subject, dtype));
}

/* Measuring nothing must not look like a pass. */
static void refuse_idle_names(const request *asked) {
    for (int name = 0; name < asked->name_count; name++) {
        request alone = {.names = &asked->names[name], .name_count = 1, .dtypes = asked->dtypes};
        bool is_measured = false;
        for (int pair = 0; pair < function_count * FORMAT_DTYPE_COUNT; pair++) {
            is_measured |= is_wanted(&alone, &functions[pair / FORMAT_DTYPE_COUNT],
                                     format_dtypes[pair % FORMAT_DTYPE_COUNT]);
        }
        if (!is_measured) {
            refuse("this function has no error bound in those dtypes", asked->names[name]);
        }
    }
}

static bool report(const machine *host, const request *asked, const function *subject, fusel_dtype dtype) {
    verdict record;
    fusel_error error;
    fusel_status status = asked->samples
                              ? measure_sample(host, subject, dtype, asked->samples, &record, &error)
                              : measure_all(host, subject, dtype, &record, &error);
    if (status != FUSEL_OK) {
        printf("%s %s: not measured: %.*s\n", subject->text, fusel_dtype_name(dtype),
               (int)strcspn(error.message, "\n"), error.message);
        return false;
    }
    puts(judge_describe(&record).text);
    if (asked->folder && !results_save(asked->folder, &record)) {
        fprintf(stderr, "fusel_accuracy: cannot write in '%s': %s\n", asked->folder, strerror(errno));
        exit(EXIT_FAILURE);
    }
    return judge_passes(&record);
}

int main(int argc, char **argv) {
    (void)argc;
    request asked = read_request(argv + 1);
    if (asked.wants_table) {
        return results_print_tables(asked.folder, stdout) ? EXIT_SUCCESS : EXIT_FAILURE;
    }
    refuse_idle_names(&asked);
    machine host = {0};
    fusel_error error;
    if (fusel_context_create(&(fusel_config){.threads = 1}, &host.context, &error) != FUSEL_OK) {
        fprintf(stderr, "fusel_accuracy: %s\n", error.message);
        return EXIT_FAILURE;
    }
    bool passes = true;
    for (const function *subject = functions; subject < functions + function_count; subject++) {
        for (int index = 0; index < FORMAT_DTYPE_COUNT; index++) {
            if (is_wanted(&asked, subject, format_dtypes[index])) {
                passes = report(&host, &asked, subject, format_dtypes[index]) && passes;
                fflush(stdout);
            }
        }
    }
    fusel_context_destroy(host.context);
    return passes ? EXIT_SUCCESS : EXIT_FAILURE;
}
