#include "receiver/naming.h"

#include <stdio.h>

#include "base/escape.h"
#include "base/hints.h"
#include "profile/copy.h"
#include "profile/entry.h"
#include "profile/removal.h"
#include "profile/shorten.h"
#include "symbols/alias.h"
#include "symbols/demangle.h"

#define MAX_LISTED 8
// A signal trampoline's entry in the unwind table starts just before its code.
#define TRAMPOLINE_LEAD 4

struct debug_file {
	struct pfz_binary binary;
	const char *build_id;
	char module[64]; // visible text
};

struct pfz_namer {
	struct pfz_locator locator;
	struct pfz_intern build_ids;
	VEC(struct debug_file *) files; // by build-id
};

struct pfz_namer *pfz_namer_new(const char *const *debug_dirs, struct pfz_error *err)
{
	struct pfz_namer *namer = calloc(1, sizeof(*namer));
	if (!namer) {
		pfz_error_set(err, PFZ_NOMEM, "out of memory");
		return NULL;
	}
	if (pfz_locator_init(&namer->locator, NULL, debug_dirs, err))
		return namer;
	pfz_namer_free(namer);
	return NULL;
}

void pfz_namer_free(struct pfz_namer *namer)
{
	if (!namer)
		return;
	for (size_t i = 0; i < namer->files.len; i++) {
		pfz_binary_close(&namer->files.at[i]->binary);
		free(namer->files.at[i]);
	}
	free(namer->files.at);
	pfz_intern_fini(&namer->build_ids);
	pfz_locator_fini(&namer->locator);
	free(namer);
}

// The build-id comes from a stranger, and becomes part of paths and of a command to copy.
static bool can_be_named(const struct pfz_profile *profile, uint32_t frame)
{
	const char *id = pfz_text(profile, pfz_frame_module(profile, frame)->build_id);
	size_t len = strspn(id, "0123456789abcdef");
	return profile->frames.at[frame].start != PFZ_NO_START && len >= 4 &&
	       len < PFZ_BUILD_ID_TEXT && !id[len];
}

// NULL when memory runs out.
static const struct pfz_binary *find_file(struct pfz_namer *namer,
					  const struct pfz_profile *profile,
					  const struct pfz_module *module)
{
	const char *build_id = pfz_text(profile, module->build_id);
	uint32_t id = pfz_intern_add(&namer->build_ids, build_id, strlen(build_id));
	if (id < namer->files.len)
		return &namer->files.at[id]->binary;
	// A line break in a name would end the shell's comment.
	AUTO_BUF struct pfz_buf name = { 0 };
	pfz_escape_visible(&name, pfz_text(profile, module->name));
	struct debug_file *file = calloc(1, sizeof(*file));
	if (id == PFZ_NONE || name.failed || !file || !VEC_PUSH(&namer->files, file)) {
		free(file);
		return NULL;
	}
	file->build_id = pfz_intern_text(&namer->build_ids, id);
	snprintf(file->module, sizeof(file->module), "%.60s", pfz_buf_text(&name));
	pfz_binary_open(&file->binary, &namer->locator,
			&(struct pfz_wanted){ .path = "", .build_id = file->build_id }, NULL);
	return &file->binary;
}

// As the bundle's policy would have had it, so that it is one function with those that it named.
static uint32_t add_name(struct pfz_profile *to, const struct pfz_profile *from,
			 const struct pfz_buf *whole)
{
	const char *policy = pfz_text(from, from->about.policy);
	AUTO_BUF struct pfz_buf name = { 0 };
	if (strcmp(policy, "internal") == 0 &&
	    !(from->about.removed & PFZ_REMOVAL_BIT(PFZ_REMOVED_PARAMETERS)))
		pfz_buf_puts(&name, pfz_buf_text(whole));
	else
		pfz_symbol_shorten(&name, pfz_buf_text(whole), strcmp(policy, "strict") == 0);
	if (whole->failed || name.failed)
		pfz_profile_out_of_memory(to);
	return pfz_profile_string(to, pfz_buf_text(&name));
}

