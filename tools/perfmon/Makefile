# SPDX-License-Identifier: GPL-2.0

programs := perfmon
# The subcommands, and one run of one
perfmon-y := compare.o doctor.o list.o main.o record.o report.o stat.o
perfmon-y += launch.o monitor.o region.o session.o signals.o target.o
# Counts
perfmon-y += counts.o counts_perf.o defaults.o metrics.o runs.o statistics.o
# Samples: where they are, what that is called, how they are shown, and their file
perfmon-y += locate.o object.o object_file.o
perfmon-y += debug_file.o eh_frame.o elf_symbols.o jit_map.o kernel_symbols.o lines.o names.o symbols.o
perfmon-y += branches.o flamegraph.o flamegraph_script.o profile.o ranking.o tables.o view.o
perfmon-y += perfdata.o perfdata_features.o perfdata_state.o reader.o reader_records.o
perfmon-y += fields.o output.o table.o text.o util.o
# What the library does not export
perfmon-y += attr.o elf_file.o holder.o sysfs.o
vpath attr.c ../lib
vpath elf_file.c ../lib
vpath holder.c ../lib
vpath sysfs.c ../lib
perfmon-libs := -lperfmon -ldw -lelf -liberty -lz -lm
cflags := -Wno-unused-parameter -Wno-missing-field-initializers
main-cflags = -DVERSION='"$(VERSION)"'

include ../rules.mk

$(OBJ)/flamegraph_script.o: flamegraph.js

install: all
	install -D -t $(DESTDIR)$(bindir) $(BIN)/perfmon
	install -D -m 644 -t $(DESTDIR)$(mandir)/man1 $(TOP)/Documentation/man/perfmon.1
	install -D -m 644 completion.bash $(DESTDIR)$(datadir)/bash-completion/completions/perfmon
