#include "symbols/scopes.h"

#include <dwarf.h>

#include "symbols/demangle.h"

#define MAX_LINKS 16
#define MAX_SCOPES 64
#define LANGUAGE_CPP_17 0x2a
#define LANGUAGE_CPP_20 0x2b

static const char *text_of(Dwarf_Die *die, unsigned attribute)
{
	Dwarf_Attribute value;
	return dwarf_formstring(dwarf_attr_integrate(die, attribute, &value));
}

const char *pfz_die_symbol(Dwarf_Die *die)
{
	const char *symbol = text_of(die, DW_AT_linkage_name);
	return symbol ? symbol : text_of(die, DW_AT_MIPS_linkage_name);
}

Dwarf_Die pfz_die_declaration(Dwarf_Die die)
{
	for (int links = 0; links < MAX_LINKS; links++) {
		Dwarf_Attribute link;
		Dwarf_Die next;
		if ((!dwarf_attr(&die, DW_AT_abstract_origin, &link) &&
		     !dwarf_attr(&die, DW_AT_specification, &link)) ||
		    !dwarf_formref_die(&link, &next))
			break;
		die = next;
	}
	return die;
}

enum pfz_language pfz_die_language(Dwarf_Die *die)
{
	Dwarf_Die unit;
	switch (dwarf_diecu(die, &unit, NULL, NULL) ? dwarf_srclang(&unit) : -1) {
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

// An entry does not know its parent, but lies between that and the parent's next sibling.
static bool find_scope(Dwarf_Die *die, Dwarf_Die *scope)
{
	Dwarf_Off wanted = dwarf_dieoffset(die);
	Dwarf_Die at, next;
	bool found = false;
	if (!dwarf_diecu(die, &at, NULL, NULL))
		return false;
	while (dwarf_child(&at, &next) == 0 && dwarf_dieoffset(&next) <= wanted) {
		int tag = dwarf_tag(&at);
		if (tag != DW_TAG_compile_unit && tag != DW_TAG_partial_unit &&
		    tag != DW_TAG_lexical_block) {
			*scope = at;
			found = true;
		}
		do
			at = next;
		while (dwarf_siblingof(&at, &next) == 0 && dwarf_dieoffset(&next) <= wanted);
		if (dwarf_dieoffset(&at) == wanted)
			return found;
	}
	return false;
}

// As the demangler would write it, as far as the entry tells.
static void put_scope(struct pfz_buf *out, Dwarf_Die *scope)
{
	const char *name = text_of(scope, DW_AT_name);
	int tag = dwarf_tag(scope);
	pfz_buf_puts(out, name			    ? name
			  : tag == DW_TAG_namespace ? "(anonymous namespace)"
						    : "{unnamed type}");
	pfz_buf_puts(out, tag == DW_TAG_subprogram ? "()::" : "::");
}

void pfz_die_scoped_name(struct pfz_buf *out, Dwarf_Die *declaration)
{
	const char *name = text_of(declaration, DW_AT_name), *outer_symbol = NULL;
	Dwarf_Die scopes[MAX_SCOPES], *inner = declaration, found;
	size_t count = 0;
	if (!name)
		return;
	while (count < MAX_SCOPES && find_scope(inner, &found)) {
		outer_symbol =
			dwarf_tag(&found) == DW_TAG_subprogram ? pfz_die_symbol(&found) : NULL;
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
