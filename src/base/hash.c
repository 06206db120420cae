#include "base/hash.h"

#include <sodium.h>
#include <string.h>
#include <sys/auxv.h>

uint64_t pfz_hash_key[4];
static uint8_t sip_key[crypto_shorthash_KEYBYTES];

// The kernel hands each process 16 random bytes, so this neither blocks nor fails.
__attribute__((constructor)) static void choose_key(void)
{
	uint8_t keys[sizeof(pfz_hash_key) + sizeof(sip_key)];
	// NOLINTNEXTLINE(performance-no-int-to-ptr): the auxiliary vector holds the address
	crypto_generichash(keys, sizeof(keys), (const uint8_t *)getauxval(AT_RANDOM), 16, NULL, 0);
	memcpy(pfz_hash_key, keys, sizeof(pfz_hash_key));
	memcpy(sip_key, keys + sizeof(pfz_hash_key), sizeof(sip_key));
	pfz_hash_key[1] |= 1;
	pfz_hash_key[2] |= 1;
}

uint64_t pfz_hash_bytes(const void *data, size_t len)
{
	uint8_t digest[crypto_shorthash_BYTES];
	crypto_shorthash(digest, len ? data : "", len, sip_key);
	uint64_t value;
	memcpy(&value, digest, sizeof(value));
	return value;
}
