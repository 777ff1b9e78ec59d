/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PERFMON_NOTIFY_H
#define PERFMON_NOTIFY_H

#include <linux/fs.h>
#include <linux/perfmon.h>
#include <linux/spinlock.h>
#include <linux/wait.h>

struct perfmon_context;
struct perfmon_site;

#define PERFMON_MESSAGE_SLOTS	8	/* one is always free for the writer */

struct perfmon_message {
	u64 ip;
	u64 pmds;
	pid_t pid, tid;
	u32 cpu;
	u16 set;
	u8 type;
	u8 end;
};

/*
 * The writer holds the gate and may be an NMI, so it never waits: it overwrites
 * the oldest message, and readers work out how many they missed.
 */
struct perfmon_messages {
	unsigned long head;	/* under the gate */
	spinlock_t lock;	/* among readers, for the next two */
	unsigned long tail;
	u64 merged;
	wait_queue_head_t readers;
	struct fasync_struct *fasync;
	struct perfmon_message slots[PERFMON_MESSAGE_SLOTS];
};

void perfmon_messages_init(struct perfmon_messages *messages);
void perfmon_messages_discard(struct perfmon_messages *messages, unsigned long end);
u64 perfmon_messages_merged(struct perfmon_messages *messages);
bool perfmon_messages_waiting(struct perfmon_messages *messages);
ssize_t perfmon_messages_read(struct perfmon_context *ctx, char __user *to, size_t size,
			      bool nonblock);

/* Under the gate. @site may be NULL. */
void perfmon_notify(struct perfmon_context *ctx, enum perfmon_msg_type type, u64 pmds,
		    const struct perfmon_site *site);
/* Outside it, and not in an NMI or the scheduler */
void perfmon_notify_deliver(struct perfmon_context *ctx);

#endif
