#include "view/html/lines.h"

#include "view/html/json.h"
#include "view/passages.h"

static void put_line(void *out, const struct pfz_passage_line *line)
{
	pfz_buf_putc(out, '[');
	put_number(out, line->number);
	put_number(out, line->total);
	put_number(out, line->self);
	put_text(out, line->text);
	close_with(out, "],");
}

static void put_passage(struct pfz_buf *out, const struct pfz_view_input *in,
			const struct pfz_passage *passage, uint32_t event)
{
	AUTO_BUF struct pfz_buf name = { 0 }, remark = { 0 };
	const struct pfz_source_file *file = pfz_passage_source(passage, in->sources, &remark);
	pfz_put_passage_file(&name, passage, file);
	pfz_buf_printf(out, "\n{\"event\":%u,\"name\":", event);
	put_text(out, passage->last->function);
	pfz_buf_puts(out, "\"file\":");
	put_text(out, pfz_buf_text(&name));
	pfz_buf_puts(out, "\"remark\":");
	put_text(out, pfz_buf_text(&remark));
	pfz_buf_puts(out, "\"lines\":[");
	pfz_passage_walk(passage, file, put_line, out);
	close_with(out, "]},");
	out->failed |= name.failed || remark.failed;
}

bool pfz_html_lines(const struct pfz_view_input *in, struct pfz_buf *out, struct pfz_error *err)
{
	struct pfz_side side = in->placed[PFZ_AFTER];
	if (!side.profile)
		return true;
	pfz_buf_puts(out, "\n\"passages\":[");
	for (side.event = 0; side.event < side.profile->events.len; side.event++) {
		AUTO_HOT_LINES struct pfz_hot_lines lines = { 0 };
		AUTO_VEC pfz_passages passages = { 0 };
		if (!pfz_hot_lines_build(&lines, &side, 1, err) ||
		    !pfz_passages_find(&passages, &lines, err))
			return false;
		for (size_t i = 0; i < passages.len; i++) {
			put_passage(out, in, &passages.at[i], side.event);
			if (!pfz_view_fits(out, 0, err))
				return false;
		}
	}
	close_with(out, "],");
	return true;
}
