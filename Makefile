# SPDX-License-Identifier: GPL-2.0
#
# The front door; see "make help". The kernel's build system reads Kbuild instead.

include tools/config.mk

MAKEFLAGS += --no-print-directory
KDIR ?= /lib/modules/$(shell uname -r)/build
KBUILD = $(MAKE) -C $(KDIR) M=$(CURDIR)

.PHONY: modules kernel-headers tools clean help

modules: kernel-headers ## build perfmon.ko for the running kernel, or KDIR= (the default)
	$(KBUILD) modules

kernel-headers:
	$(call check-variable,KDIR)$(call check-path,KDIR,$(realpath $(KDIR)))
	@test -e $(KDIR)/Makefile || { \
		echo "No kernel headers in $(KDIR): install linux-headers-$$(uname -r)," \
		     "or name a kernel's build tree with KDIR=" >&2; exit 1; }
	@sh kernel/perfmon/kcompat/check-kernel.sh $(KDIR)

tools: ## build the command, the library and the shim into build/ARCH/
	$(MAKE) -C tools shipped

clean: ## remove all that was built, except the cache
	rm -rf build generated
	find . -name .git -prune -o -type f \( -name '*.o' -o -name '*.ko' -o -name '*.mod' -o \
		-name '*.mod.c' -o -name '.*.cmd' -o -name '.*.d' -o -name Module.symvers -o \
		-name modules.order \) -exec rm {} +

help: ## list these targets
	@sed -n 's/^\([a-z0-9_-]*\):.*## /\1\t/p' $(MAKEFILE_LIST) | expand -t 18

include packaging/targets.mk
-include $(wildcard tools/testing/*/targets.mk tools/testing/sim/*/targets.mk)
