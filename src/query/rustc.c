#include "query/rustc.h"

#include "profile/copy.h"

#define WORD_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"

// The innermost query of a stack.
struct level {
	uint32_t node;	 // in the new profile
	uint32_t opener; // the name of the frame that started it
};

// The query's frame in `to`, or PFZ_NONE.
static uint32_t query_of(struct pfz_profile *to, const struct pfz_profile *from, uint32_t id)
{
	static const struct {
		const char *prefix, *suffix;
	} shapes[] = {
		{ "rustc::ty::maps::<impl rustc::ty::maps::queries::", ">::force" },
		{ "rustc::ty::maps::__query_compute::", "" },
		{ "rustc_query_impl::query_impl::", "" },
	};
	const char *name = pfz_frame_name(from, id);
	for (size_t i = 0; i < PFZ_COUNT(shapes); i++) {
		if (!pfz_starts_with(name, shapes[i].prefix) ||
		    !pfz_ends_with(name, shapes[i].suffix))
			continue;
		name += strlen(shapes[i].prefix);
		struct pfz_frame frame = { .name = pfz_profile_bytes(to, name,
								     strspn(name, WORD_CHARACTERS)),
					   .origin = PFZ_ORIGIN_SYMBOL };
		return frame.name == PFZ_NO_TEXT ? PFZ_NONE : pfz_profile_frame(to, frame);
	}
	return PFZ_NONE;
}

static bool copy_queries(struct pfz_profile *to, const struct pfz_profile *from,
			 struct pfz_error *err)
{
	AUTO_FREE uint32_t *queries = pfz_array(from->frames.len, sizeof(*queries));
	AUTO_FREE struct level *levels = pfz_array(from->tree.nodes.len, sizeof(*levels));
	for (uint32_t frame = 0; frame < from->frames.len; frame++)
		queries[frame] = query_of(to, from, frame);
	levels[PFZ_ROOT].node = pfz_profile_node(
		to, PFZ_ROOT, pfz_profile_named(to, "main()", PFZ_NO_MODULE, PFZ_ORIGIN_SYMBOL));
	for (size_t i = 1; i < from->tree.nodes.len; i++) {
		const struct pfz_node *node = &from->tree.nodes.at[i];
		struct level above = levels[i] = levels[node->parent];
		uint32_t query = queries[node->key], name = from->frames.at[node->key].name;
		// One run of a query has several frames. It runs anew where the first comes again.
		if (query != PFZ_NONE &&
		    (query != to->tree.nodes.at[above.node].key || name == above.opener))
			levels[i] = (struct level){ pfz_profile_node(to, above.node, query), name };
	}
	for (size_t i = 0; i < from->stacks.len; i++) {
		struct pfz_stack stack = from->stacks.at[i];
		stack.thread = pfz_copy_thread(to, from, stack.thread);
		stack.node = levels[stack.node].node;
		pfz_profile_count(to, stack);
	}
	return pfz_profile_check(to, err);
}

struct pfz_profile *pfz_rustc_queries(const struct pfz_profile *from, struct pfz_error *err)
{
	AUTO_PROFILE struct pfz_profile *to = pfz_profile_new_like(from, err);
	return to && copy_queries(to, from, err) ? TAKE(to) : NULL;
}
