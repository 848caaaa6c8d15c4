/* Allocation that ends the command with a message instead of failing, and growable arrays. */
#ifndef SONDE_UTIL_MEMORY_H
#define SONDE_UTIL_MEMORY_H

#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/param.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

/* The memory is zeroed. */
void *memory_alloc(size_t count, size_t size) __attribute__((returns_nonnull));
/* The same for a hash table. A fresh page that is read before it is written faults twice, and interrupts other threads.
 */
void *memory_alloc_slots(size_t count, size_t size) __attribute__((returns_nonnull));
void *memory_resize(void *block, size_t count, size_t size) __attribute__((returns_nonnull));
char *memory_strdup(const char *text) __attribute__((returns_nonnull));
char *memory_printf(const char *format, ...) __attribute__((format(printf, 1, 2), returns_nonnull));

/* From now on, freed memory stays with the process for reuse, which spares it page faults, until memory_trim(). */
void memory_keep_freed(void);
/* Gives freed memory back to the system. */
void memory_trim(void);

/* A zeroed ARRAY is empty. Growing moves the items. The macros evaluate `array` more than once. */
#define ARRAY(type) \
	struct { \
		type *items; \
		size_t count, capacity; \
	}

/* NOLINTBEGIN(bugprone-sizeof-expression): items may be pointers. */
#define ARRAY_RESERVE(array, wanted) \
	((wanted) > (array).capacity \
			? (void) ((array).items = memory_grow((array).items, &(array).capacity, wanted, sizeof(*(array).items))) \
			: (void) 0)

/* Appends a value, which must not refer to the array's count. */
#define ARRAY_PUSH(array, ...) (ARRAY_RESERVE(array, (array).count + 1), (array).items[(array).count++] = (__VA_ARGS__))

/* A pointer to the item at `index`, after adding zeroed items up to it: a table by dense id. */
#define ARRAY_AT(array, index) \
	((size_t) (index) >= (array).count ? (void) ((array).items = memory_extend((array).items, &(array).count, \
													 &(array).capacity, (size_t) (index) + 1, sizeof(*(array).items))) \
									   : (void) 0, \
		&(array).items[index])

/* Appends all items of another array, and frees that. */
#define ARRAY_MOVE(to, from) \
	(ARRAY_RESERVE(to, (to).count + (from).count), \
		memory_move((to).items, (to).count, (from).items, (from).count, sizeof(*(to).items)), \
		(to).count += (from).count, ARRAY_FREE(from))

/* Declares a pointer to each item in turn. The array must not grow meanwhile. */
#define ARRAY_EACH(item, array) \
	for (__typeof__(*(array).items) *(item) = (array).items; (item) && (item) < (array).items + (array).count; (item)++)

#define ARRAY_SORT(array, compare) \
	((array).count > 1 ? qsort((array).items, (array).count, sizeof(*(array).items), compare) : (void) 0)
/* NOLINTEND(bugprone-sizeof-expression) */

#define ARRAY_FREE(array) (free((void *) (array).items), (array).items = NULL, (array).count = (array).capacity = 0)

/* -1, 0 or 1, for sorting. */
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

/* Stops at INT64_MAX, or at its negative. */
static inline void sum_add(int64_t *sum, int64_t value)
{
	if (__builtin_add_overflow(*sum, value, sum)) {
		*sum = value > 0 ? INT64_MAX : -INT64_MAX;
	}
}

void memory_move(void *to, size_t at, const void *from, size_t count, size_t size);
void *memory_grow(void *items, size_t *capacity, size_t wanted, size_t size) __attribute__((returns_nonnull));
void *memory_extend(void *items, size_t *count, size_t *capacity, size_t wanted, size_t size)
	__attribute__((returns_nonnull));

/* For qsort(). */
static inline int compare_int64(const void *left, const void *right)
{
	return COMPARE(*(const int64_t *) left, *(const int64_t *) right);
}

#endif
