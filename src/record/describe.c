#include "record/describe.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/utsname.h>

#include "base/confined.h"
#include "symbols/elf_file.h"

#define MAGIC 0x32454c4946524550 // "PERFILE2"
#define MISC_BUILD_ID (1 << 14)
#define UPDATE_NAME 2

enum feature {
	HOST_NAME = 3,
	RELEASE = 4,
	ARCHITECTURE = 6,
	CPU_MODEL = 8,
};

static void describe_feature(struct pfz_stream *stream, enum feature feature, const char *text)
{
	uint32_t len = (uint32_t)strlen(text);
	pfz_stream_begin(stream, PFZ_RECORD_FEATURE, 0);
	pfz_stream_word(stream, feature);
	pfz_stream_add(stream, &len, sizeof(len));
	pfz_stream_text(stream, text);
	pfz_stream_end(stream);
}

static void describe_machine(struct pfz_stream *stream)
{
	struct utsname host = { 0 };
	uname(&host);
	describe_feature(stream, HOST_NAME, host.nodename);
	describe_feature(stream, RELEASE, host.release);
	describe_feature(stream, ARCHITECTURE, host.machine);
	char text[1024], model[128];
	AUTO_CLOSE int fd = pfz_proc_open("cpuinfo");
	const char *line =
		pfz_proc_read(fd, text, sizeof(text)) ? strstr(text, "model name") : NULL;
	if (line && sscanf(line, "model name : %127[^\n]", model) == 1)
		describe_feature(stream, CPU_MODEL, model);
}

void pfz_describe_recording(struct pfz_stream *stream)
{
	const uint64_t header[] = { MAGIC, 2 * sizeof(uint64_t) };
	memcpy(pfz_stream_append(stream, sizeof(header)), header, sizeof(header));
	describe_machine(stream);
}

void pfz_describe_event(struct pfz_stream *stream, const struct perf_event_attr *attr,
			enum pfz_event_id id, const char *name)
{
	pfz_stream_begin(stream, PFZ_RECORD_ATTR, 0);
	pfz_stream_add(stream, attr, sizeof(*attr));
	pfz_stream_word(stream, id);
	pfz_stream_end(stream);
	pfz_stream_begin(stream, PFZ_RECORD_EVENT_UPDATE, 0);
	pfz_stream_word(stream, UPDATE_NAME);
	pfz_stream_word(stream, id);
	pfz_stream_text(stream, name);
	pfz_stream_end(stream);
}

static void describe_kernel_part(struct pfz_stream *stream, const char *name, uint64_t start,
				 uint64_t size, uint64_t offset)
{
	const uint64_t range[] = { start, size, offset };
	pfz_stream_begin(stream, PERF_RECORD_MMAP, PERF_RECORD_MISC_KERNEL);
	pfz_stream_pair(stream, UINT32_MAX, 0);
	pfz_stream_add(stream, range, sizeof(range));
	pfz_stream_text(stream, name);
	pfz_stream_end_at(stream, -1, 0, 0);
}

static uint64_t kernel_start(void)
{
	FILE *symbols = fopen("/proc/kallsyms", "re");
	char line[512];
	bool found = false;
	while (symbols && !found && fgets(line, sizeof(line), symbols))
		found = pfz_ends_with(line, " _stext\n");
	if (symbols)
		fclose(symbols);
	return found ? strtoull(line, NULL, 16) : 0;
}

void pfz_describe_kernel(struct pfz_stream *stream)
{
	uint64_t start = kernel_start();
	if (!start)
		return;
	describe_kernel_part(stream, "[kernel.kallsyms]_stext", start, UINT64_MAX - start, start);
	AUTO_BUF struct pfz_buf text = { 0 };
	AUTO_CLOSE int fd = pfz_proc_open("modules");
	if (!pfz_proc_read_all(fd, &text))
		return;
	for (char *rest = text.data, *line; (line = strsep(&rest, "\n"));) {
		const char *size = strchr(line, ' '), *address = strstr(line, " 0x");
		if (!size || !address)
			continue;
		char name[72];
		snprintf(name, sizeof(name), "[%.*s]", (int)(size - line), line);
		describe_kernel_part(stream, name, strtoull(address, NULL, 16),
				     strtoull(size, NULL, 10), 0);
	}
}

static void write_name(struct pfz_stream *stream, pid_t pid, pid_t tid, const char *name,
		       uint64_t time, unsigned misc)
{
	pfz_stream_begin(stream, PERF_RECORD_COMM, misc);
	pfz_stream_pair(stream, (uint32_t)pid, (uint32_t)tid);
	pfz_stream_text(stream, name);
	pfz_stream_end_at(stream, pid, tid, time);
}

void pfz_describe_name(struct pfz_stream *stream, pid_t pid, pid_t tid, const char *name,
		       uint64_t time)
{
	write_name(stream, pid, tid, name, time, 0);
}

// A line of a maps file.
struct mapping {
	uint64_t start, end, offset, inode;
	uint32_t major, minor;
	const char *path;
};

// False unless the line is of code.
static bool parse_mapping(char *line, struct mapping *map)
{
	map->start = strtoull(line, &line, 16);
	if (*line != '-')
		return false;
	map->end = strtoull(line + 1, &line, 16);
	if (strlen(line) < 6 || line[3] != 'x')
		return false;
	map->offset = strtoull(line + 5, &line, 16);
	map->major = (uint32_t)strtoul(line, &line, 16);
	map->minor = (uint32_t)strtoul(line + (*line == ':'), &line, 16);
	map->inode = strtoull(line, &line, 10);
	line += strspn(line, " ");
	map->path = *line && !pfz_starts_with(line, "[anon") ? line : "//anon";
	return true;
}

