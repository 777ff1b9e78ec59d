# SPDX-License-Identifier: GPL-2.0

selftests := ../selftests/perfmon
vpath %.c $(selftests)/lib

programs := perfmon-fuzz
perfmon-fuzz-y := $(notdir $(patsubst %.c,%.o,$(wildcard *.c $(selftests)/lib/*.c)))
perfmon-fuzz-ldflags := -z now -Wl,--strip-debug

# As for the kselftests, whose helpers this shares
cflags := -I$(selftests) -D__SANE_USERSPACE_TYPES__ -Wno-unused-parameter -Wno-missing-field-initializers

include ../../rules.mk
