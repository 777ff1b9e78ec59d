# SPDX-License-Identifier: GPL-2.0
#
# Refuses the paths that make, the kernel's build system or a recipe's shell would take
# apart. Otherwise files would be looked for, or installed, somewhere else.

special-characters := " \# $$ % & ' ( ) * , : ; < = > ? [ \ ` |
opening := (

special-in = $(strip $(foreach each,$(special-characters),$(findstring $(each),$(1))))
flaw-of = $(if $(word 2,x$(1)x),a space,$(if $(call special-in,$(1)),$\
	the character $(firstword $(call special-in,$(1))),$(if $(filter ~%,$(1)),an unexpanded ~)))

# check-path NAME,PATH
check-path = $(if $(call flaw-of,$(2)),$\
	$(error $(1) has $(call flaw-of,$(2)), which make cannot take in a path: '$(2)'))

# make reads the $b of /a$b as an empty variable. Only $(NAME) and ${NAME} are meant so.
stray-dollar = $(findstring $$,$(subst $${,,$(subst $$$(opening),,$(value $(1)))))
check-variable = $(call check-path,$(1),$(if $(call stray-dollar,$(1)),$(value $(1)),$($(1))))

check-absolute = $(if $(filter-out /%,$($(1))),$(error $(1) must be an absolute path: '$($(1))'))

install-directories := PREFIX bindir libdir includedir datadir mandir dkmsdir systemdir udevdir

ifneq ($(filter-out clean help,$(or $(MAKECMDGOALS),all)),)
$(call check-path,The source directory,$(TOP))
$(foreach name,O DESTDIR $(install-directories),$(call check-variable,$(name)))
$(foreach name,$(install-directories),$(call check-absolute,$(name)))
endif
