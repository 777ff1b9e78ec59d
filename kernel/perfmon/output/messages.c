// SPDX-License-Identifier: GPL-2.0
/*
 * Telling the owner: messages, wake-ups and SIGIO. The queue never refuses a
 * message, so an owner who does not read it still gets every signal.
 */
#include <linux/pagemap.h>
#include <linux/poll.h>
#include <linux/uaccess.h>

#include "kcompat/fasync.h"
#include "messages.h"

void perfmon_messages_init(struct perfmon_messages *messages)
{
	spin_lock_init(&messages->lock);
	init_waitqueue_head(&messages->readers);
}

static unsigned long overwritten(const struct perfmon_messages *messages, unsigned long unread)
{
	/* Before CREATE there are no rules, and no messages either. */
	return unread ? unread - min_t(unsigned long, unread, messages->rules->messages_kept) : 0;
}

/* Drop the unread messages that were posted before the head reached @end. */
void perfmon_messages_discard(struct perfmon_messages *messages, unsigned long end)
{
	spin_lock(&messages->lock);
	if ((long)(end - messages->tail) > 0) {
		messages->merged += overwritten(messages, end - messages->tail);
		messages->tail = end;
	}
	spin_unlock(&messages->lock);
}

void perfmon_messages_post(struct perfmon_messages *messages,
			   const struct perfmon_message *message)
{
	unsigned long head = messages->head;

	/* A reader who sees this slot change also sees the head that outdated it. */
	smp_wmb();
	messages->slots[head % PERFMON_MESSAGE_SLOTS] = *message;
	/* Pairs with the acquire in unread(). */
	smp_store_release(&messages->head, head + 1);
}

void perfmon_messages_wake(struct perfmon_messages *messages)
{
	if (wq_has_sleeper(&messages->readers))
		wake_up_interruptible_poll(&messages->readers, EPOLLIN | EPOLLRDNORM);
}

/* A process that has closed the file, perhaps by an exec, may have no handler any more. */
void perfmon_messages_signal(struct perfmon_messages *messages)
{
	if (perfmon_fasync_is_open(&messages->fasync))
		kill_fasync(&messages->fasync, SIGIO, POLL_IN);
}

/* How many were posted and not read, overwritten ones included */
static unsigned long unread(struct perfmon_messages *messages)
{
	lockdep_assert_held(&messages->lock);

	/* Pairs with the release in perfmon_messages_post(). */
	return smp_load_acquire(&messages->head) - messages->tail;
}

bool perfmon_messages_waiting(struct perfmon_messages *messages)
{
	bool waiting;

	spin_lock(&messages->lock);
	waiting = unread(messages);
	spin_unlock(&messages->lock);
	return waiting;
}

u64 perfmon_messages_merged(struct perfmon_messages *messages)
{
	u64 merged;

	spin_lock(&messages->lock);
	merged = messages->merged + overwritten(messages, unread(messages));
	spin_unlock(&messages->lock);
	return merged;
}

/* Copy the oldest message that is left. Returns how many it stands for, or 0. */
static unsigned long peek(struct perfmon_messages *messages, struct perfmon_message *message)
{
	unsigned long count, missed;

	do {
		count = unread(messages);
		if (!count)
			return 0;
		missed = overwritten(messages, count);
		*message = messages->slots[(messages->tail + missed) % PERFMON_MESSAGE_SLOTS];
		/* Pairs with the first barrier in perfmon_messages_post(). */
		smp_rmb();
	} while (READ_ONCE(messages->head) - messages->tail - missed >
		 messages->rules->messages_kept);
	return missed + 1;
}

/*
 * Returns 1 if a message went to @to, and 0 if there is none. The copy is made
 * under the lock so that a bad address loses nothing; the caller faults it in.
 */
static int take(struct perfmon_messages *messages, char __user *to, size_t size)
{
	struct perfmon_message message;
	union perfmon_wire_message wire;
	unsigned long count;
	int ret = 0;

	spin_lock(&messages->lock);
	count = peek(messages, &message);
	if (count) {
		memset(&wire, 0, sizeof(wire));
		messages->rules->encode_message(&wire, &message, messages->cookie, count - 1);
		ret = copy_to_user_nofault(to, &wire, size) ?: 1;
	}
	if (ret > 0) {
		messages->tail += count;
		messages->merged += count - 1;
	}
	spin_unlock(&messages->lock);
	return ret;
}

ssize_t perfmon_messages_read(struct perfmon_messages *messages, char __user *to, size_t size,
			      bool nonblock)
{
	if (size < messages->rules->message_size)
		return -EINVAL;
	size = messages->rules->message_size;

	for (;;) {
		int ret = take(messages, to, size);

		if (ret > 0)
			return size;
		if (ret < 0) {
			if (fault_in_writeable(to, size))
				return -EFAULT;
			continue;
		}
		if (nonblock)
			return -EAGAIN;
		if (wait_event_interruptible(messages->readers, perfmon_messages_waiting(messages)))
			return messages->rules->read_fails_on_signal ? -EINTR : -ERESTARTSYS;
	}
}
