// The findings as text, JSON and CSV, each with the command that shows its evidence.
#include <stdio.h>

#include "profile/quality.h"
#include "view/sheet.h"
#include "view/terminal.h"
#include "view/text_views.h"

#define MARGIN 3
#define LONGEST_PATTERN 120

pfz_findings pfz_view_find_all(const struct pfz_view_input *in)
{
	return pfz_find(&(struct pfz_findings_request){ in->sides, in->side_count, in->one_event,
							in->options->relative,
							in->options->absolute });
}

// A pattern for exactly this name, or for the start of a very long one. It needs no further quoting
// inside a shell's single quotes.
static void put_pattern(struct pfz_buf *out, const char *name)
{
	AUTO_BUF struct pfz_buf pattern = { 0 };
	size_t len = strnlen(name, LONGEST_PATTERN);
	for (size_t i = 0; i < len; i++) {
		if (name[i] == '\'')
			pfz_buf_puts(&pattern, "\\x27");
		else
			pfz_buf_printf(&pattern, "%s%c",
				       strchr("\\^$.|?*+()[]{}", name[i]) ? "\\" : "", name[i]);
	}
	pfz_escape_visible(out, pfz_buf_text(&pattern));
	pfz_buf_puts(out, name[len] ? ".*" : "");
}

// Appends a command so that it fits a terminal, and can still be copied into a shell. Lines end in
// a backslash, and break between words if they can.
static void put_wrapped_command(struct pfz_buf *out, const struct pfz_view_options *options,
				const char *command)
{
	size_t room = options->columns ? MARGIN + pfz_room_after(options, MARGIN + strlen(" \\"))
				       : SIZE_MAX,
	       column = MARGIN;
	bool quoted = false;
	for (const char *at = command; *at; at++) {
		// A break must not part a character's bytes, or a backslash from what it quotes.
		bool may_break =
			(*at & 0xc0) != 0x80 && (quoted || at == command || at[-1] != '\\');
		if (*at == ' ' && !quoted && column + 1 + strcspn(at + 1, " ") > room) {
			pfz_buf_printf(out, " \\\n%*s", MARGIN, "");
			column = MARGIN;
			continue;
		}
		if (column >= room - 1 && may_break && at[1] && at[1] != ' ') {
			pfz_buf_puts(out, quoted ? "'\\\n'" : "\\\n");
			column = quoted;
		}
		quoted ^= *at == '\'' && (quoted || may_break);
		pfz_buf_putc(out, *at);
		column++;
	}
}

static void put_command(struct pfz_buf *out, const struct pfz_view_input *in,
			const struct pfz_finding *finding)
{
	if (!finding->view) {
		pfz_buf_puts(out, finding->command);
		return;
	}
	pfz_buf_puts(out, in->command);
	for (size_t i = 0; i < finding->subjects; i++) {
		pfz_buf_puts(out, i ? "|" : finding->subjects > 1 ? " '{^(" : " '{^");
		put_pattern(out, finding->functions[i]);
	}
	pfz_buf_puts(out, finding->subjects > 1 ? ")$}'" : finding->subjects ? "$}'" : "");
	if (finding->event != pfz_shown(in)->event || in->one_event) {
		pfz_buf_puts(out, " --event ");
		pfz_escape_shell(out,
				 pfz_text(pfz_shown(in)->profile,
					  pfz_shown(in)->profile->events.at[finding->event].name));
	}
	pfz_buf_printf(out, " --%s%s%s", finding->view, finding->filter ? " " : "",
		       finding->filter ? finding->filter : "");
}

void pfz_put_findings(struct pfz_buf *out, const struct pfz_view_input *in,
		      const pfz_findings *findings, size_t most_lines)
{
	AUTO_BUF struct pfz_buf command = { 0 };
	size_t lines = 0, shown = 0;
	for (; shown < findings->len; shown++) {
		const struct pfz_finding *finding = &findings->at[shown];
		char number[24];
		size_t start = out->len;
		snprintf(number, sizeof(number), "%zu", shown + 1);
		pfz_put_paragraph(out, in->options, finding->key ? PFZ_INK_CAUTION : PFZ_INK_PLAIN,
				  number, MARGIN, pfz_buf_text(&finding->text));
		pfz_buf_cut(&command, 0);
		put_command(&command, in, finding);
		if (command.len) {
			pfz_buf_repeat(out, ' ', MARGIN);
			pfz_ink_on(out, in->options, PFZ_INK_FAINT);
			put_wrapped_command(out, in->options, command.data);
			pfz_ink_off(out, in->options, PFZ_INK_FAINT);
			pfz_buf_putc(out, '\n');
		}
		for (size_t i = start; i < out->len; i++)
			lines += out->data[i] == '\n';
		if (shown && lines > most_lines) {
			pfz_buf_cut(out, start);
			break;
		}
	}
	if (shown == findings->len)
		return;
	pfz_buf_cut(&command, 0);
	pfz_buf_printf(&command, "--findings lists %zu more.", findings->len - shown);
	pfz_put_paragraph(out, in->options, PFZ_INK_FAINT, "", MARGIN, command.data);
}

