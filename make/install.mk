# make install, make uninstall   honour PREFIX and DESTDIR
# make deb                       leaves $(BUILD)/pfz_VERSION_ARCH.deb
# make static                    leaves $(BUILD)/static/pfbundle, which needs no library

PREFIX ?= /usr/local
BINDIR ?= $(PREFIX)/bin
LIBDIR ?= $(PREFIX)/lib
INCLUDEDIR ?= $(PREFIX)/include
DATADIR ?= $(PREFIX)/share
MANDIR ?= $(DATADIR)/man
ZSHDIR ?= $(DATADIR)/zsh/site-functions
DEB_MAINTAINER ?= The pfz project

VERSION := $(shell sed -n 's/.*define PFZ_VERSION "\(.*\)"/\1/p' include/pfz/base.h)
NAMES := $(notdir $(PROGRAMS))
MANUALS := $(foreach kind,man bash zsh,$(NAMES:%=$(BUILD)/manual/%.$(kind)))

# $(call installed,ACTION) is ACTION's command for each mode, source and destination, a line each.
define installed
$(foreach name,$(NAMES),
$(call $(1),755,$(BUILD)/$(name),$(BINDIR)/$(name))
$(call $(1),644,$(BUILD)/manual/$(name).man,$(MANDIR)/man1/$(name).1)
$(call $(1),644,$(BUILD)/manual/$(name).bash,$(DATADIR)/bash-completion/completions/$(name))
$(call $(1),644,$(BUILD)/manual/$(name).zsh,$(ZSHDIR)/_$(name)))
$(foreach file,$(wildcard include/pfz/*.h),
$(call $(1),644,$(file),$(INCLUDEDIR)/pfz/$(notdir $(file))))
$(foreach file,$(shell find policies -type f),
$(call $(1),644,$(file),$(DATADIR)/pfz/$(file)))
$(foreach file,$(wildcard README.md CHANGELOG.md docs/*.* docs/*/*.*),
$(call $(1),644,$(file),$(DATADIR)/doc/pfz/$(file)))
$(call $(1),644,$(BUILD)/libpfz.a,$(LIBDIR)/libpfz.a)
endef
install_file = $(Q)install -D -m $(1) $(2) "$(DESTDIR)$(3)"
remove_file = $(Q)rm -f "$(DESTDIR)$(3)"
PC_FILE = $(DESTDIR)$(LIBDIR)/pkgconfig/pfz.pc

.PHONY: manuals install uninstall deb static test-packages

# Each program writes its own from the table that it parses options with. A cross build cannot run
# its programs, so it builds a second pair for this machine.
CC_FOR_BUILD ?= cc
PKG_CONFIG_FOR_BUILD ?= pkg-config
processor = $(firstword $(subst -, ,$(shell $(1) -dumpmachine 2>/dev/null)))
CROSS ?= $(filter-out $(call processor,$(CC)),$(call processor,$(CC_FOR_BUILD)))
NATIVE := $(BUILD)$(if $(CROSS),/native)

.PHONY: native
native:
	$(Q)env -u PKG_CONFIG_PATH -u PKG_CONFIG_LIBDIR -u PKG_CONFIG_SYSROOT_DIR \
		$(MAKE) --no-print-directory BUILD=$(BUILD)/native CROSS= CC='$(CC_FOR_BUILD)' AR=ar \
		PKG_CONFIG='$(PKG_CONFIG_FOR_BUILD)' CFLAGS=-O0 CPPFLAGS= LDFLAGS= HARDENING=-fPIE \
		$(NAMES:%=$(BUILD)/native/%)

manuals: $(MANUALS)
$(MANUALS): $(BUILD)/manual/%: $(BUILD)/$$(basename $$*) | $(if $(CROSS),native)
	@mkdir -p $(@D)
	$(Q)$(NATIVE)/$(<F) --generate $(subst .,,$(suffix $@)) >$@

# The library is static, so whoever links it needs what it needs.
install: all manuals
	$(call installed,install_file)
	$(Q)printf '%s\n' 'includedir=$(INCLUDEDIR)' 'libdir=$(LIBDIR)' '' 'Name: pfz' \
		'Description: Redacted, compressed and encrypted profiles' 'Version: $(VERSION)' \
		'Requires: $(PACKAGES)' 'Cflags: -I$${includedir}' \
		'Libs: -L$${libdir} -lpfz -liberty -lm -pthread -Wl,--gc-sections' | \
		install -D -m 644 /dev/stdin "$(PC_FILE)"
	@echo "  Installed $(NAMES) in $(DESTDIR)$(BINDIR)"

# A folder stays if someone has put a file of their own in it.
uninstall:
	$(call installed,remove_file)
	$(Q)rm -f "$(PC_FILE)"
	$(Q)for folder in "$(INCLUDEDIR)/pfz" "$(DATADIR)/pfz" "$(DATADIR)/doc/pfz"; do \
		[ ! -d "$(DESTDIR)$$folder" ] || find "$(DESTDIR)$$folder" -type d -empty -delete; \
	done

DEB_ROOT = $(abspath $(BUILD))/deb/debian/pfz

deb: all manuals
	$(Q)rm -rf $(BUILD)/deb
	$(Q)$(MAKE) --no-print-directory install PREFIX=/usr DESTDIR="$(DEB_ROOT)" \
		ZSHDIR=/usr/share/zsh/vendor-completions >/dev/null
	$(Q)CC="$(CC)" bash make/make-deb "$(DEB_ROOT)" $(VERSION) "$(DEB_MAINTAINER)" $(BUILD)

# `pkg-config --static` would add libxml2 and more, for parts of libarchive that --gc-sections drops.
STATIC_LIBS = $(LIBS) -lzstd -llzma -lbz2 -lz

static: $(BUILD)/static/pfbundle
$(BUILD)/static/pfbundle: $(call objects,$(wildcard src/cli/pfbundle/*.c) $(CLI_SHARED)) $(INTERNALS)
	@mkdir -p $(@D)
	@echo "  LINK  $@"
	$(Q)$(CC) $(filter-out -pie,$(ALL_LDFLAGS)) -static-pie -s $^ $(STATIC_LIBS) -o $@

test-packages: deb static
	PFZ_BUILD=$(abspath $(BUILD)) $(PYTHON) -B -m pytest tests/packages
