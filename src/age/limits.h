// The limits on keys and encrypted files. A refusal names its limit.
#ifndef PFZ_AGE_LIMITS_H
#define PFZ_AGE_LIMITS_H

#include <stddef.h>

#define PFZ_AGE_MAX_RECIPIENTS 1024U	       // of one file, written or read
#define PFZ_AGE_MAX_HEADER ((size_t)2 << 20)   // bytes; room for that many post-quantum stanzas
#define PFZ_AGE_MAX_KEY_FILE ((size_t)1 << 20) // bytes in a file of public or secret keys
#define PFZ_AGE_MAX_IDENTITIES 1024U	       // secret keys in one file

// scrypt takes 2^factor KiB of memory, and time in proportion.
#define PFZ_AGE_WORK_FACTOR 18U
#define PFZ_AGE_MAX_WORK_FACTOR 20U

#endif
