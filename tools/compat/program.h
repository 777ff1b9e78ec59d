/* SPDX-License-Identifier: MIT */
#ifndef COMPAT_PROGRAM_H
#define COMPAT_PROGRAM_H

#include <stdbool.h>

/* As env and timeout use them */
#define EXIT_LAUNCHER		125
#define EXIT_CANNOT_RUN		126
#define EXIT_NOT_FOUND		127

struct program {
	bool is_static;
	bool is_foreign;	/* 32-bit, where the launcher is 64-bit */
};

/* A script, or a file that cannot be read, is taken for a native dynamic program. */
struct program program_inspect(const char *name);

/* Put the shim in LD_PRELOAD. False if there is none for this program. */
bool program_preload(struct program program);

_Noreturn void program_exec(char *argv[]);

#endif
