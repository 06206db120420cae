// The processes that are recorded, and how they spend their time.
//
// Linux has no list of a process's descendants, so each scan lists /proc and looks at the parents
// of the processes that are new. One that lives and dies between two scans is never a member, but
// its CPU time still arrives, with that of the parent that reaps it.
#ifndef PFZ_RECORD_FAMILY_H
#define PFZ_RECORD_FAMILY_H

#include "base/map.h"
#include "base/sampled.h"
#include "record/proc.h"

struct pfz_member {
	pid_t pid;
	bool recorded;		     // or else it is a child that ran before, and was not asked for
	struct pfz_stat stat;	     // at the last scan
	struct pfz_cpu_time counted; // of its children, before it reaped them
	uint64_t queued;	     // the time that its threads have waited for a CPU
	int64_t unexplained;	     // its CPU time that no watched thread accounts for

	// For whoever describes the process and lists its threads:
	uint64_t listed_threads;
	uint64_t layout, maps_hash, maps_read_at;
	bool unreadable; // it has been counted as such
};

// Starts zeroed.
struct pfz_family {
	VEC(struct pfz_member) members; // parents come before their children
	struct pfz_map by_pid;		// to an index
	struct pfz_map strangers;
	struct pfz_pids listing;
	pid_t adopter;	     // a process whose children are all members, or 0
	pid_t helper;	     // but for this one, which is perf
	bool takes_children; // the children that a scan finds are recorded if their parents are

	uint64_t scanned_at; // or 0, before the clock is started
	// Time on a CPU, and waiting for one, that is in no interval yet.
	uint64_t surplus, queued_surplus;
	struct pfz_times times;
	uint64_t unrecorded; // the CPU time of the members that are not recorded
};

// A process that has ended is passed over.
void pfz_family_add(struct pfz_family *family, pid_t pid);
void pfz_family_scan(struct pfz_family *family);
// Time counts from here, and all children that come later are recorded.
void pfz_family_start_clock(struct pfz_family *family);
// NULL if there is none. Good until the next scan.
struct pfz_member *pfz_family_find(const struct pfz_family *family, pid_t pid);
// Counts the process among those that could not be read, once.
void pfz_family_note_unreadable(struct pfz_family *family, pid_t pid);
bool pfz_family_is_alive(const struct pfz_family *family);

#endif
