// SPDX-License-Identifier: GPL-2.0
/* The same program, to be compiled with frame pointers */
#include "callers.c"
