/* SPDX-License-Identifier: GPL-2.0 */
/* A child process that causes no event until it is given a function to run */
#ifndef SELFTEST_WORKER_H
#define SELFTEST_WORKER_H

#include <stdbool.h>
#include <sys/types.h>

typedef long worker_fn(long arg);

struct worker {
	pid_t pid;
	int socket;
};

/* Like fork(), but both sides are settled and the child dies with its parent. */
pid_t fork_settled(void);
/* Waits for a child; returns its exit status, or 128 plus the signal. */
int reap(pid_t pid);

/* It keeps none of the caller's descriptors but the standard ones. */
struct worker worker_spawn(void);
void worker_begin(struct worker worker, worker_fn *fn, long arg);
bool worker_is_done(struct worker worker);
long worker_result(struct worker worker);
long worker_call(struct worker worker, worker_fn *fn, long arg);
/* In a worker whose function has called exec: finish that call, and serve on. */
void worker_resume(void);
/* Both return as reap() does. */
int worker_exit(struct worker worker);
int worker_kill(struct worker worker);

/* A worker that keeps @cpu busy until it is killed */
struct worker hog_spawn(int cpu);

/* The letter that ps shows */
char process_state(pid_t pid);

#define UID_MEMBER	1000
#define UID_OUTSIDER	1001

/* The group that may open the device */
gid_t device_group(void);
/* Become @uid, in the device's group, dumpable, with a mask of capabilities. */
void become(uid_t uid, unsigned long long capabilities);

#endif
