# SPDX-License-Identifier: GPL-2.0

.PHONY: check-install

check-install: ## install the packages in a Debian guest, through DKMS (slow)
	@tools/testing/install/run
