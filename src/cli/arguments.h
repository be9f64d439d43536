/* The command line, and the commands that it can name. */
#ifndef SAMESUM_CLI_ARGUMENTS_H
#define SAMESUM_CLI_ARGUMENTS_H

#include "input.h"
#include "ranks.h"

struct arguments {
    const struct command *command;
    const char *input[MAX_INPUTS];
    struct input_options reading;
    const char *device; /* null for the command's default */
    const char *output;
    samesum_type result; /* 0 for the type that suits the inputs */
    enum use_mpi mpi;
    bool json;
};

/* Every rank runs a command, and rank 0 prints. */
struct command {
    const char *name;
    bool (*run)(const struct arguments *);
    int inputs;
    unsigned options; /* the groups of options that it takes */
    samesum_op op;    /* 0 for count, and for commands that read no input */
    const char *summary;
};

/* Sets `mpi` even when it fails, so that a job reports a mistake once. */
bool arguments_parse(struct arguments *arguments, int argc, char **argv);

bool command_reduce(const struct arguments *arguments);
bool command_info(const struct arguments *arguments);
bool command_selftest(const struct arguments *arguments);
bool command_tune(const struct arguments *arguments);

#endif
