// A JIT name can hold anything, so nothing is searched for and removed. Each runtime's shape says
// where the identifier is, and only that is taken.
#include "redact/jit.h"

#include <stdio.h>

#include "base/ascii.h"

#define LONGEST_READ 4096 // bytes of a name; an identifier comes sooner than that

#define V8_KIND "(?:JS|LazyCompile|InterpretedFunction|Function|Script|Eval)"
#define V8 "^" V8_KIND ":[~*^+]?'?"
#define LETTER "[\\w$\\x80-\\xff]"
// A piece of an identifier: a word, <lambda>, [3], [Symbol.iterator], or a mark of our own.
#define PIECE "(?:" LETTER "++|<[A-Za-z_]++>|\\[(?:\\d{1,6}|Symbol\\.\\w++|removed)\\])"
#define DOTTED "(?:" PIECE "|[.#])++"
#define SCOPED "(?:" PIECE "|[.#`!+]|::)++"
#define IS_SCRIPT "[^ (]*[^ (.]\\.(?:" PFZ_SCRIPT_ENDINGS ")(?:$|[:?#)])"
#define JVM_CLASS                                                                                     \
	"(?:L?(?:[a-z][\\w$]*+/)++(?=[A-Z$]|[^ /]*[;:])[\\w$]*+(?:/?\\[removed\\]|/0x\\w++|/\\d++)?|" \
	"L[a-z]++(?:/[\\w$]*+|\\[removed\\])++|L[A-Z][\\w$]*+(?=[;:]))"
#define JVM_METHOD JVM_CLASS "(?:[;:]?(?:\\.|::)" PIECE "*+)*+;?"
// What comes before the function, and may be all that is left of a row that was cut short.
#define LEADING_TYPE                                                                                                                                                                                           \
	"(?:stub|instance|void|bool(?:ean)?|byte|char|short|u?int\\d*+|long|float\\d*+|double|string|object|class|valuetype|native|static|(?:[a-z]\\w*+\\.)++[A-Z][\\w$]*+)(?:\\[\\])*+(?:<\\d| (?!" IS_SCRIPT \
	")(?!\\[c )[\\w\\[])"

enum {
	SCRIPT_NAME,
	REGEXP,
};

// The first row that matches decides. What a row gives must come out of the table unchanged.
const struct pfz_rewrite pfz_jit_shapes[] = {
	[SCRIPT_NAME] = { "^(?:[^?\"]*?[/\\\\ :(@~*^])?([\\w.+-]+\\.(?:" PFZ_SCRIPT_ENDINGS
			  "))(?:::?[\\w-]++){0,3}(?:[?#].*|\\)|)$",
			  "$1" },
	[REGEXP] = { "^(?:(?i:regexp?)\\b[:.<> ]|\\(regexp\\)).*", "(regexp)" },
	// V8
	{ "^(?:Eval:|\\(eval\\)).*", "(eval)" },
	{ "^(?:" V8 " |" V8 "$|Script:|\\(anonymous\\)).*", "(anonymous)" },
	{ "^(?:" V8_KIND ":[~*^+]?)?(?=.*wasm|.*-(?:liftoff|turbofan)$)"
	  "((?:js|wasm)-to-(?:js|wasm)|wasm-function\\[\\d++\\]|" SCOPED
	  "(?=-\\d++-(?:liftoff|turbofan)$)).*",
	  "$1" },
	{ "^(?:" V8_KIND ":[~*^+]?'?)?((?:get|set) (?!" IS_SCRIPT ")" DOTTED ")(?: .*)?$", "$1" },
	{ V8 "(?!" IS_SCRIPT ")(" DOTTED ")(?: (?:[^ ]*[/\\\\:.].*)?)?$", "$1" },
	{ "^" V8_KIND ":(?!:).*", "(anonymous)" },
	{ "^((?:Builtin|BytecodeHandler|Stub):[\\w.]++)(?: .*)?$", "$1" },
	// CPython
	{ "^py::(" DOTTED ")(?::(?!:).*)?$", "$1" },
	// SpiderMonkey, JavaScriptCore and Ruby put the tier first.
	{ "^(?:(?:Ion|Baseline|Interpreter|JSC-\\w++): |\\[JIT\\] (?:block (?:\\(\\d++ levels\\) "
	  ")?in )?)(?!" IS_SCRIPT "$)(" SCOPED ")(?:[ @?].*)?$",
	  "$1" },
	{ "^(?:(?:block(?: \\(\\d++ levels\\))?|rescue|ensure) in )++(" SCOPED "[?=]?) [-(].*",
	  "$1" },
	// .NET's stubs; Julia, whose functions may be operators.
	{ "^stub<\\d++> ([\\w.:]++)(?:<.*)?$", "$1" },
	{ "^((?:julia|japi\\d|jfptr)_(?:[-+*^<>=!&|%#.]|" LETTER ")+_\\d++)$", "$1" },
	// A script in place of a function, or before it.
	{ "^(?:<[\\w. ]++>|[^:(]+\\.(?:" PFZ_SCRIPT_ENDINGS ")):{1,2}(?=[A-Za-z_<])(" DOTTED
	  ")(?::\\d++)?$",
	  "$1" },
	{ "^(?:\\w++://|[\\w/\\\\.+-]*[^ (.:]\\.(?:" PFZ_SCRIPT_ENDINGS ")(?:$|[:?#])).*",
	  "(anonymous)" },
	// The JVM, through an agent; with -> between inlined methods.
	{ "^(" JVM_METHOD "(?:->" JVM_METHOD ")*+)(?:$|[( ]|->).*", "$1" },
	{ "^((?:vtable|itable) (?:stub|chunks))$", "$1" },
	// The JVM by itself, ART and .NET put a return type first.
	{ "^(?:[\\w$.`+&*!,<>\\[\\]]++ ){1,12}?((?=[^ (]*(?:\\.|::))" SCOPED
	  ")(?:[\\[<][^ (]*?(::" SCOPED ")?)?(?:/0x\\w++(\\.\\w++))?\\(.*\\)(?:\\[\\w++\\])?$",
	  "$1$2$3" },
	// Mono; Erlang
	{ "^(" DOTTED "):(" DOTTED ") \\(.*\\)$", "$1::$2" },
	{ "^\\$?'?([\\w.]++)'?:(\\w++)/\\d++$", "$1::$2" },
	// LuaJIT's traces, and any other name that starts with an identifier.
	{ "^(TRACE[_-]\\d++).*", "$1" },
	{ "^(?!" LEADING_TYPE ")[~*^]?((?=[\\w$<\\[#\\x80-\\xff])(?!\\d)" SCOPED
	  "(?:[?=](?=$| ))?)(?:$|[ (<\\[]|@[/.]|:(?!//)|(?<=\\$)/).*",
	  "$1" },
	{ NULL },
};
_Static_assert(PFZ_COUNT(pfz_jit_shapes) <= PFZ_MAX_REWRITES, "each row needs a slot");

