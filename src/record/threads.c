#include "record/threads.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/socket.h>

#include "record/describe.h"

#define MAX_MAPS_AGE (250 * PFZ_MS) // a JIT can make code without changing the size of its memory

struct pfz_watched *pfz_threads_find(const struct pfz_threads *threads, pid_t tid)
{
	uint32_t index = pfz_map_get(&threads->by_tid, (uint64_t)tid);
	return index < threads->all.len ? threads->all.at[index] : NULL;
}

void pfz_threads_notice(const struct pfz_threads *threads, const char *fmt, ...)
{
	char text[PFZ_MAX_NOTICE];
	va_list args;
	va_start(args, fmt);
	vsnprintf(text, sizeof(text), fmt, args);
	va_end(args);
	send(threads->notices, text, strlen(text) + 1, MSG_NOSIGNAL | MSG_DONTWAIT);
}

uint64_t pfz_threads_random(struct pfz_threads *threads, uint64_t limit)
{
	return limit * (uint64_t)(rand_r(&threads->seed) % 1024) / 1024;
}

struct pfz_watched *pfz_threads_add(struct pfz_threads *threads, pid_t pid, pid_t tid,
				    uint64_t time)
{
	struct pfz_watched *thread = pfz_array(1, sizeof(*thread));
	*thread = (struct pfz_watched){
		.pid = pid,
		.tid = tid,
		.moved = true,
		.turn_since = time,
		.found_at = time,
		.counts_fd = -1,
		.call_fd = -1,
		.own_event = -1,
		.account.counted_at = time,
	};
	// Wall-clock time is written in whole periods. Each thread starts at a random point of a
	// period, so that many short threads add up to their true time.
	uint64_t period = threads->plan->wall_period;
	thread->account.running_rest = pfz_threads_random(threads, period);
	thread->account.queued_rest = pfz_threads_random(threads, period);
	thread->account.blocked_rest = pfz_threads_random(threads, period);
	pfz_map_put(&threads->by_tid, (uint64_t)tid, (uint32_t)threads->all.len);
	VEC_PUSH(&threads->all, thread);
	return thread;
}

static void release(struct pfz_threads *threads, struct pfz_watched *thread)
{
	struct pfz_member *member = pfz_family_find(threads->family, thread->pid);
	if (member)
		member->listed_threads = 0; // a new thread may have made up for it in the count
	pfz_drop_fd(&thread->counts_fd);
	pfz_drop_fd(&thread->call_fd);
	pfz_drop_fd(&thread->own_event);
	free(thread->event_ids.at);
	pfz_rhythm_fini(&thread->rhythm);
	pfz_trail_fini(&thread->trail);
	free(thread->sample);
	free(thread->wait.stack);
	free(thread);
}

void pfz_threads_prune(struct pfz_threads *threads)
{
	size_t kept = 0;
	for (size_t i = 0; i < threads->all.len; i++) {
		if (threads->all.at[i]->closed)
			release(threads, threads->all.at[i]);
		else
			threads->all.at[kept++] = threads->all.at[i];
	}
	if (kept == threads->all.len)
		return;
	threads->all.len = kept;
	pfz_map_fini(&threads->by_tid);
	for (uint32_t i = 0; i < kept; i++)
		pfz_map_put(&threads->by_tid, (uint64_t)threads->all.at[i]->tid, i);
}

void pfz_threads_list_new(const struct pfz_threads *threads, struct pfz_pids *found)
{
	AUTO_VEC struct pfz_pids tids = { 0 };
	for (size_t i = 0; i < threads->family->members.len; i++) {
		struct pfz_member *member = &threads->family->members.at[i];
		if (!member->recorded || member->listed_threads == member->stat.threads)
			continue;
		pfz_proc_list(member->pid, &tids);
		member->listed_threads = tids.all.len;
		for (size_t j = 0; j < tids.all.len; j++) {
			if (pfz_threads_find(threads, tids.all.at[j]))
				continue;
			VEC_PUSH(&found->all, member->pid);
			VEC_PUSH(&found->all, tids.all.at[j]);
		}
	}
}

void pfz_threads_adopt(struct pfz_threads *threads, const struct pfz_pids *found)
{
	for (size_t i = 0; i < found->all.len; i += 2) {
		pid_t pid = found->all.at[i], tid = found->all.at[i + 1];
		struct pfz_stat stat;
		if (pfz_threads_find(threads, tid) || !pfz_proc_stat(pid, tid, &stat) ||
		    stat.exiting)
			continue;
		struct pfz_watched *thread = pfz_threads_add(threads, pid, tid, pfz_now());
		pfz_thread_counts(threads, thread, &thread->account.first);
		thread->account.last = thread->account.first;
		thread->traced_in_kernel = stat.own.kernel;
	}
}

