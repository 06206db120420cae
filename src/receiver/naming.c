// Giving unnamed code its names from the receiver's debug files.
#include "receiver/pipeline.h"

#include <stdio.h>

#include "base/escape.h"
#include "profile/copy.h"
#include "profile/entry.h"
#include "profile/locations.h"
#include "profile/removal.h"
#include "profile/shorten.h"
#include "rules/rules.h"
#include "symbols/alias.h"
#include "symbols/demangle.h"
#include "symbols/inlines.h"

#define MAX_LISTED 8
// A signal trampoline's entry in the unwind table starts just before its code.
#define TRAMPOLINE_LEAD 4

struct debug_file {
	struct pfz_binary binary;
	struct pfz_inlines *inlines; // once an offset needs them, if the file has DWARF
	bool has_starts;
	uint64_t unnamed; // the running samples whose innermost unnamed function is in it
	const char *build_id;
	char module[64]; // visible text
};

struct pfz_namer {
	struct pfz_locator locator;
	struct pfz_intern build_ids;
	VEC(struct debug_file *) files; // by build-id
	// Inline frames change what every view shows, so they come only if folders were given.
	bool reads_offsets;
};

struct pfz_namer *pfz_namer_new(const char *const *debug_dirs, struct pfz_error *err)
{
	struct pfz_namer *namer = pfz_array(1, sizeof(*namer));
	namer->reads_offsets = debug_dirs && *debug_dirs;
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
		pfz_inlines_free(namer->files.at[i]->inlines);
		pfz_binary_close(&namer->files.at[i]->binary);
		free(namer->files.at[i]);
	}
	free(namer->files.at);
	pfz_intern_fini(&namer->build_ids);
	pfz_locator_fini(&namer->locator);
	free(namer);
}

// The build-id comes from a stranger, and becomes part of paths and of a command to copy.
static bool has_build_id(const struct pfz_profile *profile, uint32_t frame)
{
	const char *id = pfz_text(profile, pfz_frame_module(profile, frame)->build_id);
	size_t len = strspn(id, "0123456789abcdef");
	return len >= 4 && len < PFZ_BUILD_ID_TEXT && !id[len];
}

static struct debug_file *find_file(struct pfz_namer *namer, const struct pfz_profile *profile,
				    const struct pfz_module *module)
{
	const char *build_id = pfz_text(profile, module->build_id);
	uint32_t id = pfz_intern_add(&namer->build_ids, build_id, strlen(build_id));
	if (id < namer->files.len)
		return namer->files.at[id];
	// A line break in a name would end the shell's comment.
	AUTO_BUF struct pfz_buf name = { 0 };
	pfz_escape_visible(&name, pfz_text(profile, module->name));
	struct debug_file *file = pfz_array(1, sizeof(*file));
	VEC_PUSH(&namer->files, file);
	file->build_id = pfz_intern_text(&namer->build_ids, id);
	snprintf(file->module, sizeof(file->module), "%.60s", pfz_buf_text(&name));
	pfz_binary_open(&file->binary, &namer->locator,
			&(struct pfz_wanted){ .path = "", .build_id = file->build_id }, NULL);
	return file;
}

// Shortens the name as the bundle's policy would have, so that it equals the names in the bundle.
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
	return pfz_profile_string(to, pfz_buf_text(&name));
}

static uint32_t name_frame(struct pfz_profile *to, const struct pfz_profile *from, uint32_t id,
			   void *context)
{
	struct debug_file *const *files = context;
	const struct pfz_frame *frame = &from->frames.at[id];
	const struct pfz_binary *binary =
		files[frame->module] ? &files[frame->module]->binary : NULL;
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
				   .origin = PFZ_ORIGIN_SYMBOL,
				   .flags = frame->flags & PFZ_LOCATION_FLAGS,
				   .location = frame->location };
	named.location.file = pfz_copy_string(to, from, frame->location.file);
	uint32_t alias = plain.len ? add_name(to, from, &plain) : named.name;
	named.alias = alias == named.name ? PFZ_NO_TEXT : alias;
	return pfz_profile_frame(to, named);
}

static struct pfz_source_location location_of(struct pfz_profile *profile,
					      const struct pfz_source_line *line)
{
	return pfz_location_in_file(profile, span_of(line->path ? line->path : ""), line->line);
}

// The node for a call of `id` from `parent`: where its offset is known, that of its innermost
// inlined function.
static uint32_t call_at_line(struct debug_file *const *files, struct pfz_profile *profile,
			     uint32_t parent, uint32_t id)
{
	const struct pfz_frame frame = profile->frames.at[id];
	const struct debug_file *file = files[frame.module];
	struct pfz_inline_stack found;
	if (!frame.location.offset || !file || !file->inlines)
		return pfz_profile_node(profile, parent, id);
	pfz_inlines_at(file->inlines, pfz_binary_any(&file->binary)->base + frame.location.offset,
		       &found);
	if (found.count || found.lines[0].path)
		id = pfz_frame_at(profile, id, location_of(profile, &found.lines[found.count]), 0);
	uint32_t node = pfz_profile_node(profile, parent, id);
	for (size_t i = found.count; i-- > 0;) {
		AUTO_BUF struct pfz_buf name = { 0 };
		pfz_demangle(&name, found.names[i]);
		struct pfz_frame inlined = { .name = add_name(profile, profile, &name),
					     .module = frame.module,
					     .origin = PFZ_ORIGIN_SYMBOL,
					     .flags = PFZ_FRAME_INLINE };
		inlined.location = location_of(profile, &found.lines[i]);
		node = pfz_profile_node(profile, node, pfz_profile_frame(profile, inlined));
	}
	return node;
}

