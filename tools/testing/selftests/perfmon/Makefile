# SPDX-License-Identifier: GPL-2.0
#
# Each TOPIC.c here becomes the program perfmon-selftest-TOPIC.

topics := $(basename $(wildcard *.c))
helpers := $(patsubst %.c,%.o,$(wildcard lib/*.c))

programs := $(topics:%=perfmon-selftest-%)
scripts := perfmon-selftests

# Every guest waits for these to build and to load, so they are small and plain.
# The harness has unused parameters, and lazy binding would take page faults.
cflags := -O1 -g0 -Wno-unused-parameter -Wno-missing-field-initializers
$(foreach topic,$(topics),$(eval perfmon-selftest-$(topic)-y := $(topic).o $(helpers)))
$(foreach program,$(programs),$(eval $(program)-ldflags := -z now))
perfmon-selftest-exec-ldflags += -no-pie

include ../../../rules.mk
