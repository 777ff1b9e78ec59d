# SPDX-License-Identifier: GPL-2.0

dkmsdir ?= $(PREFIX)/src/perfmon-$(VERSION)
# Not $(libdir): udev and systemd look here whatever the architecture.
systemdir ?= $(PREFIX)/lib
udevdir ?= $(systemdir)/udev
INSTALL_DATA := install -D -m 644

# The tools are installed from their own directories.
override DESTDIR := $(abspath $(DESTDIR))
install-tools = $(MAKE) DESTDIR=$(DESTDIR) install -C

module-sources = Kbuild $(sort $(shell find include kernel \
	-type f \( -name '*.[chS]' -o -name '*.sh' -o -name Kbuild \) ! -name '*.mod.c'))
# Whether this very machine is being set up, rather than a package or a home directory
live = $(if $(DESTDIR),,$(filter 0,$(shell id -u)))

.PHONY: install install-compat32 modules_install install-dkms install-system deb

install: install-dkms install-system ## install the tools, and the module's source for DKMS
	+$(install-tools) tools
	$(INSTALL_DATA) -t "$(DESTDIR)$(includedir)/linux" include/uapi/linux/*.h
	$(if $(live),ldconfig)

install-compat32: ## on x86_64, install the shim for 32-bit programs too
	$(CACHE) host_compiler i386
	+$(install-tools) tools/compat ARCH=i386 libdir=$(PREFIX)/lib32

modules_install: modules install-system ## install perfmon.ko for one kernel, without DKMS
	$(KBUILD) INSTALL_MOD_PATH=$(DESTDIR) modules_install

install-dkms:
	@set -e; for file in $(module-sources); do \
		$(INSTALL_DATA) $$file "$(DESTDIR)$(dkmsdir)/$$file"; \
	done
	sed s/@VERSION@/$(VERSION)/ packaging/dkms.conf | \
		$(INSTALL_DATA) /dev/stdin "$(DESTDIR)$(dkmsdir)/dkms.conf"

install-system:
	$(INSTALL_DATA) packaging/udev.rules "$(DESTDIR)$(udevdir)/rules.d/60-perfmon.rules"
	$(INSTALL_DATA) packaging/sysusers.conf "$(DESTDIR)$(systemdir)/sysusers.d/perfmon.conf"
	$(INSTALL_DATA) packaging/modules-load.conf \
		"$(DESTDIR)$(systemdir)/modules-load.d/perfmon.conf"
	$(if $(live),groupadd --system --force perfmon)

deb: ## build Debian packages into build/deb/
	@packaging/build-debs
