# SPDX-License-Identifier: GPL-2.0

.PHONY: check-ia64

check-ia64: ## link build/ia64/perfmon.ko for Itanium, and test on the simulated Montecito
	@tools/testing/check/run --all cross ia64 'selftests/montecito*'
