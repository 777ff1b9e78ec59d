/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Something that is dear to set up is taken down only a second after its last
 * use, so that a program which loads again and again pays for it once.
 */
#ifndef PERFMON_BASE_LINGER_H
#define PERFMON_BASE_LINGER_H

#include <linux/mutex.h>
#include <linux/workqueue.h>

/**
 * struct perfmon_linger - the timer for one such thing
 * @lock: its owner's
 * @take_down: called under @lock. The thing may be in use again, or be down already.
 * @due: in jiffies; under @lock
 * @work: calls @take_down
 */
struct perfmon_linger {
	struct mutex *lock;
	void (*take_down)(void);
	unsigned long due;
	struct delayed_work work;
};

void perfmon_linger_expire(struct work_struct *work);

#define DEFINE_PERFMON_LINGER(name, owners_lock, fn)					\
	struct perfmon_linger name = {							\
		.lock = (owners_lock),							\
		.take_down = (fn),							\
		.work = __DELAYED_WORK_INITIALIZER(name.work, perfmon_linger_expire, 0),	\
	}

/* Under the lock: the last user has gone. */
void perfmon_linger_begin(struct perfmon_linger *linger);

/* Without it: take the thing down now. */
void perfmon_linger_end(struct perfmon_linger *linger);

#endif
