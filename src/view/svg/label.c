// The end of "a::b<T>::c" says more than its start, and the class more than its arguments. So the
// arguments go first, then the outer scopes, then the end of the class.
#include "view/svg/label.h"

#include "profile/shorten.h"
#include "view/quote.h"

#define SHORTEST_CLASS 4 // columns, with its ellipsis

// The first "::" outside brackets, or NULL.
static char *scope_end(char *name)
{
	for (int depth = 0; *name; name++) {
		depth += (strchr("<({", *name) != NULL) - (strchr(">)}", *name) != NULL);
		if (depth == 0 && pfz_starts_with(name, "::"))
			return name;
	}
	return NULL;
}

static void write_scoped(struct pfz_buf *out, char *name, size_t columns)
{
	size_t len = strlen(name);
	for (char *end; len > columns && (end = scope_end(name)); name = end + 2) {
		len -= (size_t)(end + 2 - name);
		if (len + 2 + SHORTEST_CLASS <= columns && !scope_end(end + 2)) {
			*end = '\0';
			pfz_quote_xml(out, name, columns - len - 2);
			pfz_buf_puts(out, "::");
			columns = len;
		}
	}
	pfz_quote_xml(out, name, columns);
}

void pfz_svg_label(struct pfz_buf *out, const char *name, size_t columns)
{
	AUTO_BUF struct pfz_buf bare = { 0 };
	if (strlen(name) > columns && strstr(name, "::"))
		(void)pfz_symbol_shorten(&bare, name, true);
	out->failed |= bare.failed;
	if (bare.len)
		write_scoped(out, bare.data, columns);
	else
		pfz_quote_xml(out, name, columns);
}
