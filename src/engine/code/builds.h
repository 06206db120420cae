// One path that held several builds within a recording.
// The build-id that perf lists for a path, or a file under --symfs, can only be the last of those
// builds. But a build's samples are named before it is known that another will follow. So each
// later build gets a module of its own while the recording is read. At the end, the earlier builds
// lose their names, unless their own files were found.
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