// Moves each stack to new nodes with lines for offsets, which leaves the profile fit only to be
// copied.
static bool read_offsets(struct debug_file *const *files, struct pfz_profile *profile,
			 struct pfz_error *err)
{
	size_t count = profile->tree.nodes.len;
	AUTO_FREE uint32_t *moved = pfz_array(count, sizeof(*moved));
	for (size_t i = 1; i < count; i++) {
		struct pfz_node node = profile->tree.nodes.at[i];
		moved[i] = call_at_line(files, profile, moved[node.parent], node.key);
	}
	for (size_t i = 0; i < profile->stacks.len; i++)
		profile->stacks.at[i].node = moved[profile->stacks.at[i].node];
	return pfz_profile_check(profile, err);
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

struct available {
	bool names, lines;
};

// Fills `files`, by module.
static void find_files(struct pfz_namer *namer, const struct pfz_profile *profile,
		       struct debug_file **files, struct available *found)
{
	for (uint32_t id = 0; id < profile->frames.len; id++) {
		const struct pfz_frame *frame = &profile->frames.at[id];
		bool has_start = frame->start != PFZ_NO_START,
		     has_offset = namer->reads_offsets && frame->location.offset;
		struct debug_file *file = files[frame->module];
		if (!(has_start || has_offset) || (!file && !has_build_id(profile, id)))
			continue;
		file = files[frame->module] =
			file ? file : find_file(namer, profile, pfz_frame_module(profile, id));
		if (has_offset && !file->inlines)
			file->inlines = pfz_inlines_new(&namer->locator,
							pfz_binary_dwarf(&file->binary), true);
		file->has_starts |= has_start;
		found->names |= has_start && file->binary.functions.all.len;
		found->lines |= has_offset && file->inlines;
	}
}

static void count_unnamed(const struct pfz_profile *profile, struct debug_file *const *files)
{
	AUTO_FREE uint32_t *modules = pfz_array(profile->tree.nodes.len, sizeof(*modules));
	for (size_t i = 1; i < profile->tree.nodes.len; i++) {
		const struct pfz_node *node = &profile->tree.nodes.at[i];
		const struct pfz_frame *frame = &profile->frames.at[node->key];
		modules[i] = frame->start == PFZ_NO_START ? modules[node->parent] : frame->module;
	}
	for (size_t i = 0; i < profile->stacks.len; i++) {
		const struct pfz_stack *stack = &profile->stacks.at[i];
		struct debug_file *file = files[modules[stack->node]];
		bool waits = stack->node != PFZ_ROOT &&
			     pfz_is_wait_marker(pfz_frame_name(
				     profile, profile->tree.nodes.at[stack->node].key));
		if (file && !waits)
			file->unnamed = pfz_add_saturating(file->unnamed, stack->samples);
	}
}

bool pfz_name_from_debug_files(struct pfz_namer *namer, struct pfz_profile **profile,
			       struct pfz_error *err)
{
	AUTO_FREE struct debug_file **files = pfz_array((*profile)->modules.len, sizeof(void *));
	struct available found = { 0 };
	find_files(namer, *profile, files, &found);
	count_unnamed(*profile, files);
	if ((found.lines && !read_offsets(files, *profile, err)) ||
	    !pfz_trouble_check(&namer->locator.trouble, err))
		return false;
	if (!found.names && !found.lines)
		return true;
	AUTO_PROFILE struct pfz_profile *named = pfz_profile_map(*profile, name_frame, files, err);
	if (!named || !lift_truncation(named, err))
		return false;
	// Applying no rules copies the profile without the frames that no stack uses any more.
	struct pfz_profile *result =
		found.lines ? pfz_rules_apply(&(struct pfz_rules){ 0 }, named, NULL, err)
			    : TAKE(named);
	if (!result)
		return false;
	pfz_profile_free(*profile);
	*profile = result;
	return true;
}

static int most_unnamed_first(const void *left, const void *right)
{
	const struct debug_file *a = *(struct debug_file *const *)left,
				*b = *(struct debug_file *const *)right;
	return a->unnamed != b->unnamed ? PFZ_COMPARE(b->unnamed, a->unnamed)
					: strcmp(a->build_id, b->build_id);
}

void pfz_namer_advise(const struct pfz_namer *namer, bool in_full, struct pfz_buf *out)
{
	AUTO_VEC VEC(struct debug_file *) missing = { 0 };
	for (size_t i = 0; i < namer->files.len; i++) {
		struct debug_file *file = namer->files.at[i];
		if (file->has_starts &&
		    (!pfz_binary_any(&file->binary) || file->binary.exports_only))
			VEC_PUSH(&missing, file);
	}
	VEC_SORT(&missing, most_unnamed_first);
	pfz_buf_cut(out, 0);
	if (missing.len)
		pfz_buf_puts(
			out,
			in_full ? "some code has no names until --debug-dir holds the debug files with these build-ids.\n  To fetch them for --debug-dir ~/.cache/debuginfod_client, the most needed first:"
				: "some code has no names until --debug-dir holds its debug files; --info says which");
	for (size_t i = 0; in_full && i < PFZ_MIN(missing.len, MAX_LISTED); i++)
		pfz_buf_printf(out, "\n    debuginfod-find debuginfo %s   # %s",
			       missing.at[i]->build_id, missing.at[i]->module);
	if (in_full && missing.len > MAX_LISTED)
		pfz_buf_printf(out, "\n    and %zu more, which --info lists",
			       missing.len - MAX_LISTED);
}
