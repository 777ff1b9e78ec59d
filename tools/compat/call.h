/* SPDX-License-Identifier: MIT */
/*
 * One call of an old interface, on its way to /dev/perfmon. The shim serves it
 * inside the program, perhaps in a signal handler, so nothing here takes a lock
 * or calls malloc(). The supervisor serves it from outside.
 *
 * A function that can fail returns a negative errno, or NULL, and leaves the
 * reason in the call.
 */
#ifndef COMPAT_CALL_H
#define COMPAT_CALL_H

#include <linux/perfmon.h>
#include <stdbool.h>
#include <stddef.h>
#include <sys/types.h>

#include "abi.h"

#define ARRAY_SIZE(array)	(sizeof(array) / sizeof((array)[0]))
#define CALL_ARGS		6

struct call {
	const char *name;	/* as the program knows it */
	struct caller *caller;	/* the supervisor's; NULL in the shim */
	int their_fd;		/* the context, as the program knows it */
	int fd;			/* and as this process does */

	int failure;		/* a negative errno */
	const char *rule;	/* why, unless error says so */
	unsigned long command;
	struct perfmon_error error;

	size_t used;		/* of the arena if there is one, else of room */
	char *arena;
	char *room;
};

/* Serves one interface. Returns what its system call would. */
typedef long (*serve_fn)(struct call *call, int number, const unsigned long args[]);

long v20_serve(struct call *call, int number, const unsigned long args[]);
long v28_serve(struct call *call, int number, const unsigned long args[]);
long v3_serve(struct call *call, int number, const unsigned long args[]);

/* Serve a call, explain a refusal, and clean up. */
long call_run(struct caller *caller, serve_fn serve, int number, const unsigned long args[]);

void *call_alloc(struct call *call, size_t count, size_t size);
void *call_memory(struct call *call, unsigned long address, size_t size, bool writable);
int call_use(struct call *call, int their_fd);
int call_open(struct call *call);
int call_issue(struct call *call, unsigned long command, void *args, size_t count);
int call_try(struct call *call, unsigned long command, void *args, size_t count);
int call_refuse(struct call *call, int error, const char *rule);
int call_refuse_element(struct call *call, unsigned long command, struct perfmon_error error);

/* False if fd is not a context */
bool context_status(int fd, struct perfmon_status *status);

/* What shim.c and trap.c each supply */

/* NULL if it is out of reach. What is written arrives by caller_flush(). */
void *caller_memory(struct call *call, unsigned long address, size_t size, bool writable);
int caller_flush(struct call *call);
/* Our descriptor for one of the program's, and the program's for one of ours */
int caller_borrow(struct call *call, int their_fd);
int caller_give(struct call *call, int fd);
pid_t caller_thread(const struct call *call);
/* Tells apart the descriptor tables that this process serves */
pid_t caller_table(const struct call *call);
/* close(), past the shim */
int plain_close(int fd);

#endif
