/* SPDX-License-Identifier: MIT */
/*
 * Translating one call of an old interface into ioctls on /dev/perfmon.
 *
 * This code runs in two places. The shim (shim.c) runs it inside the program,
 * perhaps in a signal handler, so nothing here takes a lock or calls malloc().
 * The supervisor (remote.c) runs it in the launcher, on behalf of a static program.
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
#define STRINGIFY(token)	#token
#define TEXT_OF(macro)		STRINGIFY(macro)
#define CALL_ARGS		6

struct call {
	const char *name;	/* as the program knows it */
	struct caller *caller;	/* the supervisor's; NULL in the shim */
	int their_fd;		/* the program's descriptor for the context */
	int fd;			/* ours; in the shim they are the same */
	unsigned long argument;	/* where the program has it; we may be working on a copy */
	size_t elements;	/* of its vector that are being served; 0 if it has none */

	int failure;		/* a negative errno */
	const char *rule;	/* the reason in words, or NULL if the next two give it */
	unsigned long command;
	struct perfmon_error error;

	/* call_alloc() takes from the stack until that runs out, then from a mapping. */
	char *stack_scratch;
	char *mapped_scratch;
	size_t scratch_used;
};

/* Serves one interface. Returns what its system call would. */
typedef long (*serve_fn)(struct call *call, int number, const unsigned long args[]);

long v20_serve(struct call *call, int number, const unsigned long args[]);
long v28_serve(struct call *call, int number, const unsigned long args[]);
long v3_serve(struct call *call, int number, const unsigned long args[]);

/* Serve a call, explain a refusal, and clean up. */
long call_run(struct caller *caller, serve_fn serve, int number, const unsigned long args[]);

/* How many elements to serve, of a vector that has this many */
size_t call_elements(struct call *call, size_t count);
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

/* What shim.c and remote.c each supply */

/* The program's memory, or NULL if it would fault. caller_flush() writes changes back. */
void *caller_memory(struct call *call, unsigned long address, size_t size, bool writable);
int caller_flush(struct call *call);
/* As open(), for the device. Sets call->their_fd, if the program's number is known by now. */
int caller_open(struct call *call);
/* As ioctl(), on call->fd */
int caller_ioctl(struct call *call, unsigned long command, struct perfmon_call *request);
/* As mmap() and munmap(), for the context's buffer in the program's memory */
void *caller_map(struct call *call, size_t size);
void caller_unmap(struct call *call, void *buffer, size_t size);
/* Returns our descriptor for one of the program's. */
int caller_borrow(struct call *call, int their_fd);
/* Hands one of our descriptors to the program, and returns its number there. */
int caller_give(struct call *call, int fd);
pid_t caller_thread(const struct call *call);
/* Whose descriptors they are: the supervisor serves many processes. */
pid_t caller_table(const struct call *call);
/* The C library's close(), not the shim's wrapper */
int plain_close(int fd);

#endif
