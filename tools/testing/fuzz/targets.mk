# SPDX-License-Identifier: GPL-2.0

.PHONY: fuzz stress

fuzz: ## fuzz the module on every guest; CALLS=10000000 and SEED=1 may be changed
	@tools/testing/fuzz/run $(if $(CALLS),--calls '$(CALLS)') $(if $(SEED),--seed '$(SEED)')

stress: ## try every order of teardown and fail every allocation, on the debug kernels
	@tools/testing/check/run --suites tools/testing/suites-long $(patsubst %,'%',$(SUITE))
