# SPDX-License-Identifier: MIT

libraries := libperfmon.so.1 libperfmon.a
libperfmon-y := context.o error.o explain.o generic.o names.o open.o plan.o power.o read.o \
		sample.o suggest.o tables.o
libperfmon-ldflags := -Wl,--version-script=libperfmon.map
libperfmon-libs := -lpfm
cflags := -fno-semantic-interposition

include ../rules.mk

install: all
	install -D -m 644 -t $(DESTDIR)$(libdir) $(addprefix $(LIB)/,$(libraries))
	ln -sf libperfmon.so.1 $(DESTDIR)$(libdir)/libperfmon.so
	install -D -m 644 -t $(DESTDIR)$(includedir) include/libperfmon.h
	sed -e 's|@libdir@|$(libdir)|' -e 's|@includedir@|$(includedir)|' \
	    -e 's|@VERSION@|$(VERSION)|' libperfmon.pc.in >$(OBJ)/libperfmon.pc
	install -D -m 644 -t $(DESTDIR)$(libdir)/pkgconfig $(OBJ)/libperfmon.pc
