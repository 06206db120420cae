// The Rust compiler's work, seen as its queries.
#ifndef PFZ_QUERY_RUSTC_H
#define PFZ_QUERY_RUSTC_H

#include "profile/profile.h"

// A new profile, with the same event ids, whose stacks are "main()" and then the name of each query
// that was running; or NULL.
struct pfz_profile *pfz_rustc_queries(const struct pfz_profile *from, struct pfz_error *err);

#endif
