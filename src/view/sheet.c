#include "view/sheet.h"

#include <inttypes.h>

#include "base/escape.h"
#include "profile/quality.h"
#include "view/figures.h"
#include "view/quote.h"
#include "view/text_views.h"

#define DECIMALS 4

// A spreadsheet runs a cell that starts like a formula, quoted or not, but not after an apostrophe.
static void put_csv(struct pfz_buf *out, const char *text)
{
	size_t start = out->len;
	char first = text[strspn(text, " ")];
	if (first && strchr("=+-@", first))
		pfz_buf_putc(out, '\'');
	pfz_escape_visible(out, text);
	if (out->failed || !strpbrk(text, ",;\""))
		return;
	AUTO_FREE char *cell = strdup(out->data + start);
	out->failed = !cell;
	pfz_buf_cut(out, start);
	pfz_buf_putc(out, '"');
	for (const char *at = cell; at && *at; at++) {
		if (*at == '"')
			pfz_buf_putc(out, '"');
		pfz_buf_putc(out, *at);
	}
	pfz_buf_putc(out, '"');
}

// Writes a cell of CSV's heading, or keeps what goes before this column's values in JSON.
static void add_column(struct pfz_sheet *sheet, const char *key)
{
	AUTO_BUF struct pfz_buf text = { 0 };
	const char *prefix = sheet->prefix ? sheet->prefix : "";
	if (sheet->json) {
		pfz_buf_printf(&text, "%s\"%s%s\":", sheet->cells ? "," : "\n{", prefix, key);
		text.failed |=
			pfz_intern_add(&sheet->keys, pfz_buf_text(&text), text.len) != sheet->cells;
	} else {
		pfz_buf_printf(&text, "%s%s", prefix, key);
		pfz_buf_puts(sheet->out, sheet->cells ? "," : "");
		put_csv(sheet->out, pfz_buf_text(&text));
	}
	sheet->out->failed |= text.failed;
}

// Whether the value is wanted.
static inline bool start_cell(struct pfz_sheet *sheet, const char *key)
{
	struct pfz_buf *out = sheet->out;
	if (sheet->heading) {
		add_column(sheet, key);
	} else if (sheet->json && sheet->cells < sheet->keys.items.len) {
		const struct pfz_interned *text = &sheet->keys.items.at[sheet->cells];
		if (sheet->rows && !sheet->cells)
			pfz_buf_putc(out, ',');
		pfz_buf_add(out, text->data, text->len);
	} else if (sheet->cells) {
		pfz_buf_putc(out, ',');
	}
	sheet->cells++;
	return !sheet->heading;
}

static void put_counts(struct pfz_buf *out, const struct pfz_view_input *in,
		       const struct pfz_side *side)
{
	pfz_buf_printf(out, "\"samples\":%" PRIu64 ",\"weight\":%" PRIu64, side->all.samples,
		       side->all.weight);
	if (!in->matcher)
		return;
	pfz_buf_printf(out,
		       ",\"matches\":%" PRIu64 ",\"not_matches\":%" PRIu64
		       ",\"matched_weight\":%" PRIu64 ",\"truncated\":%" PRIu64,
		       side->matched.samples, side->all.samples - side->matched.samples,
		       side->matched.weight, side->truncated);
}

struct pfz_sheet pfz_sheet_begin(const struct pfz_view_input *in, struct pfz_buf *out)
{
	struct pfz_sheet sheet = { out, in->options->format == PFZ_FORMAT_JSON, true };
	if (!sheet.json)
		return sheet;
	const struct pfz_event *event = pfz_shown_event(in);
	pfz_buf_printf(out, "{\"view\":\"%s\",\"event\":", in->view);
	pfz_quote_json(out, pfz_text(pfz_shown(in)->profile, event->name));
	pfz_buf_printf(out, ",\"unit\":\"%s\",", pfz_unit_word(event, pfz_shown(in)->by_samples));
	if (in->matcher) {
		pfz_buf_puts(out, "\"matcher\":");
		pfz_quote_json(out, in->matcher);
		pfz_buf_putc(out, ',');
	}
	put_counts(out, in, pfz_shown(in));
	if (pfz_compares(in)) {
		pfz_buf_puts(out, ",\"base\":{");
		put_counts(out, in, &in->sides[PFZ_BEFORE]);
		pfz_buf_putc(out, '}');
	}
	pfz_buf_puts(out, ",\"rows\":[");
	return sheet;
}

