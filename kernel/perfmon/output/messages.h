/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PERFMON_OUTPUT_MESSAGES_H
#define PERFMON_OUTPUT_MESSAGES_H

#include <linux/fs.h>
#include <linux/spinlock.h>
#include <linux/wait.h>

#include "base/dialect.h"

#define PERFMON_MESSAGE_SLOTS	32	/* one is always free for the writer */

/*
 * The writer holds a gate and may be an NMI, so it never waits: it overwrites
 * the oldest message, and readers work out how many they missed.
 */
struct perfmon_messages {
	unsigned long head;	/* under the writer's gate */
	spinlock_t lock;	/* among readers, for the next two */
	unsigned long tail;
	u64 merged;
	const struct perfmon_dialect_rules *rules;
	u32 cookie;
	wait_queue_head_t readers;
	struct fasync_struct *fasync;
	struct perfmon_message slots[PERFMON_MESSAGE_SLOTS];
};

void perfmon_messages_init(struct perfmon_messages *messages);
void perfmon_messages_discard(struct perfmon_messages *messages, unsigned long end);
u64 perfmon_messages_merged(struct perfmon_messages *messages);
bool perfmon_messages_waiting(struct perfmon_messages *messages);
ssize_t perfmon_messages_read(struct perfmon_messages *messages, char __user *to, size_t size,
			      bool nonblock);

/* Under the writer's gate */
void perfmon_messages_post(struct perfmon_messages *messages,
			   const struct perfmon_message *message);

/* Outside it, and not in an NMI or the scheduler */
void perfmon_messages_wake(struct perfmon_messages *messages);
void perfmon_messages_signal(struct perfmon_messages *messages);

#endif
