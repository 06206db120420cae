#include "view/flame.h"

#include "query/graft.h"
#include "query/labels.h"

const struct pfz_flame_style pfz_flame_styles[PFZ_FLAME_KINDS] = {
	[PFZ_FLAME_PROCESS] = { "process", 220, 18 },
	[PFZ_FLAME_PROGRAM] = { "program", 30, 92 },
	[PFZ_FLAME_LIBRARY] = { "library", 205, 72 },
	[PFZ_FLAME_KERNEL] = { "kernel", 268, 62 },
	[PFZ_FLAME_JIT] = { "JIT", 135, 48 },
	[PFZ_FLAME_WAITING] = { "waiting", 335, 70 },
	[PFZ_FLAME_OTHER] = { "other", 40, 6 },
	[PFZ_FLAME_GREW] = { "grew", 5, 88 },
	[PFZ_FLAME_SHRANK] = { "shrank", 214, 88 },
	[PFZ_FLAME_UNCHANGED] = { "within noise", 220, 10 },
};

// One profile on its way into a flame.
struct builder {
	struct pfz_flame *flame;
	const struct pfz_profile *profile;
	uint32_t *function_of; // by frame, plus one; 0 until it is needed
	struct pfz_graft *graft;
	struct pfz_error *err;
};

void pfz_flame_fini(struct pfz_flame *flame)
{
	pfz_trie_fini(&flame->tree);
	free(flame->functions.at);
	pfz_intern_fini(&flame->names);
}

static enum pfz_flame_kind kind_of(const struct pfz_profile *profile, uint32_t id)
{
	const struct pfz_frame *frame = &profile->frames.at[id];
	uint32_t flags = pfz_frame_module(profile, id)->flags;
	if (flags & PFZ_MODULE_KERNEL || frame->origin == PFZ_ORIGIN_KERNEL)
		return PFZ_FLAME_KERNEL;
	if (flags & PFZ_MODULE_JIT || frame->origin == PFZ_ORIGIN_JIT)
		return PFZ_FLAME_JIT;
	if (frame->origin == PFZ_ORIGIN_MARKER)
		return pfz_is_wait_marker(pfz_frame_name(profile, id)) ? PFZ_FLAME_WAITING
								       : PFZ_FLAME_OTHER;
	return flags & PFZ_MODULE_PROGRAM || frame->module == PFZ_NO_MODULE ? PFZ_FLAME_PROGRAM
									    : PFZ_FLAME_LIBRARY;
}

static uint32_t add_function(struct pfz_flame *flame, struct pfz_flame_function function)
{
	// A process's key takes in the NUL, which keeps the program `sort` apart from the function.
	size_t len = strlen(function.name) + (function.kind == PFZ_FLAME_PROCESS);
	AUTO_BUF struct pfz_buf key = { 0 };
	if (function.file)
		pfz_buf_printf(&key, "%s%c%s:%u", function.name, '\0', function.file,
			       function.line);
	uint32_t id = key.len ? pfz_intern_add(&flame->names, key.data, key.len)
			      : pfz_intern_add(&flame->names, function.name, len);
	if (id == flame->functions.len) {
		function.name = pfz_intern_text(&flame->names, id);
		VEC_PUSH(&flame->functions, function);
		return id;
	}
	struct pfz_flame_function *known = &flame->functions.at[id];
	known->kind = PFZ_MIN(known->kind, function.kind);
	if (strcmp(known->module, function.module) != 0)
		known->module = "";
	return id;
}

static uint32_t function_of(struct builder *builder, uint32_t frame)
{
	const struct pfz_profile *profile = builder->profile;
	if (!builder->function_of[frame]) {
		struct pfz_flame_function function = {
			.name = pfz_frame_name(profile, frame),
			.module = pfz_text(profile, pfz_frame_module(profile, frame)->name),
			.kind = kind_of(profile, frame),
			.line = profile->frames.at[frame].location.line,
		};
		if (function.line)
			function.file = pfz_text(profile, profile->frames.at[frame].location.file);
		builder->function_of[frame] = add_function(builder->flame, function) + 1;
	}
	return builder->function_of[frame] - 1;
}

