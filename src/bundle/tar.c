#include "bundle/tar.h"

#include <archive.h>
#include <archive_entry.h>
#include <errno.h>

#define MAGIC_AT 257

static void drop_archive(struct archive **archive)
{
	archive_free(*archive);
}

static void drop_entry(struct archive_entry **entry)
{
	if (*entry)
		archive_entry_free(*entry);
}

static la_ssize_t collect(struct archive *archive PFZ_UNUSED, void *out, const void *data,
			  size_t len)
{
	pfz_buf_add(out, data, len);
	return (la_ssize_t)len;
}

static bool write_member(struct archive *archive, const char *name, const struct pfz_buf *text)
{
	AUTO(drop_entry) struct archive_entry *entry = pfz_require_memory(archive_entry_new());
	archive_entry_set_pathname(entry, name);
	archive_entry_set_mode(entry, AE_IFREG | 0644);
	archive_entry_set_size(entry, (la_int64_t)text->len);
	return archive_write_header(archive, entry) == ARCHIVE_OK &&
	       archive_write_data(archive, text->data, text->len) == (la_ssize_t)text->len;
}

void pfz_tar_write(const struct pfz_buf members[PFZ_MEMBER_COUNT], struct pfz_buf *out)
{
	size_t size = 0;
	for (size_t i = 0; i < PFZ_MEMBER_COUNT; i++)
		size += members[i].len + (size_t)3 * PFZ_TAR_BLOCK;
	AUTO(drop_archive) struct archive *archive = pfz_require_memory(archive_write_new());
	pfz_buf_room(out, size);
	bool ok = archive_write_set_format_ustar(archive) == ARCHIVE_OK &&
		  archive_write_set_bytes_per_block(archive, 0) == ARCHIVE_OK &&
		  archive_write_open(archive, out, NULL, collect, NULL) == ARCHIVE_OK;
	for (size_t i = 0; ok && i < PFZ_MEMBER_COUNT; i++)
		ok = write_member(archive, pfz_members[i].name, &members[i]);
	// The archive goes to memory, so nothing else can go wrong.
	if (!ok || archive_write_close(archive) != ARCHIVE_OK)
		pfz_out_of_memory();
}

bool pfz_tar_sniff(struct cursor head)
{
	return head.len >= PFZ_TAR_BLOCK && memcmp(head.base + MAGIC_AT, "ustar", 5) == 0;
}

enum pfz_member pfz_tar_member(const char *path)
{
	path += pfz_starts_with(path, "./") ? 2 : 0;
	enum pfz_member member = 0;
	while (member < PFZ_MEMBER_COUNT && strcmp(path, pfz_members[member].name) != 0)
		member++;
	return member;
}

static bool read_failed(struct archive *archive, struct pfz_error *err)
{
	if (archive_errno(archive) == ENOMEM || errno == ENOMEM)
		pfz_out_of_memory();
	return pfz_fail(err, PFZ_CORRUPT, "the tar archive is damaged or cut short");
}

static bool is_filled(struct cursor bytes, size_t from, size_t to, const char *blanks)
{
	for (size_t i = from; i < PFZ_MIN(to, bytes.len); i++)
		if (bytes.base[i] && !strchr(blanks, bytes.base[i]))
			return true;
	return false;
}

// Whether a header holds more than a name, a mode and a size, or anything lies between it and
// `passed`, where the last member ended.
static bool has_extras(struct cursor tar, size_t passed, size_t header)
{
	static const struct {
		size_t from, to;
		const char *blanks;
	} fields[] = { { 108, 124, "0 " }, { 136, 148, "0 " }, { 157, MAGIC_AT, "" },
		       { 265, 329, "" },   { 329, 345, "0 " }, { 345, PFZ_TAR_BLOCK, "" } };
	size_t name_end = header + strnlen((const char *)tar.base + header, 100);
	bool any = is_filled(tar, passed, header, "") || is_filled(tar, name_end, header + 100, "");
	for (size_t i = 0; i < PFZ_COUNT(fields); i++)
		any |= is_filled(tar, header + fields[i].from, header + fields[i].to,
				 fields[i].blanks);
	return any;
}

// Notes what an entry holds that is no part of a bundle, and returns where it ends.
static size_t note_strays(struct archive *archive, struct archive_entry *entry, struct cursor tar,
			  size_t passed, struct pfz_strays *strays)
{
	const char *path = archive_entry_pathname(entry);
	size_t start = (size_t)archive_filter_bytes(archive, 0),
	       size = (size_t)archive_entry_size(entry);
	path = path ? path : "";
	if (pfz_tar_member(path) == PFZ_MEMBER_COUNT && (size || strcmp(path, "./") != 0))
		pfz_stray(strays, PFZ_STRAY_MEMBER,
			  "the archive has the unknown member '%.200s', of %zu bytes", path, size);
	else if (start >= PFZ_TAR_BLOCK && start <= tar.len &&
		 has_extras(tar, passed, start - PFZ_TAR_BLOCK))
		pfz_stray(strays, PFZ_STRAY_BYTES,
			  "the archive holds an owner, a time or other bytes beside %s", path);
	return start + size;
}

// The archive stands at the start of the entry's data.
static bool note_member(struct archive *archive, struct archive_entry *entry, struct cursor tar,
			struct cursor members[PFZ_MEMBER_COUNT], struct pfz_error *err)
{
	const char *path = archive_entry_pathname(entry);
	enum pfz_member member = pfz_tar_member(path ? path : "");
	if (member == PFZ_MEMBER_COUNT)
		return true;
	// Other tools would show another text than the one that we read.
	if (!members[member].bad || archive_entry_filetype(entry) != AE_IFREG ||
	    archive_entry_hardlink(entry) || archive_entry_sparse_count(entry))
		return pfz_fail(err, PFZ_CORRUPT, "%s is there twice, or is not a plain file",
				pfz_members[member].name);
	members[member] = cursor_slice(tar, (uint64_t)archive_filter_bytes(archive, 0),
				       (uint64_t)archive_entry_size(entry));
	return !members[member].bad || read_failed(archive, err);
}

bool pfz_tar_read(struct cursor tar, struct cursor members[PFZ_MEMBER_COUNT],
		  struct pfz_strays *strays, struct pfz_error *err)
{
	size_t passed = 0;
	for (size_t i = 0; i < PFZ_MEMBER_COUNT; i++)
		members[i] = (struct cursor){ .bad = true };
	errno = 0; // libarchive does not report every failed allocation as one
	AUTO(drop_archive) struct archive *archive = archive_read_new();
	if (!archive || archive_read_support_format_tar(archive) != ARCHIVE_OK)
		pfz_out_of_memory();
	if (archive_read_open_memory(archive, tar.base, tar.len) != ARCHIVE_OK)
		return read_failed(archive, err);
	for (unsigned count = 0; count <= PFZ_MAX_MEMBERS; count++) {
		struct archive_entry *entry;
		int status = archive_read_next_header(archive, &entry);
		if (status == ARCHIVE_EOF && is_filled(tar, passed, tar.len, ""))
			pfz_stray(strays, PFZ_STRAY_BYTES,
				  "there are bytes after the end of the archive");
		if (status == ARCHIVE_EOF)
			return true;
		if (status != ARCHIVE_OK && status != ARCHIVE_WARN)
			return read_failed(archive, err);
		if (!note_member(archive, entry, tar, members, err))
			return false;
		passed = note_strays(archive, entry, tar, passed, strays);
	}
	return pfz_fail(err, PFZ_LIMIT, "the archive is past the limit of %u members",
			PFZ_MAX_MEMBERS);
}
