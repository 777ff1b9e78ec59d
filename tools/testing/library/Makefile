# SPDX-License-Identifier: GPL-2.0
#
# Tests of libperfmon. library-tests runs them in a guest.

tests := events scopes callers registers inline plan pmu
examples := count process sample registers cycles

programs := $(tests:%=library-test-%) $(examples:%=example-%)
scripts := library-tests library-test-examples

vpath %.c ../selftests/perfmon/lib
cflags := -Wno-unused-parameter -Wno-missing-field-initializers -I../selftests/perfmon/lib

# A sanitizer would add page faults to the known work.
oracle-cflags := -fno-sanitize=all

define test
library-test-$(1)-y := $(1).o device.o oracle.o
library-test-$(1)-ldflags := -z now -Wl,--strip-debug
library-test-$(1)-libs = -lperfmon -lpfm
endef
$(foreach name,$(tests),$(eval $(call test,$(name))))
$(foreach name,$(examples),$(eval example-$(name)-libs := -lperfmon))
# This one calls the library's internal functions.
library-test-plan-libs = $(LIB)/libperfmon.a -lpfm

include ../../rules.mk

# The manual's examples: each runs from a comment with its name to the end of its block.
manual := $(TOP)/Documentation/library.md $(TOP)/Documentation/man/libperfmon.3

$(examples:%=$(OBJ)/example-%.o): $(OBJ)/example-%.o: $(manual) ../../lib/include/libperfmon.h
	@mkdir -p $(@D)
	sed -n '\|^/\* $*\.c \*/|,/^\(```\|\.EE\)/p' $(manual) | \
		sed -e '$$d' -e 's/\\&//' -e 's/\\e/\\/g' >$(@:.o=.c)
	$(CC) $(all-cflags) -c -o $@ $(@:.o=.c)
