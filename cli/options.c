/* Sorts arguments into options, the expression and the operands, by one table that also gives the help. */
#include "cli/options.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

enum { CHOICES_CAPACITY = 128, HELP_COLUMN = 30 };

typedef struct option_value {
    const char *text;
    int choice; /* its index, if the option has choices */
} option_value;

typedef struct option {
    const char *name;
    unsigned group;
    const char *placeholder;             /* for a free value */
    const char *(*choice)(size_t index); /* for one of a list, which ends in NULL */
    bool (*set)(cli_options *options, option_value value, cli_failure *failure);
    const char *help;
} option;

const char *options_device_name(size_t index) {
    static const char *const names[] = {
        [FUSEL_DEVICE_CPU] = "cpu", [FUSEL_DEVICE_INTERP] = "interp", [FUSEL_DEVICE_METAL] = "metal", NULL};
    return names[index];
}

static const char *promotion_choice(size_t index) {
    static const char *const names[] = {
        [FUSEL_PROMOTION_NUMPY] = "numpy", [FUSEL_PROMOTION_TORCH] = "torch", NULL};
    return names[index];
}

static const char *rounding_choice(size_t index) {
    static const char *const names[] = {[FUSEL_ROUNDING_ONCE] = "once", [FUSEL_ROUNDING_EACH] = "each", NULL};
    return names[index];
}

static const char *stage_choice(size_t index) {
    return fusel_stage_name((fusel_stage)index);
}

static bool set_file(cli_options *options, option_value value, cli_failure *failure) {
    if (options->expression_path) {
        return FAIL_CALL(failure, "-f is given twice");
    }
    options->expression_path = value.text;
    return true;
}

static bool names_another_format(const char *path) {
    static const char *const extensions[] = {".csv", ".json", ".npz", ".pt", ".tsv", ".txt"};
    const char *dot = strrchr(path, '.');
    for (size_t index = 0; dot && index < COUNT_OF(extensions); index++) {
        if (strcasecmp(dot, extensions[index]) == 0) {
            return true;
        }
    }
    return false;
}

static bool add_output(cli_options *options, option_value value, cli_failure *failure) {
    if (strcmp(value.text, "-") == 0 || names_another_format(value.text)) {
        return FAIL_CALL(failure, "-o saves an .npy file, not '%s'; without -o, the values go to stdout",
                         value.text);
    }
    if (options->output_count == FUSEL_MAX_OUTPUTS) {
        return FAIL_CALL(failure, "more than %d outputs", FUSEL_MAX_OUTPUTS);
    }
    options->output_paths[options->output_count++] = value.text;
    return true;
}

static bool set_threads(cli_options *options, option_value value, cli_failure *failure) {
    char *end = NULL;
    long threads = strtol(value.text, &end, 10);
    if (*end != '\0' || threads < 1 || threads > INT_MAX) {
        return FAIL_CALL(failure, "--threads takes a whole number from 1 up, not '%s'", value.text);
    }
    options->config.threads = (int)threads;
    return true;
}

/* Defines the setter of an option that needs no check of its own. */
#define PLAIN_SETTER(name, field, source)                                                                    \
    static bool name(cli_options *options, option_value value, cli_failure *failure) {                       \
        (void)failure;                                                                                       \
        options->field = source;                                                                             \
        return true;                                                                                         \
    }

PLAIN_SETTER(set_stage, stage, (fusel_stage)value.choice)
PLAIN_SETTER(set_device, call.device, (fusel_device)value.choice)
PLAIN_SETTER(set_promotion, call.promotion, (fusel_promotion)value.choice)
PLAIN_SETTER(set_rounding, call.rounding, (fusel_rounding)value.choice)
PLAIN_SETTER(set_target, config.target, value.text)
PLAIN_SETTER(set_name, name, value.text)
PLAIN_SETTER(set_folder, folder, value.text)

static const option table[] = {
    {"-f", OPTIONS_JOB, "FILE", NULL, set_file, "read the expression, or dumped IR, from FILE (- is stdin)"},
    {"-o", OPTIONS_OUTPUT, "FILE.npy", NULL, add_output,
     "save an output; give one for each, or none to print"},
    {"--name", OPTIONS_EXPORT, "NAME", NULL, set_name, "the name of the function and of its files"},
    {"-o", OPTIONS_EXPORT, "FOLDER", NULL, set_folder, "where to save the files"},
    {"--stage", OPTIONS_STAGE, NULL, stage_choice, set_stage, "what to show"},
    {"--device", OPTIONS_JOB | OPTIONS_DEVICE, NULL, options_device_name, set_device, "where to run"},
    {"--promotion", OPTIONS_JOB, NULL, promotion_choice, set_promotion, "whose rules give the dtypes"},
    {"--rounding", OPTIONS_JOB, NULL, rounding_choice, set_rounding,
     "round f16 and bf16 at the output, or after each op"},
    {"--target", OPTIONS_CONTEXT, "CPU", NULL, set_target, "an LLVM CPU name (default: this CPU)"},
    {"--threads", OPTIONS_CONTEXT, "N", NULL, set_threads, "the most threads to use (default: all CPUs)"},
};

/* The placeholder, or the choices with bars between them. */
static void describe_value(const option *entry, char text[CHOICES_CAPACITY]) {
    snprintf(text, CHOICES_CAPACITY, "%s", entry->choice ? "" : entry->placeholder);
    for (size_t index = 0; entry->choice && entry->choice(index); index++) {
        size_t used = strlen(text);
        snprintf(text + used, CHOICES_CAPACITY - used, "%s%s", index > 0 ? "|" : "", entry->choice(index));
    }
}

