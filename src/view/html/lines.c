// The report's source lines, function by function. The reader picks threads and states, so the
// weight of a line is written in parts: one for each thread and state in which the line was seen.
#include "view/html/data.h"
#include "view/passages.h"

struct part {
	uint32_t thread;
	enum pfz_state state;
	uint64_t total, self;
	uint32_t next;	   // the line's next part plus one, or 0
	size_t last_stack; // plus one; a stack counts once, however it recurses
};

// The lines of one event of one side.
struct weigher {
	struct pfz_json *json;
	const struct pfz_passage *passage; // the one that is being written
	struct pfz_intern lines;
	VEC(uint32_t) first_part; // by line, plus one
	VEC(struct part) parts;
	struct pfz_map part_ids;
};

static void weigher_fini(struct weigher *weigher)
{
	pfz_intern_fini(&weigher->lines);
	free(weigher->first_part.at);
	free(weigher->parts.at);
	pfz_map_fini(&weigher->part_ids);
}

static uint32_t line_id(struct weigher *weigher, const struct pfz_hot_line *line)
{
	AUTO_BUF struct pfz_buf key = { 0 };
	pfz_buf_printf(&key, "%s\t%s\t%u\t%u", line->function, line->file, line->file_number,
		       line->line);
	uint32_t id = pfz_intern_add(&weigher->lines, key.data, key.len);
	if (id == weigher->first_part.len)
		VEC_PUSH(&weigher->first_part, 0);
	return id;
}

static uint32_t line_of_frame(struct weigher *weigher, const struct pfz_profile *profile,
			      uint32_t frame)
{
	const struct pfz_source_location *location = &profile->frames.at[frame].location;
	AUTO_BUF struct pfz_buf function = { 0 }, file = { 0 };
	pfz_label_function(&function, profile, frame);
	pfz_escape_visible(&file, pfz_base_name(pfz_text(profile, location->file)));
	return line_id(weigher, &(struct pfz_hot_line){ .function = pfz_buf_text(&function),
							.file = pfz_buf_text(&file),
							.file_number = location->file_number,
							.line = location->line });
}

static struct part *part_of(struct weigher *weigher, uint32_t line, uint32_t thread,
			    enum pfz_state state)
{
	uint64_t key = pfz_pair(line, thread * PFZ_HTML_STATES + state);
	uint32_t id = pfz_map_get(&weigher->part_ids, key);
	if (id == PFZ_NONE) {
		id = (uint32_t)weigher->parts.len;
		pfz_map_put(&weigher->part_ids, key, id);
		VEC_PUSH(&weigher->parts,
			 (struct part){ thread, state, .next = weigher->first_part.at[line] });
		weigher->first_part.at[line] = id + 1;
	}
	return &weigher->parts.at[id];
}

static void weigh(struct weigher *weigher, const struct pfz_side *side,
		  const enum pfz_state *states)
{
	const struct pfz_profile *profile = side->profile;
	const struct pfz_node *nodes = profile->tree.nodes.at;
	AUTO_FREE uint32_t *lines = pfz_array(profile->frames.len, sizeof(*lines)); // plus one
	for (size_t i = 0; i < profile->stacks.len; i++) {
		const struct pfz_stack *stack = &profile->stacks.at[i];
		if (stack->event != side->event)
			continue;
		struct pfz_tally tally = pfz_tally_of(stack, side->by_samples);
		for (uint32_t node = stack->node; node != PFZ_ROOT; node = nodes[node].parent) {
			uint32_t frame = nodes[node].key;
			if (!lines[frame])
				lines[frame] = line_of_frame(weigher, profile, frame) + 1;
			struct part *part =
				part_of(weigher, lines[frame] - 1, stack->thread, states[i]);
			if (part->last_stack != i + 1)
				part->total += tally.weight;
			if (node == stack->node)
				part->self += tally.weight;
			part->last_stack = i + 1;
		}
	}
}

