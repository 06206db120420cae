#include <inttypes.h>

#include "base/escape.h"
#include "bundle/members.h"

#define LOOK_AHEAD 8

struct writer {
	const struct pfz_safe_profile *profile;
	const struct pfz_order *order;
	struct pfz_buf *out;
	unsigned optional; // a bit for each optional column that the table has
};

static void put_text(const struct writer *writer, const struct pfz_safe_text *string)
{
	pfz_escape_exact(writer->out, pfz_safe_chars(string));
	pfz_buf_putc(writer->out, '\t');
}

static void put_number(struct pfz_buf *out, uint64_t value)
{
	pfz_buf_number(out, value);
	pfz_buf_putc(out, '\t');
}

static void put_flags(struct pfz_buf *out, uint32_t flags, const char *const *words)
{
	const char *separator = "";
	for (unsigned bit = 0; words[bit]; bit++) {
		if (!(flags >> bit & 1))
			continue;
		pfz_buf_puts(out, separator);
		pfz_buf_puts(out, words[bit]);
		separator = ",";
	}
}

static void put_thread(const struct writer *writer, uint32_t id)
{
	const struct pfz_safe_thread *thread = &writer->profile->threads.at[id];
	put_text(writer, thread->program);
	put_text(writer, thread->name);
	put_flags(writer->out, thread->flags, pfz_thread_flag_words);
}

static void put_module(const struct writer *writer, uint32_t id)
{
	const struct pfz_safe_module *module = &writer->profile->modules.at[id];
	put_text(writer, module->name);
	put_text(writer, module->build_id);
	put_flags(writer->out, module->flags, pfz_module_flag_words);
}

// Starts the field of an optional column, if the table has that.
static bool has_column(const struct writer *writer, unsigned column)
{
	if (writer->optional >> column & 1)
		pfz_buf_putc(writer->out, '\t');
	return writer->optional >> column & 1;
}

static void put_frame(const struct writer *writer, uint32_t id)
{
	const struct pfz_safe_frame *frame = &writer->profile->frames.at[id];
	put_text(writer, frame->name);
	put_number(writer->out, writer->order->modules.numbers[frame->module]);
	pfz_buf_puts(writer->out, pfz_origin_words[frame->origin]);
	pfz_buf_putc(writer->out, '\t');
	put_flags(writer->out, frame->flags, pfz_frame_flag_words);
	pfz_buf_putc(writer->out, '\t');
	if (frame->start != PFZ_NO_START)
		pfz_buf_printf(writer->out, "0x%" PRIx64, frame->start);
	if (has_column(writer, PFZ_COLUMN_ALIAS))
		pfz_escape_exact(writer->out, pfz_safe_chars(frame->alias));
	if (has_column(writer, PFZ_COLUMN_FILE))
		pfz_escape_exact(writer->out, pfz_safe_chars(frame->file));
	if (has_column(writer, PFZ_COLUMN_FILE_NUMBER) && frame->file_number)
		pfz_buf_number(writer->out, frame->file_number);
	if (has_column(writer, PFZ_COLUMN_LINE) && frame->line)
		pfz_buf_number(writer->out, frame->line);
	if (has_column(writer, PFZ_COLUMN_OFFSET) && frame->offset)
		pfz_buf_printf(writer->out, "0x%" PRIx32, frame->offset);
}

static unsigned columns_of(const struct pfz_safe_frame *frame)
{
	return (frame->alias ? 1U << PFZ_COLUMN_ALIAS : 0) |
	       (frame->file ? 1U << PFZ_COLUMN_FILE : 0) |
	       (frame->file_number ? 1U << PFZ_COLUMN_FILE_NUMBER : 0) |
	       (frame->line ? 1U << PFZ_COLUMN_LINE : 0) |
	       (frame->offset ? 1U << PFZ_COLUMN_OFFSET : 0);
}

