# SPDX-License-Identifier: GPL-2.0

.PHONY: check check-all check-quick lint

check: ## run the tests and lint, or those of SUITE=
	@tools/testing/check/run $(patsubst %,'%',$(SUITE))

check-all: ## the same, and POWER's debug kernel, big-endian POWER, Cell and the builds for Itanium
	@tools/testing/check/run --all $(patsubst %,'%',$(SUITE))

check-quick: ## run the main tests on one kernel for each architecture
	@tools/testing/check/run --quick $(patsubst %,'%',$(SUITE))

lint: ## check the style of everything, or of FILES=
	@tools/testing/lint/run $(FILES)
