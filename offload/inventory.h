/* Asks the drivers which GPUs there are, to say why a device cannot be used. */
#ifndef OFFLOAD_INVENTORY_H
#define OFFLOAD_INVENTORY_H

#include "samesum.h"

/* Whether it is safe to launch on one of OpenMP's `devices`. The runtime leaves out a GPU that
   nothing has an image for without a word, and aborts on one that only the program has one for. */
samesum_status inventory_check(int number, int devices);

#endif
