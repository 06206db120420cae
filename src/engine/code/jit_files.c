#include "engine/code/jit_files.h"

#include <errno.h>
#include <stdio.h>

#include "base/source.h"

static void warn(struct pfz_objects *objects, const char *path, const char *cause)
{
	pthread_mutex_lock(&objects->lock);
	pfz_profile_warn(objects->profile, "JIT names in %s were not used: %s", path, cause);
	pthread_mutex_unlock(&objects->lock);
}

// A recording does not say whose its processes were. Once they have ended, that is taken to be the
// recording's owner, or whoever runs this.
static bool is_trusted(const struct pfz_objects *objects, const struct pfz_object *object,
		       uid_t owner)
{
	return !owner || owner == object->owner || owner == objects->recording_owner ||
	       owner == geteuid();
}

static int open_trusted(struct pfz_objects *objects, const struct pfz_object *object, int root,
			const char *path, struct stat *status)
{
	int fd = pfz_open_regular(root, path, false, status);
	const char *cause = NULL;
	if (fd < 0)
		pfz_note_open_error(&objects->locator.trouble, errno);
	if (fd < 0 ? errno == ELOOP : status->st_nlink > 1)
		cause = "it is a link";
	else if (fd >= 0 && !is_trusted(objects, object, status->st_uid))
		cause = "it belongs neither to root nor to the profiled user; if you trust it, chown it";
	else if (fd < 0 && errno == EACCES)
		cause = "permission to read it was denied";
	if (!cause)
		return fd;
	warn(objects, path, cause);
	pfz_drop_fd(&fd);
	return -1;
}

static bool parse(struct pfz_objects *objects, struct pfz_jit *jit, int fd, uint64_t size,
		  bool is_dump, struct pfz_error *err)
{
	if (!is_dump) {
		AUTO_SOURCE struct pfz_source source;
		pfz_source_from_fd(&source, fd, "");
		return pfz_jit_read_map(jit, &source, err);
	}
	AUTO(pfz_mapping_close) struct pfz_mapping dump;
	if (!pfz_mapping_open(&dump, fd, size))
		return pfz_fail_errno(err, errno, "cannot read it");
	bool ok = pfz_jit_read_dump(jit, cursor_of(dump.data, dump.len, false),
				    objects->monotonic_clock, err);
	if (pfz_mapping_shrank(&dump))
		objects->locator.trouble.shrank = true;
	return ok;
}

// Whether there was such a file.
static bool read_file(struct pfz_objects *objects, struct pfz_object *object, int root,
		      const char *path, bool is_dump)
{
	struct stat status;
	struct pfz_error err;
	AUTO_CLOSE int fd = open_trusted(objects, object, root, path, &status);
	if (fd >= 0 && !parse(objects, &object->jit, fd, (uint64_t)status.st_size, is_dump, &err))
		warn(objects, path, err.text);
	return fd >= 0;
}

#define MAP_PATH "/tmp/perf-%u.map"

static bool read_map(struct pfz_objects *objects, struct pfz_object *object, int root, uint32_t pid)
{
	char path[48];
	snprintf(path, sizeof(path), MAP_PATH, pid);
	return read_file(objects, object, root, path, false);
}

// Another machine's pids mean nothing here. But this machine may have had another name, as it has
// inside a container.
static void pass_over(struct pfz_objects *objects, const struct pfz_wanted *file)
{
	char map[48];
	snprintf(map, sizeof(map), MAP_PATH, file->pid);
	const char *path = access(file->path, F_OK) == 0 ? file->path : map;
	if (access(path, F_OK) == 0)
		warn(objects, path,
		     "the recording's host name or kernel is not this machine's; if it was made here, add --symfs /");
	else
		warn(objects, "/tmp/perf-PID.map",
		     "the recording's host name or kernel is not this machine's; copy that machine's maps to DIR/tmp, and add --symfs DIR");
}

void pfz_jit_files_read(struct pfz_objects *objects, struct pfz_object *object)
{
	const struct pfz_object_facts *facts = &object->facts;
	int ours = objects->locator.symfs,
	    theirs = object->container >= 0 ? object->container : ours;
	// A jitdump that came with a fork is the ancestor's, which reads it once for all.
	if (facts->ancestor && facts->file.path[0])
		return;
	if (!facts->file.local && ours == PFZ_NO_ROOT) {
		pass_over(objects, &facts->file);
		return;
	}
	object->has_own_names =
		(facts->file.path[0] &&
		 read_file(objects, object, theirs, facts->file.path, true)) ||
		(theirs != ours && read_map(objects, object, theirs, object->inner_pid)) ||
		read_map(objects, object, ours, facts->file.pid);
	pfz_jit_finish(&object->jit);
}
