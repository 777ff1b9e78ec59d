# SPDX-License-Identifier: GPL-2.0

arches := x86_64
programs := mutate-recording
scripts := record-examples

include ../../rules.mk
