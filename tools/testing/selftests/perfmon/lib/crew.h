/* SPDX-License-Identifier: GPL-2.0 */
/* A process that grows threads and children on request. Each is idle until it is given work. */
#ifndef SELFTEST_CREW_H
#define SELFTEST_CREW_H

#include <semaphore.h>

#include "worker.h"

/* One thread. It is in memory that all share. */
struct hand {
	pid_t pid, tid;
	sem_t ordered, done;
	worker_fn *fn;
	long arg, result;
};

/* A child of the caller, with none of its descriptors but the standard ones */
struct hand *crew_spawn(void);
struct hand *hand_thread(struct hand *parent);
struct hand *hand_child(struct hand *parent);

void hand_begin(struct hand *hand, worker_fn *fn, long arg);
bool hand_is_done(struct hand *hand);
long hand_result(struct hand *hand);
long hand_call(struct hand *hand, worker_fn *fn, long arg);

/* A fork leaves both sides with page faults to take. Have every hand take them now. */
void crew_settle(void);
/* End this thread alone. Returns once it has done its exit. */
void hand_exit(struct hand *hand);
/* End every process. */
void crew_kill(void);

#endif