pid_t pfz_thread_inner_id(struct pfz_watched *thread)
{
	if (!thread->inner_tid)
		thread->inner_tid = (pid_t)pfz_proc_status(thread->tid, "NSpid", 10);
	return thread->inner_tid ? thread->inner_tid : thread->tid;
}

bool pfz_thread_runs_python(struct pfz_threads *threads, const struct pfz_watched *thread)
{
	return pfz_python_runs_in(&threads->pythons, thread->pid, thread->tid);
}

static struct pfz_python_thread python_ids(struct pfz_watched *thread)
{
	return (struct pfz_python_thread){ thread->pid, thread->tid, pfz_thread_inner_id(thread) };
}

void pfz_thread_follow_python(struct pfz_threads *threads, struct pfz_watched *thread)
{
	struct pfz_trail *trail = &thread->trail;
	pfz_python_read(&threads->pythons, python_ids(thread), false, &trail->reading);
	pfz_trail_advance(trail);
	if (!trail->joined || !threads->plan->wall_period)
		return;
	free(thread->sample);
	thread->sample = pfz_snapshot_copy(trail->joined);
}

uint32_t pfz_thread_add_python(struct pfz_threads *threads, struct pfz_watched *thread,
			       unsigned flags, struct pfz_snapshot **stack)
{
	AUTO_VEC struct pfz_py_reading reading = { 0 };
	if (!*stack || !pfz_thread_runs_python(threads, thread))
		return 0;
	if (!pfz_python_read(&threads->pythons, python_ids(thread), true, &reading))
		return 0;
	reading.flags |= flags;
	AUTO_FREE struct pfz_snapshot *native = *stack;
	*stack = pfz_snapshot_with_python(native, &reading);
	return reading.frames.at[0] >> 1;
}

// Reading a file that is open already is several times cheaper, but descriptors must be left for
// everything else. So a file stays open only while its number is low.
static void keep_or_close(const struct pfz_threads *threads, int *fd, bool works)
{
	if (works && *fd <= threads->last_spare_fd)
		return;
	int error = errno;
	pfz_drop_fd(fd);
	*fd = -1;
	errno = error;
}

bool pfz_thread_counts(const struct pfz_threads *threads, struct pfz_watched *thread,
		       struct pfz_schedule *counts)
{
	if (thread->counts_fd < 0)
		thread->counts_fd = pfz_proc_open("%d/task/%d/schedstat", thread->pid, thread->tid);
	*counts = pfz_proc_schedule(thread->counts_fd);
	keep_or_close(threads, &thread->counts_fd, true);
	if (counts->turns)
		return true;
	// Some kernels are built without those counts.
	struct pfz_stat stat;
	if (!pfz_proc_stat(thread->pid, thread->tid, &stat))
		return false;
	counts->ran = stat.own.user + stat.own.kernel;
	return true;
}

bool pfz_thread_call(const struct pfz_threads *threads, struct pfz_watched *thread,
		     struct pfz_call *call)
{
	if (thread->call_fd < 0)
		thread->call_fd = pfz_proc_open("%d/task/%d/syscall", thread->pid, thread->tid);
	bool ok = pfz_call_read(call, thread->call_fd, thread->tid);
	keep_or_close(threads, &thread->call_fd, ok);
	if (!ok && (errno == EACCES || errno == EPERM))
		pfz_family_note_unreadable(threads->family, thread->pid);
	return ok;
}

void pfz_thread_describe(struct pfz_threads *threads, struct pfz_watched *thread)
{
	struct pfz_member *member = pfz_family_find(threads->family, thread->pid);
	struct pfz_stat stat;
	if (thread->has_events || !member || !pfz_proc_stat(thread->pid, thread->tid, &stat))
		return;
	uint64_t described = member->maps_hash, now = pfz_now();
	if (!member->unreadable &&
	    (stat.layout != member->layout || now - member->maps_read_at > MAX_MAPS_AGE)) {
		member->layout = stat.layout;
		member->maps_read_at = now;
		if (!pfz_describe_code(threads->stream, member, now))
			pfz_family_note_unreadable(threads->family, thread->pid);
	}
	thread->is_described = member->maps_hash;
	if (member->maps_hash == described && strcmp(stat.name, thread->name) == 0)
		return;
	memcpy(thread->name, stat.name, sizeof(thread->name));
	pfz_describe_name(threads->stream, thread->pid, thread->tid, stat.name, now);
}

void pfz_thread_write(struct pfz_threads *threads, const struct pfz_watched *thread,
		      const struct pfz_snapshot *stack, struct pfz_credit credit)
{
	credit.pid = thread->pid;
	credit.tid = thread->tid;
	if (!credit.time)
		credit.time = stack ? stack->time
			      : thread->ended_at
				      ? thread->ended_at
				      : PFZ_MAX(thread->turn_since, thread->account.counted_at);
	pfz_snapshot_write(stack, &credit, threads->stream);
}
