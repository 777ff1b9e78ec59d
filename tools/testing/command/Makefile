# SPDX-License-Identifier: GPL-2.0
#
# Tests of the command. command-tests runs them in a guest.

topics := stat repeat habits follow record callers names report setup perf pmu load direct itanium cell

programs := tools-workload command-test-terminal
libraries := libtools-workload.so
scripts := command-tests command-test.sh $(topics:%=command-test-%)

cflags := -Wno-unused-parameter -Wno-missing-field-initializers
command-test-terminal-y := terminal.o

# A sanitizer would add page faults to the known work, and its leak check needs ptrace.
plain := -fno-sanitize=all
workload-cflags := $(plain)
workload_library-cflags := $(plain)
tools-workload-y := workload.o
tools-workload-ldflags := $(plain) -z now -Wl,--build-id
tools-workload-libs := -ltools-workload
libtools-workload-y := workload_library.o
libtools-workload-ldflags := $(plain)

include ../../rules.mk

$(BIN)/tools-workload: $(LIB)/libtools-workload.so

ifneq ($(filter $(ARCH),$(arches)),)
all: $(BIN)/tools-workload-stripped
endif

$(BIN)/tools-workload-stripped: $(BIN)/tools-workload
	$(CROSS_COMPILE)objcopy --only-keep-debug $< $(BIN)/tools-workload.debug
	$(CROSS_COMPILE)objcopy --strip-all --add-gnu-debuglink=$(BIN)/tools-workload.debug $< $@