static const struct pfz_event *event_of(const struct pfz_view_input *in,
					const struct pfz_finding *finding)
{
	return finding->event == PFZ_NONE ? NULL
					  : &pfz_shown(in)->profile->events.at[finding->event];
}

static void put_json_finding(struct pfz_json *json, const struct pfz_view_input *in,
			     const struct pfz_finding *finding)
{
	const struct pfz_event *event = event_of(in, finding);
	AUTO_BUF struct pfz_buf command = { 0 };
	put_command(&command, in, finding);
	pfz_json_break_line(json);
	pfz_json_object(json, NULL);
	pfz_json_text(json, "kind", finding->kind);
	pfz_json_text(json, "text", pfz_buf_text(&finding->text));
	pfz_json_text(json, "command", command.len ? command.data : NULL);
	pfz_json_array(json, "functions");
	for (size_t i = 0; i < finding->function_count; i++)
		pfz_json_text(json, NULL, finding->functions[i]);
	pfz_json_end(json);
	pfz_json_number(json, "subjects", finding->subjects);
	pfz_json_text(json, "event", event ? pfz_text(pfz_shown(in)->profile, event->name) : NULL);
	pfz_json_text(json, "view", finding->view);
	pfz_json_text(json, "filter", finding->filter);
	if (finding->key)
		pfz_json_text(json, "key", finding->key);
	if (event && finding->whole | finding->base_whole) {
		pfz_json_text(json, "unit", pfz_unit_word(event, pfz_shown(in)->by_samples));
		pfz_json_number(json, "weight", finding->weight);
		pfz_json_real(json, "percent", pfz_percent(finding->weight, finding->whole));
	}
	if (finding->base_whole) {
		pfz_json_number(json, "base_weight", finding->base_weight);
		pfz_json_real(json, "base_percent",
			      pfz_percent(finding->base_weight, finding->base_whole));
	}
	pfz_json_end(json);
}

void pfz_json_findings(struct pfz_json *json, const struct pfz_view_input *in)
{
	AUTO_FINDINGS pfz_findings findings = pfz_view_find_all(in);
	pfz_json_array(json, "findings");
	for (size_t i = 0; i < findings.len; i++)
		put_json_finding(json, in, &findings.at[i]);
	pfz_json_break_line(json);
	pfz_json_end(json);
}

static void put_csv_row(struct pfz_sheet *sheet, const struct pfz_view_input *in,
			const struct pfz_finding *finding)
{
	AUTO_BUF struct pfz_buf command = { 0 };
	put_command(&command, in, finding);
	pfz_sheet_text(sheet, "kind", finding->kind);
	pfz_sheet_text(sheet, "text", pfz_buf_text(&finding->text));
	pfz_sheet_text(sheet, "command", command.data);
	pfz_sheet_text(sheet, "function", finding->functions[0]);
	pfz_sheet_end_row(sheet);
}

bool pfz_view_findings(const struct pfz_view_input *in, struct pfz_buf *out, struct pfz_error *err)
{
	if (in->options->format == PFZ_FORMAT_JSON) {
		struct pfz_json json = { out };
		pfz_json_object(&json, NULL);
		pfz_json_findings(&json, in);
		pfz_json_end(&json);
		pfz_buf_putc(out, '\n');
		return true;
	}
	AUTO_FINDINGS pfz_findings findings = pfz_view_find_all(in);
	if (in->options->format == PFZ_FORMAT_NATIVE) {
		pfz_put_findings(out, in, &findings, SIZE_MAX);
		return true;
	}
	struct pfz_sheet sheet = pfz_sheet_begin(in, out);
	put_csv_row(&sheet, in, &(struct pfz_finding){ 0 });
	for (size_t i = 0; i < findings.len; i++)
		put_csv_row(&sheet, in, &findings.at[i]);
	return pfz_sheet_end(&sheet, err);
}
