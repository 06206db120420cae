#include "profile/public.h"

#include <fnmatch.h>

#include "base/span.h"

// Each list has a space after every word. A library is listed without "lib" and its version.
static const char libraries[] =
	"c m mvec dl rt pthread util resolv nsl anl crypt thread_db c_malloc_debug nss_files "
	"nss_dns nss_compat nss_systemd nss_resolve nss_myhostname nss_sss gcc_s stdc++ gomp "
	"atomic gfortran quadmath asan tsan ubsan lsan objc c++ c++abi omp unwind LLVM clang "
	"clang-cpp bfd opcodes gmp mpfr mpc isl z bz2 lzma zstd lz4 snappy deflate brotlicommon "
	"brotlidec brotlienc xxhash archive ssl crypto gnutls nettle hogweed gcrypt gpg-error "
	"sodium nss3 nspr4 krb5 k5crypto gssapi_krb5 sasl2 ssh ssh2 ldap lber curl curl-gnutls "
	"nghttp2 cares idn2 unistring event event_core event_extra event_pthreads event_openssl "
	"ev uv uring aio zmq grpc grpc++ protobuf pcap pcre pcre2 pcre2-posix re2 onig expat "
	"xml2 xslt yaml json-c jansson yajl icuuc icui18n icudata ffi readline edit tinfo "
	"ncurses ncursesw fmt sqlite3 pq mysqlclient mariadb lmdb db leveldb rocksdb hiredis "
	"jemalloc tcmalloc tcmalloc_minimal mimalloc profiler tbb numa systemd udev dbus "
	"selinux seccomp cap acl attr pam audit mount blkid uuid elf dw bpf apr aprutil apt-pkg "
	"python python2 python3 perl ruby node lua luajit tcl blas lapack openblas fftw3 glib "
	"gobject gio gmodule gtk gdk gdk_pixbuf cairo pango pixman freetype fontconfig harfbuzz "
	"png png16 jpeg tiff webp Qt5Core Qt5Gui Qt5Widgets Qt5Network Qt6Core Qt6Gui "
	"Qt6Widgets Qt6Network X11 xcb wayland-client GL EGL GLX vulkan drm SDL2 asound pulse "
	"avcodec avformat avutil avfilter swscale swresample x264 x265 vpx opus ";
static const char java_libraries[] =
	"jvm java jli jimage nio net zip verify management extnet jsvml ";
static const char python_modules[] =
	"_asyncio _bz2 _contextvars _csv _ctypes _datetime _decimal _elementtree _hashlib "
	"_heapq _json _lsprof _lzma _multiprocessing _opcode _pickle _queue _random _socket "
	"_sqlite3 _ssl _struct _uuid array binascii math mmap pyexpat select unicodedata zlib ";
static const char launchers[] = "timeout time sudo doas su runuser setsid flock ";
static const char programs[] =
	"sh ash bash dash zsh busybox env nice ionice nohup taskset chrt numactl setpriv stdbuf "
	"sleep true cat cp mv rm ls dd mkdir date echo head tail sort uniq wc cut tr tee seq "
	"yes xargs find grep sed awk gawk mawk diff tar gzip bzip2 xz zstd md5sum sha1sum "
	"sha256sum base64 openssl curl wget rsync ssh sshd git jq perf gdb strace make cmake "
	"ninja cc c++ gcc g++ clang clang++ as ld ld.bfd ld.gold ld.lld go rustc cargo python python2 python3 "
	"perl ruby node nodejs php php-fpm lua luajit java dotnet systemd nginx apache2 httpd "
	"haproxy postgres mysqld mariadbd redis-server memcached sqlite3 ffmpeg ";
static const char kernel_modules[] =
	"ext4 jbd2 mbcache xfs btrfs f2fs zfs overlay fuse nfs nfsv4 nfsd sunrpc dm_mod "
	"dm_crypt md_mod loop nvme nvme_core scsi_mod sd_mod libata ahci virtio virtio_ring "
	"virtio_pci virtio_net virtio_blk virtio_scsi vhost vhost_net kvm kvm_intel kvm_amd "
	"bridge br_netfilter veth tun bonding vxlan wireguard tls ipv6 nf_conntrack nf_nat "
	"nf_tables ip_tables x_tables ip_vs e1000 e1000e igb ixgbe i40e ice mlx5_core ena gve "
	"bnxt_en r8169 hv_netvsc aesni_intel crc32c_intel drm i915 amdgpu ";
static const char loaders[] =
	"ld ld64 ld-linux ld-linux-x86 ld-linux-x32 ld-linux-aarch64 ld-linux-armhf "
	"ld-linux-riscv64-lp64d ld-musl-x86_64 ld-musl-aarch64 libc.musl-x86_64 libc.musl-aarch64 ";
// pfz's own names for the kernel, its pages and V8, and the core libraries of macOS.
static const char others[] =
	"[kernel] [bpf] [vdso] [vdso32] [vdsox32] [vsyscall] [vectors] [sigpage] [uprobes] v8 dyld "
	"libdyld.dylib libsystem_c.dylib libsystem_m.dylib libsystem_kernel.dylib libsystem_malloc.dylib "
	"libsystem_platform.dylib libsystem_pthread.dylib libdispatch.dylib libobjc.A.dylib "
	"libc++.1.dylib libc++abi.dylib libswiftCore.dylib CoreFoundation Foundation ";

