# SPDX-License-Identifier: GPL-2.0
#
# Builds every directory whose Makefile includes rules.mk.
#
#   make [ARCH=x86_64|i386|ppc64le|ppc64|ppc] [SANITIZE=1] [all|shipped|install]

include config.mk

MAKEFLAGS += --no-print-directory

directories := $(patsubst ./%/Makefile,%,$(sort $(shell \
	grep -rlE --include=Makefile '^include .*rules\.mk' .)))
shipped := $(filter-out testing/%,$(directories))

.PHONY: all shipped install prepare $(directories)
all: prepare $(directories)
shipped: $(shipped)

# The library comes first, and the tests last.
$(filter-out lib,$(shipped)): $(filter lib,$(shipped))
$(filter testing/%,$(directories)): $(shipped)
$(directories): prepare
	$(MAKE) -C $@

install: shipped
	set -e; for directory in $(shipped); do $(MAKE) -C $$directory install; done

prepare: $(if $(filter $(ARCH),$(HOST_ARCH)),,$(OUT)/sysroot.stamp)
	@mkdir -p $(BIN) $(LIB)
ifeq ($(ARCH) $(wildcard /etc/debian_version),$(HOST_ARCH) /etc/debian_version)
	@$(CACHE) host_tool_packages
endif

# That file lists the libraries.
$(OUT)/sysroot.stamp: testing/vm/userland.sh
	@mkdir -p $(@D)
	sysroot=$$($(CACHE) cache_sysroot $(ARCH)) && ln -sfn $$sysroot $(OUT)/sysroot
	touch $@
