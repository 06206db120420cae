// Hashes under a random key for each process, so that an input cannot choose its collisions.
// Nothing that is written may therefore depend on the order of a table's slots.
#ifndef PFZ_BASE_HASH_H
#define PFZ_BASE_HASH_H

#include <stddef.h>
#include <stdint.h>

extern uint64_t pfz_hash_key[4];

// Both multipliers are secret and odd; take a table's index from the top bits.
static inline uint64_t pfz_hash_u64(uint64_t value)
{
	value = (value ^ pfz_hash_key[0]) * pfz_hash_key[1];
	return (value ^ value >> 32) * pfz_hash_key[2];
}

// SipHash.
uint64_t pfz_hash_bytes(const void *data, size_t len);

#endif
