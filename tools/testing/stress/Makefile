# SPDX-License-Identifier: GPL-2.0
#
# Each TOPIC.c here becomes the program perfmon-stress-TOPIC.

selftests := ../selftests/perfmon
vpath %.c $(selftests)/lib

topics := $(basename $(wildcard *.c))
helpers := $(notdir $(patsubst %.c,%.o,$(wildcard $(selftests)/lib/*.c)))

programs := $(topics:%=perfmon-stress-%)

# As for the kselftests, whose harness and helpers these share
cflags := -I$(selftests) -D__SANE_USERSPACE_TYPES__ -Wno-unused-parameter -Wno-missing-field-initializers
$(foreach topic,$(topics),$(eval perfmon-stress-$(topic)-y := $(topic).o $(helpers)))
perfmon-stress-reference-y += reference/model.o
$(foreach program,$(programs),$(eval $(program)-ldflags := -z now -Wl,--strip-debug))

include ../../rules.mk
