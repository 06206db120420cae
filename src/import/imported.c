#include "import/imported.h"

#include <ctype.h>
#include <math.h>

#include "profile/entry.h"
#include "profile/module.h"
#include "symbols/demangle.h"

#define RUST_HASH_DIGITS 16
#define MAX_PATH_LENGTH 4096 // anything longer is no path

static bool means_no_name(struct span name)
{
	static const char *const words[] = { "",	  "??",	       "???",	       "[unknown]",
					     "<unknown>", "(unknown)", "(no symbols)", "(nil)",
					     NULL };
	return span_among(name, words) || pfz_is_address(name);
}

// Appends `text` to `copy`, and returns all of `copy` as a C string.
static const char *terminated(struct pfz_buf *copy, struct span text)
{
	pfz_buf_add(copy, text.at, text.len);
	return pfz_buf_text(copy);
}

uint32_t pfz_import_module(struct pfz_profile *profile, struct span path, uint32_t flags)
{
	AUTO_BUF struct pfz_buf copy = { 0 };
	if (path.len > MAX_PATH_LENGTH || pfz_is_address(path))
		return PFZ_NO_MODULE;
	return pfz_profile_module_at(profile, terminated(&copy, path), NULL, flags);
}

bool pfz_is_library(struct span path)
{
	static const char *const kinds[] = { "so",   "dylib",	 "dll",	   "node",   "ko",
					     "map",  "kallsyms", "jar",	   "apk",    "oat",
					     "odex", "vdex",	 "bundle", "plugin", NULL };
	struct span name = span_base_name(path), stem, kind;
	span_drop(&name, " (deleted)");
	return span_find(name, ".so.") || span_find(name, ".ko.") ||
	       (span_split_last(name, ".", &stem, &kind) && span_among(kind, kinds));
}

uint32_t pfz_import_unix_module(struct pfz_profile *profile, struct span path)
{
	uint32_t id = pfz_import_module(profile, path, 0);
	struct pfz_module module = profile->modules.at[id];
	if (module.path == PFZ_NO_TEXT || (module.flags & PFZ_MODULE_KERNEL) ||
	    pfz_is_library(path) || span_starts(span_base_name(path), "lib"))
		return id;
	module.flags |= PFZ_MODULE_PROGRAM;
	return pfz_profile_module(profile, module);
}

void pfz_import_note_paths(struct pfz_profile *profile, struct span text)
{
	AUTO_BUF struct pfz_buf copy = { 0 };
	while (text.len) {
		pfz_buf_cut(&copy, 0);
		pfz_profile_user_of_path(profile, terminated(&copy, span_take_word(&text)));
	}
}

static bool is_symbol_byte(char c)
{
	return isalnum((unsigned char)c) || is_one_of(c, "_$.:");
}

// A tool that knows only C++ leaves a Rust name half done: "_$LT$T$GT$::drop::h0123456789abcdef".
// This gives back the symbol, for the demangler to do it all.
static bool restore_rust_symbol(struct span name, struct pfz_buf *symbol)
{
	struct span part, hash;
	span_split(name, " (.llvm.", &name, &hash);
	if (!span_split_last(name, "::h", &part, &hash) || hash.len != RUST_HASH_DIGITS ||
	    !span_all(hash, is_hex) || !span_all(name, is_symbol_byte))
		return false;
	pfz_buf_puts(symbol, "_ZN");
	while (span_split(name, "::", &part, &name)) {
		pfz_buf_number(symbol, part.len);
		pfz_buf_add(symbol, part.at, part.len);
	}
	pfz_buf_printf(symbol, "17h%.*sE", RUST_HASH_DIGITS, hash.at);
	return true;
}

static uint32_t demangled(struct pfz_profile *profile, struct span name)
{
	AUTO_BUF struct pfz_buf symbol = { 0 }, plain = { 0 };
	struct span bare = name, version = span_of("");
	if (!restore_rust_symbol(name, &symbol)) {
		if (span_starts(bare, "__")) // Mach-O symbols have one more underscore
			bare = span_after(bare, 1);
		if (!span_starts(bare, "_Z") && !span_starts(bare, "_R"))
			return pfz_profile_bytes(profile, name.at, name.len);
		const char *sign = span_find(bare, "@");
		version = span_between(sign ? sign : span_end(bare), span_end(bare));
		pfz_buf_add(&symbol, bare.at, bare.len - version.len);
	}
	pfz_demangle(&plain, pfz_buf_text(&symbol));
	if (span_equal(span_of_buf(&plain), span_of_buf(&symbol)))
		return pfz_profile_bytes(profile, name.at, name.len);
	return pfz_profile_string(profile, terminated(&plain, version));
}

