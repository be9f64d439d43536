/* The tables of commands and options, the parser that reads by them, and the help they print.
   getopt_long would accept abbreviations, which each new option could then break. */
#include "config.h"

#include "arguments.h"
#include "message.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum group { COMMON = 1, DEVICE = 2, RESULT = 4, READING = 8, OUTPUT = 16 };
enum { REDUCTION = DEVICE | RESULT | READING };

static const struct command commands[] = {
    {"sum", command_reduce, 1, REDUCTION, SAMESUM_SUM, "the sum"},
    {"asum", command_reduce, 1, REDUCTION, SAMESUM_ASUM, "the sum of absolute values"},
    {"sumsq", command_reduce, 1, REDUCTION, SAMESUM_SUMSQ, "the sum of squares"},
    {"nrm2", command_reduce, 1, REDUCTION, SAMESUM_NRM2, "the 2-norm"},
    {"dot", command_reduce, 2, REDUCTION, SAMESUM_DOT, "the dot product"},
    {"count", command_reduce, 1, DEVICE | READING, 0, "how many values are not fill values"},
    {"info", command_info, 0, 0, 0, "what this build and this node can do"},
    {"selftest", command_selftest, 0, DEVICE, 0, "check every instruction set, device and rank"},
    {"tune", command_tune, 0, DEVICE | OUTPUT, 0, "measure and store a device's launch shapes"},
    {0},
};

enum option_id {
    OPTION_DEVICE,
    OPTION_RESULT,
    OPTION_JSON,
    OPTION_RAW,
    OPTION_COLUMN,
    OPTION_DELIMITER,
    OPTION_DECIMAL,
    OPTION_HEADER_LINES,
    OPTION_MISSING,
    OPTION_OUTPUT,
    OPTION_MPI,
    OPTION_NO_MPI,
    OPTION_HELP,
    OPTION_VERSION,
    OPTIONS
};

static const struct option {
    const char *name;
    const char *value; /* null for a flag */
    enum group group;
    const char *summary;
} options[OPTIONS] = {
    [OPTION_DEVICE] = {"--device", "DEVICE", DEVICE, "cpu, gpu, gpu:N or gpu:local"},
    [OPTION_RESULT] = {"--result", "TYPE", RESULT, "f32 or f64"},
    [OPTION_JSON] = {"--json", NULL, COMMON, "print one JSON object"},
    [OPTION_RAW] = {"--raw", "TYPE", READING,
                    "f16 to f64, i8 to i64 or u8 to u64, then le or be if not native"},
    [OPTION_COLUMN] = {"--column", "COLUMN", READING, "a name, a number from 1, or all"},
    [OPTION_DELIMITER] = {"--delimiter", "MARK", READING, "tab, space or a punctuation mark"},
    [OPTION_DECIMAL] = {"--decimal", "MARK", READING, "point or comma"},
    [OPTION_HEADER_LINES] = {"--header-lines", "N", READING, "the number of lines above the data"},
    [OPTION_MISSING] = {"--missing", "TEXT", READING, "what stands for no value, such as NA"},
    [OPTION_OUTPUT] = {"--output", "FILE", OUTPUT, "the tuning file to write"},
    [OPTION_MPI] = {"--mpi", NULL, COMMON, "start MPI, though no launcher is recognised"},
    [OPTION_NO_MPI] = {"--no-mpi", NULL, COMMON, "do not start MPI, even under a launcher"},
    [OPTION_HELP] = {"--help", NULL, COMMON, "print this page"},
    [OPTION_VERSION] = {"--version", NULL, COMMON, "print the version"},
};

static bool command_help(const struct arguments *arguments)
{
    static const char *const operands[MAX_INPUTS + 1] = {"", "INPUT", "INPUT INPUT"};
    enum { WIDTH = 18 };
    (void)arguments;
    if (ranks_self() != 0)
        return true;
    printf("Usage: samesum COMMAND [INPUT [INPUT]] [OPTION]...\n"
           "Exactly rounded reductions, with the same bits on any threads, device or ranks.\n"
           "\nCommands:\n");
    for (const struct command *c = commands; c->name; c++)
        printf("  %s %-*s%s\n", c->name, WIDTH - (int)strlen(c->name), operands[c->inputs],
               c->summary);
    printf("\nInputs:\n"
           "  FILE               text, a .npy array, or raw binary with --raw\n"
           "  FILE:VARIABLE      a NetCDF variable\n"
           "  FILE:COLUMN        a column of text\n"
           "  -                  standard input\n"
           "\nOptions:\n");
    for (const struct option *o = options; o < options + OPTIONS; o++)
        printf("  %s %-*s%s\n", o->name, WIDTH - (int)strlen(o->name), o->value ? o->value : "",
               o->summary);
    printf("\nA floating-point result is printed as the shortest decimal that reads back\n"
           "exactly, then as a hex float. Under mpiexec or srun, the ranks share the input.\n");
    return true;
}

static bool command_version(const struct arguments *arguments)
{
    (void)arguments;
    if (ranks_self() == 0)
        printf("samesum %s\n", samesum_version());
    return true;
}

/* The command line as words, before they are given a meaning. */
struct words {
    const char *option[OPTIONS]; /* the value, the name of a flag, or null */
    const char *operand[1 + MAX_INPUTS];
    int operands;
};

