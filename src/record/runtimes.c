#include "record/runtimes.h"

#include <arpa/inet.h>
#include <dirent.h>
#include <stdio.h>
#include <sys/stat.h>

#include "base/span.h"
#include "symbols/elf_file.h"

#define TCP_LISTEN 10
#define PPROF_PORT 6060 // the one that Go's documentation uses
#define MOST_PORTS 8

// One process, as its runtime's advice needs it.
struct process {
	const struct pfz_record_options *options;
	pid_t pid;
	struct pfz_buf maps;
};

static bool read_file(pid_t pid, const char *name, struct pfz_buf *text)
{
	AUTO_CLOSE int fd = pfz_proc_open("%d/%s", pid, name);
	return pfz_proc_read_all(fd, text);
}

static bool stat_file(pid_t pid, const char *name, struct stat *status)
{
	char path[96];
	snprintf(path, sizeof(path), "/proc/%d/%s", pid, name);
	return stat(path, status) == 0;
}

static bool maps(const struct process *process, const char *file)
{
	return strstr(pfz_buf_text(&process->maps), file);
}

// Whether `flag` is in its arguments or its environment, from where runtimes take flags too.
static bool has_flag(const struct process *process, const char *flag)
{
	AUTO_BUF struct pfz_buf text = { 0 };
	read_file(process->pid, "cmdline", &text);
	read_file(process->pid, "environ", &text);
	return span_find(span_of_buf(&text), flag);
}

static bool has_perf_map(const struct process *process)
{
	char name[48];
	struct stat status;
	pid_t inner = (pid_t)pfz_proc_status(process->pid, "NSpid", 10);
	snprintf(name, sizeof(name), "root/tmp/perf-%d.map", inner ? inner : process->pid);
	return stat_file(process->pid, name, &status) || maps(process, "/jit-");
}

// A waiting Java thread is mostly in methods that were never compiled, which no map names.
static void advise_jvm(const struct process *process, struct pfz_buf *text)
{
	pid_t pid = process->pid;
	bool wall = process->options->wall;
	if (!maps(process, "/libjvm.so") ||
	    (!wall && (process->options->perfmap || has_perf_map(process) ||
		       has_flag(process, "-XX:+DumpPerfMapAtExit"))))
		return;
	pfz_buf_printf(text, "process %d is a JVM, and this recording cannot name %s\nhint: ", pid,
		       wall ? "the Java methods in which its threads wait" : "its Java methods");
	bool attaches = !has_flag(process, "-XX:+DisableAttachMechanism");
	if (attaches && wall)
		pfz_buf_printf(
			text,
			"thread dumps show them, and need no restart: `for i in 1 2 3 4 5; do jcmd %d Thread.print -l; sleep 1; done | pfbundle - -o java.pfz`",
			pid);
	else if (attaches)
		pfz_buf_printf(
			text,
			"a flight recording shows them, and needs no restart: `jcmd %d JFR.start name=pfz settings=profile && sleep 30 && jcmd %d JFR.stop name=pfz filename=\"$PWD/java.jfr\" && pfbundle java.jfr -o java.pfz`",
			pid, pid);
	else if (!has_flag(process, "-Xrs") && !has_flag(process, "-XX:+ReduceSignalUsage"))
		pfz_buf_printf(
			text,
			"`kill -QUIT %d` makes it print a thread dump and go on; give pfbundle the log that has its output",
			pid);
	else
		pfz_buf_puts(
			text,
			"start it with `-XX:StartFlightRecording=filename=java.jfr`, and give pfbundle java.jfr once it has ended");
}

static void advise_node(const struct process *process, struct pfz_buf *text)
{
	if ((!maps(process, "/libnode.so") && !maps(process, "/node\n") &&
	     !maps(process, "/nodejs\n") && !maps(process, "/node (deleted)")) ||
	    has_perf_map(process) || has_flag(process, "--perf-basic-prof") ||
	    has_flag(process, "--perf_basic_prof") || has_flag(process, "--perf-prof"))
		return;
	pfz_buf_printf(
		text,
		"process %d is node, and this recording cannot name its JavaScript functions\n"
		"hint: start node with `--perf-basic-prof --interpreted-frames-native-stack`, and record again",
		process->pid);
}

