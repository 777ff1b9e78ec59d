# SPDX-License-Identifier: GPL-2.0

include ../../config.mk

arches := $(ARCH)
programs := legacy-v20 legacy-v28 legacy-v3 legacy-subject
ifneq ($(filter x86_64 i386,$(ARCH)),)
programs += legacy-rdpmc
endif
ifeq ($(ARCH),x86_64)
programs += legacy-pfmon legacy-models legacy-itanium
endif
ifeq ($(filter $(COMPAT_ARCHES),$(ARCH)),)
scripts := $(wildcard legacy-*)
endif

selftests := ../selftests/perfmon
vpath %.c $(selftests)/lib
# The harness has unused parameters.
cflags := -I$(TOP)/tools/compat -I$(selftests) -Wno-unused-parameter \
	  -Wno-missing-field-initializers -Wno-sign-compare
$(foreach program,$(programs),$(eval $(program)-y := $(program:legacy-%=%).o))
$(foreach program,$(programs),$(eval $(program)-ldflags := -Wl,--strip-debug))
legacy-models-y += device.o oracle.o pmu.o worker.o
legacy-pfmon-ldflags += -no-pie

include ../../rules.mk
