#include "record/drain.h"

#include "record/accounts.h"
#include "record/spawns.h"

#define MISC_PREEMPTED (1 << 14) // PERF_RECORD_MISC_SWITCH_OUT_PREEMPT, since Linux 4.17
#define BUSY_CREATOR 3		 // how many of a thread's children end before it gets its own event

// A record in a ring, around whose end it may wrap.
struct entry {
	const struct pfz_ring *ring;
	uint64_t at, time;
	struct perf_event_header header;
};

// What every record but a sample ends with.
struct trailer {
	uint32_t pid, tid;
	uint64_t time, id;
};

// What follows the header of a fork or an exit.
struct task {
	uint32_t pid, parent_pid, tid, parent_tid;
};

struct drain {
	const struct pfz_rings *rings;
	struct pfz_threads *threads;
	struct entry entry; // the record in hand
};

static void copy_out(const struct drain *drain, size_t offset, void *to, size_t len)
{
	const uint8_t *data = drain->entry.ring->data;
	size_t start = (size_t)(drain->entry.at + offset) & (drain->rings->bytes - 1);
	size_t first = PFZ_MIN(len, drain->rings->bytes - start);
	memcpy(to, data + start, first);
	memcpy((uint8_t *)to + first, data, len - first);
}

static uint64_t word_at(const struct drain *drain, size_t offset)
{
	uint64_t word;
	copy_out(drain, offset, &word, sizeof(word));
	return word;
}

static struct trailer trailer_of(const struct drain *drain)
{
	struct trailer trailer;
	copy_out(drain, drain->entry.header.size - sizeof(trailer), &trailer, sizeof(trailer));
	return trailer;
}

// The kernel leaves room for a whole dump in each sample, however short the stack, and that room is
// cut out here. A sample with no registers or stack gets empty fields for them.
static struct pfz_snapshot *copy_sample(const struct drain *drain)
{
	const size_t start = sizeof(struct pfz_sample_head), size = drain->entry.header.size;
	uint64_t fields = drain->rings->attr.sample_type, room = 0, used = 0;
	size_t fixed = size, empty = fields & PERF_SAMPLE_REGS_USER ? 8 : 16;
	if (fields & PERF_SAMPLE_STACK_USER) {
		fixed = start + 8 + 8 * (size_t)word_at(drain, start);
		fixed += word_at(drain, fixed) ? 8 + 8 * PFZ_REGISTER_COUNT : 8;
		room = word_at(drain, fixed);
		used = room ? word_at(drain, size - 8) : 0;
		// A spare word shows that the stack ended before the dump did.
		room = PFZ_MIN(room, (used + 15) & ~7ULL);
		fixed += 8;
		empty = 0;
	}
	fixed -= start;
	struct pfz_snapshot *snapshot =
		pfz_snapshot_new(fixed + empty + (room ? (size_t)room + 8 : 0));
	copy_out(drain, start, snapshot->fields, fixed + (size_t)room);
	memset(snapshot->fields + fixed, 0, empty);
	if (room) {
		memcpy(snapshot->fields + fixed - 8, &room, 8);
		memcpy(snapshot->fields + snapshot->len - 8, &used, 8);
	}
	return snapshot;
}

// The live thread that a record is of, which is new if its fork was lost.
static struct pfz_watched *thread_of(const struct drain *drain, uint32_t pid, uint32_t tid)
{
	struct pfz_watched *thread = pfz_threads_find(drain->threads, (pid_t)tid);
	if (!thread || thread->ended_at) {
		thread = pfz_threads_add(drain->threads, (pid_t)pid, (pid_t)tid, drain->entry.time);
		thread->account.first_unknown = true;
	}
	thread->has_events = true;
	return thread;
}

// Of two events that sample one thread on one CPU, only the first to do so is listened to.
static bool is_listened_to(const struct drain *drain, struct pfz_watched *thread, uint64_t id)
{
	while (thread->event_ids.len < drain->rings->all.len)
		VEC_PUSH(&thread->event_ids, 0);
	uint64_t *first = &thread->event_ids.at[drain->entry.ring - drain->rings->all.at];
	*first = *first ? *first : id;
	return *first == id;
}

