# SPDX-License-Identifier: GPL-2.0

arches := ppc64le
programs := demo-sigio
demo-sigio-libs := -lperfmon
scripts := demo-guest

include ../../rules.mk
