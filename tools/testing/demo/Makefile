# SPDX-License-Identifier: GPL-2.0

programs := $(if $(filter ppc64le,$(ARCH)),demo-sigio)
demo-sigio-libs := -lperfmon
scripts := demo-guest demo-server demo.sh

include ../../rules.mk
