// The table of input formats, and the one path by which every input is read.
#include "input/input.h"

#include "base/lines.h"
#include "bundle/read.h"
#include "engine/perfdata/perfdata.h"
#include "import/formats.h"
#include "import/locations.h"

// Enough to see past the longest header that perf prints, or the mail above an armored bundle.
#define HEAD_BYTES ((size_t)256 << 10)
// A log may have this much of other text before its first thread dump.
#define LOG_BYTES ((size_t)64 << 20)

struct format {
	const char *name;
	pfz_sniffer *sniff;
	pfz_reader *read;
	bool imported; // another profiler chose the names
	bool folders;  // the input may be a folder
};

static bool read_bundle(struct pfz_source *source, const struct pfz_read_options *options,
			struct pfz_profile *into, struct pfz_error *err)
{
	return pfz_bundle_read_source(source, options->identities, into, err);
}

// The first match wins, so the loosest goes last.
static const struct format formats[] = {
	{ "perf-data", pfz_perf_sniff, pfz_perf_read, .folders = true },
	{ "bundle", pfz_bundle_sniff, read_bundle },
	{ "gperftools", pfz_gperftools_sniff, pfz_gperftools_read, .imported = true },
	{ "jfr", pfz_jfr_sniff, pfz_jfr_read, .imported = true },
	{ "java-json", pfz_java_json_sniff, pfz_java_json_read, .imported = true },
	{ "chrome-trace", pfz_chrome_trace_sniff, pfz_v8_read, .imported = true },
	{ "cpuprofile", pfz_cpuprofile_sniff, pfz_v8_read, .imported = true },
	{ "pprof", pfz_pprof_sniff, pfz_pprof_read, .imported = true },
	{ "xctrace", pfz_xctrace_sniff, pfz_xctrace_read, .imported = true },
	{ "thread-dump", pfz_thread_dump_sniff, pfz_thread_dump_read, .imported = true },
	{ "sample", pfz_sample_sniff, pfz_sample_read, .imported = true },
	{ "oprofile", pfz_oprofile_sniff, pfz_oprofile_read, .imported = true },
	{ "bpftrace", pfz_bpftrace_sniff, pfz_bpftrace_read, .imported = true },
	{ "perf-report", pfz_perf_report_sniff, pfz_perf_report_read, .imported = true },
	{ "perf-script", pfz_perf_script_sniff, pfz_perf_script_read, .imported = true },
	{ "heap", pfz_heap_sniff, pfz_heap_read, .imported = true },
	{ "folded", pfz_folded_sniff, pfz_folded_read, .imported = true },
};

const char *pfz_input_format(size_t index)
{
	return index < PFZ_COUNT(formats) ? formats[index].name : NULL;
}

static bool hint_formats(struct pfz_error *err)
{
	AUTO_BUF struct pfz_buf names = { 0 };
	for (size_t i = 0; i < PFZ_COUNT(formats); i++)
		pfz_buf_printf(&names, "%s%s", i ? ", " : "", formats[i].name);
	return pfz_hint(err, "name one of the known formats with --from: %s", pfz_buf_text(&names));
}

static bool find_named(const char *name, const struct format **format, struct pfz_error *err)
{
	for (*format = formats; *format < formats + PFZ_COUNT(formats); ++*format)
		if (strcmp((*format)->name, name) == 0)
			return true;
	pfz_error_set(err, PFZ_USAGE, "there is no input format called '%s'", name);
	return hint_formats(err);
}

static const struct format *detect(const struct pfz_source *source, struct cursor head)
{
	for (const struct format *row = formats; row < formats + PFZ_COUNT(formats); row++)
		if (source->is_folder ? row->folders : row->sniff(head))
			return row;
	return NULL;
}

static bool refuse_unknown(struct pfz_source *source, struct pfz_error *err)
{
	// No format recognises a text that cannot be decoded, and then that is the cause to name.
	AUTO_LINES struct pfz_lines lines = { .source = source };
	if (!pfz_lines_next_piece(&lines, err) && lines.failed)
		return false;
	pfz_error_set(err, PFZ_UNSUPPORTED, "this is not a profile in a known format");
	return hint_formats(err);
}

