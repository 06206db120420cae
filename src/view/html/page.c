// The report: one page that holds its style, its script and the profile. Its policy lets only that
// style and that script run, by their hashes, and lets nothing be fetched.
#include "view/exports.h"

#include <sodium.h>

#include "base/embed.h"
#include "view/quote.h"

#define TITLE_COLUMNS 200

PFZ_EMBED(report_page, "src/view/html/page.html");
PFZ_EMBED(report_style, "src/view/html/style.css");
PFZ_EMBED(data_js, "src/view/html/data.js");
PFZ_EMBED(noise_js, "src/view/html/noise.js");
PFZ_EMBED(activity_js, "src/view/html/activity.js");
PFZ_EMBED(selection_js, "src/view/html/selection.js");
PFZ_EMBED(branch_js, "src/view/html/branch.js");
PFZ_EMBED(pattern_js, "src/view/html/pattern.js");
PFZ_EMBED(state_js, "src/view/html/state.js");
PFZ_EMBED(dom_js, "src/view/html/dom.js");
PFZ_EMBED(format_js, "src/view/html/format.js");
PFZ_EMBED(names_js, "src/view/html/names.js");
PFZ_EMBED(markers_js, "src/view/html/markers.js");
PFZ_EMBED(colors_js, "src/view/html/colors.js");
PFZ_EMBED(figures_js, "src/view/html/figures.js");
PFZ_EMBED(locate_js, "src/view/html/locate.js");
PFZ_EMBED(flame_layout_js, "src/view/html/flame-layout.js");
PFZ_EMBED(flame_paint_js, "src/view/html/flame-paint.js");
PFZ_EMBED(flame_js, "src/view/html/flame.js");
PFZ_EMBED(grid_js, "src/view/html/grid.js");
PFZ_EMBED(opened_js, "src/view/html/opened.js");
PFZ_EMBED(tree_js, "src/view/html/tree.js");
PFZ_EMBED(functions_js, "src/view/html/functions.js");
PFZ_EMBED(lines_js, "src/view/html/lines.js");
PFZ_EMBED(copy_js, "src/view/html/copy.js");
PFZ_EMBED(evidence_js, "src/view/html/evidence.js");
PFZ_EMBED(details_js, "src/view/html/details.js");
PFZ_EMBED(about_js, "src/view/html/about.js");
PFZ_EMBED(findings_js, "src/view/html/findings.js");
PFZ_EMBED(search_js, "src/view/html/search.js");
PFZ_EMBED(pickers_js, "src/view/html/pickers.js");
PFZ_EMBED(times_js, "src/view/html/times.js");
PFZ_EMBED(address_js, "src/view/html/address.js");
PFZ_EMBED(main_js, "src/view/html/main.js");

// Each comes after those that it imports.
static const char *const modules[] = {
	data_js,    noise_js,  activity_js,	selection_js,	branch_js,  pattern_js,
	state_js,   dom_js,    format_js,	names_js,	markers_js, colors_js,
	figures_js, locate_js, flame_layout_js, flame_paint_js, flame_js,   grid_js,
	opened_js,  tree_js,   functions_js,	lines_js,	copy_js,    evidence_js,
	details_js, about_js,  findings_js,	search_js,	pickers_js, times_js,
	address_js, main_js,
};

// Inline modules cannot import each other, so they become one: `import` lines and the word `export`
// go. Each import therefore stands on one line, and no two modules share a top-level name.
static void join_modules(struct pfz_buf *script)
{
	for (size_t i = 0; i < PFZ_COUNT(modules); i++) {
		pfz_buf_putc(script, '\n');
		for (const char *line = modules[i], *next; *line; line = next) {
			next = strchrnul(line, '\n');
			next += *next == '\n';
			if (pfz_starts_with(line, "export "))
				line += strlen("export ");
			if (!pfz_starts_with(line, "import "))
				pfz_buf_add(script, line, (size_t)(next - line));
		}
	}
}

static void write_hash(struct pfz_buf *out, const char *text)
{
	uint8_t hash[crypto_hash_sha256_BYTES];
	char base64[sodium_base64_ENCODED_LEN(sizeof(hash), sodium_base64_VARIANT_ORIGINAL)];
	crypto_hash_sha256(hash, (const uint8_t *)text, strlen(text));
	sodium_bin2base64(base64, sizeof(base64), hash, sizeof(hash),
			  sodium_base64_VARIANT_ORIGINAL);
	pfz_buf_printf(out, "sha256-%s", base64);
}

bool pfz_view_html(const struct pfz_view_input *in, struct pfz_buf *out, struct pfz_error *err)
{
	AUTO_BUF struct pfz_buf script = { 0 };
	join_modules(&script);
	const char *rest = report_page;
	for (const char *slot; (slot = strstr(rest, "{{")); rest = strstr(slot, "}}") + 2) {
		pfz_buf_add(out, rest, (size_t)(slot - rest));
		if (pfz_starts_with(slot, "{{title}}"))
			pfz_quote_xml(out, in->title, TITLE_COLUMNS);
		else if (pfz_starts_with(slot, "{{style}}"))
			pfz_buf_puts(out, report_style);
		else if (pfz_starts_with(slot, "{{style-hash}}"))
			write_hash(out, report_style);
		else if (pfz_starts_with(slot, "{{script}}"))
			pfz_buf_puts(out, pfz_buf_text(&script));
		else if (pfz_starts_with(slot, "{{script-hash}}"))
			write_hash(out, pfz_buf_text(&script));
		else if (pfz_starts_with(slot, "{{data}}") && !pfz_html_data(in, out, err))
			return false;
	}
	pfz_buf_puts(out, rest);
	return true;
}