void pfz_sheet_end_row(struct pfz_sheet *sheet)
{
	if (!sheet->json || !sheet->heading)
		pfz_buf_putc(sheet->out, sheet->json ? '}' : '\n');
	sheet->rows += !sheet->heading;
	sheet->heading = false;
	sheet->cells = 0;
}

bool pfz_sheet_end(struct pfz_sheet *sheet, struct pfz_error *err)
{
	pfz_intern_fini(&sheet->keys);
	if (sheet->json)
		pfz_buf_puts(sheet->out, "\n]}\n");
	return pfz_view_fits(sheet->out, 0, err);
}

void pfz_sheet_text(struct pfz_sheet *sheet, const char *key, const char *text)
{
	if (!start_cell(sheet, key))
		return;
	if (!text)
		pfz_buf_puts(sheet->out, sheet->json ? "null" : "");
	else if (sheet->json)
		pfz_quote_json(sheet->out, text);
	else
		put_csv(sheet->out, text);
}

void pfz_sheet_number(struct pfz_sheet *sheet, const char *key, uint64_t number)
{
	if (start_cell(sheet, key))
		pfz_buf_number(sheet->out, number);
}

void pfz_sheet_flag(struct pfz_sheet *sheet, const char *key, bool flag)
{
	if (start_cell(sheet, key))
		pfz_buf_puts(sheet->out, flag ? "true" : "false");
}

void pfz_sheet_percent(struct pfz_sheet *sheet, const char *key, double percent)
{
	if (start_cell(sheet, key))
		pfz_put_decimal(sheet->out, percent, DECIMALS);
}

void pfz_sheet_share(struct pfz_sheet *sheet, const char *prefix, struct pfz_tally part,
		     struct pfz_tally whole)
{
	sheet->prefix = prefix;
	pfz_sheet_number(sheet, "weight", part.weight);
	pfz_sheet_number(sheet, "samples", part.samples);
	pfz_sheet_percent(sheet, "percent", pfz_percent(part.weight, whole.weight));
	sheet->prefix = NULL;
}

static void put_change(struct pfz_sheet *sheet, const char *prefix,
		       const struct pfz_comparison *comparison, const struct pfz_tally *part)
{
	struct pfz_change change = pfz_compare(comparison, part);
	sheet->prefix = prefix;
	if (start_cell(sheet, "change"))
		pfz_put_decimal(sheet->out, change.after - change.before,
				comparison->absolute ? 0 : DECIMALS);
	pfz_sheet_flag(sheet, "significant", change.significant);
	sheet->prefix = NULL;
}

void pfz_sheet_weights(struct pfz_sheet *sheet, const struct pfz_view_input *in,
		       const struct pfz_comparison *comparison, const struct pfz_tally *total,
		       const struct pfz_tally *self)
{
	pfz_sheet_share(sheet, "total_", total[PFZ_AFTER], pfz_shown(in)->whole);
	pfz_sheet_share(sheet, "self_", self[PFZ_AFTER], pfz_shown(in)->whole);
	double scale = pfz_shown(in)->ns_per_weight;
	if (scale > 0 && start_cell(sheet, "total_ns"))
		pfz_put_decimal(sheet->out, (double)total[PFZ_AFTER].weight * scale, 0);
	if (scale > 0 && start_cell(sheet, "self_ns"))
		pfz_put_decimal(sheet->out, (double)self[PFZ_AFTER].weight * scale, 0);
	if (!pfz_compares(in))
		return;
	pfz_sheet_share(sheet, "base_total_", total[PFZ_BEFORE], in->sides[PFZ_BEFORE].whole);
	pfz_sheet_share(sheet, "base_self_", self[PFZ_BEFORE], in->sides[PFZ_BEFORE].whole);
	put_change(sheet, "total_", comparison, total);
	put_change(sheet, "self_", comparison, self);
}
