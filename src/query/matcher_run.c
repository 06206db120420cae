// Running a matcher. Each term is worked out at every depth of a stack from its operands' rows, so
// nothing backtracks. Frames that match the same patterns look alike to a matcher: stacks are first
// reduced to such shapes, of which there are far fewer.
#include "query/matcher.h"

// An outcome is one of these, or twice the depth at which the match ends, plus SKIPPED.
enum {
	FAILED = -1, // the next starting point may do
	CUT = -2,    // a ".." decided against the stack
	SKIPPED = 1, // the match went through a ".."
};

struct runner {
	const struct pfz_matcher *matcher;
	enum pfz_search search;
	VEC(uint64_t) kinds; // of frame: a bit for each pattern that it matches
	struct pfz_map kind_ids;
	struct pfz_trie shapes;		    // a node's key is its kind
	bool greedy[PFZ_MAX_MATCHER_TERMS]; // the term takes its innermost match
	uint32_t *path, depth;		    // the kinds of the current stack
	int32_t *outcomes;		    // by term, then by depth up to and with `depth`
};

static void runner_fini(struct runner *runner)
{
	free(runner->kinds.at);
	pfz_map_fini(&runner->kind_ids);
	pfz_trie_fini(&runner->shapes);
	free(runner->path);
	free(runner->outcomes);
}

static int32_t *row_of(const struct runner *runner, size_t term)
{
	return &runner->outcomes[term * (runner->depth + 1)];
}

static int32_t then(int32_t first, const int32_t *rest)
{
	if (first < 0)
		return first;
	int32_t second = rest[first / 2];
	return second < 0 ? second : second | (first & SKIPPED);
}

static int32_t either(int32_t left, int32_t right, bool greedy)
{
	if (left < 0 && right < 0)
		return PFZ_MIN(left, right);
	return left >= 0 && !greedy ? left : PFZ_MAX(left, right);
}

static int32_t negation(int32_t operand, uint32_t at)
{
	if (operand < 0)
		return (int32_t)at * 2;
	return operand & SKIPPED ? CUT : FAILED;
}

static int32_t skip(int32_t here, int32_t further, bool greedy)
{
	here |= here < 0 ? 0 : SKIPPED;
	if (greedy && (here >= 0 || further >= 0))
		return PFZ_MAX(here, further);
	return here == FAILED ? further : here;
}

static int32_t outcome_at(const struct runner *runner, size_t id, uint32_t at)
{
	const struct pfz_term *term = &runner->matcher->terms.at[id];
	bool ended = at == runner->depth;
	switch (term->kind) {
	case PFZ_TERM_FRAME:
		ended = ended || !(runner->kinds.at[runner->path[at]] >> term->left & 1);
		return ended ? FAILED : (int32_t)(at + 1) * 2;
	case PFZ_TERM_ANY:
		return ended ? FAILED : (int32_t)(at + 1) * 2;
	case PFZ_TERM_THEN:
		return then(row_of(runner, term->left)[at], row_of(runner, term->right));
	case PFZ_TERM_EITHER:
		return either(row_of(runner, term->left)[at], row_of(runner, term->right)[at],
			      runner->greedy[id]);
	case PFZ_TERM_NOT:
		return negation(row_of(runner, term->left)[at], at);
	case PFZ_TERM_SKIP:
		break;
	}
	if (ended)
		return CUT;
	bool barred = term->left != PFZ_NONE && row_of(runner, term->left)[at] >= 0;
	return skip(row_of(runner, term->right)[at], barred ? CUT : row_of(runner, id)[at + 1],
		    runner->greedy[id]);
}

static struct pfz_match_range match_shape(struct runner *runner, uint32_t shape)
{
	size_t terms = runner->matcher->terms.len;
	runner->depth = pfz_trie_path(&runner->shapes, shape, runner->path);
	for (size_t term = 0; term < terms; term++) {
		int32_t *row = row_of(runner, term);
		for (uint32_t at = runner->depth + 1; at-- > 0;)
			row[at] = outcome_at(runner, term, at);
	}
	const int32_t *whole = row_of(runner, terms - 1);
	struct pfz_match_range best = PFZ_MISS;
	for (uint32_t at = 0; at < runner->depth; at++) {
		if (whole[at] >= 0 &&
		    (!pfz_range_matched(best) || (uint32_t)whole[at] / 2 > best.end))
			best = (struct pfz_match_range){ at, (uint32_t)whole[at] / 2 };
		if (whole[at] != FAILED && runner->search == PFZ_SEARCH_FIRST)
			break;
	}
	return best;
}