/* Take the option at argv[*i], with its value after '=' or in the next word. */
static bool take_option(struct words *words, int argc, char **argv, int *i)
{
    const char *word = strcmp(argv[*i], "-h") == 0 ? "--help" : argv[*i];
    size_t length = strcspn(word, "=");
    for (int id = 0; id < OPTIONS; id++) {
        const struct option *option = &options[id];
        if (strlen(option->name) != length || strncmp(option->name, word, length) != 0)
            continue;
        if (!option->value) {
            words->option[id] = word;
            return !word[length] || fail("%s takes no value", option->name);
        }
        if (words->option[id])
            return fail("%s is given twice", option->name);
        if (!word[length] && *i + 1 == argc)
            return fail("%s needs a value: %s", option->name, option->summary);
        words->option[id] = word[length] ? word + length + 1 : argv[++*i];
        return true;
    }
    return fail("unknown option '%s'; see samesum --help", word);
}

static bool split(struct words *words, int argc, char **argv)
{
    bool ok = true, more_options = true;
    for (int i = 1; i < argc; i++) {
        const char *word = argv[i];
        if (more_options && strcmp(word, "--") == 0)
            more_options = false;
        else if (more_options && word[0] == '-' && word[1] != '\0' && word[1] != ':')
            ok = take_option(words, argc, argv, &i) && ok;
        else if (words->operands++ < 1 + MAX_INPUTS)
            words->operand[words->operands - 1] = word;
    }
    return ok;
}

static char delimiter_named(const char *name)
{
    if (strcmp(name, "tab") == 0 || strcmp(name, "\\t") == 0)
        return '\t';
    if (strcmp(name, "space") == 0)
        return ' ';
    return (char)(strlen(name) == 1 && strchr("\t !$%&*,/:;=@\\^_|~", name[0]) ? name[0] : 0);
}

/* Returns whether the option can have this value. */
static bool interpret(struct arguments *arguments, enum option_id id, const char *value)
{
    struct input_options *reading = &arguments->reading;
    char *end;
    switch (id) {
    case OPTION_RESULT:
        arguments->result = strcmp(value, "f32") == 0 ? SAMESUM_F32 : SAMESUM_F64;
        return arguments->result == SAMESUM_F32 || strcmp(value, "f64") == 0;
    case OPTION_RAW:
        return element_named(&reading->raw, value);
    case OPTION_DELIMITER:
        reading->delimiter = delimiter_named(value);
        return reading->delimiter != 0;
    case OPTION_DECIMAL:
        reading->decimal = strcmp(value, "comma") == 0 ? ',' : '.';
        return reading->decimal == ',' || strcmp(value, "point") == 0;
    case OPTION_HEADER_LINES:
        reading->header_lines = strtoll(value, &end, 10);
        return end != value && *end == '\0' && reading->header_lines >= 0;
    case OPTION_MISSING:
        return true;
    default:
        return value[0] != '\0';
    }
}

static bool find_command(struct arguments *arguments, const struct words *words)
{
    if (words->operands == 0)
        return fail("no command; try samesum sum FILE, or see samesum --help");
    const struct command *command = commands;
    while (command->name && strcmp(command->name, words->operand[0]) != 0)
        command++;
    if (!command->name)
        return fail("unknown command '%s'; see samesum --help", words->operand[0]);
    if (words->operands - 1 != command->inputs)
        return fail("%s takes %d input%s, not %d%s", command->name, command->inputs,
                    command->inputs == 1 ? "" : "s", words->operands - 1,
                    words->operands == 1 ? "; name a file, or - for standard input" : "");
    arguments->command = command;
    for (int i = 0; i < command->inputs; i++)
        arguments->input[i] = words->operand[1 + i];
    return true;
}

bool arguments_parse(struct arguments *arguments, int argc, char **argv)
{
    static const struct command help = {.run = command_help}, version = {.run = command_version};
    struct words words = {0};
    bool ok = split(&words, argc, argv);
    const char *const *given = words.option;
    *arguments = (struct arguments){
        .reading = {.column = given[OPTION_COLUMN],
                    .missing = given[OPTION_MISSING],
                    .header_lines = -1},
        .device = given[OPTION_DEVICE],
        .output = given[OPTION_OUTPUT],
        .mpi = given[OPTION_MPI] ? USE_MPI_ALWAYS : USE_MPI_IF_LAUNCHED,
        .json = given[OPTION_JSON] != NULL,
    };
    if (given[OPTION_NO_MPI])
        arguments->mpi = USE_MPI_NEVER;
    if (given[OPTION_MPI] && given[OPTION_NO_MPI])
        return fail("--mpi and --no-mpi contradict each other");
    if (given[OPTION_HELP] || given[OPTION_VERSION]) {
        arguments->command = given[OPTION_HELP] ? &help : &version;
        return ok;
    }
    if (!ok || !find_command(arguments, &words))
        return false;
    for (enum option_id id = 0; id < OPTIONS; id++) {
        const struct option *option = &options[id];
        if (given[id] && !(option->group & (COMMON | arguments->command->options)))
            return fail("%s does not take %s", arguments->command->name, option->name);
        if (given[id] && !interpret(arguments, id, given[id]))
            return fail("%s cannot be '%s'; give %s", option->name, given[id], option->summary);
    }
    return true;
}
