#include "record/family.h"

#define MAX_ASKED 64		  // threads of a process, for how long they have waited for a CPU
#define MAX_SURPLUS (20 * PFZ_MS) // the kernel reports user and kernel time in steps of 10 ms
#define MAX_QUEUED_SURPLUS (250 * PFZ_MS) // and a wait for a CPU only when it is over

struct pfz_member *pfz_family_find(const struct pfz_family *family, pid_t pid)
{
	uint32_t index = pfz_map_get(&family->by_pid, (uint64_t)pid);
	return index < family->members.len ? &family->members.at[index] : NULL;
}

static void join(struct pfz_family *family, struct pfz_member member)
{
	pfz_map_put(&family->by_pid, (uint64_t)member.pid, (uint32_t)family->members.len);
	VEC_PUSH(&family->members, member);
}

void pfz_family_add(struct pfz_family *family, pid_t pid)
{
	// A thread's id stands for its process.
	struct pfz_member member = { .pid = (pid_t)pfz_proc_status(pid, "Tgid", 10),
				     .recorded = true };
	if (!pfz_family_find(family, member.pid) && pfz_proc_stat(member.pid, 0, &member.stat))
		join(family, member);
}

// How much one kind of CPU time has grown, less what was counted while the children lived.
static uint64_t growth(uint64_t own, uint64_t reaped, uint64_t *counted)
{
	uint64_t twice = PFZ_MIN(reaped, *counted);
	*counted -= twice;
	return own + reaped - twice;
}

static uint64_t since(uint64_t now, uint64_t before)
{
	return now - PFZ_MIN(now, before);
}

static uint64_t time_queued(pid_t pid)
{
	AUTO_VEC struct pfz_pids tids = { 0 };
	uint64_t total = 0;
	pfz_proc_list(pid, &tids);
	for (size_t i = 0; i < PFZ_MIN(tids.all.len, MAX_ASKED); i++) {
		AUTO_CLOSE int fd = pfz_proc_open("%d/task/%d/schedstat", pid, tids.all.at[i]);
		total += pfz_proc_schedule(fd).queued;
	}
	return total;
}

static void count(struct pfz_family *family, struct pfz_member *member, const struct pfz_stat *now)
{
	const struct pfz_stat *then = &member->stat;
	uint64_t user = growth(since(now->own.user, then->own.user),
			       since(now->reaped.user, then->reaped.user), &member->counted.user);
	uint64_t kernel =
		growth(since(now->own.kernel, then->own.kernel),
		       since(now->reaped.kernel, then->reaped.kernel), &member->counted.kernel);
	member->stat = *now;
	if (member->recorded && (user || kernel || !family->scanned_at)) {
		uint64_t queued = time_queued(member->pid);
		family->queued_surplus += family->scanned_at ? since(queued, member->queued) : 0;
		member->queued = queued;
	}
	if (family->scanned_at && member->recorded) {
		family->times.user += user;
		family->times.kernel += kernel;
		family->surplus += user + kernel;
		member->unexplained += (int64_t)(user + kernel);
	} else if (family->scanned_at) {
		family->unrecorded += user + kernel;
	}
}

static void leave(struct pfz_family *family, struct pfz_member *member)
{
	const struct pfz_stat *last = &member->stat;
	struct pfz_member *parent = pfz_family_find(family, last->parent);
	if (parent) {
		parent->counted.user += last->own.user + last->reaped.user + member->counted.user;
		parent->counted.kernel +=
			last->own.kernel + last->reaped.kernel + member->counted.kernel;
	}
	member->pid = 0;
}

// Members that have ended are settled first, and children before their parents. Otherwise a
// parent would count the time of a child that it has reaped a second time.
static void revisit(struct pfz_family *family)
{
	size_t total = family->members.len;
	AUTO_FREE struct pfz_stat *stats = pfz_array(total, sizeof(*stats));
	for (size_t i = 0; i < total; i++)
		pfz_proc_stat(family->members.at[i].pid, 0, &stats[i]);
	for (size_t i = total; i-- > 0;)
		if (!stats[i].state || stats[i].started != family->members.at[i].stat.started)
			leave(family, &family->members.at[i]);
	pfz_map_fini(&family->by_pid);
	family->members.len = 0;
	for (size_t i = 0; i < total; i++) {
		struct pfz_member member = family->members.at[i];
		if (!member.pid)
			continue;
		count(family, &member, &stats[i]);
		join(family, member);
	}
}