// Only a term with nothing after it can reach further without spoiling the match.
static void mark_greedy(struct runner *runner)
{
	size_t id = runner->matcher->terms.len;
	runner->greedy[id - 1] = runner->search == PFZ_SEARCH_INNERMOST;
	while (id--) {
		const struct pfz_term *term = &runner->matcher->terms.at[id];
		if (term->kind == PFZ_TERM_EITHER)
			runner->greedy[term->left] = runner->greedy[id];
		if (term->kind == PFZ_TERM_EITHER || term->kind == PFZ_TERM_THEN ||
		    term->kind == PFZ_TERM_SKIP)
			runner->greedy[term->right] = runner->greedy[id];
	}
}

enum pfz_match pfz_function_find(struct pfz_regex *regex, const struct pfz_profile *profile,
				 uint32_t frame, struct pfz_error *err)
{
	const char *alias = pfz_text(profile, profile->frames.at[frame].alias);
	enum pfz_match found = pfz_regex_find(regex, pfz_frame_name(profile, frame), err);
	return found == PFZ_MATCH_NO && *alias ? pfz_regex_find(regex, alias, err) : found;
}

static bool classify(struct runner *runner, const struct pfz_profile *profile, uint32_t frame,
		     uint32_t *kind, struct pfz_error *err)
{
	uint64_t bits = 0;
	for (size_t i = 0; i < runner->matcher->patterns.len; i++) {
		enum pfz_match found =
			pfz_function_find(runner->matcher->patterns.at[i], profile, frame, err);
		if (found == PFZ_MATCH_ERROR)
			return pfz_within(err, "pattern %zu of the matcher", i + 1);
		bits |= (uint64_t)(found == PFZ_MATCH_YES) << i;
	}
	*kind = pfz_map_get(&runner->kind_ids, bits);
	if (*kind != PFZ_NONE)
		return true;
	*kind = (uint32_t)runner->kinds.len;
	VEC_PUSH(&runner->kinds, bits);
	pfz_map_put(&runner->kind_ids, bits, *kind);
	return true;
}

// Fills in the shape of each node, and makes room for the deepest.
static bool find_shapes(struct runner *runner, const struct pfz_profile *profile, uint32_t *shapes,
			struct pfz_error *err)
{
	AUTO_FREE uint32_t *kinds = pfz_array(profile->frames.len, sizeof(*kinds));
	pfz_trie_init(&runner->shapes);
	for (uint32_t frame = 0; frame < profile->frames.len; frame++)
		if (!classify(runner, profile, frame, &kinds[frame], err))
			return false;
	size_t deepest = 0;
	for (size_t i = 1; i < profile->tree.nodes.len; i++) {
		const struct pfz_node *node = &profile->tree.nodes.at[i];
		shapes[i] = pfz_trie_child(&runner->shapes, shapes[node->parent], kinds[node->key]);
		deepest = PFZ_MAX(deepest, node->depth);
	}
	runner->path = pfz_array(deepest, sizeof(*runner->path));
	runner->outcomes =
		pfz_array((deepest + 1) * runner->matcher->terms.len, sizeof(*runner->outcomes));
	return true;
}

bool pfz_matcher_run(const struct pfz_matcher *matcher, const struct pfz_profile *profile,
		     enum pfz_search search, struct pfz_match_range *ranges, struct pfz_error *err)
{
	AUTO(runner_fini) struct runner runner = { .matcher = matcher, .search = search };
	AUTO_FREE uint32_t *shapes = pfz_array(profile->tree.nodes.len, sizeof(*shapes));
	if (!find_shapes(&runner, profile, shapes, err))
		return false;
	// By shape: the last stack that had it, plus one.
	AUTO_FREE uint32_t *last = pfz_array(runner.shapes.nodes.len, sizeof(*last));
	mark_greedy(&runner);
	for (uint32_t i = 0; i < profile->stacks.len; i++) {
		uint32_t shape = shapes[profile->stacks.at[i].node];
		ranges[i] = last[shape] ? ranges[last[shape] - 1] : match_shape(&runner, shape);
		last[shape] = i + 1;
	}
	return true;
}
