// Sorted lists of names, as the summary and the preview show them.
#include "audit/audit.h"

#include "base/escape.h"
#include "base/grouped.h"

void pfz_listing_add(struct pfz_listing *listing, const char *name)
{
	if (*name)
		VEC_PUSH(&listing->names, name);
}

static int compare_names(const void *left, const void *right)
{
	return strcmp(*(const char *const *)left, *(const char *const *)right);
}

size_t pfz_listing_sort(struct pfz_listing *listing)
{
	const char **names = listing->names.at;
	size_t count = 0;
	VEC_SORT(&listing->names, compare_names);
	for (size_t i = 0; i < listing->names.len; i++)
		if (!count || strcmp(names[count - 1], names[i]) != 0)
			names[count++] = names[i];
	return listing->names.len = count;
}

void pfz_listing_count(struct pfz_buf *out, uint64_t count, const char *noun)
{
	pfz_buf_grouped(out, count);
	pfz_buf_printf(out, " %s%s", noun, count == 1 ? "" : "s");
}

void pfz_listing_line(struct pfz_buf *out, const char *indent, const char *text)
{
	pfz_buf_puts(out, indent);
	pfz_escape_visible(out, text);
	pfz_buf_putc(out, '\n');
}

void pfz_listing_sites(struct pfz_buf *out, const struct pfz_policy *policy, const char *indent)
{
	for (unsigned i = 1; i < policy->layer_count; i++)
		pfz_listing_line(out, indent, policy->layers[i].site);
}