struct newcomer {
	pid_t pid;
	struct pfz_stat stat;
};

static void admit(struct pfz_family *family, struct newcomer *newcomer)
{
	const struct pfz_member *parent = pfz_family_find(family, newcomer->stat.parent);
	bool adopted = family->adopter && newcomer->stat.parent == family->adopter &&
		       newcomer->pid != family->helper;
	if (!newcomer->pid || (!parent && !adopted))
		return;
	struct pfz_member member = { .pid = newcomer->pid,
				     .recorded = adopted ||
						 (parent->recorded && family->takes_children) };
	count(family, &member, &newcomer->stat);
	newcomer->pid = 0;
	join(family, member);
}

static void discover(struct pfz_family *family)
{
	AUTO_VEC VEC(struct newcomer) newcomers = { 0 };
	AUTO(pfz_map_fini) struct pfz_map strangers = family->strangers;
	family->strangers = (struct pfz_map){ 0 };
	pfz_proc_list(0, &family->listing);
	for (size_t i = 0; i < family->listing.all.len; i++) {
		struct newcomer next = { .pid = family->listing.all.at[i] };
		// A recording of the shell that started it must not record itself.
		if (pfz_family_find(family, next.pid) || next.pid == getpid())
			continue;
		bool is_new = pfz_map_get(&strangers, (uint64_t)next.pid) == PFZ_NONE &&
			      next.pid != getppid() && pfz_proc_stat(next.pid, 0, &next.stat);
		pfz_map_put(&family->strangers, (uint64_t)next.pid, 0);
		if (is_new)
			VEC_PUSH(&newcomers, next);
	}
	// Pids wrap around, so a child may be listed before its parent.
	for (size_t before = SIZE_MAX; before != family->members.len;) {
		before = family->members.len;
		for (size_t i = 0; i < newcomers.len; i++)
			admit(family, &newcomers.at[i]);
	}
}

// Threads run side by side, but no interval holds more than its own length.
static uint64_t spend(uint64_t *surplus, uint64_t interval, uint64_t most_left)
{
	uint64_t spent = PFZ_MIN(*surplus, interval);
	*surplus = PFZ_MIN(*surplus - spent, most_left);
	return spent;
}

void pfz_family_scan(struct pfz_family *family)
{
	revisit(family);
	discover(family);
	if (!family->scanned_at)
		return;
	uint64_t now = pfz_now(), interval = now - family->scanned_at;
	uint64_t busy = spend(&family->surplus, interval, MAX_SURPLUS);
	family->times.busy += busy;
	family->times.queued += spend(&family->queued_surplus, interval - busy, MAX_QUEUED_SURPLUS);
	family->times.elapsed += interval;
	family->scanned_at = now;
}

void pfz_family_start_clock(struct pfz_family *family)
{
	revisit(family);
	family->takes_children = true;
	family->scanned_at = pfz_now();
}

void pfz_family_note_unreadable(struct pfz_family *family, pid_t pid)
{
	struct pfz_member *member = pfz_family_find(family, pid);
	struct pfz_stat stat;
	// The files of a process that is ending are closed to us too.
	if (!member || member->unreadable || !pfz_proc_stat(pid, 0, &stat) || stat.exiting)
		return;
	member->unreadable = true;
	family->times.unreadable_processes++;
}

// A process whose first thread has ended shows as a zombie too.
bool pfz_family_is_alive(const struct pfz_family *family)
{
	for (size_t i = 0; i < family->members.len; i++) {
		const struct pfz_member *member = &family->members.at[i];
		if (member->recorded && (member->stat.state != 'Z' || member->stat.threads > 1))
			return true;
	}
	return false;
}
