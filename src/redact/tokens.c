// Runs of hexadecimal or base64 digits, which may be keys, tokens or addresses.
#include "redact/words.h"

#include "base/ascii.h"

#define LONG_HEX 16
#define LONG_DECIMAL 21 // more than any 64-bit number has
#define LONG_ADDRESS 8	// digits after 0x
#define LONG_BASE64 20
#define LONG_BASE32 40

// Identifiers are made of base64's digits too, so length alone cannot tell. This is the evidence,
// in half bits, that a byte of the column's class after one of the row's is random and not part
// of a name. It was counted over the symbols of LLVM, V8, OpenSSL, glibc and Linux.
enum byte_class {
	VOWEL,
	COMMON,
	UNCOMMON,
	RARE,
	CAPITAL,
	DIGIT,
	JOINT,
	CLASS_COUNT
};

static const int8_t evidence[CLASS_COUNT][CLASS_COUNT] = {
	[VOWEL] = { -1, -4, 0, 3, 7, 10, -2 },	 [COMMON] = { -5, -2, 1, 3, 6, 8, -4 },
	[UNCOMMON] = { -5, -2, 2, 5, 6, 6, -5 }, [RARE] = { -4, -2, 2, 7, 6, 5, -6 },
	[CAPITAL] = { -4, -1, 2, 5, -1, 6, -2 }, [DIGIT] = { 3, 3, 5, 4, 5, 0, -7 },
	[JOINT] = { -2, -4, -1, 1, 6, 5, -3 },
};

#define ENOUGH_EVIDENCE 40
#define PADDING_EVIDENCE 20 // of a `=` after the run

static enum byte_class class_at(const char *at)
{
	static const char letters[] = "02110222033111013111023323"; // the class of each, a to z
	// The names of vector types, as in I32x4, would look random.
	if (*at == 'x' && pfz_is_digit(at[1]))
		return DIGIT;
	if (*at == 'I' && pfz_is_digit(at[1]) && (at[2] == 'x' || (at[2] && at[3] == 'x')))
		return JOINT;
	if (*at >= 'a' && *at <= 'z')
		return (enum byte_class)(letters[*at - 'a'] - '0');
	if (pfz_is_upper(*at))
		return CAPITAL;
	return pfz_is_digit(*at) ? DIGIT : JOINT;
}

// The evidence in the stretch of `run` that has most.
static int most_evidence(const char *run, size_t len)
{
	int most = 0, sum = 0;
	enum byte_class last = class_at(run);
	for (size_t i = 1; i < len; i++) {
		enum byte_class next = class_at(run + i);
		sum = PFZ_MAX(0, sum + evidence[last][next]);
		most = PFZ_MAX(most, sum);
		last = next;
	}
	return most + (run[len] == '=' && !pfz_is_word(run[len + 1]) ? PADDING_EVIDENCE : 0);
}

static bool is_base64(const char *run, size_t len, enum pfz_text_kind kind)
{
	// With no capital it could only be base32, as an onion address is.
	bool has_capital = false;
	size_t unbroken = 0, longest = 0;
	for (size_t i = 0; i < len && !has_capital; i++) {
		has_capital = pfz_is_upper(run[i]);
		unbroken = pfz_is_alnum(run[i]) ? unbroken + 1 : 0;
		longest = PFZ_MAX(longest, unbroken);
	}
	if (!has_capital && longest < LONG_BASE32)
		return false;
	if (most_evidence(run, len) < ENOUGH_EVIDENCE * (kind == PFZ_TEXT_PUBLIC ? 2 : 1))
		return false;
	return !pfz_starts_with(run, "_Z") && !memmem(run, len, "__Z", 3); // unless it is mangled
}

static bool follows(const char *text, const char *at, const char *prefix)
{
	size_t len = strlen(prefix);
	return (size_t)(at - text) >= len && memcmp(at - len, prefix, len) == 0;
}

// Compilers and the kernel put hashes into honest names.
static bool is_compiler_hash(const char *text, const char *run, size_t len, enum pfz_text_kind kind)
{
	if (follows(text, run, ".__uniq.") || follows(text, run, ".llvm."))
		return true;
	return len == LONG_HEX && (follows(text, run, "::h") || follows(text, run, "17h") ||
				   follows(text, run, "[") || follows(text, run, "bpf_prog_") ||
				   (kind == PFZ_TEXT_FILE && follows(text, run, "-")));
}

static bool is_long_hex(const char *text, const char *run, size_t len, enum pfz_text_kind kind)
{
	if (follows(text, run, "0x"))
		return true;
	// In a compiled name, a number alone is a template's argument.
	size_t shortest = strspn(run, "0123456789") == len && kind <= PFZ_TEXT_SYMBOL ? LONG_DECIMAL
										      : LONG_HEX;
	return len >= shortest && !is_compiler_hash(text, run, len, kind);
}

struct removing {
	const char *text, *copied;
	struct pfz_buf *out;
};

static void remove_run(struct removing *work, const char *start, const char *end)
{
	pfz_buf_add(work->out, work->copied, start - work->copied);
	pfz_buf_puts(work->out, PFZ_REMOVED_TEXT);
	work->copied = end;
}

static bool remove_hex(struct removing *work, const char *at, const char *end,
		       enum pfz_text_kind kind)
{
	const char *before = work->copied;
	for (; at < end; at++) {
		const char *run = at;
		at += pfz_match_range(at, PFZ_HEX);
		if (at - run >= LONG_ADDRESS && is_long_hex(work->text, run, at - run, kind))
			remove_run(work, follows(work->copied, run, "0x") ? run - 2 : run, at);
	}
	return work->copied != before;
}

bool pfz_tokens_remove(const char *text, enum pfz_text_kind kind, struct pfz_buf *out)
{
	struct removing work = { text, text, out };
	pfz_buf_cut(out, 0);
	for (const char *at = text; *at;) {
		const char *run = at;
		unsigned seen = 0;
		for (; pfz_is(*at, PFZ_BASE64); at++)
			seen |= pfz_byte_classes[(uint8_t)*at];
		size_t len = at - run;
		if (!len) {
			at++;
			continue;
		}
		// Compiled names are many and long, and few have a digit, as nearly all tokens do.
		if (len < LONG_ADDRESS || (kind <= PFZ_TEXT_SYMBOL && !(seen & PFZ_DIGIT)))
			continue;
		if (!remove_hex(&work, run, at, kind) && len >= LONG_BASE64 &&
		    is_base64(run, len, kind))
			remove_run(&work, run, at += strspn(at, "="));
	}
	if (work.copied == text)
		return false;
	pfz_buf_puts(out, work.copied);
	return true;
}
