#include "profile/classify.h"

#include "base/ascii.h"
#include "profile/anonymous.h"
#include "profile/profile.h"

// Shorter runs of hexadecimal digits are honest names, such as 42, f1 or ed25519.
#define MIN_NUMBER_ADDRESS 6
#define MIN_WORD_ADDRESS 8
#define BPF_TAG_DIGITS 16

static bool is_wrapping(char c)
{
	return !pfz_is_word(c) && is_one_of(c, "[]<>(){}@#*?+-:' \t");
}

static bool is_address_byte(char c)
{
	return is_hex(c) || c == '`'; // Windows debuggers put a tick between the halves
}

bool pfz_is_address(struct span name)
{
	name.len -= span_trailing(name, is_wrapping);
	name = span_after(name, span_leading(name, is_wrapping));
	if (span_take(&name, "0x") || span_take(&name, "0X"))
		return span_leading(name, is_hex) > 0;
	if (span_take(&name, "unknown") || span_take(&name, "Unknown")) {
		name = span_after(name, span_leading(name, is_wrapping) + span_starts(name, "_"));
		if (span_take(&name, "0x"))
			return span_all(name, is_hex);
	}
	size_t digits = span_leading(name, is_address_byte);
	if (!digits || (digits < name.len && !is_blank(name.at[digits])))
		return false;
	return digits >= (is_digit(name.at[0]) ? MIN_NUMBER_ADDRESS : MIN_WORD_ADDRESS);
}

bool pfz_is_bpf(struct span name)
{
	if (span_take(&name, "bpf_prog_"))
		return span_leading(name, is_hex) >= BPF_TAG_DIGITS;
	return span_take(&name, "bpf_trampoline_") && span_leading(name, is_digit);
}

static bool is_jit(struct span name)
{
	static const char *const kinds[] = { "JS:",	  "LazyCompile:", "InterpretedFunction:",
					     "Function:", "Script:",	  "Eval:",
					     "Builtin:",  "Stub:",	  "BytecodeHandler:" };
	for (size_t i = 0; i < PFZ_COUNT(kinds); i++)
		if (span_take(&name, kinds[i]))
			return !span_starts(name,
					    ":"); // with a second colon, it is a C++ namespace
	return span_starts(name, "RegExp:") || span_starts(name, "RegExp.") ||
	       span_starts(name, "py::") ||
	       (span_take(&name, "TRACE_") && span_leading(name, is_digit) &&
		span_find(name, "::"));
}

// py-spy writes "f (FILE:LINE)" or "f (FILE.py)", rbspy "f - FILE:LINE", Austin "FILE:f:LINE".
static bool is_script(struct span name)
{
	bool closed = span_drop(&name, ")");
	size_t digits = span_trailing(name, is_digit);
	name.len -= digits;
	bool has_line = digits && span_drop(&name, ":") && !span_ends(name, ":");
	if (closed)
		return ((has_line || span_ends(name, ".py")) && span_find(name, " (")) ||
		       span_ends(name, " - (unknown");
	return has_line && (span_find(name, " - ") || span_find(name, ".py:") ||
			    (span_starts(name, "<") && span_find(name, ">:")));
}

enum pfz_name_class pfz_classify(struct span name)
{
	return pfz_is_address(name) ? PFZ_NAME_ADDRESS
	       : pfz_is_bpf(name)   ? PFZ_NAME_BPF
	       : is_jit(name)	    ? PFZ_NAME_JIT
	       : is_script(name)    ? PFZ_NAME_SCRIPT
				    : PFZ_NAME_OTHER;
}

struct span pfz_without_offset(struct span name)
{
	struct span before, offset, size;
	if (!span_split_last(name, "+", &before, &offset))
		return name;
	bool spaced = span_ends(before, " ");
	span_take(&offset, " ");
	span_split(offset, "/0x", &offset, &size);
	if (span_take(&offset, "0x") ? span_all(offset, is_hex)
				     : spaced && span_all(offset, is_digit))
		return span_trim(before);
	return name;
}

bool pfz_names_thread(const char *root)
{
	return pfz_classify(span_of(root)) == PFZ_NAME_OTHER && root[pfz_identifier_length(root)];
}

bool pfz_is_own_word(const char *text)
{
	static const char *const words[] = { "",
					     PFZ_PROGRAM_UNKNOWN,
					     PFZ_PROGRAM_IDLE,
					     PFZ_LABEL_PROCESS,
					     PFZ_LABEL_THREAD,
					     PFZ_REMOVED_TEXT,
					     PFZ_ANONYMOUS,
					     "(eval)",
					     "(regexp)",
					     "thread",
					     "event",
					     "probe",
					     "strict",
					     "default",
					     "internal",
					     NULL };
	return pfz_is_marker(text) || span_among(span_of(text), words);
}
