# SPDX-License-Identifier: GPL-2.0

arches := x86_64
programs := ia64-debugger ia64-models ia64-spin ia64-tally
scripts := ia64-examples ia64-loading

vpath device.c ../selftests/perfmon/lib
cflags := -I../selftests/perfmon/lib -Wno-unused-parameter -Wno-missing-field-initializers
ia64-models-y := ia64-models.o device.o

include ../../rules.mk
