# SPDX-License-Identifier: GPL-2.0
#
# Each TOPIC.c here becomes the program perfmon-selftest-TOPIC.

topics := $(basename $(wildcard *.c))
helpers := $(patsubst %.c,%.o,$(wildcard lib/*.c))

programs := $(topics:%=perfmon-selftest-%)
scripts := perfmon-selftests

# The harness has unused parameters. Lazy binding would take page faults, and
# debugging information would slow the boot of every guest.
cflags := -Wno-unused-parameter -Wno-missing-field-initializers
$(foreach topic,$(topics),$(eval perfmon-selftest-$(topic)-y := $(topic).o $(helpers)))
$(foreach program,$(programs),$(eval $(program)-ldflags := -z now -Wl,--strip-debug))

include ../../../rules.mk
