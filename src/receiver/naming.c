#include "receiver/naming.h"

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

struct module_state {
	bool looked_for;
	struct pfz_binary binary;
};

struct naming {
	struct pfz_locator locator;
	struct module_state *modules;
	size_t module_count;
};

static void naming_fini(struct naming *naming)
{
	for (size_t i = 0; naming->modules && i < naming->module_count; i++)
		pfz_binary_close(&naming->modules[i].binary);
	free(naming->modules);
	pfz_locator_fini(&naming->locator);
}

// The build-id comes from a stranger, and becomes part of paths and of a command to copy.
static bool can_be_named(const struct pfz_profile *profile, uint32_t frame)
{
	const char *id = pfz_text(profile, pfz_frame_module(profile, frame)->build_id);
	size_t len = strspn(id, "0123456789abcdef");
	return profile->frames.at[frame].start != PFZ_NO_START && len >= 4 &&
	       len < PFZ_BUILD_ID_TEXT && !id[len];
}

// Whether any file was found.
static bool find_files(struct naming *naming, const struct pfz_profile *profile)
{
	bool found = false;
	for (uint32_t frame = 0; frame < profile->frames.len; frame++) {
		struct module_state *module = &naming->modules[profile->frames.at[frame].module];
		if (module->looked_for || !can_be_named(profile, frame))
			continue;
		module->looked_for = true;
		struct pfz_wanted wanted = {
			.path = "",
			.build_id = pfz_text(profile, pfz_frame_module(profile, frame)->build_id)
		};
		pfz_binary_open(&module->binary, &naming->locator, &wanted, NULL);
		found |= module->binary.functions.all.len > 0;
	}
	return found;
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
	const struct naming *naming = context;
	const struct pfz_frame *frame = &from->frames.at[id];
	const struct pfz_binary *binary = &naming->modules[frame->module].binary;
	if (frame->start == PFZ_NO_START || !pfz_binary_any(binary))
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

static bool lacks_names(const struct naming *naming, size_t module)
{
	const struct module_state *state = &naming->modules[module];
	return state->looked_for && (!pfz_binary_any(&state->binary) || state->binary.exports_only);
}

static void list_needs(const struct naming *naming, const struct pfz_profile *from,
		       struct pfz_profile *to)
{
	AUTO_BUF struct pfz_buf list = { 0 };
	size_t count = 0;
	for (size_t i = 0; i < naming->module_count; i++) {
		const struct pfz_module *module = &from->modules.at[i];
		if (!lacks_names(naming, i) || ++count > MAX_LISTED)
			continue;
		pfz_buf_printf(&list, "\n    debuginfod-find debuginfo %s   # ",
			       pfz_text(from, module->build_id));
		// A line break in a name would end the shell's comment.
		AUTO_BUF struct pfz_buf name = { 0 };
		pfz_escape_visible(&name, pfz_text(from, module->name));
		pfz_buf_printf(&list, "%.60s", pfz_buf_text(&name));
	}
	if (count > MAX_LISTED)
		pfz_buf_printf(&list, "\n    and %zu more, %s", count - MAX_LISTED,
			       pfz_wording(PFZ_WHY_MORE_MODULES));
	if (list.failed)
		pfz_profile_out_of_memory(to);
	if (count)
		pfz_profile_warn(to, "%s:%s", pfz_wording(PFZ_WHY_DEBUG_FILES),
				 pfz_buf_text(&list));
}

bool pfz_name_from_debug_files(struct pfz_profile **profile, const char *const *debug_dirs,
			       struct pfz_error *err)
{
	AUTO(naming_fini) struct naming naming = { .module_count = (*profile)->modules.len };
	if (!pfz_locator_init(&naming.locator, NULL, debug_dirs, err))
		return false;
	naming.modules = pfz_array(naming.module_count, sizeof(*naming.modules));
	if (!naming.modules)
		return pfz_fail_nomem(err);
	AUTO_PROFILE struct pfz_profile *named = NULL;
	if (find_files(&naming, *profile)) {
		named = pfz_profile_map(*profile, name_frame, &naming, err);
		if (!named || !lift_truncation(named, err))
			return false;
	}
	list_needs(&naming, *profile, named ? named : *profile);
	if (!pfz_trouble_check(&naming.locator.trouble, err) ||
	    !pfz_profile_check(named ? named : *profile, err))
		return false;
	if (named) {
		pfz_profile_free(*profile);
		*profile = TAKE(named);
	}
	return true;
}
