#include "bundle/format.h"

const struct pfz_member_format pfz_members[PFZ_MEMBER_COUNT] = {
	[PFZ_MEMBER_MANIFEST] = { "manifest.json" },
	[PFZ_MEMBER_THREADS] = { "threads.tsv", "program\tname\tflags" },
	[PFZ_MEMBER_MODULES] = { "modules.tsv", "name\tbuild_id\tflags" },
	[PFZ_MEMBER_FRAMES] = { "frames.tsv",
				"name\tmodule\torigin\tflags\tstart",
				{ "alias", "file", "file_number", "line", "offset" } },
	[PFZ_MEMBER_STACKS] = { "stacks.tsv", "event\tthread\tpop\tpush\tsamples\tweight" },
};

const char *const pfz_origin_words[] = {
	[PFZ_ORIGIN_MARKER] = "marker",	    [PFZ_ORIGIN_UNNAMED] = "unnamed",
	[PFZ_ORIGIN_SYMBOL] = "symbol",	    [PFZ_ORIGIN_KERNEL] = "kernel",
	[PFZ_ORIGIN_BPF] = "bpf",	    [PFZ_ORIGIN_JIT] = "jit",
	[PFZ_ORIGIN_IMPORTED] = "imported", NULL,
};
_Static_assert(PFZ_COUNT(pfz_origin_words) == PFZ_ORIGIN_COUNT + 1, "a word for each origin");

const char *const pfz_unit_words[] = {
	[PFZ_UNIT_COUNT] = "count",
	[PFZ_UNIT_NANOSECONDS] = "nanoseconds",
	[PFZ_UNIT_BYTES] = "bytes",
	NULL,
};
_Static_assert(PFZ_COUNT(pfz_unit_words) == PFZ_UNIT_KINDS + 1, "a word for each unit");

#define BIT(flag) __builtin_ctz(flag)

const char *const pfz_thread_flag_words[] = {
	[BIT(PFZ_THREAD_COMMAND)] = "command",
	[BIT(PFZ_THREAD_BYSTANDER)] = "bystander",
	[BIT(PFZ_THREAD_KERNEL)] = "kernel",
	[BIT(PFZ_THREAD_LABELLED)] = "labelled",
	[BIT(PFZ_THREAD_PROGRAM_PSEUDONYM)] = "program-pseudonym",
	[BIT(PFZ_THREAD_SYSTEM)] = "system",
	[BIT(PFZ_THREAD_HELPER)] = "helper",
	NULL,
};

const char *const pfz_module_flag_words[] = {
	[BIT(PFZ_MODULE_SYSTEM)] = "system",
	[BIT(PFZ_MODULE_PROGRAM)] = "program",
	[BIT(PFZ_MODULE_TEMPORARY)] = "temporary",
	[BIT(PFZ_MODULE_KERNEL)] = "kernel",
	[BIT(PFZ_MODULE_JIT)] = "jit",
	[BIT(PFZ_MODULE_PSEUDONYM)] = "pseudonym",
	[BIT(PFZ_MODULE_MISSING)] = "missing",
	[BIT(PFZ_MODULE_REPLACED)] = "replaced",
	NULL,
};

const char *const pfz_frame_flag_words[] = {
	[BIT(PFZ_FRAME_INLINE)] = "inline",
	[BIT(PFZ_FRAME_PSEUDONYM)] = "pseudonym",
	[BIT(PFZ_FRAME_MAYBE_INLINED)] = "maybe-inlined",
	NULL,
};

uint32_t pfz_word_index(const char *const *words, const char *text, size_t len)
{
	for (uint32_t i = 0; words[i]; i++)
		if (strlen(words[i]) == len && memcmp(words[i], text, len) == 0)
			return i;
	return PFZ_NONE;
}
