// Growable arrays: `VEC(uint32_t) ids = { 0 };`, VEC_PUSH(&ids, 7), then free(ids.at).
#ifndef PFZ_BASE_VEC_H
#define PFZ_BASE_VEC_H

#include "base/util.h"

#define VEC(type)                                                                                  \
	struct {                                                                                   \
		type *at;                                                                          \
		size_t len, cap;                                                                   \
	}

// Room for `want` items in all.
#define VEC_RESERVE(vec, want)                                                                     \
	((want) <= (vec)->cap                                                                      \
		 ? (void)0                                                                         \
		 : pfz_vec_grow(&(vec)->at, &(vec)->cap, (want), sizeof(__typeof__(*(vec)->at))))

#define VEC_PUSH(vec, ...)                                                                         \
	(VEC_RESERVE(vec, (vec)->len + 1), (vec)->at[(vec)->len] = (__VA_ARGS__),                  \
	 (void)++(vec)->len)

#define VEC_SORT(vec, compare)                                                                     \
	pfz_sort((vec)->at, (vec)->len, sizeof(__typeof__(*(vec)->at)), compare)

// `at` is the first member, so freeing through the array's own address frees the items.
#define AUTO_VEC AUTO_FREE

void pfz_vec_grow(void *items, size_t *cap, size_t want, size_t item_size);

#endif
