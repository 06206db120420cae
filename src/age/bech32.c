#include "age/bech32.h"

#define CHECK_GROUPS 6
#define DATA_GROUPS (PFZ_BECH32_TAIL - CHECK_GROUPS)

static const char alphabet[] = "qpzry9x8gf2tvdw0s3jn54khce6mua7l";

// These ignore the locale, in which 'I' need not be the capital of 'i'.
static uint8_t lower(uint8_t c)
{
	return c >= 'A' && c <= 'Z' ? (uint8_t)(c | 0x20) : c;
}

static uint8_t upper(uint8_t c)
{
	return c >= 'a' && c <= 'z' ? (uint8_t)(c & ~0x20) : c;
}

static uint32_t checksum_add(uint32_t sum, uint32_t group)
{
	static const uint32_t generator[] = { 0x3b6a57b2, 0x26508e6d, 0x1ea119fa, 0x3d4233dd,
					      0x2a1462b3 };
	uint32_t top = sum >> 25;
	sum = (sum & 0x1ffffff) << 5 ^ group;
	for (size_t i = 0; i < PFZ_COUNT(generator); i++)
		sum ^= generator[i] & -(top >> i & 1);
	return sum;
}

static uint32_t checksum_of_prefix(const char *prefix)
{
	size_t len = strlen(prefix) - 1;
	uint32_t sum = 1;
	for (size_t i = 0; i < len; i++)
		sum = checksum_add(sum, lower(prefix[i]) >> 5);
	sum = checksum_add(sum, 0);
	for (size_t i = 0; i < len; i++)
		sum = checksum_add(sum, lower(prefix[i]) & 31);
	return sum;
}

void pfz_bech32_encode(char *out, const char *prefix, const uint8_t key[PFZ_AGE_KEY_BYTES])
{
	char *tail = stpcpy(out, prefix);
	uint32_t sum = checksum_of_prefix(prefix);
	for (size_t i = 0; i < DATA_GROUPS; i++) {
		size_t byte = i * 5 / 8;
		uint32_t pair = key[byte] << 8 | (byte + 1 < PFZ_AGE_KEY_BYTES ? key[byte + 1] : 0);
		uint32_t group = pair >> (11 - i * 5 % 8) & 31;
		sum = checksum_add(sum, group);
		tail[i] = alphabet[group];
	}
	for (size_t i = 0; i < CHECK_GROUPS; i++)
		sum = checksum_add(sum, 0);
	for (size_t i = 0; i < CHECK_GROUPS; i++)
		tail[DATA_GROUPS + i] = alphabet[(sum ^ 1) >> 5 * (CHECK_GROUPS - 1 - i) & 31];
	tail[PFZ_BECH32_TAIL] = '\0';
	if (lower(prefix[0]) != (uint8_t)prefix[0])
		for (; *tail; tail++)
			*tail = (char)upper(*tail);
}

static bool has_one_case(struct cursor text)
{
	bool has_lower = false, has_upper = false;
	for (size_t i = 0; i < text.len; i++) {
		has_lower |= upper(text.base[i]) != text.base[i];
		has_upper |= lower(text.base[i]) != text.base[i];
	}
	return !has_lower || !has_upper;
}

bool pfz_bech32_decode(struct cursor text, const char *prefix, uint8_t key[PFZ_AGE_KEY_BYTES])
{
	if (text.len != strlen(prefix) + PFZ_BECH32_TAIL || !has_one_case(text))
		return false;
	for (const char *c = prefix; *c; c++)
		if (lower(cursor_u8(&text)) != lower(*c))
			return false;
	uint32_t sum = checksum_of_prefix(prefix), pending = 0, bits = 0;
	for (size_t i = 0; i < PFZ_BECH32_TAIL; i++) {
		const char *found = memchr(alphabet, lower(cursor_u8(&text)), sizeof(alphabet) - 1);
		if (!found)
			return false;
		uint32_t group = (uint32_t)(found - alphabet);
		sum = checksum_add(sum, group);
		if (i >= DATA_GROUPS)
			continue;
		pending = pending << 5 | group;
		bits += 5;
		if (bits >= 8) {
			bits -= 8;
			*key++ = (uint8_t)(pending >> bits);
			pending &= (1U << bits) - 1;
		}
	}
	return sum == 1 && pending == 0;
}
