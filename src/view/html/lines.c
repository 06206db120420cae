// The report's source lines, function by function.
#include "view/html/data.h"
#include "view/passages.h"

static void put_line(void *json, const struct pfz_passage_line *line)
{
	pfz_json_array(json, NULL);
	pfz_json_number(json, NULL, line->number);
	pfz_json_number(json, NULL, line->total);
	pfz_json_number(json, NULL, line->self);
	pfz_json_text(json, NULL, line->text);
	pfz_json_end(json);
}

static void put_passage(struct pfz_json *json, const struct pfz_view_input *in,
			const struct pfz_passage *passage, uint32_t event)
{
	AUTO_BUF struct pfz_buf name = { 0 }, remark = { 0 };
	const struct pfz_source_file *file = pfz_passage_source(passage, in->sources, &remark);
	pfz_put_passage_file(&name, passage, file);
	pfz_json_break_line(json);
	pfz_json_object(json, NULL);
	pfz_json_number(json, "event", event);
	pfz_json_text(json, "name", passage->last->function);
	pfz_json_text(json, "file", pfz_buf_text(&name));
	pfz_json_text(json, "remark", pfz_buf_text(&remark));
	pfz_json_array(json, "lines");
	pfz_passage_walk(passage, file, put_line, json);
	pfz_json_end(json);
	pfz_json_end(json);
}

bool pfz_html_passages(struct pfz_json *json, const struct pfz_view_input *in,
		       struct pfz_error *err)
{
	struct pfz_side side = in->located[PFZ_AFTER];
	if (!side.profile)
		return true;
	pfz_json_array(json, "passages");
	for (side.event = 0; side.event < side.profile->events.len; side.event++) {
		AUTO_HOT_LINES struct pfz_hot_lines lines = { 0 };
		AUTO_VEC pfz_passages passages = { 0 };
		if (!pfz_hot_lines_build(&lines, &side, 1, err))
			return false;
		pfz_passages_find(&passages, &lines);
		for (size_t i = 0; i < passages.len; i++) {
			put_passage(json, in, &passages.at[i], side.event);
			if (!pfz_view_fits(json->out, 0, err))
				return false;
		}
	}
	pfz_json_end(json);
	return true;
}
