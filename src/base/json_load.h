// Parsing JSON with jansson, for the readers of manifests and of other profilers' files.
#ifndef PFZ_BASE_JSON_LOAD_H
#define PFZ_BASE_JSON_LOAD_H

#include <jansson.h>

// json_loadb(), except that a failed allocation ends the program.
json_t *pfz_json_load(const void *text, size_t len, size_t flags, json_error_t *fault);

#endif
