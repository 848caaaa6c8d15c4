/* Finds who keeps the memory of PHP's heap. Only in a copy of the process, whose engine it leaves unfit to run. */
#ifndef SONDE_RETAINERS_H
#define SONDE_RETAINERS_H

#include "tracer.h"

/* Fills in the paths and the keepers, and returns how much of the heap is resident. `script` may be code that has run
 * and is on no frame any more, or NULL. */
size_t sonde_retainers_find(sonde_retention *to, sonde_samples samples, const zend_op_array *script);

#endif