static void put_heading(struct writer *writer, enum pfz_member member)
{
	const struct pfz_numbering *frames = &writer->order->frames;
	writer->optional = 0;
	for (size_t i = 0; member == PFZ_MEMBER_FRAMES && i < frames->len; i++)
		writer->optional |= columns_of(&writer->profile->frames.at[frames->ids[i]]);
	pfz_buf_puts(writer->out, pfz_members[member].columns);
	for (unsigned i = 0; writer->optional >> i; i++)
		if (writer->optional >> i & 1)
			pfz_buf_printf(writer->out, "\t%s", pfz_members[member].optional[i]);
	pfz_buf_putc(writer->out, '\n');
}

// The nodes of the stack in the row before, root first.
struct trail {
	uint32_t nodes[PFZ_MAX_DEPTH + 1];
	uint32_t depth;
};

// Writes the columns "pop" and "push", which lead from `trail` to `leaf`.
static void put_step(const struct writer *writer, struct trail *trail, uint32_t leaf)
{
	const struct pfz_node *nodes = writer->profile->nodes.at;
	uint32_t depth = nodes[leaf].depth, shared = depth;
	for (uint32_t node = leaf; shared > trail->depth || trail->nodes[shared] != node;
	     node = nodes[node].parent)
		trail->nodes[shared--] = node;
	put_number(writer->out, trail->depth - shared);
	trail->depth = depth;
	for (uint32_t i = shared + 1; i <= depth; i++) {
		pfz_buf_number(writer->out,
			       writer->order->frames.numbers[nodes[trail->nodes[i]].key]);
		if (i < depth)
			pfz_buf_putc(writer->out, ' ');
	}
	pfz_buf_putc(writer->out, '\t');
}

static void put_stacks(const struct writer *writer)
{
	const struct pfz_safe_profile *profile = writer->profile;
	const struct pfz_order *order = writer->order;
	struct pfz_buf *out = writer->out;
	AUTO_FREE struct trail *trail = pfz_array(1, sizeof(*trail));
	// Stop at the limit, where the bundle is refused anyway. Deep stacks could go far past it.
	for (size_t i = 0; i < profile->stacks.len && out->len <= PFZ_MAX_INFLATED; i++) {
		const struct pfz_stack *stack = &order->stacks[i];
		// Sorted stacks leap about in the tree, and waiting for memory is most of the cost.
		if (i + LOOK_AHEAD < profile->stacks.len)
			__builtin_prefetch(&profile->nodes.at[stack[LOOK_AHEAD].node]);
		uint32_t event = order->events.numbers[stack->event];
		put_number(out, event);
		put_number(out, order->threads.numbers[stack->thread]);
		put_step(writer, trail, stack->node);
		put_number(out, stack->samples);
		uint64_t usual;
		if (__builtin_mul_overflow(stack->samples, order->periods.at[event - 1].period,
					   &usual) ||
		    usual != stack->weight)
			pfz_buf_number(out, stack->weight);
		pfz_buf_putc(out, '\n');
	}
}

void pfz_tables_write(const struct pfz_safe_profile *profile, const struct pfz_order *order,
		      struct pfz_buf members[PFZ_MEMBER_COUNT])
{
	const struct {
		const struct pfz_numbering *rows;
		void (*put)(const struct writer *writer, uint32_t id);
	} tables[PFZ_MEMBER_COUNT] = {
		[PFZ_MEMBER_THREADS] = { &order->threads, put_thread },
		[PFZ_MEMBER_MODULES] = { &order->modules, put_module },
		[PFZ_MEMBER_FRAMES] = { &order->frames, put_frame },
	};
	struct writer writer = { .profile = profile, .order = order };
	for (size_t member = PFZ_MEMBER_THREADS; member <= PFZ_MEMBER_STACKS; member++) {
		writer.out = &members[member];
		put_heading(&writer, (enum pfz_member)member);
		for (size_t i = 0; tables[member].put && i < tables[member].rows->len; i++) {
			tables[member].put(&writer, tables[member].rows->ids[i]);
			pfz_buf_putc(writer.out, '\n');
		}
	}
	put_stacks(&writer);
}
