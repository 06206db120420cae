#include "redact/clean.h"

#include "profile/removal.h"
#include "profile/shorten.h"
#include "redact/jit.h"

#define MAX_ROUNDS 6

bool pfz_cleaner_init(struct pfz_cleaner *cleaner, const struct pfz_policy *policy,
		      const struct pfz_profile *raw, struct pfz_error *err)
{
	*cleaner = (struct pfz_cleaner){ .policy = policy, .jit_shapes.table = pfz_jit_shapes };
	return pfz_net_init(&cleaner->net, raw) || pfz_fail_nomem(err);
}

void pfz_cleaner_fini(struct pfz_cleaner *cleaner)
{
	pfz_net_fini(&cleaner->net);
	pfz_patterns_fini(&cleaner->jit_shapes);
	pfz_buf_fini(&cleaner->name);
	pfz_buf_fini(&cleaner->unsifted);
	pfz_buf_fini(&cleaner->spare);
}

// The length of `name` without an offset into the function: "f+0x1a", or "f + 26".
static size_t without_offset(const char *name)
{
	const char *plus = strrchr(name, '+');
	if (!plus || plus == name)
		return strlen(name);
	const char *number = plus + 1 + (plus[1] == ' ');
	bool hex = pfz_starts_with(number, "0x");
	size_t digits = strspn(number, hex ? "0123456789abcdefABCDEFx" : "0123456789");
	bool spaced = plus[1] == ' ' && plus[-1] == ' ';
	if (!digits || number[digits] || !(hex || spaced))
		return strlen(name);
	return plus - name - spaced;
}

// An address in place of a name may be a word of the process's memory.
static bool is_address(const char *name)
{
	name += *name == '[';
	bool prefixed = name[0] == '0' && (name[1] | 0x20) == 'x';
	name += prefixed ? 2 : 0;
	size_t digits = strspn(name, "0123456789abcdefABCDEF");
	if (name[digits + (name[digits] == ']')])
		return false;
	return prefixed ? digits > 0 : digits >= 8 && strpbrk(name, "0123456789");
}

// Sets `out` to what the shape of `name` lets through.
static void take_shape(struct pfz_cleaner *cleaner, struct pfz_buf *name, enum pfz_shape shape,
		       struct pfz_buf *out)
{
	const struct pfz_policy *policy = cleaner->policy;
	pfz_buf_cut(out, 0);
	if (shape == PFZ_SHAPE_IMPORTED || shape == PFZ_SHAPE_JIT) {
		pfz_buf_cut(name, without_offset(pfz_buf_text(name)));
		if (is_address(pfz_buf_text(name)))
			return;
	}
	const char *text = pfz_buf_text(name);
	if (shape == PFZ_SHAPE_JIT) {
		AUTO_BUF struct pfz_buf outline = { 0 };
		text = pfz_symbol_outline(&outline, text) ? pfz_buf_text(&outline) : text;
		pfz_jit_identify(&cleaner->jit_shapes, text, pfz_policy_keeps(policy, PFZ_SET_JIT),
				 out, &cleaner->fault);
		out->failed |= outline.failed;
		if (strcmp(pfz_buf_text(out), pfz_buf_text(name)) != 0)
			cleaner->removed |= PFZ_REMOVAL_BIT(PFZ_REMOVED_JIT_SOURCES);
	} else if (shape == PFZ_SHAPE_PLAIN || pfz_policy_keeps(policy, PFZ_SET_SYMBOLS)) {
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

static bool sift(struct pfz_cleaner *cleaner, enum pfz_text_kind kind)
{
	if (!cleaner->caught) {
		pfz_buf_cut(&cleaner->unsifted, 0);
		pfz_buf_puts(&cleaner->unsifted, pfz_buf_text(&cleaner->name));
	}
	const char *caught = pfz_net_sift(&cleaner->net, &cleaner->name, kind, &cleaner->fault);
	if (caught && !cleaner->caught) {
		cleaner->caught = caught;
		cleaner->removed |= PFZ_REMOVAL_BIT(PFZ_REMOVED_PRIVATE_TEXT);
	}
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
			changed |= sift(cleaner, kind);
	}
	if (!cleaner->caught)
		pfz_buf_cut(&cleaner->unsifted, 0);
	if (cleaner->name.failed || cleaner->spare.failed || cleaner->unsifted.failed)
		pfz_error_set(&cleaner->fault, PFZ_NOMEM, "out of memory");
	if (changed || cleaner->fault.code != PFZ_OK)
		pfz_buf_cut(&cleaner->name, 0);
	return pfz_buf_text(&cleaner->name);
}
