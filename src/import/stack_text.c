#include "import/stack_text.h"

#include <ctype.h>

static bool is_class_byte(char c)
{
	return isalnum((unsigned char)c) || is_one_of(c, "_$/[");
}

static bool is_primitive_type(char c)
{
	return is_one_of(c, "BCDFIJSZ[");
}

// Whether `piece` ends in a parameter of a JVM signature, as "f(ILjava/lang/String" does. Where the
// piece before it did, it may be nothing but one.
static bool ends_in_parameter(struct span piece, bool follows_one)
{
	if (!follows_one && !span_find(piece, "("))
		return false;
	struct span type = span_after(piece, piece.len - span_trailing(piece, is_class_byte));
	piece.len -= type.len;
	if (!span_ends(piece, "(") && !(follows_one && !piece.len))
		return false;
	return span_starts(span_after(type, span_leading(type, is_primitive_type)), "L");
}

static ptrdiff_t open_brackets(struct span text)
{
	ptrdiff_t open = 0;
	for (size_t i = 0; i < text.len; i++)
		open += (text.at[i] == '[') - (text.at[i] == ']');
	return open;
}

bool pfz_stack_take_frame(struct span *stack, struct span *frame)
{
	const char *start = stack->at;
	struct span piece;
	bool in_signature = false;
	ptrdiff_t brackets = 0;
	while (span_split(*stack, ";", &piece, stack)) {
		in_signature = ends_in_parameter(piece, in_signature);
		// The JVM's "Lname;::method" and its signatures, and Rust's "[u8; 32]".
		if (in_signature || span_starts(*stack, "::"))
			continue;
		if (span_starts(*stack, " ") && (brackets += open_brackets(piece)) > 0)
			continue;
		*frame = span_between(start, span_end(piece));
		return true;
	}
	*frame = span_between(start, span_end(*stack));
	*stack = span_after(*stack, stack->len);
	return false;
}

// Divides `text` around the first 'process 12:"' that starts a frame.
static bool split_at_command(struct span text, struct span *before, struct span *after)
{
	struct span left, rest = text;
	while (span_split(rest, "\"", &left, &rest)) {
		left = span_between(text.at, span_end(left));
		size_t digits = span_drop(&left, ":") ? span_trailing(left, is_digit) : 0;
		left.len -= digits;
		if (digits && span_drop(&left, "process ") && (!left.len || span_ends(left, ";"))) {
			*before = left;
			*after = rest;
			return true;
		}
	}
	return false;
}

bool pfz_has_command_line(struct span line)
{
	return split_at_command(line, &line, &line);
}

// What follows the last quote that can end a command line. An earlier one may be part of it.
static bool find_end(struct span text, struct span *after)
{
	struct span stack = text, before;
	span_drop_word(&stack);
	if (span_ends(stack, "\"")) {
		*after = span_between(span_end(stack), span_end(text));
		return true;
	}
	if (!span_split_last(text, "\";", &before, after))
		return false;
	*after = span_between(after->at - 1, span_end(text));
	return true;
}

bool pfz_command_lines_remove(struct pfz_command_lines *commands, struct span *line, bool counted,
			      struct pfz_error *err)
{
	struct span rest = *line, before, end;
	bool starts = split_at_command(rest, &before, &rest);
	if (!commands->open && !starts) {
		// The end of one that seemed to have ended: the lines between were not stacks.
		if (commands->seen && counted && find_end(rest, &end))
			return pfz_damaged(err, "it is unclear where a quoted command line ends");
		return true;
	}
	if (commands->open && starts && !before.len)
		return pfz_damaged(err, "the quoted command line above has no end");
	if (!commands->open) {
		pfz_buf_cut(&commands->stack, 0);
		// Where the end of an earlier line's command comes first, that is no frame.
		if (span_find(before, "\";"))
			return pfz_damaged(err, "it is unclear where a quoted command line ends");
		pfz_buf_add(&commands->stack, before.at, before.len);
	}
	for (; starts; starts = split_at_command(rest, &before, &rest)) {
		pfz_buf_puts(&commands->stack, commands->open ? ";[process]" : "[process]");
		commands->open = commands->seen = true;
	}
	commands->open = !counted || !find_end(rest, &end);
	if (!commands->open)
		pfz_buf_add(&commands->stack, end.at, end.len);
	*line = commands->open ? span_of("") : span_of_buf(&commands->stack);
	return true;
}
