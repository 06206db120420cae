#include "symbols/scopes.h"

#include "symbols/demangle.h"

#define MAX_LINKS 16
#define MAX_SCOPES 64
#define LANGUAGE_CPP_17 0x2a
#define LANGUAGE_CPP_20 0x2b

// Moves to the entry that `die` is an instance or the definition of.
static bool follow(struct pfz_die *die)
{
	return pfz_die_follow(die, DW_AT_abstract_origin, die) ||
	       pfz_die_follow(die, DW_AT_specification, die);
}

// An entry inherits the attributes of those that it refers to.
static const char *text_of(struct pfz_die die, unsigned attribute)
{
	const char *text = pfz_die_text(&die, attribute);
	for (int links = 0; !text && links < MAX_LINKS && follow(&die); links++)
		text = pfz_die_text(&die, attribute);
	return text;
}

const char *pfz_die_name(const struct pfz_die *die)
{
	return text_of(*die, DW_AT_name);
}

const char *pfz_die_symbol(const struct pfz_die *die)
{
	const char *symbol = text_of(*die, DW_AT_linkage_name);
	return symbol ? symbol : text_of(*die, DW_AT_MIPS_linkage_name);
}

struct pfz_die pfz_die_declaration(struct pfz_die die)
{
	for (int links = 0; links < MAX_LINKS; links++)
		if (!follow(&die))
			break;
	return die;
}

enum pfz_language pfz_die_language(const struct pfz_die *die)
{
	switch (die->unit->language) {
	case DW_LANG_C89:
	case DW_LANG_C:
	case DW_LANG_C99:
	case DW_LANG_C11:
		return PFZ_LANGUAGE_C;
	case DW_LANG_C_plus_plus:
	case DW_LANG_C_plus_plus_03:
	case DW_LANG_C_plus_plus_11:
	case DW_LANG_C_plus_plus_14:
	case LANGUAGE_CPP_17:
	case LANGUAGE_CPP_20:
		return PFZ_LANGUAGE_CPP;
	default:
		return PFZ_LANGUAGE_OTHER;
	}
}

// Finds the last child of `parent` that starts at or before `offset`.
static bool find_child(struct pfz_die parent, uint64_t offset, struct pfz_die *child)
{
	bool found = false;
	for (uint32_t depth = 0; pfz_die_next(&parent, !found, &depth) && parent.offset <= offset;
	     found = true)
		*child = parent;
	return found;
}

// An entry does not know its parent, but lies between that and the parent's next sibling.
static bool find_scope(const struct pfz_die *die, struct pfz_die *scope)
{
	struct pfz_die at, child;
	bool found = false;
	if (!pfz_die_at(die->unit->dwarf, die->unit->root, &at))
		return false;
	for (; find_child(at, die->offset, &child); at = child) {
		int tag = at.shape.tag;
		if (tag != DW_TAG_compile_unit && tag != DW_TAG_partial_unit &&
		    tag != DW_TAG_lexical_block) {
			*scope = at;
			found = true;
		}
		if (child.offset == die->offset)
			return found;
	}
	return false;
}

// As the demangler would write it, as far as the entry tells.
static void put_scope(struct pfz_buf *out, const struct pfz_die *scope)
{
	const char *name = pfz_die_name(scope);
	int tag = scope->shape.tag;
	pfz_buf_puts(out, name			    ? name
			  : tag == DW_TAG_namespace ? "(anonymous namespace)"
						    : "{unnamed type}");
	pfz_buf_puts(out, tag == DW_TAG_subprogram ? "()::" : "::");
}

void pfz_die_scoped_name(struct pfz_buf *out, const struct pfz_die *declaration)
{
	const char *name = pfz_die_name(declaration), *outer_symbol = NULL;
	struct pfz_die scopes[MAX_SCOPES], found;
	const struct pfz_die *inner = declaration;
	size_t count = 0;
	if (!name)
		return;
	while (count < MAX_SCOPES && find_scope(inner, &found)) {
		outer_symbol = found.shape.tag == DW_TAG_subprogram ? pfz_die_symbol(&found) : NULL;
		if (outer_symbol)
			break;
		scopes[count] = pfz_die_declaration(found);
		inner = &scopes[count++];
	}
	if (outer_symbol) {
		pfz_demangle(out, outer_symbol);
		pfz_buf_puts(out, "::");
	}
	while (count)
		put_scope(out, &scopes[--count]);
	pfz_buf_puts(out, name);
}
