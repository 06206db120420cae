#include "view/sheet.h"

#include "base/escape.h"
#include "profile/quality.h"
#include "view/figures.h"
#include "view/text_views.h"

#define DECIMALS 4

// A spreadsheet runs a cell that starts like a formula, quoted or not, but not after an apostrophe.
static void put_csv(struct pfz_buf *out, const char *text)
{
	const char *quote = strpbrk(text, ",;\"") ? "\"" : "";
	char first = text[strspn(text, " ")];
	pfz_buf_puts(out, quote);
	size_t start = out->len;
	if (first && strchr("=+-@", first))
		pfz_buf_putc(out, '\'');
	pfz_escape_visible(out, text);
	pfz_replace_bytes(out, start, "\"", (const char *const[]){ "\"\"" });
	pfz_buf_puts(out, quote);
}

// Writes a cell of CSV's heading, or keeps the column's whole key for JSON.
static void add_column(struct pfz_sheet *sheet, const char *key)
{
	AUTO_BUF struct pfz_buf text = { 0 };
	pfz_buf_printf(&text, "%s%s", sheet->prefix ? sheet->prefix : "", key);
	if (sheet->is_json) {
		pfz_intern_add(&sheet->keys, pfz_buf_text(&text), text.len);
	} else {
		pfz_buf_puts(sheet->out, sheet->cells ? "," : "");
		put_csv(sheet->out, pfz_buf_text(&text));
	}
}

// The key of the next cell in JSON. The first cell of a row also opens the row's object.
static inline const char *next_key(struct pfz_sheet *sheet)
{
	if (!sheet->cells) {
		pfz_json_break_line(&sheet->json);
		pfz_json_object(&sheet->json, NULL);
	}
	return pfz_intern_text(&sheet->keys, (uint32_t)sheet->cells++);
}

// Returns whether the caller should append the value.
static inline bool start_cell(struct pfz_sheet *sheet, const char *key)
{
	if (sheet->is_json && !sheet->heading)
		return pfz_json_value(&sheet->json, next_key(sheet));
	if (sheet->heading)
		add_column(sheet, key);
	else if (sheet->cells)
		pfz_buf_putc(sheet->out, ',');
	sheet->cells++;
	return !sheet->heading;
}

static void put_counts(struct pfz_json *json, const struct pfz_view_input *in,
		       const struct pfz_side *side)
{
	pfz_json_number(json, "samples", side->all.samples);
	pfz_json_number(json, "weight", side->all.weight);
	if (!in->matcher)
		return;
	pfz_json_number(json, "matches", side->matched.samples);
	pfz_json_number(json, "not_matches", side->all.samples - side->matched.samples);
	pfz_json_number(json, "matched_weight", side->matched.weight);
	pfz_json_number(json, "truncated", side->truncated);
}

struct pfz_sheet pfz_sheet_begin(const struct pfz_view_input *in, struct pfz_buf *out)
{
	struct pfz_sheet sheet = { out, { out }, in->options->format == PFZ_FORMAT_JSON, true };
	struct pfz_json *json = &sheet.json;
	if (!sheet.is_json)
		return sheet;
	const struct pfz_event *event = pfz_shown_event(in);
	pfz_json_object(json, NULL);
	pfz_json_text(json, "view", in->view);
	pfz_json_text(json, "event", pfz_text(pfz_shown(in)->profile, event->name));
	pfz_json_text(json, "unit", pfz_unit_word(event, pfz_shown(in)->by_samples));
	if (in->matcher)
		pfz_json_text(json, "matcher", in->matcher);
	put_counts(json, in, pfz_shown(in));
	if (pfz_compares(in)) {
		pfz_json_object(json, "base");
		put_counts(json, in, &in->sides[PFZ_BEFORE]);
		pfz_json_end(json);
	}
	pfz_json_array(json, "rows");
	return sheet;
}

void pfz_sheet_end_row(struct pfz_sheet *sheet)
{
	if (!sheet->is_json)
		pfz_buf_putc(sheet->out, '\n');
	else if (!sheet->heading)
		pfz_json_end(&sheet->json);
	sheet->heading = false;
	sheet->cells = 0;
}

bool pfz_sheet_end(struct pfz_sheet *sheet, struct pfz_error *err)
{
	pfz_intern_fini(&sheet->keys);
	if (sheet->is_json) {
		pfz_json_break_line(&sheet->json);
		pfz_json_end(&sheet->json);
		pfz_json_end(&sheet->json);
		pfz_buf_putc(sheet->out, '\n');
	}
	return pfz_view_fits(sheet->out, 0, err);
}

void pfz_sheet_text(struct pfz_sheet *sheet, const char *key, const char *text)
{
	if (sheet->is_json && !sheet->heading)
		pfz_json_text(&sheet->json, next_key(sheet), text);
	else if (start_cell(sheet, key) && text)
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
