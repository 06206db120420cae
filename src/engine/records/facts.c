#include "engine/records/facts.h"

#include "symbols/elf_file.h"

#define BUILD_ID_BYTES 20

void perf_facts_fini(struct perf_facts *facts)
{
	free(facts->attached.at);
	free(facts->build_ids.at);
	pfz_intern_fini(&facts->paths);
	pfz_arena_fini(&facts->texts);
}

static struct cursor take_string(struct cursor *in)
{
	return cursor_split(in, cursor_u32(in));
}

static void copy_string(char into[FACT_BYTES], struct cursor *in)
{
	struct cursor text = take_string(in);
	size_t len = strnlen((const char *)text.base, PFZ_MIN(text.len, FACT_BYTES - 1));
	memcpy(into, text.base, len);
	into[len] = '\0';
}

const char *perf_facts_build_id(struct perf_facts *facts, uint16_t misc, struct cursor in)
{
	cursor_u32(&in); // a pid
	const uint8_t *bytes = cursor_take(&in, BUILD_ID_BYTES + 4);
	const char *name = cursor_string(&in);
	if (!bytes || in.bad || (misc & MISC_MODE) >= MISC_GUEST_KERNEL)
		return NULL;
	size_t len = misc & MISC_BUILD_ID_SIZE ? PFZ_MIN(bytes[BUILD_ID_BYTES], BUILD_ID_BYTES)
					       : BUILD_ID_BYTES;
	while (!(misc & MISC_BUILD_ID_SIZE) && len && memcmp(bytes + len - 4, "\0\0\0", 4) == 0)
		len -= 4;
	if ((misc & MISC_MODE) == MISC_KERNEL && pfz_starts_with(pfz_base_name(name), "vmlinux"))
		name = KERNEL_PATH;
	char text[PFZ_BUILD_ID_TEXT];
	pfz_build_id_text(text, bytes, len);
	uint32_t index = pfz_intern_add(&facts->paths, name, strlen(name));
	if (index < facts->build_ids.len) {
		// Containers can have different builds at one path, and the list does not say whose
		// is which.
		if ((misc & MISC_MODE) != MISC_KERNEL &&
		    strcmp(facts->build_ids.at[index], text) != 0)
			facts->build_ids.at[index] = "";
		return NULL;
	}
	VEC_PUSH(&facts->build_ids, pfz_arena_copy(&facts->texts, text, strlen(text)));
	return pfz_intern_text(&facts->paths, index);
}

const char *perf_build_id_of(const struct perf_facts *facts, const char *path)
{
	uint32_t index = pfz_intern_find(&facts->paths, path, strlen(path));
	return index < facts->build_ids.len ? facts->build_ids.at[index] : "";
}

static void read_build_ids(struct perf_facts *facts, struct cursor in)
{
	while (cursor_left(&in)) {
		cursor_u32(&in);
		uint16_t misc = cursor_u16(&in);
		struct cursor entry =
			cursor_split(&in, (uint64_t)cursor_u16(&in) - RECORD_HEADER_BYTES);
		perf_facts_build_id(facts, misc, entry);
	}
}

void perf_facts_thread_map(struct perf_facts *facts, struct cursor in)
{
	for (uint64_t count = cursor_u64(&in); count && cursor_left(&in) >= 24; count--) {
		uint32_t tid = (uint32_t)cursor_u64(&in);
		cursor_take(&in, 16); // its name
		facts->says_wide |= tid == UINT32_MAX;
		if (tid != UINT32_MAX)
			VEC_PUSH(&facts->attached, tid);
	}
}

static void read_pids(struct perf_facts *facts, const char *list)
{
	for (char *end; *list >= '0' && *list <= '9'; list = end + (*end == ','))
		VEC_PUSH(&facts->attached, (uint32_t)strtoul(list, &end, 10));
}