static void take_sample(const struct drain *drain)
{
	struct pfz_sample_head head;
	copy_out(drain, 0, &head, sizeof(head));
	struct pfz_watched *thread = thread_of(drain, head.pid, head.tid);
	if (drain->rings->may_overlap && !is_listened_to(drain, thread, head.id))
		return;
	if (thread->turn != PFZ_TURN_ON_CPU)
		pfz_account_turn(thread, PFZ_TURN_ON_CPU, head.time);
	// Rounds begin once Python has been found.
	pfz_thread_runs_python(drain->threads, thread);
	struct pfz_snapshot *stack = copy_sample(drain);
	stack->time = head.time;
	stack->ip = head.ip;
	stack->mode = head.header.misc & PERF_RECORD_MISC_CPUMODE_MASK;
	uint64_t period = drain->threads->plan->cpu_period;
	pfz_account_sample(drain->threads, thread, stack, period ? period : head.period);
}

static void take_switch(const struct drain *drain)
{
	struct trailer trailer = trailer_of(drain);
	struct pfz_watched *thread = pfz_threads_find(drain->threads, (pid_t)trailer.tid);
	unsigned misc = drain->entry.header.misc;
	if (!thread || thread->ended_at)
		return;
	thread->has_events = true;
	pfz_account_turn(thread,
			 !(misc & PERF_RECORD_MISC_SWITCH_OUT) ? PFZ_TURN_ON_CPU
			 : misc & MISC_PREEMPTED	       ? PFZ_TURN_PREEMPTED
							       : PFZ_TURN_BLOCKED,
			 trailer.time);
}

static void take_fork(const struct drain *drain)
{
	struct task task;
	copy_out(drain, sizeof(drain->entry.header), &task, sizeof(task));
	struct pfz_watched *thread = pfz_threads_find(drain->threads, (pid_t)task.tid);
	// It is known already if its parent has two events, or if a scan found it first.
	if (!thread || thread->ended_at) {
		thread = pfz_threads_add(drain->threads, (pid_t)task.pid, (pid_t)task.tid,
					 drain->entry.time);
		thread->turn =
			drain->rings->attr.context_switch ? PFZ_TURN_PREEMPTED : PFZ_TURN_UNKNOWN;
	}
	thread->has_events = true;
	if (!thread->creator)
		pfz_spawn_note(drain->threads,
			       pfz_threads_find(drain->threads, (pid_t)task.parent_tid), thread);
	thread->creator = (pid_t)task.parent_tid;
}

static void take_exit(const struct drain *drain)
{
	struct task task;
	copy_out(drain, sizeof(drain->entry.header), &task, sizeof(task));
	struct pfz_watched *thread = pfz_threads_find(drain->threads, (pid_t)task.tid);
	if (!thread || thread->ended_at)
		return;
	thread->ended_at = drain->entry.time;
	struct pfz_watched *creator = pfz_threads_find(drain->threads, thread->creator);
	if (creator && !creator->ended_at && ++creator->children_ended == BUSY_CREATOR)
		pfz_rings_keep_apart(drain->threads, creator);
}

// When a thread other than the first makes an exec, the first exits, and the caller takes its id.
static void end_other_threads(const struct drain *drain, pid_t pid)
{
	for (size_t i = 0; i < drain->threads->all.len; i++) {
		struct pfz_watched *thread = drain->threads->all.at[i];
		if (thread->pid == pid && !thread->ended_at)
			thread->ended_at = drain->entry.time;
	}
}

static void take_exec(const struct drain *drain)
{
	struct trailer trailer = trailer_of(drain);
	const struct pfz_watched *before = pfz_threads_find(drain->threads, (pid_t)trailer.tid);
	if (!before || before->ended_at)
		end_other_threads(drain, (pid_t)trailer.pid);
	struct pfz_watched *thread = thread_of(drain, trailer.pid, trailer.tid);
	pfz_account_exec(drain->threads, thread, trailer.time);
	pfz_account_turn(thread, PFZ_TURN_ON_CPU, trailer.time);
}

// Switch records may be among those that were lost, so each thread's counts must be read again.
static void take_loss(const struct drain *drain)
{
	drain->threads->lost_at = drain->entry.time;
	for (size_t i = 0; i < drain->threads->all.len; i++) {
		drain->threads->all.at[i]->turn = PFZ_TURN_UNKNOWN;
		drain->threads->all.at[i]->moved = true;
	}
}