static uint32_t name_frame(struct pfz_profile *to, const struct pfz_profile *from, uint32_t id,
			   void *context)
{
	const struct pfz_binary *const *binaries = context;
	const struct pfz_frame *frame = &from->frames.at[id];
	const struct pfz_binary *binary = binaries[frame->module];
	if (frame->start == PFZ_NO_START || !binary || !pfz_binary_any(binary))
		return pfz_copy_frame(to, from, id);
	uint64_t address = pfz_binary_any(binary)->base + frame->start;
	const struct pfz_symbol *symbol = pfz_symbols_find(&binary->functions, address);
	const struct pfz_symbol *next =
		pfz_symbols_find(&binary->functions, address + TRAMPOLINE_LEAD);
	if (next && (!symbol || symbol->address != address) &&
	    (strstr(next->name, "restore") || strstr(next->name, "sigreturn")))
		symbol = next;
	if (!symbol || !symbol->name[0] ||
	    (binary->exports_only && !(symbol->flags & PFZ_SYMBOL_SIZED)))
		return pfz_copy_frame(to, from, id);
	AUTO_BUF struct pfz_buf name = { 0 };
	AUTO_BUF struct pfz_buf plain = { 0 };
	pfz_demangle(&name, symbol->name);
	pfz_put_plain_name(&plain, binary, symbol);
	struct pfz_frame named = { .name = add_name(to, from, &name),
				   .module = pfz_copy_module(to, from, frame->module),
				   .origin = PFZ_ORIGIN_SYMBOL };
	uint32_t alias = plain.len || plain.failed ? add_name(to, from, &plain) : named.name;
	named.alias = alias == named.name ? PFZ_NO_TEXT : alias;
	return pfz_profile_frame(to, named);
}

static bool is_truncation(const struct pfz_profile *profile, uint32_t frame)
{
	return profile->frames.at[frame].origin == PFZ_ORIGIN_MARKER &&
	       strcmp(pfz_frame_name(profile, frame), PFZ_MARK_TRUNCATED) == 0;
}

// A stack may turn out to hold an entry point, and so not to be truncated after all. Such stacks
// move to a twin of their node, which hangs from the root.
static bool lift_truncation(struct pfz_profile *profile, struct pfz_error *err)
{
	size_t count = profile->tree.nodes.len;
	AUTO_FREE struct twin {
		uint32_t node;
		bool truncated, has_entry;
	} *twins = pfz_array(count, sizeof(*twins));
	if (!twins)
		return pfz_fail_nomem(err);
	for (size_t i = 1; i < count; i++) {
		struct pfz_node node = profile->tree.nodes.at[i];
		struct twin above = twins[node.parent];
		twins[i].truncated =
			above.truncated || (node.depth == 1 && is_truncation(profile, node.key));
		if (!above.truncated)
			continue;
		twins[i].node = pfz_profile_node(profile, above.node, node.key);
		twins[i].has_entry =
			above.has_entry || pfz_starts_thread(pfz_frame_name(profile, node.key));
	}
	uint64_t *broken = &profile->about.figures[PFZ_FIGURE_BROKEN_CHAIN];
	for (size_t i = 0; i < profile->stacks.len; i++) {
		struct pfz_stack *stack = &profile->stacks.at[i];
		if (twins[stack->node].has_entry) {
			stack->node = twins[stack->node].node;
			*broken -= PFZ_MIN(*broken, stack->samples);
		}
	}
	// Copying joins the stacks that have become equal.
	return pfz_profile_check(profile, err) && pfz_profile_remap(profile, NULL, NULL, err);
}

bool pfz_name_from_debug_files(struct pfz_namer *namer, struct pfz_profile **profile,
			       struct pfz_error *err)
{
	const struct pfz_profile *from = *profile;
	AUTO_FREE const struct pfz_binary **binaries = pfz_array(from->modules.len, sizeof(void *));
	bool found = false;
	if (!binaries)
		return pfz_fail_nomem(err);
	for (uint32_t frame = 0; frame < from->frames.len; frame++) {
		const struct pfz_binary **binary = &binaries[from->frames.at[frame].module];
		if (*binary || !can_be_named(from, frame))
			continue;
		*binary = find_file(namer, from, pfz_frame_module(from, frame));
		if (!*binary)
			return pfz_fail_nomem(err);
		found |= (*binary)->functions.all.len > 0;
	}
	if (!pfz_trouble_check(&namer->locator.trouble, err))
		return false;
	if (!found)
		return true;
	AUTO_PROFILE struct pfz_profile *named = pfz_profile_map(from, name_frame, binaries, err);
	if (!named || !lift_truncation(named, err))
		return false;
	pfz_profile_free(*profile);
	*profile = TAKE(named);
	return true;
}

void pfz_namer_advise(const struct pfz_namer *namer, bool in_full, struct pfz_buf *out)
{
	size_t count = 0;
	pfz_buf_cut(out, 0);
	for (size_t i = 0; i < namer->files.len; i++) {
		const struct debug_file *file = namer->files.at[i];
		if (pfz_binary_any(&file->binary) && !file->binary.exports_only)
			continue;
		if (!count++)
			pfz_buf_puts(out, in_full ? pfz_wording(PFZ_WHY_DEBUG_FILES)
						  : pfz_wording(PFZ_WHY_DEBUG_FILES_BRIEF));
		if (in_full && count <= MAX_LISTED)
			pfz_buf_printf(out, "\n    debuginfod-find debuginfo %s   # %s",
				       file->build_id, file->module);
	}
	if (in_full && count > MAX_LISTED)
		pfz_buf_printf(out, "\n    and %zu more, %s", count - MAX_LISTED,
			       pfz_wording(PFZ_WHY_MORE_MODULES));
}
