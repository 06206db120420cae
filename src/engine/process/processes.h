// The recorded processes, as they fork, exec, change their names and map code.
//
//   tasks   processes and threads, and the program that each runs
//   maps    what a record of mapped memory does to a space
//   space   the executable maps of one process at one time
//   files   which machine and which build a mapped file is from
//   scope   at the end, which threads belong to the recorded command
//
// All of this runs on the reading thread. Other threads only read the spaces.
#ifndef PFZ_ENGINE_PROCESS_PROCESSES_H
#define PFZ_ENGINE_PROCESS_PROCESSES_H

#include <sys/utsname.h>

#include "engine/process/space.h"
#include "engine/records/description.h"

#define NO_PID UINT32_MAX

// A process that was there when recording began, and all that descend from it.
struct perf_family {
	uint32_t pid;
	bool wanted;			  // it is the recorded command, or was attached to
	bool listed;			  // perf described it as running already
	const struct pfz_object *subject; // the program that the user meant to record, or NULL
};

// What a process runs between one exec and the next.
struct perf_image {
	uint32_t family;
	uint32_t next; // the image after its exec, or PFZ_NONE
	struct pfz_object *program;
	uint32_t first_alike;	      // with a program: the first image of its family to run that
	struct pfz_object *inherited; // stands in if no file is mapped that looks like a program
	struct perf_map text;	      // where the program's code was loaded
	bool has_maps;
	bool is_child; // its process was started by the recorded one, or by a descendant
};

struct perf_process {
	uint32_t image;
	struct perf_space *space;
};

// Samples are counted by series while the recording is read. Only at its end is it known what
// program an image ran and whether its family was asked for.
struct perf_series {
	uint32_t attr, image, name;
};

struct perf_task {
	uint32_t pid;
	uint32_t name;	 // or PFZ_NONE
	uint32_t series; // the id of `last`, or PFZ_NONE
	struct perf_series last;
};

struct perf_tasks {
	VEC(struct perf_family) families;
	VEC(struct perf_image) images;
	VEC(struct perf_process) processes;
	VEC(struct perf_task) threads;
	struct pfz_map by_pid, by_tid;
	struct pfz_map by_program; // from a family and an object's id to an image
	struct pfz_intern names, series;
	bool found_command;
	bool marks_exec; // the kernel says which new names come from an exec
};

void perf_tasks_fini(struct perf_tasks *tasks);

// The result lasts until the next call.
struct perf_process *perf_tasks_process(struct perf_tasks *tasks, uint32_t pid);
// A new thread or process. `made_up` is for one that was already running, and so inherits nothing.
void perf_tasks_fork(struct perf_tasks *tasks, uint32_t pid, uint32_t tid, uint32_t parent_pid,
		     uint32_t parent_tid, bool made_up);
void perf_tasks_rename(struct perf_tasks *tasks, uint32_t pid, uint32_t tid, const char *name,
		       bool exec);
void perf_tasks_set_program(struct perf_tasks *tasks, uint32_t image, struct pfz_object *program);
// Returns the series of a sample, and gives the space that it was taken in.
uint32_t perf_tasks_series(struct perf_tasks *tasks, uint32_t pid, uint32_t tid, uint32_t attr,
			   struct perf_space **space);
struct perf_series perf_series_at(const struct perf_tasks *tasks, uint32_t series);

struct perf_processes {
	struct perf_description *description;
	struct pfz_objects *objects;
	struct perf_tasks tasks;
	struct perf_space *kernel;
	bool kernel_is_settled; // other threads may be reading what is known of the core kernel
	struct utsname this_machine;
	enum {
		ORIGIN_UNSEEN,
		ORIGIN_HERE,
		ORIGIN_ELSEWHERE
	} origin;
};

// maps.c. Those that return false have met the limit that pfz_objects_fail() reports.
void perf_processes_init(struct perf_processes *processes, struct perf_description *description,
			 struct pfz_objects *objects);
void perf_processes_fini(struct perf_processes *processes);
bool perf_take_map(struct perf_processes *processes, const struct perf_record *record,
		   const struct perf_attr *attr);
bool perf_take_kernel_symbol(struct perf_processes *processes, const struct perf_record *record);
// Gives a forked process that has JIT code its own source of names.
bool perf_fork_jit(struct perf_processes *processes, uint32_t pid);

// files.c. Whether the recording was made on this machine.
bool perf_is_local(const struct perf_processes *processes);
void perf_learn_origin(struct perf_processes *processes, const struct pfz_wanted *file);
// The object for a file that was mapped at `time`, which may be 0. Fills in the rest of `facts`.
// Returns NULL past the limit of objects.
struct pfz_object *perf_file_object(struct perf_processes *processes,
				    struct pfz_object_facts *facts, uint64_t time);
void perf_take_late_build_id(struct perf_processes *processes, const char *path);
// Dates the maps that were there before the first sample, which has this time.
void perf_date_start(struct perf_processes *processes, uint64_t time);

// scope.c. Sets `threads[i]` to the profile's thread for each series `i`.
void perf_name_threads(struct perf_tasks *tasks, const struct perf_facts *facts,
		       struct pfz_profile *profile, uint32_t *threads);

#endif
