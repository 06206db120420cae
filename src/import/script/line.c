#include "import/script/script.h"

// The columns in which perf prints its numbers tell them from a number that ends a thread's name.
#define TID_WIDTH 5
#define PERIOD_WIDTH 10
#define ADDRESS_WIDTH 16
#define MAX_NAME_DIGITS 2
#define MAX_WORDS_BEFORE_TIME 16

// How many columns `word` and the blanks before it fill, less the one that separates fields.
static size_t field_width(struct span line, struct span word)
{
	struct span before = span_between(line.at, word.at);
	size_t blanks = span_trailing(before, is_blank);
	return word.len + blanks - (blanks && blanks < before.len);
}

// At the start of a line, a thread's name is padded to the width of an address, less its blank.
static bool is_full_address(struct span line, struct span word)
{
	struct span before = span_between(line.at, word.at);
	bool first = span_trailing(before, is_blank) == before.len;
	return span_all(word, is_hex) && field_width(line, word) - first >= ADDRESS_WIDTH;
}

static bool is_time(struct span word, double *seconds)
{
	struct span whole, fraction;
	return span_drop(&word, ":") && span_split(word, ".", &whole, &fraction) &&
	       span_all(whole, is_digit) && fraction.len >= 3 && span_real(word, seconds);
}

static bool is_id(struct span word)
{
	return span_all(word, is_digit) || span_is(word, "-1");
}

static bool is_id_pair(struct span word, struct span *pid)
{
	struct span tid;
	return span_split(word, "/", pid, &tid) && is_id(*pid) && is_id(tid);
}

static bool is_cpu(struct span word)
{
	return span_take(&word, "[") && span_drop(&word, "]") && word.len >= 2 &&
	       (span_all(word, is_digit) || span_starts(word, "-0"));
}

static bool is_mode_letter(char c)
{
	return is_one_of(c, "KUHGgMESp");
}

static bool is_date_byte(char c)
{
	return is_digit(c) || is_one_of(c, "-:.");
}

// Whether `word` can only be a field that comes after the thread's name.
static bool is_field(struct span line, struct span word)
{
	struct span pid;
	return is_cpu(word) || is_id_pair(word, &pid) ||
	       (is_id(word) && field_width(line, word) >= TID_WIDTH);
}

static struct span last_word(struct span text)
{
	return span_drop_word(&text);
}

// Reads "comm pid/tid [cpu] mode date clock" from the right.
static void parse_thread(struct span line, struct span left, bool with_tid,
			 struct pfz_script_head *head)
{
	struct span rest = left, word = span_drop_word(&rest), pid;
	uint64_t value;
	if (word.len > 8 && word.at[2] == ':' && span_all(word, is_date_byte) &&
	    span_all(span_drop_word(&rest), is_date_byte))
		left = rest;
	rest = left;
	if (span_all(span_drop_word(&rest), is_mode_letter) && is_field(line, last_word(rest)))
		left = rest;
	head->has_cpu = is_cpu(last_word(left));
	if (head->has_cpu)
		span_drop_word(&left);
	word = last_word(left);
	if (with_tid && is_id_pair(word, &pid)) {
		head->has_tid = true;
		if (span_decimal(pid, &value) && value < PFZ_NONE)
			head->pid = (uint32_t)value;
	}
	head->has_tid |= with_tid && is_id(word);
	if (head->has_tid)
		span_drop_word(&left);
	head->thread = span_trim(left);
}

// With no time between them, the period is the last of the fields on the left.
static void drop_period(struct span line, struct span *left, struct pfz_script_head *head)
{
	struct span rest = *left, word = span_drop_word(&rest);
	if ((field_width(line, word) >= PERIOD_WIDTH || is_field(line, last_word(rest))) &&
	    span_decimal(word, &head->period)) {
		head->has_period = true;
		*left = rest;
	}
}

static bool starts_module(struct span inside)
{
	return span_starts(inside, "/") || span_starts(inside, "[");
}

bool pfz_script_has_path(struct span site)
{
	struct span inside;
	return span_drop_group(&site, &inside) && starts_module(inside);
}

// Removes the fields that follow the sampled site: registers, instruction bytes, branches.
static struct span without_extras(struct span code)
{
	static const char *const extras[] = { " => ", " ABI:", " ilen:", " insn:", " IPC:", " 0x" };
	struct span rest = code, inside, after;
	if (span_split(code, " => ", &rest, &after) && span_ends(rest, ")"))
		code = rest;
	if (span_drop_group(&(struct span){ code.at, code.len }, &inside))
		return code;
	if ((span_split(code, " (/", &rest, &after) || span_split(code, " ([", &rest, &after)) &&
	    span_split(after, ") ", &inside, &after))
		return span_between(code.at, span_end(inside) + 1);
	for (size_t i = 0; i < PFZ_COUNT(extras); i++)
		span_split(code, extras[i], &code, &after);
	span_split(code, "  ", &code, &after);
	return code;
}

// The sampled site comes after an event's arguments, which are private and may look like anything.
static struct span find_code(struct span line, struct span rest)
{
	struct span none = { span_end(line), 0 }, code = none, ignored;
	bool arguments = false, after_arguments = false;
	span_split(rest, " => ", &rest, &ignored);
	// Usually the site is all there is: no other field has its width, or ends in a module.
	struct span tail = rest, first = span_take_word(&tail);
	if (is_full_address(line, first) && span_ends(tail, ")") && !span_find(tail, ") ") &&
	    !span_all(span_take_word(&tail), is_hex))
		return span_between(first.at, span_end(rest));
	for (struct span word = span_take_word(&rest); word.len; word = span_take_word(&rest)) {
		if (!span_all(word, is_hex) || word.len > ADDRESS_WIDTH) {
			arguments = true;
			continue;
		}
		if (is_full_address(line, word) && (rest.len || !code.len)) {
			code = span_between(word.at, span_end(line));
			after_arguments = arguments;
		}
	}
	code = without_extras(code);
	return after_arguments && !pfz_script_has_path(code) ? none : code;
}

