# SPDX-License-Identifier: GPL-2.0

.PHONY: check check-quick lint

check: ## run every test and lint, or those of SUITE=
	@tools/testing/check/run $(patsubst %,'%',$(SUITE))

check-quick: ## run the main tests on one kernel for each architecture
	@tools/testing/check/run --quick $(patsubst %,'%',$(SUITE))

lint: ## check the style of everything, or of FILES=
	@tools/testing/lint/run $(FILES)
