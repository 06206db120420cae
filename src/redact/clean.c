#include "redact/clean.h"

#include "profile/removal.h"
#include "profile/shorten.h"
#include "redact/jit.h"

#define MAX_ROUNDS 8

// An imported name, unlike a compiled one, may be a command line.
static const struct pfz_rewrite arguments[] = {
	{ "(^(?:/\\S++|(?:python|node|java|ruby|perl|php|bash|sh)[\\d.]*+) (?![(-]|\\[removed\\]$|.*:\\d++$)| (?=--?[A-Za-z])).*",
	  "$1" PFZ_REMOVED_TEXT, " " },
};

void pfz_cleaner_init(struct pfz_cleaner *cleaner, const struct pfz_policy *policy,
		      const struct pfz_profile *raw)
{
	*cleaner = (struct pfz_cleaner){ .policy = policy,
					 .jit_shapes.table = pfz_jit_shapes,
					 .arguments.table = arguments };
	pfz_scrubber_init(&cleaner->scrubber, raw);
}

void pfz_cleaner_fini(struct pfz_cleaner *cleaner)
{
	pfz_scrubber_fini(&cleaner->scrubber);
	pfz_patterns_fini(&cleaner->jit_shapes);
	pfz_patterns_fini(&cleaner->arguments);
	pfz_buf_fini(&cleaner->name);
	pfz_buf_fini(&cleaner->unscrubbed);
	pfz_buf_fini(&cleaner->spare);
}

// Sets `out` to what the shape of `name` lets through.
static void take_shape(struct pfz_cleaner *cleaner, struct pfz_buf *name, enum pfz_shape shape,
		       struct pfz_buf *out)
{
	const struct pfz_policy *policy = cleaner->policy;
	pfz_buf_cut(out, 0);
	if (shape == PFZ_SHAPE_IMPORTED || shape == PFZ_SHAPE_JIT) {
		pfz_buf_cut(name, pfz_without_offset(span_of_buf(name)).len);
		if (pfz_is_address(span_of_buf(name)))
			return;
	}
	const char *text = pfz_buf_text(name);
	if (shape == PFZ_SHAPE_JIT) {
		AUTO_BUF struct pfz_buf outline = { 0 };
		text = pfz_symbol_outline(&outline, text) ? pfz_buf_text(&outline) : text;
		pfz_jit_identify(&cleaner->jit_shapes, text, pfz_policy_keeps(policy, PFZ_SET_JIT),
				 out, &cleaner->fault);
		if (strcmp(pfz_buf_text(out), pfz_buf_text(name)) != 0)
			cleaner->removed |= PFZ_REMOVAL_BIT(PFZ_REMOVED_JIT_SOURCES);
	} else if (shape <= PFZ_SHAPE_ROOT || pfz_policy_keeps(policy, PFZ_SET_SYMBOLS)) {
		pfz_buf_puts(out, text);
	} else {
		cleaner->removed |= pfz_symbol_shorten(
			out, text, pfz_policy_keeps_least(policy, PFZ_SET_SYMBOLS));
	}
}

// Replaces the name by what its shape lets through. False if that is all of it.
static bool reshape(struct pfz_cleaner *cleaner, enum pfz_shape shape)
{
	size_t len = cleaner->name.len;
	take_shape(cleaner, &cleaner->name, shape, &cleaner->spare);
	pfz_buf_swap(&cleaner->name, &cleaner->spare);
	return len != cleaner->name.len ||
	       strcmp(pfz_buf_text(&cleaner->name), pfz_buf_text(&cleaner->spare)) != 0;
}

// What is caught first in the name, which loses it; or NULL.
static const char *remove_private_text(struct pfz_cleaner *cleaner, bool imported, bool with_files,
				       enum pfz_text_kind kind)
{
	if (imported && pfz_patterns_rewrite(&cleaner->arguments, 0, pfz_buf_text(&cleaner->name),
					     &cleaner->spare, &cleaner->fault)) {
		pfz_buf_swap(&cleaner->name, &cleaner->spare);
		return "a command line";
	}
	const char *caught = pfz_scrub(&cleaner->scrubber, &cleaner->name, kind, &cleaner->fault);
	if (caught || !imported ||
	    !pfz_drop_directories(pfz_buf_text(&cleaner->name), with_files, &cleaner->spare))
		return caught;
	pfz_buf_swap(&cleaner->name, &cleaner->spare);
	return "a directory";
}

static const char *keep_identifier(struct pfz_buf *name)
{
	size_t len = pfz_identifier_length(pfz_buf_text(name));
	if (len == name->len)
		return NULL;
	const char *rest = !len			    ? ""
			   : name->data[len] == ' ' ? " " PFZ_REMOVED_TEXT
						    : PFZ_REMOVED_TEXT;
	pfz_buf_cut(name, len);
	pfz_buf_puts(name, rest);
	return "text that is no identifier";
}

static bool scrub(struct pfz_cleaner *cleaner, enum pfz_shape shape, enum pfz_text_kind kind)
{
	bool odd_stays = shape != PFZ_SHAPE_IMPORTED || pfz_policy_keeps_odd_text(cleaner->policy);
	if (!cleaner->caught) {
		pfz_buf_cut(&cleaner->unscrubbed, 0);
		pfz_buf_puts(&cleaner->unscrubbed, pfz_buf_text(&cleaner->name));
	}
	const char *caught = remove_private_text(
		cleaner, shape == PFZ_SHAPE_IMPORTED || shape == PFZ_SHAPE_ROOT, odd_stays, kind);
	enum pfz_removal what = caught ? PFZ_REMOVED_PRIVATE_TEXT : PFZ_REMOVED_ODD_TEXT;
	if (!caught && !odd_stays)
		caught = keep_identifier(&cleaner->name);
	cleaner->removed |= caught ? PFZ_REMOVAL_BIT(what) : 0;
	cleaner->caught = cleaner->caught ? cleaner->caught : caught;
	return caught != NULL;
}

const char *pfz_clean(struct pfz_cleaner *cleaner, const char *name, enum pfz_shape shape,
		      enum pfz_text_kind kind)
{
	cleaner->removed = 0;
	cleaner->caught = NULL;
	pfz_buf_cut(&cleaner->name, 0);
	pfz_buf_puts(&cleaner->name, name);
	// Taking one thing out can bring another together, so go on until nothing changes.
	bool changed = true;
	for (int round = 0; changed && round < MAX_ROUNDS; round++) {
		changed = reshape(cleaner, shape);
		if (changed || !round || cleaner->caught)
			changed |= scrub(cleaner, shape, kind);
	}
	if (!cleaner->caught)
		pfz_buf_cut(&cleaner->unscrubbed, 0);
	if (changed || cleaner->fault.code != PFZ_OK)
		pfz_buf_cut(&cleaner->name, 0);
	return pfz_buf_text(&cleaner->name);
}
