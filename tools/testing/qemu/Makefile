# SPDX-License-Identifier: GPL-2.0
#
# The emulated PMU's tests. build.sh builds the PMU itself.

arches := x86_64
programs := known-branches known-loop known-repeat
scripts := pmu-tests exact-tests
$(foreach program,$(programs),$(eval $(program)-ldflags := -nostdlib -no-pie -fno-sanitize=all))

include ../../rules.mk
