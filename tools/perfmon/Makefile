# SPDX-License-Identifier: GPL-2.0

programs := perfmon
perfmon-y := counts.o doctor.o launch.o list.o main.o monitor.o object.o perfdata.o \
	     perfdata_state.o profile.o record.o session.o signals.o stat.o symbols.o target.o \
	     text.o util.o attr.o sysfs.o
vpath attr.c ../lib
vpath sysfs.c ../lib
perfmon-libs := -lperfmon -ldw -lelf
main-cflags = -DVERSION='"$(VERSION)"'

include ../rules.mk

install: all
	install -D -t $(DESTDIR)$(bindir) $(BIN)/perfmon
	install -D -m 644 -t $(DESTDIR)$(mandir)/man1 $(TOP)/Documentation/man/perfmon.1
	install -D -m 644 completion.bash $(DESTDIR)$(datadir)/bash-completion/completions/perfmon
