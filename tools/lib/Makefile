# SPDX-License-Identifier: MIT

libraries := libperfmon.so.1 libperfmon.a
libperfmon-y := attr.o callers.o cell.o context.o elf_file.o error.o explain.o generic.o holder.o \
		itanium.o itanium_events.o mapped_file.o members.o names.o open.o options.o plan.o \
		power.o power_older.o read.o sample.o suggest.o sysfs.o tables.o terms.o trial.o \
		unwind.o x86.o x86_counters.o
libperfmon-ldflags := -Wl,--version-script=libperfmon.map
libperfmon-libs := -lpfm -ldw -lelf
unwind-cflags := -Wno-unused-parameter
cflags := -fno-semantic-interposition

include ../rules.mk

manual := $(wildcard $(TOP)/Documentation/man/*.3)

# Each function in a page's NAME section gets a link to the page.
install: all
	install -D -m 644 -t $(DESTDIR)$(libdir) $(addprefix $(LIB)/,$(libraries))
	ln -sf libperfmon.so.1 $(DESTDIR)$(libdir)/libperfmon.so
	install -D -m 644 -t $(DESTDIR)$(includedir) include/libperfmon.h include/libperfmon.hpp
	sed -e 's|@libdir@|$(libdir)|' -e 's|@includedir@|$(includedir)|' \
	    -e 's|@VERSION@|$(VERSION)|' libperfmon.pc.in >$(OBJ)/libperfmon.pc
	install -D -m 644 -t $(DESTDIR)$(libdir)/pkgconfig $(OBJ)/libperfmon.pc
	install -D -m 644 -t $(DESTDIR)$(mandir)/man3 $(manual)
	set -e; for page in $(manual); do \
		for name in $$(sed -n '/^\.SH NAME/,/^\\-/s/^\(perfmon_[a-z_]*\),*$$/\1.3/p' $$page); do \
			[ $$name = $${page##*/} ] || ln -sf $${page##*/} $(DESTDIR)$(mandir)/man3/$$name; \
		done; \
	done
