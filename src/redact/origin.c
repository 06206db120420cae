// Where a frame's name really came from. Imported text shows it only by its shape, and a bundle
// from a stranger can claim anything.
#include "redact/modules.h"

#include "profile/classify.h"
#include "profile/module.h"

static bool cut_tag(struct pfz_buf *name, const char *tag)
{
	bool tagged = pfz_ends_with(pfz_buf_text(name), tag);
	if (tagged)
		pfz_buf_cut(name, name->len - strlen(tag));
	return tagged;
}

// Folding scripts put a module in brackets for its unnamed code: [perf-4242.map].
static bool names_jit_file(struct pfz_buf *name)
{
	if (name->len < 2 || name->data[0] != '[' || name->data[name->len - 1] != ']')
		return false;
	return pfz_path_is_jit(name->data) || pfz_path_is_jit(name->data + 1);
}

static enum pfz_origin origin_by_shape(struct pfz_buf *name, bool with_locations)
{
	if (cut_tag(name, "_[k]"))
		return PFZ_ORIGIN_KERNEL;
	// The kernel's file name can hold its release.
	if (pfz_starts_with(pfz_buf_text(name), "[vmlinux") ||
	    pfz_starts_with(pfz_buf_text(name), "[[kernel.")) {
		pfz_buf_cut(name, 0);
		pfz_buf_puts(name, PFZ_MARK_KERNEL);
		return PFZ_ORIGIN_MARKER;
	}
	if (names_jit_file(name) && !pfz_is_marker(name->data)) {
		pfz_buf_cut(name, 0);
		return PFZ_ORIGIN_JIT;
	}
	enum pfz_name_class class = pfz_classify(span_of_buf(name));
	if (cut_tag(name, "_[j]") || class == PFZ_NAME_JIT ||
	    (class == PFZ_NAME_SCRIPT && !with_locations))
		return PFZ_ORIGIN_JIT;
	return PFZ_ORIGIN_IMPORTED;
}

enum pfz_origin pfz_origin_of(const struct pfz_profile *profile, uint32_t frame,
			      bool with_locations, struct pfz_buf *name)
{
	const struct pfz_module *module = pfz_frame_module(profile, frame);
	enum pfz_origin origin = profile->frames.at[frame].origin;
	pfz_buf_cut(name, 0);
	pfz_buf_puts(name, pfz_frame_name(profile, frame));
	if (origin == PFZ_ORIGIN_UNNAMED)
		return origin;
	if (origin == PFZ_ORIGIN_MARKER || origin == PFZ_ORIGIN_IMPORTED)
		origin = origin_by_shape(name, with_locations);
	if (pfz_is_marker(pfz_buf_text(name)))
		return PFZ_ORIGIN_MARKER;
	if (module->flags & PFZ_MODULE_JIT)
		return PFZ_ORIGIN_JIT;
	if (origin == PFZ_ORIGIN_JIT || origin == PFZ_ORIGIN_BPF)
		return origin;
	if (pfz_is_bpf(span_of_buf(name)) ||
	    strcmp(pfz_text(profile, module->name), PFZ_MARK_BPF) == 0)
		return PFZ_ORIGIN_BPF;
	return module->flags & PFZ_MODULE_KERNEL ? PFZ_ORIGIN_KERNEL : origin;
}
