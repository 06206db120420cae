#include "input/imported.h"

#include "profile/module.h"
#include "symbols/demangle.h"

// Shorter runs of hexadecimal digits are honest names, such as 42, f1 or ed25519.
#define MIN_NUMBER_ADDRESS 6
#define MIN_WORD_ADDRESS 8

static bool is_wrapping(char c)
{
	return c && strchr("[]<>(){}@#*?+-:' \t", c);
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

static bool means_no_name(struct span name)
{
	static const char *const words[] = { "",	  "??",	       "???",	       "[unknown]",
					     "<unknown>", "(unknown)", "(no symbols)", "(nil)" };
	for (size_t i = 0; i < PFZ_COUNT(words); i++)
		if (span_is(name, words[i]))
			return true;
	return pfz_is_address(name);
}

// Removes "+0x1a", "+0x1a/0x80" or " + 26".
static struct span without_offset(struct span name)
{
	struct span before, offset, size;
	if (!span_split_last(name, "+", &before, &offset))
		return name;
	bool spaced = span_ends(before, " ") && span_take(&offset, " ");
	span_split(offset, "/0x", &offset, &size);
	if (span_take(&offset, "0x") ? span_all(offset, is_hex)
				     : spaced && span_all(offset, is_digit))
		return span_trim(before);
	return name;
}

// A copy that ends in a NUL. Where memory runs out it is empty, and the profile has the fault.
static const char *terminated(struct pfz_profile *profile, struct pfz_buf *copy, struct span text)
{
	pfz_buf_add(copy, text.at, text.len);
	if (copy->failed)
		pfz_profile_out_of_memory(profile);
	return pfz_buf_text(copy);
}

uint32_t pfz_import_module(struct pfz_profile *profile, struct span path, uint32_t flags)
{
	AUTO_BUF struct pfz_buf copy = { 0 };
	if (pfz_is_address(path))
		return PFZ_NO_MODULE;
	return pfz_profile_module_at(profile, terminated(profile, &copy, path), NULL, flags);
}

static uint32_t demangled(struct pfz_profile *profile, struct span name)
{
	// Mach-O symbols have one more underscore.
	if (span_starts(name, "__Z") || span_starts(name, "__RN") || span_starts(name, "__RIN"))
		name = span_after(name, 1);
	if (!span_starts(name, "_Z") && !span_starts(name, "_R"))
		return pfz_profile_bytes(profile, name.at, name.len);
	struct span version = { "", 0 };
	bool versioned = span_split(name, "@", &name, &version);
	AUTO_BUF struct pfz_buf copy = { 0 }, plain = { 0 };
	pfz_demangle(&plain, terminated(profile, &copy, name));
	pfz_buf_puts(&plain, versioned ? "@" : "");
	return pfz_profile_string(profile, terminated(profile, &plain, version));
}

// "bpf_prog_" and a tag. The kernel's own bpf_prog_load() is no program.
static bool is_bpf_program(struct span name)
{
	if (span_take(&name, "bpf_prog_"))
		return span_leading(name, is_hex) >= 16;
	return span_take(&name, "bpf_trampoline_") && span_leading(name, is_digit);
}

uint32_t pfz_import_frame(struct pfz_profile *profile, struct span name, uint32_t module,
			  uint32_t flags)
{
	name.len = name.len ? strnlen(name.at, name.len) : 0;
	name = without_offset(span_trim(name));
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
	} else if (may_be_kernel && is_bpf_program(name)) {
		frame.origin = PFZ_ORIGIN_BPF;
		frame.module = pfz_profile_module_at(profile, PFZ_MARK_BPF, NULL, 0);
	} else if (kind & PFZ_MODULE_KERNEL) {
		frame.origin = PFZ_ORIGIN_KERNEL;
	}
	return pfz_profile_frame(profile, frame);
}

uint32_t pfz_import_thread(struct pfz_profile *profile, struct span name, uint32_t flags)
{
	struct pfz_thread thread = { .program = pfz_profile_string(profile, PFZ_PROGRAM_UNKNOWN),
				     .name = pfz_profile_bytes(profile, name.at, name.len),
				     .flags = flags };
	return pfz_profile_thread(profile, thread);
}

uint32_t pfz_import_plain_event(struct pfz_profile *profile)
{
	uint32_t name = pfz_profile_string(profile, "samples");
	return pfz_profile_event(profile, (struct pfz_event){ .name = name, .generic = name });
}

uint32_t pfz_import_chain(struct pfz_profile *profile, const uint32_t *frames, size_t count)
{
	uint32_t node = PFZ_ROOT;
	while (count--)
		node = pfz_profile_node(profile, node, frames[count]);
	return node;
}