// Reads "period event: arguments ip symbol (module)".
static void parse_after_time(struct span line, struct span rest, struct pfz_script_head *head)
{
	struct span ahead = rest, word = span_take_word(&ahead), address, site;
	if (!head->event.len) {
		struct span next = ahead;
		bool before_event = span_ends(span_take_word(&next), ":");
		if ((before_event || field_width(line, word) < ADDRESS_WIDTH) &&
		    span_decimal(word, &head->period)) {
			head->has_period = true;
			rest = ahead;
			word = span_take_word(&ahead);
		}
		if (span_drop(&word, ":")) {
			head->event = word;
			rest = ahead;
		}
	}
	rest = span_trim(rest);
	if (!rest.len)
		return;
	head->code = find_code(line, rest);
	// Text that has lost its alignment still has its module.
	if (!head->code.len && pfz_script_split_frame(rest, &address, &site) &&
	    pfz_script_has_path(site))
		head->code = rest;
	head->has_arguments = !head->code.len || head->code.at != rest.at;
}

// A head with neither time nor event: the sampled site, if any, starts at a full-width address.
static struct span split_at_code(struct span line, struct pfz_script_head *head)
{
	struct span rest = line;
	for (struct span word = span_take_word(&rest); word.len; word = span_take_word(&rest)) {
		if (is_full_address(line, word)) {
			head->code = find_code(line, span_between(word.at, span_end(line)));
			return span_between(line.at, word.at);
		}
	}
	return line;
}

// A thread's name may hold a colon too, as "tmux: server" does.
static bool is_event(struct span line, struct span previous, struct span word, struct span rest)
{
	if (!span_drop(&word, ":") || !word.len)
		return false;
	return !rest.len || is_id(previous) || is_field(line, previous) || span_find(word, ":") ||
	       is_full_address(line, span_take_word(&rest));
}

void pfz_script_parse_head(struct span line, bool with_tid, struct pfz_script_head *head)
{
	*head = (struct pfz_script_head){ .pid = PFZ_NONE };
	struct span rest = line, previous = { line.at, 0 }, event = previous;
	for (int i = 0; i < MAX_WORDS_BEFORE_TIME && rest.len; i++) {
		struct span word = span_take_word(&rest);
		if (is_time(word, &head->seconds)) {
			head->certain = head->has_time = true;
			parse_thread(line, span_between(line.at, word.at), with_tid, head);
			parse_after_time(line, rest, head);
			return;
		}
		if (!head->certain && is_event(line, previous, word, rest)) {
			event = word;
			head->certain = is_field(line, previous);
		}
		previous = word;
	}
	struct span left = event.len ? span_between(line.at, event.at) : split_at_code(line, head);
	drop_period(line, &left, head);
	struct span number = last_word(left);
	parse_thread(line, left,
		     with_tid && (number.len > MAX_NAME_DIGITS || is_field(line, number) ||
				  !is_id(number)),
		     head);
	if (event.len) {
		head->event = (struct span){ event.at, event.len - 1 };
		parse_after_time(line, span_between(span_end(event), span_end(line)), head);
	}
}

// The digits of an address that is padded as perf does it, or 0. Their number changes from line to
// line, so a loop that stopped at the first would be guessed wrong.
static size_t padded_digits(struct span line)
{
	uint8_t digits = 0, odd = 0;
	if (line.len < ADDRESS_WIDTH + 2 || line.at[0] != '\t' || line.at[ADDRESS_WIDTH + 1] != ' ')
		return 0;
	for (size_t i = 0; i < ADDRESS_WIDTH; i++) {
		uint8_t hex = is_hex(line.at[i + 1]);
		digits += hex;
		odd |= (uint8_t)((hex ^ 1) & ((line.at[i + 1] != ' ') | is_hex(line.at[i])));
	}
	return odd ? 0 : digits;
}

bool pfz_script_split_frame(struct span line, struct span *address, struct span *site)
{
	size_t digits = padded_digits(line);
	if (digits) {
		*address = (struct span){ line.at + 1 + ADDRESS_WIDTH - digits, digits };
		*site = span_after(line, ADDRESS_WIDTH + 2);
		return true;
	}
	line = span_after(line, span_leading(line, is_blank));
	span_take(&line, "0x");
	*address = (struct span){ line.at, span_leading(line, is_hex) };
	*site = span_after(line, address->len);
	return address->len && address->len <= ADDRESS_WIDTH &&
	       (!site->len || span_take(site, " "));
}

void pfz_script_split_site(struct span site, struct span *symbol, struct span *module)
{
	struct span before, after;
	*symbol = span_trim(site);
	*module = (struct span){ site.at, 0 };
	// A program chooses the name of a memfd, parentheses and all.
	if (span_split(site, " (/memfd:", symbol, &after)) {
		*module = span_between(span_end(*symbol) + strlen(" ("), after.at);
		return;
	}
	span_drop_group(symbol, module);
	// A path may hold a lone parenthesis, and the last line may be cut short.
	if (!starts_module(*module) && !span_is(*module, "inlined") &&
	    span_split_last(site, " (/", &before, &after)) {
		*symbol = before;
		*module = span_between(after.at - 1, span_end(after));
		span_drop(module, ")");
	}
	if (span_split_last(*module, "+0x", &before, &after) && span_all(after, is_hex))
		*module = before;
}
