# SPDX-License-Identifier: GPL-2.0

scripts := ktap.sh

include ../../rules.mk
