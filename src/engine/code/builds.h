// One path that held several builds within a recording.
//
// A listed build-id, or a file under --symfs, stands for the last of them at best. That an earlier
// one was not the last shows only after its samples have been named. So each later build has a
// module of its own while the recording is read, and at the end the names of the earlier ones are
// taken back, unless their own files were found.
#ifndef PFZ_ENGINE_CODE_BUILDS_H
#define PFZ_ENGINE_CODE_BUILDS_H

#include "engine/code/objects.h"

// Notes a map of `object`. For the reading thread.
void pfz_builds_note(struct pfz_objects *objects, struct pfz_object *object);
// The object that was last mapped from `path`, or NULL.
struct pfz_object *pfz_builds_last(const struct pfz_objects *objects, const char *path);
// Takes the names back. Other threads must have ended.
bool pfz_builds_settle(struct pfz_objects *objects, struct pfz_error *err);

#endif