// Whether `word` is the option `letter`, perhaps after others that take no value, or `--name`.
// Returns what follows it in the word, or NULL.
static const char *option_value(const char *word, char letter, const char *name)
{
	if (word[0] != '-')
		return NULL;
	if (word[1] != '-') {
		const char *at =
			word + 1 +
			strspn(word + 1, letter == 'a' ? "BNPRTWbdginqsv" : "BNPRTWabdginqsv");
		return letter && *at == letter ? at + 1 : NULL;
	}
	size_t len = strlen(name);
	if (strncmp(word + 2, name, len) != 0 || (word[2 + len] && word[2 + len] != '='))
		return NULL;
	return word + 2 + len + (word[2 + len] == '=');
}

// Without "--", the recorded command's options may be mistaken for perf's. At worst the recording
// then seems system-wide, which scope.c checks against the process tree.
static void read_command_line(struct perf_facts *facts, struct cursor in)
{
	bool pids_follow = false;
	for (uint32_t count = cursor_u32(&in); count && !in.bad; count--) {
		struct cursor field = take_string(&in);
		const char *word = cursor_string(&field);
		if (strcmp(word, "--") == 0)
			break;
		const char *pids = option_value(word, 'p', "pid");
		pids = pids ? pids : option_value(word, 't', "tid");
		read_pids(facts, pids_follow ? word : pids ? pids : "");
		pids_follow = pids && !*pids;
		facts->says_wide |=
			option_value(word, 'a', "all-cpus") || option_value(word, 'C', "cpu") ||
			option_value(word, 'G', "cgroup") || option_value(word, 'u', "uid");
		facts->maps_come_last |= option_value(word, 0, "tail-synthesize") ||
					 option_value(word, 0, "overwrite");
	}
}

static void read_event_names(struct perf_attrs *attrs, struct cursor in)
{
	uint32_t count = cursor_u32(&in), attr_size = cursor_u32(&in);
	for (uint32_t i = 0; i < count && !in.bad; i++) {
		cursor_take(&in, attr_size);
		uint32_t id_count = cursor_u32(&in);
		struct cursor name = take_string(&in),
			      ids = cursor_split(&in, (uint64_t)id_count * 8);
		struct perf_attr *attr =
			id_count ? perf_attr_with_id(attrs, cursor_u64(&ids)) : NULL;
		if (!in.bad)
			perf_attr_name(attr || i >= attrs->all.len ? attr : attrs->all.at[i], name);
	}
}

void perf_facts_feature(struct perf_facts *facts, struct perf_attrs *attrs, uint64_t feature,
			struct cursor in)
{
	switch (feature) {
	case FEATURE_BUILD_ID:
		read_build_ids(facts, in);
		break;
	case FEATURE_CMDLINE:
		read_command_line(facts, in);
		break;
	case FEATURE_EVENT_DESC:
		read_event_names(attrs, in);
		break;
	case FEATURE_HOSTNAME:
		copy_string(facts->host, &in);
		break;
	case FEATURE_OSRELEASE:
		copy_string(facts->release, &in);
		break;
	case FEATURE_ARCH:
		copy_string(facts->arch, &in);
		break;
	case FEATURE_CPUDESC:
		copy_string(facts->cpu, &in);
		break;
	case FEATURE_E_MACHINE:
		facts->machine = (uint16_t)cursor_u32(&in);
		break;
	case FEATURE_SAMPLE_TIME:
		cursor_u64(&in); // the first
		facts->last_sample_time = cursor_u64(&in);
		break;
	case FEATURE_CLOCK_DATA:
		cursor_u64(&in); // a version, and the clock's id
		facts->clock.date = (int64_t)(cursor_u64(&in) & INT64_MAX);
		facts->clock.time = cursor_u64(&in);
		facts->clock.source = in.bad ? CLOCK_UNREAD : CLOCK_STATED;
		break;
	case FEATURE_DIR_FORMAT:
		facts->has_threads_files = cursor_u64(&in) == 1;
		break;
	default:
		break;
	}
}