struct build_id {
	uint8_t len, unused[3], bytes[20];
};

static bool read_build_id(int root, const char *path, uint64_t inode, struct build_id *id)
{
	struct stat status;
	struct pfz_trouble trouble = { 0 };
	AUTO_CLOSE int fd = pfz_open_regular(root, path, true, &status);
	if (fd < 0 || status.st_ino != inode)
		return false;
	AUTO_ELF struct pfz_elf *elf = pfz_elf_from_file(fd, (uint64_t)status.st_size, &trouble);
	*id = (struct build_id){ 0 };
	for (const char *hex = elf ? elf->build_id : ""; *hex && id->len < sizeof(id->bytes);
	     hex += 2)
		id->bytes[id->len++] =
			(uint8_t)(pfz_hex_digit(hex[0]) * 16 + pfz_hex_digit(hex[1]));
	return id->len;
}

// The path is the container's, or ours if the process has merely changed its root.
static void describe_mapping(struct pfz_stream *stream, pid_t pid, int root,
			     const struct mapping *map, uint64_t time)
{
	struct build_id id;
	bool identified = map->inode && (read_build_id(root, map->path, map->inode, &id) ||
					 read_build_id(PFZ_NO_ROOT, map->path, map->inode, &id));
	const uint64_t range[] = { map->start, map->end - map->start, map->offset };
	pfz_stream_begin(stream, PERF_RECORD_MMAP2,
			 PERF_RECORD_MISC_USER | (identified ? MISC_BUILD_ID : 0));
	pfz_stream_pair(stream, (uint32_t)pid, (uint32_t)pid);
	pfz_stream_add(stream, range, sizeof(range));
	if (identified) {
		pfz_stream_add(stream, &id, sizeof(id));
	} else {
		pfz_stream_pair(stream, map->major, map->minor);
		pfz_stream_word(stream, map->inode);
		pfz_stream_word(stream, 0); // the inode's generation
	}
	pfz_stream_pair(stream, PROT_READ | PROT_EXEC, MAP_PRIVATE);
	pfz_stream_text(stream, map->path);
	pfz_stream_end_at(stream, pid, pid, time);
}

// Once a process's first thread has ended, only the others show its memory.
static pid_t read_maps(pid_t pid, struct pfz_buf *text)
{
	AUTO_VEC struct pfz_pids threads = { 0 };
	AUTO_CLOSE int fd = pfz_proc_open("%d/maps", pid);
	if (!pfz_proc_read_all(fd, text))
		return 0;
	if (text->len)
		return pid;
	pfz_proc_list(pid, &threads);
	if (!threads.all.len)
		return 0;
	pid_t last = threads.all.at[threads.all.len - 1];
	AUTO_CLOSE int other = pfz_proc_open("%d/maps", last);
	return pfz_proc_read_all(other, text) && text->len ? last : 0;
}

bool pfz_describe_code(struct pfz_stream *stream, struct pfz_member *member, uint64_t time)
{
	AUTO_BUF struct pfz_buf text = { 0 };
	AUTO_VEC VEC(struct mapping) maps = { 0 };
	pid_t pid = member->pid, task = read_maps(pid, &text);
	if (!task) {
		// It may have made an exec, so it must not keep the code that it had.
		if (time && member->stat.state != 'Z' && errno == EACCES)
			write_name(stream, pid, pid, member->stat.name, time,
				   PERF_RECORD_MISC_COMM_EXEC);
		return false;
	}
	uint64_t hash = 0;
	bool has_program = false;
	for (char *rest = text.data, *line; (line = strsep(&rest, "\n"));) {
		struct mapping map;
		if (!parse_mapping(line, &map))
			continue;
		hash += pfz_hash_bytes(line, strlen(line));
		has_program |= map.path[0] != '[';
		VEC_PUSH(&maps, map);
	}
	// In the middle of an exec, a process has only the kernel's pages, such as [vsyscall].
	if (!has_program || hash == member->maps_hash)
		return true;
	member->maps_hash = hash;
	// An exec is the one record that makes the reader forget what was mapped.
	if (time)
		write_name(stream, pid, pid, member->stat.name, time, PERF_RECORD_MISC_COMM_EXEC);
	char link[32], program[PATH_MAX] = "";
	snprintf(link, sizeof(link), "/proc/%d/exe", task);
	if (readlink(link, program, sizeof(program) - 1) < 0)
		program[0] = '\0';
	// The reader takes the first file for the program, as it is after an exec.
	AUTO_CLOSE int root = pfz_proc_open("%d/root", task);
	for (int others = 0; others < 2; others++)
		for (size_t i = 0; i < maps.len; i++)
			if ((strcmp(maps.at[i].path, program) != 0) == others)
				describe_mapping(stream, pid, root, &maps.at[i], time);
	return true;
}

void pfz_describe_times(struct pfz_stream *stream, const struct pfz_times *times)
{
	pfz_stream_begin(stream, PFZ_RECORD_TIMES, 0);
	pfz_stream_add(stream, times, sizeof(*times));
	pfz_stream_end(stream);
}