static bool apply(const option *entry, const char *text, cli_options *options, cli_failure *failure) {
    char expected[CHOICES_CAPACITY];
    describe_value(entry, expected);
    if (!text || !text[0]) {
        return FAIL_CALL(failure, "%s needs a value: %s", entry->name, expected);
    }
    size_t index = 0;
    while (entry->choice && entry->choice(index) && strcmp(entry->choice(index), text) != 0) {
        index++;
    }
    if (entry->choice && !entry->choice(index)) {
        return FAIL_CALL(failure, "%s takes %s, not '%s'", entry->name, expected, text);
    }
    return entry->set(options, (option_value){text, (int)index}, failure);
}

/* Of two options with one name, the one that the command accepts. */
static const option *find_option(const char *argument, unsigned accepted) {
    const option *found = NULL;
    size_t length = strncmp(argument, "--", 2) == 0 ? strcspn(argument, "=") : strlen(argument);
    for (size_t index = 0; index < COUNT_OF(table); index++) {
        if (strlen(table[index].name) == length && strncmp(table[index].name, argument, length) == 0) {
            found = found && (found->group & accepted) ? found : &table[index];
        }
    }
    return found;
}

/* `-x` and `--x * 2` are expressions, but `--thread` is a mistake. */
static bool looks_like_long_option(const char *argument) {
    size_t length = strspn(argument, "-abcdefghijklmnopqrstuvwxyz");
    return length > strlen("--x") && strncmp(argument, "--", 2) == 0 &&
           (argument[length] == '\0' || argument[length] == '=');
}

typedef struct positionals {
    const char *items[1 + FUSEL_MAX_INPUTS];
    size_t count;
} positionals;

static bool too_many_operands(cli_failure *failure) {
    return FAIL_CALL(failure, "more than %d operands", FUSEL_MAX_INPUTS);
}

static bool sort_arguments(const char *const *arguments, unsigned accepted, cli_options *options,
                           positionals *rest, cli_failure *failure) {
    bool takes_options = true;
    while (*arguments && !options->wants_help) {
        const char *argument = *arguments++;
        const option *entry = takes_options ? find_option(argument, accepted) : NULL;
        if (entry) {
            const char *equals = strchr(argument, '=');
            if (!(entry->group & accepted)) {
                return FAIL_CALL(failure, "%s does not apply to this command", entry->name);
            }
            if (!apply(entry, equals ? equals + 1 : *arguments++, options, failure)) {
                return false;
            }
        } else if (takes_options && strcmp(argument, "--") == 0) {
            takes_options = false;
        } else if (takes_options && (strcmp(argument, "--help") == 0 || strcmp(argument, "-h") == 0)) {
            options->wants_help = true;
        } else if (takes_options && looks_like_long_option(argument)) {
            return FAIL_CALL(failure, "unknown option '%s'", argument);
        } else if ((accepted & OPTIONS_CLEAR) && strcmp(argument, "clear") == 0) {
            options->clears = true;
        } else if (!(accepted & OPTIONS_JOB)) {
            return FAIL_CALL(failure, "unexpected argument '%s'", argument);
        } else if (rest->count == COUNT_OF(rest->items)) {
            return too_many_operands(failure);
        } else {
            rest->items[rest->count++] = argument;
        }
    }
    return true;
}

/* Only now is it known whether -f, which may come last, stands in for the first positional argument. */
static bool assign_positionals(const positionals *rest, cli_options *options, cli_failure *failure) {
    size_t next = 0;
    if (!options->expression_path) {
        if (rest->count == 0) {
            return FAIL_CALL(failure, "no expression is given");
        }
        options->expression = rest->items[next++];
    }
    if (rest->count - next > FUSEL_MAX_INPUTS) {
        return too_many_operands(failure);
    }
    for (; next < rest->count; next++) {
        if (rest->items[next][0] == '-') {
            return FAIL_CALL(failure, "unknown option '%s'", rest->items[next]);
        }
        options->operands[options->operand_count++] = rest->items[next];
    }
    return true;
}

bool options_parse(const char *const *arguments, unsigned accepted, cli_options *options,
                   cli_failure *failure) {
    *options = (cli_options){.config.cache_dir = accepted & OPTIONS_NO_DISK_CACHE ? "" : NULL,
                             .needs_values = !(accepted & OPTIONS_NO_VALUES)};
    positionals rest = {0};
    return sort_arguments(arguments, accepted, options, &rest, failure) &&
           (options->wants_help || !(accepted & OPTIONS_JOB) || assign_positionals(&rest, options, failure));
}

static void print_option(FILE *stream, const option *entry) {
    char value[CHOICES_CAPACITY];
    describe_value(entry, value);
    int width = fprintf(stream, "  %s %s", entry->name, value);
    if (width >= HELP_COLUMN) {
        fputc('\n', stream);
        width = 0;
    }
    fprintf(stream, "%*s%s", HELP_COLUMN - width, "", entry->help);
    if (entry->choice) {
        fprintf(stream, " (default: %s)", entry->choice(0));
    }
    fputc('\n', stream);
}

void options_print_help(FILE *stream, unsigned accepted) {
    fputs(accepted & ~(unsigned)OPTIONS_CLEAR ? "\nOptions:\n" : "", stream);
    for (size_t index = 0; index < COUNT_OF(table); index++) {
        if (table[index].group & accepted) {
            print_option(stream, &table[index]);
        }
    }
}
