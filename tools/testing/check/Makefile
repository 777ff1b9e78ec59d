# SPDX-License-Identifier: GPL-2.0

scripts := ktap.sh selection-test

include ../../rules.mk
