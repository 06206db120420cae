#include "base/nearest.h"

#include <ctype.h>

#include "base/util.h"

#define LONGEST 48

static bool same(char a, char b)
{
	return tolower((unsigned char)a) == tolower((unsigned char)b);
}

// How many letters must be added, dropped, changed or swapped with their neighbour.
static size_t edit_distance(const char *a, size_t a_len, const char *b, size_t b_len)
{
	uint8_t edits[LONGEST + 1][LONGEST + 1] = { 0 };
	for (size_t i = 0; i <= a_len; i++) {
		for (size_t j = 0; j <= b_len; j++) {
			size_t least = i + j;
			if (i && j) {
				least = PFZ_MIN(edits[i - 1][j], edits[i][j - 1]) + 1U;
				size_t changed = edits[i - 1][j - 1] + !same(a[i - 1], b[j - 1]);
				least = PFZ_MIN(least, changed);
			}
			if (i > 1 && j > 1 && same(a[i - 1], b[j - 2]) && same(a[i - 2], b[j - 1]))
				least = PFZ_MIN(least, edits[i - 2][j - 2] + 1U);
			edits[i][j] = (uint8_t)least;
		}
	}
	return edits[a_len][b_len];
}

void pfz_nearest_offer(struct pfz_nearest *nearest, const char *word)
{
	const char *typed = nearest->typed;
	size_t typed_len = strlen(typed), len = strlen(word);
	if (typed_len > LONGEST || len > LONGEST)
		return;
	size_t edits = edit_distance(typed, typed_len, word, len);
	// A word that was cut short or run on ranks between one slip and two.
	bool is_part = PFZ_MIN(typed_len, len) >= 3 &&
		       (pfz_starts_with(word, typed) || pfz_starts_with(typed, word));
	if (!is_part && edits > (typed_len + 1) / 3)
		return;
	size_t cost = is_part && edits > 1 ? LONGEST + edits : edits * LONGEST;
	if (!nearest->best || cost < nearest->cost) {
		nearest->best = word;
		nearest->cost = cost;
	}
}
