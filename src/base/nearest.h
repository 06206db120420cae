// Finding the word that someone meant to type.
#ifndef PFZ_BASE_NEAREST_H
#define PFZ_BASE_NEAREST_H

#include <stddef.h>

// Set `typed`, leave the rest zero, and offer every word that would have been right.
struct pfz_nearest {
	const char *typed;
	const char *best; // NULL while nothing is near enough
	size_t cost;
};

void pfz_nearest_offer(struct pfz_nearest *nearest, const char *word);

#endif
