// The kernel's list of its symbols, as in /proc/kallsyms or System.map.
#include "base/ascii.h"
#include "base/lines.h"
#include "symbols/kernel.h"

#define MAX_SYMBOLS (8U << 20)
#define MAX_NAME 1024
#define USUAL_LINE 40
#define PAGE 4096U

void pfz_kallsyms_fini(struct pfz_kallsyms *kallsyms)
{
	pfz_symbols_fini(&kallsyms->code);
	pfz_intern_fini(&kallsyms->modules);
	*kallsyms = (struct pfz_kallsyms){ 0 };
}

const char *pfz_kallsyms_module(const struct pfz_kallsyms *kallsyms,
				const struct pfz_symbol *symbol)
{
	return symbol->group ? pfz_intern_text(&kallsyms->modules, symbol->group - 1U) : "";
}

static void note_landmark(struct pfz_kallsyms *kallsyms, const char *name, uint64_t address)
{
	if (strcmp(name, "_text") == 0)
		kallsyms->text = address;
	else if (strcmp(name, "_stext") == 0)
		kallsyms->stext = address;
	else if (strcmp(name, "_etext") == 0)
		kallsyms->etext = address;
}

// "ADDRESS TYPE NAME", and perhaps "[MODULE]".
static void read_line(struct pfz_kallsyms *kallsyms, char *line, size_t len)
{
	char *at = line, *end = line + len;
	uint64_t address = 0;
	// Digits and letters come in no order, so a branch between them would be guessed wrong.
	for (; pfz_is(*at, PFZ_HEX); at++)
		address = address << 4 | (unsigned)((*at & 15) + 9 * (*at >> 6));
	if (at == line || end - at < 4 || at[0] != ' ' || at[2] != ' ')
		return;
	kallsyms->hidden = !address && !kallsyms->code.all.len;
	char type = at[1], *name = at + 3;
	char *module =
		end[-1] == ']' || end[-1] == ' ' ? memchr(name, '[', (size_t)(end - name)) : NULL;
	size_t name_len = module || end[-1] == ' ' ? strcspn(name, " \t") : (size_t)(end - name);
	name[name_len] = '\0';
	if (name[0] == '_' && name_len <= 6 && !module)
		note_landmark(kallsyms, name, address);
	// "$x" marks a kind of content on ARM, and "__pfx_" the padding before a function on x86.
	if (!address || ((type | 0x20) != 't' && (type | 0x20) != 'w') || name[0] == '$' ||
	    name_len > MAX_NAME || (name_len >= 6 && memcmp(name, "__pfx_", 6) == 0))
		return;
	uint32_t group =
		module ? pfz_intern_add(&kallsyms->modules, module + 1, strcspn(module + 1, "]"))
		       : 0;
	struct pfz_symbol symbol = {
		.address = address,
		.name = pfz_arena_copy(&kallsyms->code.names, name, name_len),
		.flags = type == 'T'   ? PFZ_SYMBOL_GLOBAL | PFZ_SYMBOL_STRONG
			 : type == 't' ? PFZ_SYMBOL_STRONG
				       : 0,
		.group = (uint16_t)(module ? PFZ_MIN(group + 1, UINT16_MAX) : 0),
	};
	pfz_symbols_add(&kallsyms->code, symbol);
}

// A symbol runs to the next. The last of a module gets about a page, and an end mark nothing.
static void fill_sizes(struct pfz_kallsyms *kallsyms)
{
	const struct pfz_symbol *next = NULL;
	for (size_t i = kallsyms->code.all.len; i-- > 0;) {
		struct pfz_symbol *symbol = &kallsyms->code.all.at[i];
		bool last_alias =
			i + 1 == kallsyms->code.all.len || symbol[1].address != symbol->address;
		if (last_alias && i + 1 < kallsyms->code.all.len)
			next = &symbol[1];
		// perf gives only the last of several aliases a size, and so shows that one.
		symbol->flags |= last_alias ? PFZ_SYMBOL_SIZED : 0;
		bool followed = next && next->group == symbol->group;
		uint64_t size = followed ? next->address - symbol->address
					 : 2 * PAGE - symbol->address % PAGE;
		symbol->size =
			symbol->address == kallsyms->etext ? 0 : (uint32_t)PFZ_MIN(size, 1U << 20);
	}
}

bool pfz_kallsyms_read(struct pfz_kallsyms *kallsyms, struct pfz_source *source,
		       struct pfz_error *err)
{
	AUTO_LINES struct pfz_lines lines = { .source = source };
	VEC_RESERVE(&kallsyms->code.all, PFZ_MIN(source->size / USUAL_LINE, 1U << 19));
	while (pfz_lines_next(&lines, err)) {
		if (lines.number > MAX_SYMBOLS)
			return pfz_fail(err, PFZ_LIMIT, "more lines than the limit of %u",
					MAX_SYMBOLS);
		read_line(kallsyms, lines.text, lines.len);
	}
	if (lines.failed)
		return false;
	pfz_symbols_finish(&kallsyms->code);
	fill_sizes(kallsyms);
	return true;
}