// Patterns for the folder of a file, after any leading /usr.
static const char *const library_folders[] = { "/lib",
					       "/lib32",
					       "/lib64",
					       "/libx32",
					       "/lib/*-linux-gnu*",
					       "/lib/*-linux-musl*",
					       "/lib/llvm-[0-9]*/lib",
					       "/lib/*-linux-gnu*/openblas-*",
					       "/lib/*-linux-gnu*/blas",
					       "/lib/*-linux-gnu*/lapack",
					       "/lib64/glibc-hwcaps/*",
					       "/lib/*-linux-gnu*/glibc-hwcaps/*",
					       "/system/lib",
					       "/system/lib64",
					       "/apex/com.android.runtime/lib*/bionic",
					       NULL };
static const char *const java_folders[] = { "/lib*/jvm/*/lib", "/lib*/jvm/*/lib/server",
					    "/lib*/jvm/*/jre/lib/*", "/lib*/jvm/*/jre/lib/*/server",
					    NULL };
static const char *const python_folders[] = { "/lib*/python3*/lib-dynload", NULL };
static const char *const program_folders[] = { "/bin",
					       "/sbin",
					       "/lib/systemd",
					       "/lib/postgresql/*/bin",
					       "/lib*/jvm/*/bin",
					       "/lib/llvm-[0-9]*/bin",
					       "/lib*/dotnet",
					       NULL };
static const char *const any_folder[] = { NULL };

static bool is_listed(struct span word, const char *list)
{
	for (struct span rest = span_of(list); rest.len;)
		if (span_equal(span_take_word(&rest), word))
			return true;
	return false;
}

static bool is_version_byte(char c)
{
	return is_digit(c) || c == '.' || c == '-';
}

// Whether `text` can end the name of a well-known file, as "3.11" and "-2.0" do. A longer number,
// or one with no punctuation, more likely belongs to a name of the user's own, such as libm42.
static bool is_version(struct span text)
{
	const size_t most_digits = 2;
	for (size_t i = 0; i < text.len; i++)
		if (span_leading(span_after(text, i), is_digit) > most_digits)
			return false;
	return !text.len || !span_all(text, is_digit);
}

// Whether `word` is listed as it is, or with a version after it: python3.11, glib-2.0.
static bool is_listed_with_version(struct span word, const char *list)
{
	const size_t longest_version = 8;
	size_t version = PFZ_MIN(span_trailing(word, is_version_byte), longest_version);
	for (size_t cut = 0; cut <= version && cut < word.len; cut++)
		if (is_version(span_after(word, word.len - cut)) &&
		    is_listed((struct span){ word.at, word.len - cut }, list))
			return true;
	return false;
}

// perf writes a loaded module as [ext4], and its file as ext4.ko.xz, with dashes or underscores.
static bool is_kernel_module(struct span name)
{
	static const char *const packings[] = { "", ".gz", ".xz", ".zst", NULL };
	struct span rest;
	char word[32];
	if (!(span_take(&name, "[")
		      ? span_drop(&name, "]")
		      : span_split(name, ".ko", &name, &rest) && span_among(rest, packings)) ||
	    name.len > sizeof(word))
		return false;
	for (size_t i = 0; i < name.len; i++)
		word[i] = (char)(name.at[i] == '-' ? '_' : name.at[i]);
	return is_listed((struct span){ word, name.len }, kernel_modules);
}

// The folders in which the file called `text` belongs, or NULL if the name is not well known.
static const char *const *folders_of(const char *text)
{
	struct span name = span_of(text), stem, rest;
	if (is_listed(name, others) || is_kernel_module(name))
		return any_folder;
	if (is_listed(name, launchers) || is_listed_with_version(name, programs))
		return program_folders;
	if (span_split(name, ".cpython-", &stem, &rest))
		return is_listed(stem, python_modules) &&
				       fnmatch("*.cpython-3[0-9]*-linux-gnu.so", text, 0) == 0
			       ? python_folders
			       : NULL;
	if (!span_split(name, ".so", &stem, &rest) ||
	    span_leading(rest, is_version_byte) < rest.len)
		return NULL;
	if (is_listed_with_version(stem, loaders))
		return library_folders;
	if (!span_take(&stem, "lib"))
		return NULL;
	return is_listed_with_version(stem, libraries) ? library_folders
	       : is_listed(stem, java_libraries)       ? java_folders
						       : NULL;
}

bool pfz_is_public_name(const char *name)
{
	return folders_of(name) != NULL;
}

// A distribution's library has a version in its name, while a plug-in such as libaudit.so has none.
// Android gives its libraries no versions, and so does musl.
static bool lacks_version(const char *path)
{
	struct span name = span_of(pfz_base_name(path));
	return span_drop(&name, ".so") && !span_trailing(name, is_digit) &&
	       !is_listed(name, "libc libm libdl libpthread libstdc++ libc++ ") &&
	       !pfz_starts_with(path, "/system/") && !pfz_starts_with(path, "/apex/");
}

bool pfz_is_public_path(const char *path)
{
	const char *name = pfz_base_name(path), *const *folders = folders_of(name);
	if (folders == library_folders && lacks_version(path))
		return false;
	if (!folders || name == path || strstr(path, "/../"))
		return folders == any_folder;
	path += pfz_starts_with(path, "/usr/") ? strlen("/usr") : 0;
	AUTO_FREE char *folder = pfz_require_memory(strndup(path, (size_t)(name - 1 - path)));
	for (const char *const *pattern = folders; *pattern; pattern++)
		if (fnmatch(*pattern, folder, FNM_PATHNAME) == 0)
			return true;
	return folders == any_folder;
}

bool pfz_is_launcher(const char *path)
{
	return is_listed(span_of(pfz_base_name(path)), launchers) && pfz_is_public_path(path);
}
