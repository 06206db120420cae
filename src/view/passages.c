#include "view/passages.h"

#include "view/figures.h"

#define CONTEXT 3U // lines before and after one that has weight
#define MOST_PATHS 4

static int compare_by_source(const void *left, const void *right, void *context)
{
	const struct pfz_hot_line *of_label = context;
	const struct pfz_hot_line *a = &of_label[((const struct pfz_bin *)left)->label];
	const struct pfz_hot_line *b = &of_label[((const struct pfz_bin *)right)->label];
	int order = strcmp(a->function, b->function);
	order = order ? order : strcmp(a->file, b->file);
	order = order ? order
		      : PFZ_COMPARE(pfz_pair(a->file_number, a->line),
				    pfz_pair(b->file_number, b->line));
	return order ? order : strcmp(a->location, b->location);
}

static bool is_same_passage(const struct pfz_hot_line *a, const struct pfz_hot_line *b)
{
	return a->file_number == b->file_number && strcmp(a->file, b->file) == 0 &&
	       strcmp(a->function, b->function) == 0;
}

void pfz_passages_find(pfz_passages *passages, struct pfz_hot_lines *lines)
{
	struct pfz_bin *bins = lines->histogram.bins.at;
	qsort_r(bins, lines->histogram.bins.len, sizeof(*bins), compare_by_source, lines->of_label);
	for (size_t i = 0; i < lines->histogram.bins.len; i++) {
		const struct pfz_hot_line *line = &lines->of_label[bins[i].label];
		if (!*line->file)
			continue;
		bool is_new = !passages->len ||
			      !is_same_passage(passages->at[passages->len - 1].last, line);
		if (is_new)
			VEC_PUSH(passages, (struct pfz_passage){ lines, &bins[i] });
		struct pfz_passage *passage = &passages->at[passages->len - 1];
		passage->count++;
		passage->last = line;
		passage->self += bins[i].self[PFZ_AFTER].weight;
		passage->heaviest = PFZ_MAX(passage->heaviest, bins[i].total[PFZ_AFTER].weight);
	}
}

static void put_paths(struct pfz_buf *out, const struct pfz_source_file *file)
{
	for (size_t i = 0; i < PFZ_MIN(file->paths.len, MOST_PATHS); i++)
		pfz_buf_printf(out, "%s%s", i ? ", " : "", file->paths.at[i]);
	if (file->paths.len > MOST_PATHS)
		pfz_buf_printf(out, " and %zu more", file->paths.len - MOST_PATHS);
}

const struct pfz_source_file *pfz_passage_source(const struct pfz_passage *passage,
						 const struct pfz_sources *sources,
						 struct pfz_buf *remark)
{
	const struct pfz_hot_line *line = passage->last;
	if (!sources)
		return NULL;
	uint32_t id = pfz_intern_find(&sources->names, line->file, strlen(line->file));
	const struct pfz_source_file *file = id == PFZ_NONE ? NULL : &sources->files[id];
	if (!file || !file->paths.len) {
		pfz_buf_printf(remark, "The source folder has no file called %s.", line->file);
	} else if (file->paths.len > 1) {
		pfz_buf_printf(remark, "The name %s is ambiguous: ", line->file);
		put_paths(remark, file);
		pfz_buf_puts(remark, ". Give a folder that holds only the right one.");
	} else if (file->failure) {
		pfz_buf_printf(remark, "%s cannot be read: %s.", file->paths.at[0], file->failure);
	} else if (file->lines.len < line->line) {
		pfz_buf_printf(remark, "%s is too short: it has ", file->paths.at[0]);
		pfz_put_counted(remark, file->lines.len, "line");
		pfz_buf_printf(remark, ", and line %u ran. It is not the version that was built.",
			       line->line);
	} else {
		if (line->file_number)
			pfz_buf_printf(
				remark,
				"The name %s is ambiguous: the profile has several such files, and %s may be another.",
				line->file, file->paths.at[0]);
		return file;
	}
	return NULL;
}

void pfz_put_passage_file(struct pfz_buf *out, const struct pfz_passage *passage,
			  const struct pfz_source_file *file)
{
	pfz_buf_puts(out, file ? file->paths.at[0] : passage->last->file);
	if (passage->last->file_number)
		pfz_buf_printf(out, "#%u", passage->last->file_number);
}

static uint32_t number_at(const struct pfz_passage *passage, size_t index)
{
	return passage->lines->of_label[passage->bins[index].label].line;
}

void pfz_passage_walk(const struct pfz_passage *passage, const struct pfz_source_file *file,
		      pfz_passage_visitor *visit, void *context)
{
	uint32_t next = 0; // the line after the last that had text
	for (size_t i = 0; i < passage->count; i++) {
		const struct pfz_bin *bin = &passage->bins[i];
		uint32_t number = number_at(passage, i);
		struct pfz_passage_line hot = { number, bin->total[PFZ_AFTER].weight,
						bin->self[PFZ_AFTER].weight, "" };
		if (!file || !number) {
			visit(context, &hot);
			continue;
		}
		uint32_t first = PFZ_MAX(next, number - PFZ_MIN(number - 1, CONTEXT));
		uint32_t last = PFZ_MIN(number + CONTEXT, (uint32_t)file->lines.len);
		if (i + 1 < passage->count)
			last = PFZ_MIN(last, number_at(passage, i + 1) - 1);
		bool after_gap = next && first > next;
		for (next = first; next <= last; next++) {
			struct pfz_passage_line line =
				next == number ? hot : (struct pfz_passage_line){ next };
			line.text = file->lines.at[next - 1];
			line.after_gap = after_gap && next == first;
			visit(context, &line);
		}
	}
}
