/* For sums that the reader does not bound, as it does a profile's totals. */
#ifndef SONDE_STORE_SUM_H
#define SONDE_STORE_SUM_H

#include <stdint.h>

/* Stops at INT64_MAX. Neither number is negative. */
static inline void sum_add(int64_t *sum, int64_t value)
{
	*sum = value < INT64_MAX - *sum ? *sum + value : INT64_MAX;
}

#endif