static void advise_dotnet(const struct process *process, struct pfz_buf *text)
{
	if (!maps(process, "/libcoreclr.so") || has_perf_map(process) ||
	    (has_flag(process, "_PerfMapEnabled=") && !has_flag(process, "_PerfMapEnabled=0")))
		return;
	pfz_buf_printf(
		text,
		"process %d runs on .NET, and this recording cannot name its methods\n"
		"hint: start it with `DOTNET_PerfMapEnabled=1` in its environment, and record again",
		process->pid);
}

struct listeners {
	unsigned ports[MOST_PORTS];
	size_t count;
	struct in_addr address; // of the first port, or 0 for any
};

static void find_sockets(pid_t pid, struct pfz_map *inodes)
{
	char path[32];
	snprintf(path, sizeof(path), "/proc/%d/fd", pid);
	DIR *folder = opendir(path);
	if (!folder)
		return;
	// cppcheck-suppress readdirCalled ; no other thread has this stream
	for (const struct dirent *entry; (entry = readdir(folder));) {
		char target[48] = "";
		uint64_t inode;
		if (readlinkat(dirfd(folder), entry->d_name, target, sizeof(target) - 1) < 0)
			continue;
		struct span text = span_of(target);
		if (span_take(&text, "socket:[") && span_drop(&text, "]") &&
		    span_decimal(text, &inode))
			pfz_map_put(inodes, inode, 0);
	}
	closedir(folder);
}

static struct listeners find_listeners(pid_t pid)
{
	enum {
		LOCAL = 1,
		STATE = 3,
		INODE = 9,
		COLUMNS
	};
	struct listeners found = { 0 };
	AUTO(pfz_map_fini) struct pfz_map inodes = { 0 };
	AUTO_BUF struct pfz_buf table = { 0 };
	find_sockets(pid, &inodes);
	read_file(pid, "net/tcp", &table);
	read_file(pid, "net/tcp6", &table);
	for (struct span rest = span_of_buf(&table), row; span_split(rest, "\n", &row, &rest);) {
		struct span columns[COLUMNS], host, digits;
		uint64_t state, inode, port, address = 0;
		for (size_t i = 0; i < COLUMNS; i++)
			columns[i] = span_take_word(&row);
		if (!span_hexadecimal(columns[STATE], &state) || state != TCP_LISTEN ||
		    !span_decimal(columns[INODE], &inode) ||
		    pfz_map_get(&inodes, inode) == PFZ_NONE ||
		    !span_split(columns[LOCAL], ":", &host, &digits) ||
		    !span_hexadecimal(digits, &port))
			continue;
		if (port == PPROF_PORT)
			found.count = 0;
		if (!found.count)
			found.address.s_addr = host.len == 8 && span_hexadecimal(host, &address)
						       ? (in_addr_t)address
						       : 0;
		if (found.count < MOST_PORTS)
			found.ports[found.count++] = (unsigned)port;
		if (port == PPROF_PORT)
			break;
	}
	return found;
}

static void put_curl(pid_t pid, const struct listeners *listeners, struct pfz_buf *text)
{
	struct stat theirs, ours;
	char host[INET_ADDRSTRLEN] = "localhost", port[8] = "PORT";
	if (listeners->count == 1)
		snprintf(port, sizeof(port), "%u", listeners->ports[0] & UINT16_MAX);
	if (listeners->count == 1 && listeners->address.s_addr)
		inet_ntop(AF_INET, &listeners->address, host, sizeof(host));
	pfz_buf_puts(text, "a goroutine dump shows them, and needs no restart: `");
	if (stat_file(pid, "ns/net", &theirs) && stat_file(getpid(), "ns/net", &ours) &&
	    theirs.st_ino != ours.st_ino)
		pfz_buf_printf(text, "nsenter -t %d -n ", pid);
	pfz_buf_printf(
		text,
		"curl -sSf 'http://%s:%s/debug/pprof/goroutine?debug=2' | pfbundle - -o go.pfz`",
		host, port);
	if (listeners->count == 1)
		return;
	pfz_buf_puts(text, ", where PORT is that of its net/http/pprof handler");
	for (size_t i = 0; i < listeners->count; i++)
		pfz_buf_printf(text, "%s%u", i ? " or " : ": ", listeners->ports[i]);
}

