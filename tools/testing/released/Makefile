# SPDX-License-Identifier: GPL-2.0

scripts := released-examples

include ../../rules.mk
