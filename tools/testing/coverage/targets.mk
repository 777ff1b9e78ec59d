# SPDX-License-Identifier: GPL-2.0

.PHONY: coverage

coverage: ## report the module's line coverage in the guests; takes SUITE=
	@tools/testing/coverage/run $(patsubst %,'%',$(SUITE))
