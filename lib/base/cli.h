/* What the programs share: options from a table, --help, --version, and diagnostics. */
#ifndef BASE_CLI_H
#define BASE_CLI_H

#include "base/files.h"

#define GPUSIM_VERSION "0.2.0"

enum {
    CLI_LONG_ONLY = 256, /* number options that have no letter from here */
    CLI_MAX_OPTIONS = 48,
    CLI_MAX_WARNING_KINDS = 64,
};

/* An argument that is called FILE in the help, or is given as @FILE, counts as an input, unless its
 * option is -o or one of the program's `outputs`. */
struct cli_option {
    int key; /* the short option's letter, or CLI_LONG_ONLY + n */
    const char *name;
    const char *argument; /* its name in the help; null if the option takes none */
    const char *help;
};

struct cli_program {
    const char *name;
    const char *operands; /* as in the usage line: "[TRACE...]" */
    const char *summary;
    const char *example;
    const struct cli_option *options; /* ends with a zero row */
    bool options_end_at_operand;      /* for a program that runs another */
    bool operands_are_names;          /* and not inputs */
    int outputs[FILES_MAX_OUTPUTS];   /* the keys of options besides -o that name one */
    /* Called for each option, left to right. */
    bool (*apply)(void *settings, int key, const char *argument, struct error *error);
};

struct cli {
    const struct cli_program *program;
    char **operands;
    int operand_count;
    struct error error;
    struct files files;
    struct warnings warnings; /* prints the first of each kind and counts the rest */
    struct cli_warning_count {
        const char *check;
        uint64_t count;
    } seen[CLI_MAX_WARNING_KINDS];
};

/* Sets up diagnostics without reading any option. */
void cli_init(struct cli *cli, const struct cli_program *program);

/* cli_init, then the options. False means that there is nothing more to do, after --help as after
 * a mistake: go straight to cli_finish. */
MUST_CHECK bool cli_start(struct cli *cli, const struct cli_program *program, int argc, char **argv,
                          void *settings);

/* Prints the count of repeated warnings and `cli->error`, if set, and frees what `cli` holds.
 * Returns the exit status. */
int cli_finish(struct cli *cli);

/* Reads the decimal argument of `option`, which must lie in [least, most]. */
MUST_CHECK bool cli_number(const char *option, const char *text, uint64_t least, uint64_t most,
                           uint64_t *value, struct error *error);

#endif
