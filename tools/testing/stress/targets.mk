# SPDX-License-Identifier: GPL-2.0

.PHONY: stress

stress: ## try every order of teardown and fail every allocation, on the debug kernels
	@tools/testing/check/run --suites tools/testing/suites-long $(patsubst %,'%',$(SUITE))
