/* cmocka, with the headers that it needs before it. */
#ifndef SONDE_UNIT_H
#define SONDE_UNIT_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

/* For property tests, which include recording/random.h. */
#define PICK(random, array) ((array)[sonde_random_next(random) % SONDE_COUNT(array)])

#endif