// Moves `*node` to its child for `function`.
static bool descend(struct builder *builder, uint32_t *node, uint32_t function)
{
	struct pfz_trie *tree = &builder->flame->tree;
	if (tree->nodes.len > PFZ_MAX_NODES) {
		pfz_error_set(builder->err, PFZ_LIMIT, "the picture is past the limit of %u calls",
			      PFZ_MAX_NODES);
		return pfz_hint(builder->err, "narrow it with a matcher or --min-samples");
	}
	*node = pfz_trie_child(tree, *node, function);
	return true;
}

static bool find_root(struct builder *builder, uint32_t thread, bool threads, uint32_t *root)
{
	AUTO_BUF struct pfz_buf label = { 0 };
	(threads ? pfz_label_thread : pfz_label_program)(&label, builder->profile, thread);
	*root = PFZ_ROOT;
	if (label.len == 0)
		return true;
	struct pfz_flame_function process = { label.data, "", PFZ_FLAME_PROCESS };
	return descend(builder, root, add_function(builder->flame, process));
}

// `*leaf` comes as the stack's root, and leaves as its leaf.
static bool add_stack(struct builder *builder, uint32_t node, uint32_t *leaf)
{
	struct pfz_graft *graft = builder->graft;
	const uint32_t stamp = *leaf + 1;
	for (uint32_t pending = pfz_graft_climb(graft, node, 0, stamp, leaf); pending > 0;) {
		node = graft->pending[--pending];
		if (!descend(builder, leaf, function_of(builder, graft->from->nodes.at[node].key)))
			return false;
		graft->copies[node] = (struct pfz_graft_copy){ stamp, *leaf };
	}
	return true;
}

static int compare_pairs(const void *left, const void *right)
{
	return PFZ_COMPARE(*(const uint64_t *)left, *(const uint64_t *)right);
}

// Taking the stacks root by root means that no node is walked twice for one root.
static bool add_stacks(struct builder *builder, uint32_t event, bool threads, uint32_t *leaves)
{
	const struct pfz_profile *profile = builder->profile;
	AUTO_FREE uint64_t *order = pfz_array(profile->stacks.len, sizeof(*order));
	AUTO_FREE uint32_t *roots = pfz_array(profile->threads.len, sizeof(*roots));
	size_t count = 0;
	bool sorted = true;
	for (uint32_t i = 0; i < profile->stacks.len; i++) {
		const struct pfz_stack *stack = &profile->stacks.at[i];
		uint32_t *root = &roots[stack->thread];
		leaves[i] = PFZ_NONE;
		if (event != PFZ_NONE && stack->event != event)
			continue;
		if (*root == PFZ_ROOT && !find_root(builder, stack->thread, threads, root))
			return false;
		leaves[i] = *root;
		order[count] = pfz_pair(*root, i);
		sorted = sorted && (count == 0 || order[count - 1] < order[count]);
		count++;
	}
	if (!sorted)
		pfz_sort(order, count, sizeof(*order), compare_pairs);
	for (size_t i = 0; i < count; i++) {
		uint32_t stack = (uint32_t)order[i];
		if (!add_stack(builder, profile->stacks.at[stack].node, &leaves[stack]))
			return false;
	}
	return true;
}

uint32_t *pfz_flame_add(struct pfz_flame *flame, const struct pfz_profile *profile, uint32_t event,
			bool threads, struct pfz_error *err)
{
	AUTO_FREE uint32_t *leaves = pfz_array(profile->stacks.len, sizeof(*leaves));
	AUTO_FREE uint32_t *functions = pfz_array(profile->frames.len, sizeof(*functions));
	AUTO_GRAFT struct pfz_graft graft = { 0 };
	pfz_graft_init(&graft, &profile->tree);
	if (flame->tree.nodes.len == 0)
		pfz_trie_init(&flame->tree);
	struct builder builder = { flame, profile, functions, &graft, err };
	return add_stacks(&builder, event, threads, leaves) ? TAKE(leaves) : NULL;
}