// Converters keep the frames that py-spy and async-profiler write for a thread or a process.
static struct span without_thread_name(struct span name)
{
	struct span rest = name, before, id;
	if ((span_take(&rest, "thread (") && span_leading(rest, is_digit)) ||
	    (span_take(&rest, "[") && span_drop(&rest, "]") &&
	     span_split_last(rest, "tid=", &before, &id) && span_all(id, is_digit)))
		return span_of(PFZ_LABEL_THREAD);
	rest = name;
	if (span_take(&rest, "process ") && span_split(rest, ":\"", &id, &rest) &&
	    span_all(id, is_digit))
		return span_of(PFZ_LABEL_PROCESS);
	return name;
}

uint32_t pfz_import_frame(struct pfz_profile *profile, struct span name, uint32_t module,
			  uint32_t flags)
{
	name.len = name.len ? strnlen(name.at, name.len) : 0;
	name = without_thread_name(pfz_without_offset(span_trim(name)));
	if (means_no_name(name))
		return pfz_profile_unnamed(profile, module, PFZ_NO_START);
	struct pfz_frame frame = { .name = demangled(profile, name),
				   .module = module,
				   .origin = PFZ_ORIGIN_IMPORTED,
				   .flags = flags };
	if (pfz_is_marker(pfz_text(profile, frame.name)))
		return pfz_profile_marker(profile, pfz_text(profile, frame.name));
	uint32_t kind = profile->modules.at[module].flags;
	bool may_be_kernel = module == PFZ_NO_MODULE || (kind & PFZ_MODULE_KERNEL);
	if (kind & PFZ_MODULE_JIT) {
		frame.origin = PFZ_ORIGIN_JIT;
	} else if (may_be_kernel && pfz_is_bpf(name)) {
		frame.origin = PFZ_ORIGIN_BPF;
		frame.module = pfz_profile_module_at(profile, PFZ_MARK_BPF, NULL, 0);
	} else if (kind & PFZ_MODULE_KERNEL) {
		frame.origin = PFZ_ORIGIN_KERNEL;
	}
	return pfz_profile_frame(profile, frame);
}

// The name of a hidden class ends in an address or a hash: "Foo$$Lambda$7+0x00007f12.1234567".
static size_t stable_length(struct span class_name)
{
	for (size_t i = 0; i + 1 < class_name.len; i++)
		if (is_one_of(class_name.at[i], "/.+") && is_digit(class_name.at[i + 1]))
			return i;
	return class_name.len;
}

uint32_t pfz_import_java_frame(struct pfz_profile *profile, struct span holder, struct span method)
{
	AUTO_BUF struct pfz_buf name = { 0 };
	pfz_buf_add(&name, holder.at, stable_length(holder));
	for (size_t i = 0; i < name.len; i++)
		if (name.data[i] == '/')
			name.data[i] = '.';
	// Page.html would be taken for the name of a file.
	static const char *const endings[] = { "js",  "jsx",  "ts",  "py",   "rb",  "php",
					       "lua", "wasm", "htm", "html", "vue", NULL };
	pfz_buf_puts(&name, span_among(method, endings) ? "::" : ".");
	pfz_buf_add(&name, method.at, method.len);
	return pfz_import_frame(profile, span_of_buf(&name),
				pfz_profile_module_at(profile, PFZ_MARK_JIT, NULL, 0), 0);
}

uint32_t pfz_import_process(struct pfz_profile *profile, uint32_t program)
{
	if (program == PFZ_NO_TEXT)
		program = pfz_profile_string(profile, PFZ_PROGRAM_UNKNOWN);
	return pfz_profile_thread(profile, (struct pfz_thread){ .program = program });
}

uint32_t pfz_import_event(struct pfz_profile *profile, struct span name, struct pfz_event event)
{
	event.name = pfz_profile_bytes(profile, name.at, name.len);
	return pfz_profile_event(profile, event);
}

uint32_t pfz_import_plain_event(struct pfz_profile *profile)
{
	return pfz_import_event(profile, span_of(PFZ_PLAIN_EVENT), (struct pfz_event){ 0 });
}

uint32_t pfz_import_chain(struct pfz_profile *profile, const uint32_t *frames, size_t count)
{
	uint32_t node = PFZ_ROOT;
	if (!count)
		return pfz_profile_node(profile, node,
					pfz_profile_marker(profile, PFZ_MARK_UNKNOWN));
	while (count--)
		node = pfz_profile_node(profile, node, frames[count]);
	return node;
}

bool pfz_import_is_whole(const struct pfz_profile *profile, uint32_t node)
{
	for (; node != PFZ_ROOT; node = profile->tree.nodes.at[node].parent)
		if (pfz_starts_thread(pfz_frame_name(profile, profile->tree.nodes.at[node].key)))
			return true;
	return false;
}

uint32_t pfz_import_truncated(struct pfz_profile *profile)
{
	return pfz_profile_node(profile, PFZ_ROOT, pfz_profile_marker(profile, PFZ_MARK_TRUNCATED));
}

uint64_t pfz_import_round(double value)
{
	if (value >= 0x1p63)
		return PFZ_MAX_TOTAL;
	return value > 0 ? (uint64_t)round(value) : 0;
}