static void take(const struct drain *drain)
{
	const struct perf_event_header *header = &drain->entry.header;
	switch (header->type) {
	case PERF_RECORD_SAMPLE:
		take_sample(drain);
		return;
	case PERF_RECORD_SWITCH:
		take_switch(drain);
		return;
	case PERF_RECORD_EXIT:
		take_exit(drain);
		return;
	case PERF_RECORD_THROTTLE:
		drain->threads->lost_at = drain->entry.time;
		drain->threads->family->times.throttles++;
		return;
	case PERF_RECORD_FORK:
		take_fork(drain);
		break;
	case PERF_RECORD_COMM:
		if (header->misc & PERF_RECORD_MISC_COMM_EXEC)
			take_exec(drain);
		break;
	case PERF_RECORD_LOST:
		take_loss(drain);
		break;
	default:
		break;
	}
	// The reader knows all the kernel's events as one.
	const uint64_t id = PFZ_ID_CPU;
	uint8_t *to = pfz_stream_append(drain->threads->stream, header->size);
	copy_out(drain, 0, to, header->size);
	memcpy(to + header->size - sizeof(id), &id, sizeof(id));
}

struct entries {
	VEC(struct entry) all;
};

// An interrupt can write a later record before an earlier one. The times are evened out, so that
// sorting leaves each ring's records in their order.
static void list_records(struct drain *drain, const struct pfz_ring *ring, struct entries *entries)
{
	uint64_t end = __atomic_load_n(&ring->page->data_head, __ATOMIC_ACQUIRE);
	struct entry *entry = &drain->entry;
	for (*entry = (struct entry){ .ring = ring, .at = ring->page->data_tail }; entry->at < end;
	     entry->at += entry->header.size) {
		copy_out(drain, 0, &entry->header, sizeof(entry->header));
		uint64_t time = entry->header.type == PERF_RECORD_SAMPLE
					? word_at(drain, offsetof(struct pfz_sample_head, time))
					: trailer_of(drain).time;
		entry->time = PFZ_MAX(entry->time, time);
		VEC_PUSH(&entries->all, *entry);
	}
}

// The records that have not been taken yet, ring by ring.
static void list_waiting(struct drain *drain, struct entries *entries)
{
	for (size_t i = 0; i < drain->rings->all.len; i++)
		list_records(drain, &drain->rings->all.at[i], entries);
}

static int compare_entries(const void *left, const void *right)
{
	const struct entry *a = left, *b = right;
	return a->time != b->time ? PFZ_COMPARE(a->time, b->time) : PFZ_COMPARE(a->at, b->at);
}

bool pfz_rings_drain(const struct pfz_rings *rings, struct pfz_threads *threads)
{
	struct drain drain = { .rings = rings, .threads = threads };
	AUTO_VEC struct entries entries = { 0 };
	// A thread may move to a ring that has been listed already, so later records are left for
	// now.
	uint64_t until = pfz_now();
	list_waiting(&drain, &entries);
	VEC_SORT(&entries.all, compare_entries);
	for (size_t i = 0; i < entries.all.len && entries.all.at[i].time <= until; i++) {
		if (pfz_stream_is_full(threads->stream))
			return false;
		drain.entry = entries.all.at[i];
		take(&drain);
		__atomic_store_n(&drain.entry.ring->page->data_tail,
				 drain.entry.at + drain.entry.header.size, __ATOMIC_RELEASE);
	}
	return true;
}

bool pfz_rings_show_waking(const struct pfz_rings *rings, struct pfz_threads *threads,
			   const struct pfz_awaited *lock)
{
	struct drain drain = { .rings = rings, .threads = threads };
	AUTO_VEC struct entries entries = { 0 };
	list_waiting(&drain, &entries);
	for (size_t i = 0; i < entries.all.len; i++) {
		drain.entry = entries.all.at[i];
		if (drain.entry.header.type != PERF_RECORD_SWITCH)
			continue;
		const struct pfz_watched *thread =
			pfz_threads_find(threads, (pid_t)trailer_of(&drain).tid);
		if (thread && thread->turn == PFZ_TURN_BLOCKED &&
		    thread->wait.lock.key == lock->key)
			return true;
	}
	return false;
}
