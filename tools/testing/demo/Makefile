# SPDX-License-Identifier: GPL-2.0

programs := $(if $(filter ppc64le,$(ARCH)),demo-sigio) $(if $(filter x86_64,$(ARCH)),demo-rdpmc)
demo-rdpmc-libs := -lperfmon
demo-rdpmc-ldflags := -z now
demo-sigio-libs := -lperfmon
scripts := demo-guest demo-direct demo-server demo.sh

include ../../rules.mk
