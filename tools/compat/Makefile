# SPDX-License-Identifier: MIT

include ../config.mk

arches := $(ARCH)
translation := call.o context.o explain.o pmu.o record.o report.o settings.o syscalls.o v20.o \
	       v28.o
vpath explain.c ../lib
vpath holder.c ../lib

libraries := libperfmon-compat.so
libperfmon-compat-y := shim.o v3.o $(translation)
# Binding lazily would run the dynamic linker on a signal handler's stack.
libperfmon-compat-ldflags := -Wl,--version-script=shim.map -Wl,-z,now
libperfmon-compat-libs := -ldl

# One launcher serves both classes of program.
ifeq ($(filter-out $(HOST_ARCH),$(filter $(COMPAT_ARCHES),$(ARCH))),)
programs := perfmon-compat
endif
perfmon-compat-y := holder.o launcher.o program.o remote.o supervisor.o tracee.o tracer.o trap.o \
		    $(translation)
launcher-cflags := -DVERSION='"$(VERSION)"'
program-cflags = -DLIBDIR='"$(libdir)"' -DMULTIARCH='"$(shell $(CC) -print-multiarch)"'

include ../rules.mk

install: all
	install -D -m 644 -t $(DESTDIR)$(libdir) $(LIB)/libperfmon-compat.so
ifdef programs
	install -D -t $(DESTDIR)$(bindir) $(BIN)/perfmon-compat
	install -D -m 644 -t $(DESTDIR)$(mandir)/man1 $(TOP)/Documentation/man/perfmon-compat.1
endif