static void put_line(void *context, const struct pfz_passage_line *line)
{
	struct weigher *weigher = context;
	struct pfz_json *json = weigher->json;
	struct pfz_hot_line wanted = *weigher->passage->last;
	wanted.line = line->number;
	uint32_t id = line_id(weigher, &wanted);
	pfz_json_array(json, NULL);
	pfz_json_number(json, NULL, line->number);
	pfz_json_text(json, NULL, line->text);
	pfz_json_array(json, NULL);
	for (uint32_t at = weigher->first_part.at[id]; at; at = weigher->parts.at[at - 1].next) {
		const struct part *part = &weigher->parts.at[at - 1];
		const uint64_t numbers[] = { part->thread, part->state, part->total, part->self };
		for (size_t i = 0; i < PFZ_COUNT(numbers); i++)
			pfz_json_number(json, NULL, numbers[i]);
	}
	// A passage may visit the unknown line several times, once for each offset.
	weigher->first_part.at[id] = 0;
	pfz_json_end(json);
	pfz_json_end(json);
}

static void put_passage(struct weigher *weigher, const struct pfz_sources *sources, uint32_t event)
{
	struct pfz_json *json = weigher->json;
	const struct pfz_passage *passage = weigher->passage;
	AUTO_BUF struct pfz_buf title = { 0 }, remark = { 0 };
	const struct pfz_source_file *file = pfz_passage_source(passage, sources, &remark);
	pfz_put_passage_file(&title, passage, file);
	pfz_json_break_line(json);
	pfz_json_object(json, NULL);
	pfz_json_number(json, "event", event);
	pfz_json_text(json, "name", passage->last->function);
	pfz_json_text(json, "file", passage->last->file);
	pfz_json_text(json, "title", pfz_buf_text(&title));
	pfz_json_text(json, "remark", pfz_buf_text(&remark));
	pfz_json_array(json, "lines");
	pfz_passage_walk(passage, file, put_line, weigher);
	pfz_json_end(json);
	pfz_json_end(json);
}

// The profile with source locations numbers its threads in its own way, and has not pooled them.
static void put_threads(struct pfz_json *json, const struct pfz_profile *profile, bool pooled)
{
	pfz_json_array(json, "lineThreads");
	for (size_t i = 0; i < profile->threads.len; i++) {
		const struct pfz_thread *thread = &profile->threads.at[i];
		pfz_html_pair(json, NULL, pfz_text(profile, thread->program),
			      pooled && pfz_thread_is_numbered(profile, thread)
				      ? PFZ_THREAD_NUMBER "*"
				      : pfz_text(profile, thread->name));
	}
	pfz_json_end(json);
}

bool pfz_html_lines(struct pfz_json *json, const struct pfz_view_input *in, size_t index,
		    struct pfz_error *err)
{
	struct pfz_side side = in->located[index];
	if (!side.profile)
		return true;
	AUTO_FREE enum pfz_state *states = pfz_html_states(&side, side.profile);
	put_threads(json, side.profile, in->pooled_threads);
	side.by_samples = pfz_shown(in)->by_samples;
	pfz_json_array(json, "passages");
	for (side.event = 0; side.event < side.profile->events.len; side.event++) {
		AUTO_HOT_LINES struct pfz_hot_lines lines = { 0 };
		AUTO_VEC pfz_passages passages = { 0 };
		AUTO(weigher_fini) struct weigher weigher = { json };
		if (!pfz_hot_lines_build(&lines, &side, 1, err))
			return false;
		pfz_passages_find(&passages, &lines);
		weigh(&weigher, &side, states);
		for (size_t i = 0; i < passages.len; i++) {
			weigher.passage = &passages.at[i];
			// The source folder holds the newer version.
			put_passage(&weigher, index == PFZ_AFTER ? in->sources : NULL, side.event);
			if (!pfz_view_fits(json->out, 0, err))
				return false;
		}
	}
	pfz_json_end(json);
	return true;
}
