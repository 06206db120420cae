// From an address to its frames.
//
// An object is something that code runs from: a file, a JIT compiler or the kernel. A place is an
// offset in an object. A site is what is known of a place: its frames, and how to unwind from it.
//
//   objects     the set of objects, which the reading thread fills as it meets their maps
//   opening     opens an object, on whichever thread first needs it
//   jit_files   finds a JIT's perf map and jitdump
//   sites       the cache of sites
//   describe    works out a site that is not in the cache
//   frames      puts each function into the profile once
//   builds      takes names back where one path held several builds
#ifndef PFZ_ENGINE_CODE_OBJECTS_H
#define PFZ_ENGINE_CODE_OBJECTS_H

#include <pfz/input.h>

#include "profile/profile.h"
#include "symbols/golang.h"
#include "symbols/inlines.h"
#include "symbols/jit.h"
#include "symbols/kernel.h"
#include "unwind/tables.h"

enum pfz_object_kind {
	PFZ_OBJECT_FILE,	  // places in it are file offsets
	PFZ_OBJECT_KERNEL_MODULE, // offsets from the start of its map
	PFZ_OBJECT_JIT,		  // run-time addresses, as for the next two
	PFZ_OBJECT_KERNEL,
	PFZ_OBJECT_BPF, // its path is its name
};

// Symbols that came inside the recording.
struct pfz_embedded {
	struct pfz_symbols symbols;
	uint64_t bias; // from an object's offsets to the symbols' addresses
};

// How an object is known. Strings are copied, and may be NULL.
struct pfz_object_facts {
	enum pfz_object_kind kind;
	struct pfz_wanted file; // for JIT code, the path of its jitdump, if it has one
	uint32_t module_flags;
	struct pfz_object *ancestor; // the JIT whose code a forked process inherited, or NULL
	int64_t written_at;	     // tells apart the builds that one inode has held; or 0
	bool is_vdso;
	uint16_t machine; // of a vDSO, as in an ELF header; or 0
	// Its first executable map. For the kernel and its modules, `map_offset` is the address.
	uint64_t map_offset, map_length;
	const struct pfz_embedded *embedded;
};

struct pfz_object {
	struct pfz_object_facts facts;
	uint32_t id;
	bool live;  // a JIT that is still writing its files, so its code is named at the end
	bool noted; // builds.c has seen it, and has set `build_mark`
	uint32_t build_mark; // a flag that keeps its module apart until the end

	pthread_mutex_t opening;
	atomic_bool open, loading;
	struct pfz_binary binary;
	struct pfz_unwind_tables tables;
	struct pfz_inlines *inlines;
	struct pfz_go_table go;	     // only where lines are asked for
	const struct pfz_arch *arch; // its own, or NULL
	struct pfz_jit jit;
	bool has_own_names; // if not, a JIT uses its ancestor's names
	int container;	    // a live JIT's root, held so that it outlasts the process
	uint32_t inner_pid;
	uid_t owner;

	// Under the set's lock:
	uint32_t module;
	struct pfz_map frames;
};

struct pfz_pending_name {
	struct pfz_object *object;
	uint64_t address;
	uint64_t first, last; // the times of its samples
	uint32_t frame;
};

struct pfz_objects {
	struct pfz_locator locator;
	bool no_inline, lines;
	// The reader settles these before any object is opened.
	struct pfz_kernel_facts kernel_facts;
	const struct pfz_arch *arch; // the kernel's, or NULL
	bool streaming;		     // the recorded processes may still be running
	bool monotonic_clock;	     // sample times can be set against a jitdump's
	uid_t recording_owner;
	// `mapped_by` and `dated` for the files that were mapped before the recording began.
	int64_t started_by;
	bool start_is_dated;

	struct pfz_kernel kernel;
	struct pfz_object *kernel_object;
	struct pfz_intern keys;
	VEC(struct pfz_object *) all;
	struct pfz_map last_of_path; // from a path's hash to an id
	struct pfz_arena strings;

	pthread_mutex_t lock; // over the profile, and what follows
	struct pfz_profile *profile;
	VEC(struct pfz_pending_name) pending;
	VEC(uint32_t) python_frames; // of each Python location that the sampler has named
};

// pfz_objects_fini() is safe either way.
bool pfz_objects_init(struct pfz_objects *objects, const struct pfz_read_options *options,
		      struct pfz_profile *profile, struct pfz_error *err);
void pfz_objects_fini(struct pfz_objects *objects);
// The one object with these facts; NULL past the limit of objects. For the reading thread.
struct pfz_object *pfz_objects_get(struct pfz_objects *objects,
				   const struct pfz_object_facts *facts);
// Reports that limit, and returns false.
bool pfz_objects_fail(struct pfz_error *err);
// Gives a build-id that was learnt late to an object that has none and is not open yet.
void pfz_object_identify(struct pfz_objects *objects, struct pfz_object *object,
			 const char *build_id);
// Opens the object unless that was done. Any thread may call it.
void pfz_object_open(struct pfz_objects *objects, struct pfz_object *object);
// Whether an address in a map of `object` is named by the process's `jit`, which may be NULL. Any
// thread may call it.
bool pfz_is_jit_code(struct pfz_objects *objects, struct pfz_object *object, struct pfz_object *jit,
		     uint64_t address);
// Tells the profile of the files that were unverified or unreadable. Other threads must have ended.
void pfz_objects_report(const struct pfz_objects *objects);
// Fails as pfz_trouble_check() does. Other threads must have ended.
bool pfz_objects_check(const struct pfz_objects *objects, struct pfz_error *err);

static inline const struct pfz_jit *pfz_jit_names(const struct pfz_object *object)
{
	return object->has_own_names || !object->facts.ancestor ? &object->jit
								: &object->facts.ancestor->jit;
}

#endif