void pfz_jit_identify(struct pfz_patterns *shapes, const char *name, bool with_script,
		      struct pfz_buf *out, struct pfz_error *fault)
{
	AUTO_BUF struct pfz_buf script = { 0 };
	AUTO_FREE char *head = pfz_require_memory(strndup(name, LONGEST_READ));
	pfz_buf_cut(out, 0);
	size_t row = REGEXP;
	while (pfz_jit_shapes[row].pattern && !pfz_patterns_rewrite(shapes, row, head, out, fault))
		row++;
	// Where the source itself is in the name, what looks like a script's name is part of that.
	if (!with_script || !out->len || row == REGEXP || name[strlen(head)] ||
	    strstr(name, "data:") ||
	    !pfz_patterns_rewrite(shapes, SCRIPT_NAME, name, &script, fault))
		return;
	if (!pfz_ends_with(out->data, script.data))
		pfz_buf_printf(out, " %s", script.data);
}

static bool has_line_number(const char *name)
{
	const char *colon = strrchr(name, ':');
	return colon && pfz_is_digit(colon[1]);
}

// The part of a name that tells one anonymous function from another, or nothing. It leaves out the
// tier, which changes as the function grows hot: V8 puts that first, and .NET last.
static struct span location_of(const char *name, const char *clean)
{
	const char *blank = strchr(name, ' '), *parameters_end = strrchr(name, ')');
	if (pfz_anonymous_tag(name) ||
	    (pfz_starts_with(clean, PFZ_ANONYMOUS) && has_line_number(name)))
		return span_of(blank ? blank : name);
	if (pfz_starts_with(name, "py::"))
		return span_of(name);
	bool is_dotnet = parameters_end && (strstr(name, "+<") || strstr(name, "::<"));
	return span_between(name, is_dotnet ? parameters_end : name);
}

void pfz_jit_tag(const struct pfz_pseudonym_key *key, const char *name, const char *clean,
		 char tag[PFZ_TAG_BYTES + 1])
{
	if (!pfz_is_anonymous(span_of(clean)))
		return;
	struct span part = location_of(name, clean);
	char location[LONGEST_READ];
	const char *kind = PFZ_TAG_START;
	if (!part.len)
		return;
	// A long location differs from another at its end.
	part = span_after(part, part.len - PFZ_MIN(part.len, sizeof(location) - 1));
	snprintf(location, sizeof(location), "%.*s", (int)part.len, part.at);
	snprintf(tag, PFZ_TAG_BYTES + 1, "%.*s%.*s", (int)strlen(kind) + PFZ_TAG_KEY_DIGITS,
		 pfz_pseudonym_of(key, kind, "").text, PFZ_TAG_LOCATION_DIGITS,
		 pfz_pseudonym_of(key, kind, location).text + strlen(kind));
}
