// Processes and threads as they fork, exec and change their names. For the reading thread.
#ifndef PFZ_ENGINE_PROCESS_TASKS_H
#define PFZ_ENGINE_PROCESS_TASKS_H

#include "engine/process/space.h"

#define NO_PID UINT32_MAX

// A process that was there when recording began, and all that descend from it.
struct perf_family {
	uint32_t pid;
	bool wanted; // it is the recorded command, or was attached to
	bool listed; // perf described it as running already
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

// Those that return a pointer or false fail when memory runs out. A pointer lasts until the next
// call.
struct perf_process *perf_tasks_process(struct perf_tasks *tasks, uint32_t pid);
// A new thread or process. `made_up` is for one that was already running, and so inherits nothing.
bool perf_tasks_fork(struct perf_tasks *tasks, uint32_t pid, uint32_t tid, uint32_t parent_pid,
		     uint32_t parent_tid, bool made_up);
bool perf_tasks_rename(struct perf_tasks *tasks, uint32_t pid, uint32_t tid, const char *name,
		       bool exec);
bool perf_tasks_set_program(struct perf_tasks *tasks, uint32_t image, struct pfz_object *program);
// The series of a sample, or PFZ_NONE; and the space that it was taken in.
uint32_t perf_tasks_series(struct perf_tasks *tasks, uint32_t pid, uint32_t tid, uint32_t attr,
			   struct perf_space **space);
struct perf_series perf_series_at(const struct perf_tasks *tasks, uint32_t series);

#endif
