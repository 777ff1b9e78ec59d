# SPDX-License-Identifier: GPL-2.0

.PHONY: bench

bench: ## compare the cost of each operation with perf_event's
	@tools/testing/bench/run
