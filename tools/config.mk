# SPDX-License-Identifier: GPL-2.0
#
# The release, and where things are built and installed.

TOP := $(abspath $(dir $(lastword $(MAKEFILE_LIST)))/..)
VERSION := 1.0.0

HOST_ARCH := $(patsubst i%86,i386,$(shell uname -m))
ARCH ?= $(HOST_ARCH)
# A cross build for one of these has only what 32-bit programs need beside a 64-bit build.
COMPAT_ARCHES := i386 ppc
OUT := $(abspath $(or $(O),$(TOP)/build/$(ARCH)$(if $(SANITIZE),-sanitize)))
BIN := $(OUT)/bin
LIB := $(OUT)/lib

PREFIX ?= /usr/local
bindir ?= $(PREFIX)/bin
libdir ?= $(PREFIX)/lib
includedir ?= $(PREFIX)/include
datadir ?= $(PREFIX)/share
mandir ?= $(datadir)/man

CACHE := $(TOP)/tools/testing/vm/cache

include $(dir $(lastword $(MAKEFILE_LIST)))paths.mk
