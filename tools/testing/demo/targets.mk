# SPDX-License-Identifier: GPL-2.0

.PHONY: demo

demo: ## count and profile real programs on an emulated POWER9 and an emulated Intel PMU
	@tools/testing/demo/run
