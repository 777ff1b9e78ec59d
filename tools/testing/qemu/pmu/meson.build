# SPDX-License-Identifier: GPL-2.0-or-later

i386_system_ss.add(files('counters.c', 'models.c', 'pebs.c', 'registers.c', 'translate.c'))
