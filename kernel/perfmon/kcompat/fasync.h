/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PERFMON_KCOMPAT_FASYNC_H
#define PERFMON_KCOMPAT_FASYNC_H

#include <linux/fs.h>
#include <linux/rcupdate.h>

/*
 * Whether the one file on this list is still open. A closed file stays on the
 * list until its owner is about to return to user level, and the driver is not
 * told before then. So look at the file, under the lock that kill_fasync() takes.
 */
static inline bool perfmon_fasync_is_open(struct fasync_struct **list)
{
	struct fasync_struct *entry;
	unsigned long flags;
	bool open = false;

	rcu_read_lock();
	entry = READ_ONCE(*list);
	if (entry) {
		read_lock_irqsave(&entry->fa_lock, flags);
		open = entry->fa_file && file_count(entry->fa_file);
		read_unlock_irqrestore(&entry->fa_lock, flags);
	}
	rcu_read_unlock();
	return open;
}

#endif
