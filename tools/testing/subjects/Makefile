# SPDX-License-Identifier: GPL-2.0
#
# Programs whose chains and names are known. In a guest, i386's have 32 after their names.

include ../../config.mk

arches := $(ARCH)
programs := subject-callers subject-callers-fp subject-names subject-static
libraries := libsubject.so

cflags := -Wno-unused-parameter -fno-sanitize=all -fno-optimize-sibling-calls -O2 -g
plain := -fno-sanitize=all -Wl,--build-id -z now
$(foreach file,$(programs) libsubject,$(eval $(file)-ldflags := $(plain)))

# As Debian builds its programs, and as a profiler would like them
callers-cflags := -fomit-frame-pointer
plugin-cflags := -fomit-frame-pointer
callers_fp-cflags := -fno-omit-frame-pointer
subject-callers-y := callers.o
subject-callers-fp-y := callers_fp.o
libsubject-y := plugin.o
subject-names-y := names.o labels.o
subject-static-y := names.o labels.o
subject-static-ldflags += -static -s

include ../../rules.mk
