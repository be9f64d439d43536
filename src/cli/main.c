/* The samesum command: start the ranks, run a command, and leave with one status on all of them. */
#include "config.h"

#include "arguments.h"
#include "message.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { EXIT_USAGE = 2 };

static bool flush_output(void)
{
    return (fflush(stdout) == 0 && !ferror(stdout)) ||
           fail("cannot write to standard output: %s", strerror(errno));
}

int main(int argc, char **argv)
{
    /* The command's inner steps depend on its ranks, and would get into a job's own trace. */
    (void)unsetenv("SAMESUM_TRACE");
    (void)signal(SIGPIPE, SIG_IGN);
    (void)unsetenv("SAMESUM_MODE"); /* the command is always exact */
    struct arguments arguments;
    bool understood = arguments_parse(&arguments, argc, argv);
    bool started = ranks_start(arguments.mpi);

    int status = EXIT_FAILURE;
    if (!ranks_agree(understood)) {
        status = EXIT_USAGE;
    } else if (started) {
        bool ok = arguments.command->run(&arguments);
        if (ranks_agree(flush_output() && ok))
            status = EXIT_SUCCESS;
    }
    /* Before any rank can exit, which may make the launcher kill the rest. */
    failure_print();
    ranks_stop();
    return status;
}