// A live recording is known by its first eight bytes, and its pipe may be slow to give more.
static bool peek_head(struct pfz_source *source, struct cursor *head, struct pfz_error *err)
{
	return pfz_source_peek(source, sizeof(uint64_t), head, err) &&
	       (pfz_perf_sniff(*head) || pfz_source_peek(source, HEAD_BYTES, head, err));
}

// Undoes any compression and, unless the caller has chosen `*format`, detects it.
static bool prepare(struct pfz_source *source, const struct format **format, struct pfz_error *err)
{
	struct cursor head = cursor_of(NULL, 0, false);
	if (!source->is_folder) {
		if (!peek_head(source, &head, err))
			return false;
		// A bundle is compressed too, but its reader has limits of its own for that.
		if ((!pfz_bundle_sniff(head) && !pfz_source_unwrap(source, err)) ||
		    !peek_head(source, &head, err))
			return false;
		if (!head.len) {
			pfz_error_set(err, PFZ_EMPTY, "it is empty, so there are no samples");
			return pfz_hint(err, "check that the command which wrote it succeeded");
		}
	}

	if (!*format)
		*format =
			detect(source, cursor_of(head.base, PFZ_MIN(head.len, HEAD_BYTES), false));
	if (!*format && head.len >= HEAD_BYTES && !memchr(head.base, 0, HEAD_BYTES)) {
		if (!pfz_source_peek(source, LOG_BYTES, &head, err))
			return false;
		if (pfz_thread_dump_sniff(head))
			return find_named("thread-dump", format, err);
	}
	if (!*format)
		return refuse_unknown(source, err);
	if (source->is_folder && !(*format)->folders) {
		pfz_error_set(err, PFZ_IO, "this is a folder");
		return pfz_hint(err, "name the file to read");
	}
	return true;
}

static bool fill(struct pfz_source *source, const struct format *format,
		 const struct pfz_read_options *options, struct pfz_profile *into,
		 struct pfz_error *err)
{
	if (!prepare(source, &format, err) || !format->read(source, options, into, err) ||
	    !pfz_source_verify(source, err) || !pfz_profile_check(into, err))
		return false;
	if (!pfz_profile_samples(into)) {
		pfz_error_set(err, PFZ_EMPTY, "there are no samples");
		return pfz_hint(err, "record for longer, while the program is busy");
	}
	// A bundle's names have been through a policy, and no source location is taken from them.
	if (options->lines && into->about.policy == PFZ_NO_TEXT &&
	    !pfz_import_locations_from_names(into, err))
		return false;
	into->about.imported |= format->imported;
	if (options->bytes_read)
		*options->bytes_read += PFZ_MAX(source->size, pfz_source_progress(source));
	return true;
}

struct pfz_profile *pfz_read_source(struct pfz_source *source,
				    const struct pfz_read_options *options, struct pfz_error *err)
{
	static const struct pfz_read_options defaults;
	const struct format *format = NULL;
	options = options ? options : &defaults;
	if (options->format && !find_named(options->format, &format, err))
		return NULL;
	AUTO_PROFILE struct pfz_profile *profile = pfz_profile_new();
	if (fill(source, format, options, profile, err))
		return TAKE(profile);
	pfz_error_prefix(err, "%s", source->name);
	return NULL;
}

struct pfz_profile *pfz_read_file(const char *path, const struct pfz_read_options *options,
				  struct pfz_error *err)
{
	AUTO_SOURCE struct pfz_source source = { 0 };
	return pfz_source_open(&source, path, err) ? pfz_read_source(&source, options, err) : NULL;
}

struct pfz_profile *pfz_read_fd(int fd, const char *name, const struct pfz_read_options *options,
				struct pfz_error *err)
{
	AUTO_SOURCE struct pfz_source source = { 0 };
	pfz_source_from_fd(&source, fd, name);
	return pfz_read_source(&source, options, err);
}
