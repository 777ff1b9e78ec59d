# SPDX-License-Identifier: GPL-2.0
#
# Builds one directory of user space. Its Makefile sets some of these variables
# and then includes this file:
#
#   arches        where the directory is built; by default everywhere but on COMPAT_ARCHES
#   programs      linked into $(BIN)
#   libraries     NAME.a, NAME.so or NAME.so.N, made in $(LIB)
#   scripts       copied to $(BIN)
#   cflags        for every object
#   NAME-y        the objects of a program or library; by default NAME.o
#   NAME-cflags   for the object NAME.o
#   NAME-ldflags  before the objects
#   NAME-libs     after them
#
# Assign with "=" any that mentions a variable of this file or of config.mk.

include $(dir $(lastword $(MAKEFILE_LIST)))config.mk

MAKEFLAGS += --no-builtin-rules
.DEFAULT_GOAL := all
.DELETE_ON_ERROR:
.PHONY: all install
all install:

OBJ := $(OUT)/obj/$(CURDIR:$(TOP)/tools/%=%)
arches ?= $(filter-out $(COMPAT_ARCHES),$(ARCH)) $(HOST_ARCH)

ifneq ($(ARCH),$(HOST_ARCH))
cross-i386 := i686-linux-gnu-
cross-ppc64le := powerpc64le-linux-gnu-
cross-ppc64 := powerpc64-linux-gnu-
cross-ppc := powerpc-linux-gnu-
CROSS_COMPILE ?= $(cross-$(ARCH))
# tools/Makefile links $(OUT)/sysroot to Debian's libraries for the architecture.
sysroot-libs := $(wildcard $(OUT)/sysroot/lib/*-linux-gnu $(OUT)/sysroot/usr/lib/*-linux-gnu)
sysroot-cflags := -idirafter $(OUT)/sysroot/usr/include
sysroot-ldflags := $(foreach dir,$(sysroot-libs),-L$(dir) -Wl,-rpath-link,$(dir))
endif
ifeq ($(origin CC),default)
CC := $(CROSS_COMPILE)gcc
endif
ifeq ($(origin AR),default)
AR := $(CROSS_COMPILE)ar
endif

CFLAGS ?= -O2 -g
# Programs find their libraries in the build tree, and under any PREFIX.
RPATH ?= -Wl,-rpath,'$$ORIGIN/../lib'
common-flags := -pthread
ifneq ($(SANITIZE),)
common-flags += -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer
endif
all-cflags = -Wall -Wextra $(if $(WERROR),-Werror) -fPIC -D_GNU_SOURCE \
	     -I$(TOP)/include/uapi -I$(TOP)/tools/lib \
	     -I$(TOP)/tools/lib/include $(harness-cflags) $(sysroot-cflags) $(common-flags) \
	     $(CPPFLAGS) $(CFLAGS) $(cflags)
all-ldflags = -L$(LIB) -Wl,-rpath-link,$(LIB) $(sysroot-ldflags) $(common-flags) $(LDFLAGS)

ifneq ($(filter $(TOP)/tools/testing/%,$(CURDIR)),)
harness := $(OUT)/kselftest/kselftest_harness.h
harness-cflags := -isystem $(OUT)/kselftest

$(harness):
	@mkdir -p $(@D)
	source=$$($(CACHE) cache_kernel_source 6.12)/tools/testing/selftests && \
		ln -sf $$source/kselftest.h $$source/kselftest_harness.h $(@D)
endif

makefiles := Makefile $(TOP)/tools/rules.mk $(TOP)/tools/config.mk
stem = $(firstword $(subst .so, ,$(1:.a=)))
objects = $(addprefix $(OBJ)/,$(or $($(1)-y),$(1).o))
link = $(CC) $(all-ldflags) $($(1)-ldflags) -o $@ $(filter %.o,$^) $($(1)-libs)

define compile
@mkdir -p $(@D)
$(CC) $(all-cflags) $($*-cflags) -MMD -MP -c -o $@ $<
endef

$(OBJ)/%.o: %.c $(makefiles) | $(harness)
	$(compile)

$(OBJ)/%.o: %.S $(makefiles)
	$(compile)

# The rules below take a file's name and its stem.
define program-rule
$(BIN)/$(1): $(call objects,$(2)) $(filter %.a,$($(2)-libs))
	@mkdir -p $$(@D)
	$$(call link,$(2)) $$(RPATH)
endef

define static-rule
$(LIB)/$(1): $(call objects,$(2))
	@mkdir -p $$(@D)
	$$(RM) $$@
	$$(AR) rcs $$@ $$(filter %.o,$$^)
endef

define shared-rule
$(LIB)/$(1): $(call objects,$(2)) $(filter %.a,$($(2)-libs)) $(wildcard *.map)
	@mkdir -p $$(@D)
	$$(call link,$(2)) -shared -Wl,-soname,$(1)
	$(if $(filter-out %.so,$(1)),ln -sf $(1) $(LIB)/$(2).so)
endef

define script-rule
$(BIN)/$(notdir $(1)): $(1)
	install -D $$< $$@
endef

define-rules = $(foreach file,$(2),$(eval $(call $(1)-rule,$(file),$(call stem,$(file)))))
$(call define-rules,program,$(programs))
$(call define-rules,static,$(filter %.a,$(libraries)))
$(call define-rules,shared,$(filter-out %.a,$(libraries)))
$(call define-rules,script,$(scripts))

ifneq ($(filter $(ARCH),$(arches)),)
all: $(addprefix $(BIN)/,$(programs) $(notdir $(scripts))) $(addprefix $(LIB)/,$(libraries))
endif

-include $(foreach file,$(programs) $(libraries),$(patsubst %.o,%.d,$(call objects,$(call stem,$(file)))))
