/* A reduction done the long way round: split, reduce each piece, merge and finish. */
#ifndef GENERAL_PIECES_H
#define GENERAL_PIECES_H

#include "check.h"

/* `unfinished` is SAMESUM_PARTIAL, or SAMESUM_ACCUMULATOR if the result is a float or a double.
   A task with groups stays in one piece, and must not be by keys. */
struct outcome task_run_in_pieces(const struct task *task, const struct backend *row,
                                  samesum_type unfinished);

#endif
