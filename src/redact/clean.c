#include "redact/clean.h"

#include "profile/removal.h"
#include "profile/shorten.h"
#include "redact/jit.h"

#define MAX_ROUNDS 8

#define GENERATED_MARK " (eval)" // stands where a script's name would, if the code had none

enum row {
	ARGUMENTS,
	GENERATED,
};

static const struct pfz_rewrite rewrites[] = {
	// An imported name, unlike a compiled one, may be a command line.
	[ARGUMENTS] = { "(^(?:/\\S++|(?:python|node|java|ruby|perl|php|bash|sh)[\\d.]*+) (?![(-]|\\[removed\\]$|.*:\\d++$)| (?=--?[A-Za-z])).*",
	  "$1" PFZ_REMOVED_TEXT, " " },
	// The signs that a function was compiled from a string at run time, and not from a source file.
	[GENERATED] = {
		// V8: a line in no script, or in one that stands for evaluated text.
		" \\(?:[1-9]\\d*+(?::\\d++)?\\)?$|[ (](?:evalmachine\\.|\\[eval\\]|\\[stdin\\]|REPL\\d|data:|blob:|eval at )|"
		// Python, and others that put a word in angle brackets for a file.
		"(?:^|[^:]:|[ (])<(?!frozen |built-in|unknown>|native>)[^<>]{1,200}+>(?:$|:\\d|(?<=^<string>|^<stdin>):|(?<=<string>|<stdin>)\\))|"
		// Ruby, PHP and Lua.
		"[ @(]\\((?:eval|irb)[) ]|eval\\(\\)'d code|\\[string \"|"
		// The JVM's compilers of XSLT, JavaScript, Python, Groovy and Clojure.
		"die[./]verwandlung[./]|nashorn[./]internal[./]scripts[./][^ ]{0,200}?eval|python[./]pycode[./]|"
		"(?:^L?| )[Ss]cript\\d++[.$;:]|\\$eval\\d|"
		// .NET's dynamic methods and scripts.
		"dynamicClass::(?!IL_STUB|lambda_method|InvokeStub)|Submission#\\d",
		"" },
};

void pfz_cleaner_init(struct pfz_cleaner *cleaner, const struct pfz_policy *policy,
		      const struct pfz_profile *raw)
{
	*cleaner = (struct pfz_cleaner){ .policy = policy,
					 .jit_shapes.table = pfz_jit_shapes,
					 .rewrites.table = rewrites };
	pfz_scrubber_init(&cleaner->scrubber, raw);
}

void pfz_cleaner_fini(struct pfz_cleaner *cleaner)
{
	pfz_scrubber_fini(&cleaner->scrubber);
	pfz_patterns_fini(&cleaner->jit_shapes);
	pfz_patterns_fini(&cleaner->rewrites);
	pfz_buf_fini(&cleaner->name);
	pfz_buf_fini(&cleaner->unscrubbed);
	pfz_buf_fini(&cleaner->spare);
}

bool pfz_is_generated(struct pfz_cleaner *cleaner, const char *name, const char *clean)
{
	// What is left may be a word of the language's own, such as (anonymous) or <module>.
	if (!*clean || *clean == '(' || (*clean == '<' && pfz_ends_with(clean, ">")))
		return false;
	AUTO_BUF struct pfz_buf whole = { 0 }, unused = { 0 };
	pfz_buf_add(&whole, name, pfz_without_offset(span_of(name)).len);
	return pfz_patterns_rewrite(&cleaner->rewrites, GENERATED, pfz_buf_text(&whole), &unused,
				    &cleaner->fault);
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
		// Without the mark, a tighter policy could not tell such a name later.
		if (pfz_policy_keeps(policy, PFZ_SET_GENERATED_FUNCTIONS) &&
		    pfz_policy_keeps(policy, PFZ_SET_JIT) &&
		    pfz_is_generated(cleaner, text, pfz_buf_text(out)) &&
		    !pfz_is_generated(cleaner, out->data, out->data))
			pfz_buf_puts(out, GENERATED_MARK);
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
	if (imported &&
	    pfz_patterns_rewrite(&cleaner->rewrites, ARGUMENTS, pfz_buf_text(&cleaner->name),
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
