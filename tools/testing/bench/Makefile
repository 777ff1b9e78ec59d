# SPDX-License-Identifier: GPL-2.0

vpath %.c ../selftests/perfmon/lib

programs := perfmon-bench
scripts := perfmon-bench-callers perfmon-bench-follow
perfmon-bench-y := main.o measure.o operations.o scale.o side_perfmon.o side_perf.o self_read.o \
		   device.o oracle.o
perfmon-bench-ldflags := -z now
perfmon-bench-libs = -lperfmon
cflags := -Wno-unused-parameter -I../selftests/perfmon/lib

include ../../rules.mk
