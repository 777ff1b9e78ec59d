# SPDX-License-Identifier: GPL-2.0
#
# Tests of libperfmon and of the command. tools-tests runs them in a guest.

tests := library registers inline plan terminal
examples := count sample registers cycles

programs := tools-workload $(tests:%=tools-test-%) $(examples:%=example-%)
libraries := libtools-workload.so
scripts := tools-tests tools-test-stat tools-test-follow tools-test-record tools-test-setup \
	   tools-test-perf tools-test-x86 tools-test.sh

vpath %.c ../selftests/perfmon/lib
cflags := -Wno-unused-parameter -Wno-missing-field-initializers -I../selftests/perfmon/lib

# A sanitizer would add page faults to the known work, and its leak check needs ptrace.
plain := -fno-sanitize=all
oracle-cflags := $(plain)
workload-cflags := $(plain)
workload_library-cflags := $(plain)
tools-workload-y := workload.o
tools-workload-ldflags := $(plain) -z now -Wl,--build-id
tools-workload-libs := -ltools-workload
libtools-workload-y := workload_library.o
libtools-workload-ldflags := $(plain)

define test
tools-test-$(1)-y := $(1).o device.o oracle.o
tools-test-$(1)-ldflags := -z now -Wl,--strip-debug
tools-test-$(1)-libs = -lperfmon -lpfm
endef
$(foreach name,$(tests),$(eval $(call test,$(name))))
$(foreach name,$(examples),$(eval example-$(name)-libs := -lperfmon))
# This one looks inside.
tools-test-plan-libs = $(LIB)/libperfmon.a -lpfm

include ../../rules.mk

$(BIN)/tools-workload: $(LIB)/libtools-workload.so

ifneq ($(filter $(ARCH),$(arches)),)
all: $(BIN)/tools-workload-stripped
endif

$(BIN)/tools-workload-stripped: $(BIN)/tools-workload
	$(CROSS_COMPILE)objcopy --only-keep-debug $< $(BIN)/tools-workload.debug
	$(CROSS_COMPILE)objcopy --strip-all --add-gnu-debuglink=$(BIN)/tools-workload.debug $< $@

# The manual's examples: each runs from a comment with its name to the end of its block.
manual := $(TOP)/Documentation/library.md $(TOP)/Documentation/man/libperfmon.3

$(examples:%=$(OBJ)/example-%.o): $(OBJ)/example-%.o: $(manual) ../../lib/include/libperfmon.h
	@mkdir -p $(@D)
	sed -n '\|^/\* $*\.c \*/|,/^\(```\|\.EE\)/p' $(manual) | \
		sed -e '$$d' -e 's/\\&//' -e 's/\\e/\\/g' >$(@:.o=.c)
	$(CC) $(all-cflags) -c -o $@ $(@:.o=.c)
