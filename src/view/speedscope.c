// speedscope's JSON: one sampled profile, with each stack under its program.
#include "view/exports.h"

#include "base/json.h"
#include "view/flame.h"

static void write_frames(struct pfz_json *json, const struct pfz_flame *flame)
{
	pfz_json_break_line(json);
	pfz_json_object(json, "shared");
	pfz_json_array(json, "frames");
	for (size_t i = 0; i < flame->functions.len; i++) {
		const struct pfz_flame_function *function = &flame->functions.at[i];
		pfz_json_break_line(json);
		pfz_json_object(json, NULL);
		pfz_json_text(json, "name", function->name);
		if (function->file || *function->module)
			pfz_json_text(json, "file",
				      function->file ? function->file : function->module);
		if (function->file)
			pfz_json_number(json, "line", function->line);
		pfz_json_end(json);
	}
	pfz_json_end(json);
	pfz_json_end(json);
}

// Neighbours mostly share their callers, whose text is then copied from the stack before.
struct speller {
	struct pfz_buf text; // the last stack's frames, each after a comma
	struct step {
		uint32_t node, end; // the node at this depth, and where its text ends
	} * steps;
	uint32_t depth;
};

static void spell(struct speller *speller, const struct pfz_trie *tree, uint32_t leaf)
{
	const struct pfz_node *nodes = tree->nodes.at;
	struct step *steps = speller->steps;
	uint32_t shared = nodes[leaf].depth;
	for (uint32_t node = leaf; shared > speller->depth || steps[shared].node != node;
	     node = nodes[node].parent)
		steps[shared--].node = node;
	speller->depth = nodes[leaf].depth;
	pfz_buf_cut(&speller->text, steps[shared].end);
	while (shared++ < speller->depth) {
		pfz_buf_putc(&speller->text, ',');
		pfz_buf_number(&speller->text, nodes[steps[shared].node].key);
		steps[shared].end = (uint32_t)speller->text.len;
	}
}

static void write_samples(struct pfz_json *json, const struct pfz_side *side,
			  const struct pfz_flame *flame, const uint32_t *leaves)
{
	// The root and the program come before the frames.
	AUTO_FREE struct step *steps = pfz_array(PFZ_MAX_DEPTH + 2, sizeof(*steps));
	struct speller speller = { .steps = steps };
	pfz_json_break_line(json);
	pfz_json_array(json, "samples");
	for (size_t i = 0; i < side->profile->stacks.len; i++) {
		if (leaves[i] == PFZ_NONE)
			continue;
		spell(&speller, &flame->tree, leaves[i]);
		pfz_json_break_line(json);
		pfz_json_array(json, NULL);
		if (speller.text.len)
			pfz_buf_add(pfz_json_value(json, NULL), speller.text.data + 1,
				    speller.text.len - 1);
		pfz_json_end(json);
	}
	pfz_json_end(json);
	pfz_buf_fini(&speller.text);
}

static void write_weights(struct pfz_json *json, const struct pfz_side *side,
			  const uint32_t *leaves)
{
	uint64_t total = 0;
	pfz_json_break_line(json);
	pfz_json_array(json, "weights");
	for (size_t i = 0; i < side->profile->stacks.len; i++) {
		if (leaves[i] == PFZ_NONE)
			continue;
		uint64_t weight =
			pfz_tally_of(&side->profile->stacks.at[i], side->by_samples).weight;
		pfz_json_number(json, NULL, weight);
		total += weight;
	}
	pfz_json_end(json);
	pfz_json_break_line(json);
	pfz_json_number(json, "startValue", 0);
	pfz_json_number(json, "endValue", total);
}

bool pfz_view_speedscope(const struct pfz_view_input *in, struct pfz_buf *out,
			 struct pfz_error *err)
{
	if (!pfz_export_fits(in, err))
		return false;
	AUTO_FLAME struct pfz_flame flame = { 0 };
	AUTO_FREE uint32_t *leaves = pfz_flame_add(&flame, pfz_shown(in)->profile,
						   pfz_shown(in)->event, in->options->threads, err);
	if (!leaves)
		return false;
	const struct pfz_event *event = pfz_shown_event(in);
	const char *unit = pfz_export_unit(in, event);
	struct pfz_json json = { out };
	pfz_json_object(&json, NULL);
	pfz_json_text(&json, "$schema", "https://www.speedscope.app/file-format-schema.json");
	pfz_json_break_line(&json);
	pfz_json_text(&json, "exporter", "pfopen@" PFZ_VERSION);
	pfz_json_text(&json, "name", in->title);
	pfz_json_number(&json, "activeProfileIndex", 0);
	write_frames(&json, &flame);
	pfz_json_break_line(&json);
	pfz_json_array(&json, "profiles");
	pfz_json_object(&json, NULL);
	pfz_json_text(&json, "type", "sampled");
	pfz_json_text(&json, "name", pfz_text(pfz_shown(in)->profile, event->name));
	pfz_json_text(&json, "unit", strcmp(unit, "count") == 0 ? "none" : unit);
	write_samples(&json, pfz_shown(in), &flame, leaves);
	write_weights(&json, pfz_shown(in), leaves);
	while (json.depth)
		pfz_json_end(&json);
	pfz_buf_putc(out, '\n');
	return true;
}
