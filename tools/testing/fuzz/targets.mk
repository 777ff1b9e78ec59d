# SPDX-License-Identifier: GPL-2.0

.PHONY: fuzz

fuzz: ## fuzz the module on every guest; CALLS=10000000 and SEED=1 may be changed
	@tools/testing/fuzz/run $(if $(CALLS),--calls '$(CALLS)') $(if $(SEED),--seed '$(SEED)')
