/* SPDX-License-Identifier: MIT */
/* Serving a call from outside the program, however it was caught */
#ifndef COMPAT_REMOTE_H
#define COMPAT_REMOTE_H

#include "call.h"

/**
 * struct caller_ops - what trap.c and tracer.c do differently
 * @is_waiting: false if the thread has left the call. It may have died, and its id be another's.
 * @give: unless there is @execute: hand it a descriptor, and return its number or a negative errno
 * @execute: optional. Have it make a system call, and return the result or a negative errno.
 */
struct caller_ops {
	bool (*is_waiting)(const struct caller *caller);
	int (*give)(struct caller *caller, int fd);
	long (*execute)(struct caller *caller, long number, const unsigned long args[CALL_ARGS]);
};

struct caller {
	const struct caller_ops *ops;
	pid_t thread;
	unsigned long scratch;	/* with @execute: the end of some memory of its own that is free */

	/* remote.c's */
	pid_t process;
	int borrowed;
	int opened;		/* a descriptor that we have made it open, and not yet told it of */
	/* Our copy of the argument that the call writes to, and its place. There is at most one. */
	void *copy;
	unsigned long copy_of;
	size_t copy_size;
};

enum remote_call { REMOTE_OTHER, REMOTE_V20, REMOTE_V28, REMOTE_SET_OWNER, REMOTE_CLOSE, REMOTE_EXIT };

/* Returns false if the kernel's own result is to stand. */
bool remote_serve(struct caller *caller, enum remote_call kind, int number, const unsigned long args[],
		  long *result);

#endif