// Go's functions always have names. But a goroutine that waits is on no thread.
static void advise_go(const struct process *process, struct pfz_buf *text)
{
	struct stat status;
	AUTO_CLOSE int fd = process->options->wall ? pfz_proc_open("%d/exe", process->pid) : -1;
	if (fd < 0 || fstat(fd, &status) != 0)
		return;
	struct pfz_trouble trouble = { 0 };
	AUTO(pfz_elf_drop)
	struct pfz_elf *elf = pfz_elf_from_file(fd, (uint64_t)status.st_size, &trouble);
	if (!elf || !pfz_elf_has(elf, ".go.buildinfo"))
		return;
	pfz_buf_printf(
		text,
		"process %d is a Go program, and this recording cannot show the goroutines that wait\nhint: ",
		process->pid);
	static const char handler[] = "/debug/pprof/cmdline";
	struct cursor constants = pfz_elf_section(elf, ".rodata").bytes;
	bool has_handler =
		constants.len && memmem(constants.base, constants.len, handler, strlen(handler));
	struct listeners listeners =
		has_handler ? find_listeners(process->pid) : (struct listeners){ 0 };
	// A command that has only just started has yet to open its port.
	if (has_handler && (listeners.count || process->options->command))
		put_curl(process->pid, &listeners, text);
	else
		pfz_buf_printf(
			text,
			"it serves no net/http/pprof, so only ending it gives a goroutine dump: run `kill -QUIT %d` when you would restart it anyway, and give pfbundle the log that has its standard error",
			process->pid);
}

// Each of these appends nothing unless the process is of its runtime, and will lack names.
static void (*const advisers[])(const struct process *,
				struct pfz_buf *) = { advise_jvm, advise_node, advise_dotnet,
						      advise_go };

static void look_at(struct pfz_runtime_notices *notices, pid_t pid)
{
	struct process process = { notices->options, pid };
	read_file(pid, "maps", &process.maps);
	for (size_t i = 0; i < PFZ_COUNT(advisers); i++) {
		AUTO_BUF struct pfz_buf text = { 0 };
		if (!(notices->given >> i & 1))
			advisers[i](&process, &text);
		if (!text.len)
			continue;
		notices->given |= 1U << i;
		if (strstr(text.data, "pfbundle"))
			pfz_buf_puts(
				&text,
				"\nhint: give that pfbundle any -r and --policy that you gave this one");
		pfz_threads_notice(&(struct pfz_threads){ .notices = notices->socket }, "%s",
				   text.data);
	}
	pfz_buf_fini(&process.maps);
}

// A launcher loads its runtime some time after the exec. So a process is looked at again and
// again, after twice as many scans each time.
void pfz_runtimes_notice(struct pfz_runtime_notices *notices, const struct pfz_family *family)
{
	for (size_t i = 0; i < family->members.len; i++) {
		const struct pfz_member *member = &family->members.at[i];
		if (!member->recorded)
			continue;
		uint64_t key = pfz_hash_bytes(member->stat.name, strlen(member->stat.name)) +
			       (uint64_t)member->pid;
		uint32_t earlier = pfz_map_get(&notices->scans, key);
		uint32_t scans = earlier == PFZ_NONE ? 1 : earlier + 1;
		pfz_map_put(&notices->scans, key, scans);
		if (!(scans & (scans - 1)))
			look_at(notices, member->pid);
	}
}
