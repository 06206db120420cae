// speedscope's JSON: one sampled profile, with each stack under its program.
#include "view/exports.h"

#include "view/flame.h"
#include "view/quote.h"

static void write_frames(struct pfz_buf *out, const struct pfz_flame *flame)
{
	pfz_buf_puts(out, "\"shared\":{\"frames\":[");
	for (size_t i = 0; i < flame->functions.len; i++) {
		const struct pfz_flame_function *function = &flame->functions.at[i];
		pfz_buf_puts(out, i ? ",\n{\"name\":" : "\n{\"name\":");
		pfz_quote_json(out, function->name);
		if (function->file) {
			pfz_buf_puts(out, ",\"file\":");
			pfz_quote_json(out, function->file);
			pfz_buf_printf(out, ",\"line\":%u", function->line);
		} else if (*function->module) {
			pfz_buf_puts(out, ",\"file\":");
			pfz_quote_json(out, function->module);
		}
		pfz_buf_putc(out, '}');
	}
	pfz_buf_puts(out, "]},\n");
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

static bool write_samples(struct pfz_buf *out, const struct pfz_view_input *in,
			  const struct pfz_flame *flame, const uint32_t *leaves)
{
	// The root and the program come before the frames.
	AUTO_FREE struct step *steps = pfz_array(PFZ_MAX_DEPTH + 2, sizeof(*steps));
	AUTO_BUF struct pfz_buf weights = { 0 };
	if (!steps)
		return false;
	struct speller speller = { .steps = steps };
	uint64_t total = 0;
	pfz_buf_puts(out, "\"samples\":[");
	for (size_t i = 0; i < pfz_shown(in)->profile->stacks.len; i++) {
		if (leaves[i] == PFZ_NONE)
			continue;
		pfz_buf_puts(out, weights.len ? ",\n[" : "\n[");
		spell(&speller, &flame->tree, leaves[i]);
		if (speller.text.len)
			pfz_buf_add(out, speller.text.data + 1, speller.text.len - 1);
		pfz_buf_putc(out, ']');
		uint64_t weight = pfz_tally_of(&pfz_shown(in)->profile->stacks.at[i],
					       pfz_shown(in)->by_samples)
					  .weight;
		if (weights.len)
			pfz_buf_putc(&weights, ',');
		pfz_buf_number(&weights, weight);
		total += weight;
	}
	pfz_buf_puts(out, "],\n\"weights\":[");
	pfz_buf_add(out, weights.data, weights.len);
	pfz_buf_puts(out, "],\n\"startValue\":0,\"endValue\":");
	pfz_buf_number(out, total);
	bool failed = speller.text.failed || weights.failed;
	pfz_buf_fini(&speller.text);
	return !failed;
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
	pfz_buf_printf(out,
		       "{\"$schema\":\"https://www.speedscope.app/file-format-schema.json\",\n"
		       "\"exporter\":\"%s\",\"name\":",
		       "pfopen@" PFZ_VERSION);
	pfz_quote_json(out, in->title);
	pfz_buf_puts(out, ",\"activeProfileIndex\":0,\n");
	write_frames(out, &flame);
	pfz_buf_puts(out, "\"profiles\":[{\"type\":\"sampled\",\"name\":");
	pfz_quote_json(out, pfz_text(pfz_shown(in)->profile, event->name));
	pfz_buf_printf(out, ",\"unit\":\"%s\",\n", strcmp(unit, "count") == 0 ? "none" : unit);
	if (!write_samples(out, in, &flame, leaves))
		return pfz_fail_nomem(err);
	pfz_buf_puts(out, "}]}\n");
	return pfz_buf_check(out, err);
}
