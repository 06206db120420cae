// One frame, as BPF tools and the writers of folded stacks spell it.
//
//   bpftrace         read+13   read+13@/src/read.c:26   [inlined] get@/src/read.h:7
//   bpftrace (perf)  7f31a40f829d read+13 (/usr/lib/libc.so.6)   7f31a40f829d get (inlined)
//   bcc              read   b'read'   read+0xd [libc.so.6]   [Missed User Stack]
//   libbpf-tools     #3 0x7f31a40f829d read+0xd (/usr/lib/libc.so.6+0xf829d)
//   py-spy           read (libc.so.6)
//   DTrace           libc.so.6`read+0xd
//   FlameGraph       vfs_read_[k]   [libc.so.6]   [app <55d0c41a>]   libc.so.6+0xf829d
#ifndef PFZ_IMPORT_FRAME_TEXT_H
#define PFZ_IMPORT_FRAME_TEXT_H

#include "base/span.h"
#include "import/reader.h"

// A part that the text lacks is empty.
struct pfz_frame_text {
	struct span name;
	struct span module;   // a path, a base name, [kernel] or [jit]
	struct span location; // FILE:LINE
	bool is_inlined;
	bool has_address; // or an offset. Other text seldom has either.
	bool may_be_data; // the module is only the file that an unnamed address lies in
};

struct pfz_frame_text pfz_frame_text_parse(struct span text);

// Turns b'read', as Python prints bytes, into read.
struct span pfz_without_bytes_quotes(struct span text);

// The profile's frame for `text`, in the module that the caller has made of `text->module`.
uint32_t pfz_frame_text_import(struct pfz_profile *profile, const struct pfz_frame_text *text,
			       uint32_t module, const struct pfz_read_options *options);

// Whether the kernel's part of a stack starts at the function `name`.
bool pfz_enters_kernel(struct span name);

// Fails for the output of wakeuptime and offwaketime, which joins two threads in one stack.
bool pfz_refuse_wakers(struct pfz_error *err);

#endif
