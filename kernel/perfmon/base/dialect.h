/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A dialect is the few rules and layouts in which the old interfaces differ from
 * ours and from each other. The rest of the module asks for a rule by its name,
 * and never which dialect it serves.
 */
#ifndef PERFMON_BASE_DIALECT_H
#define PERFMON_BASE_DIALECT_H

#include <linux/perfmon.h>
#include <linux/types.h>

/*
 * A message as it is queued, before it is given a dialect's layout. It is packed so
 * that a context, which has 32, fits a slab object of 2 KiB. An id has at most 22 bits.
 */
struct perfmon_message {
	u64 ip;
	u64 pmds;
	u32 pid:24, type:8;
	u32 tid:24, end:8;
	u16 cpu;
	u16 set;
} __packed __aligned(4);

union perfmon_wire_message {
	struct perfmon_msg native;
	struct perfmon_v20_msg v20;
	struct perfmon_v28_msg v28;
};

/**
 * struct perfmon_dialect_rules - how a dialect departs from the native interface
 * @name: for fdinfo
 * @message_size: what read() returns
 * @messages_kept: how many may wait unread before the oldest is dropped; fewer than
 *	PERFMON_MESSAGE_SLOTS
 * @encode_message: fill in a zeroed @wire. @merged earlier messages were overwritten.
 * @ignores_reserved_bits: PMC bits that are not writable are dropped, not refused
 * @allows_no_level: a PMC may name an event and no privilege level, which is how
 *	old programs switch a counter off
 * @ignores_errata: PMC values that a CPU's errata rule out are accepted
 * @drops_leftovers: what an earlier load left in the registers cannot make a
 *	later load fail; see context/leftovers.c
 * @self_starts_from_user: where the hardware allows, a thread that monitors
 *	itself starts and stops with no system call
 * @self_reads_registers: such a thread reads the hardware's counters as they are,
 *	running or stopped, and takes them for the low bits of its PMDs
 * @refuses_start_while_masked: rather than starting once the restart comes
 * @start_renews_timeout: START gives the active set a whole turn. Otherwise the
 *	turn goes on, so that short bursts still reach every set.
 * @masks_without_notify: with no buffer, every overflow masks unless it switches sets
 * @restart_needs_notification: RESTART only answers a notification. Any other is
 *	refused and leaves the buffer alone. pfmon restarts at each exec and
 *	dlopen, and then skips the entries that it has already seen.
 * @write_keeps_long_reset: a PMD written while masked is still reloaded at RESTART
 * @signal_ends_blocking: any signal lets a blocked thread run on, still masked. Old
 *	monitors stop the thread and wait for that, without restarting it first.
 * @allows_block_on_self: a thread may block itself; SIGIO wakes it to restart
 * @reports_notifying_pmds_only: a message leaves out the other PMDs that overflowed
 * @no_end_for_self: a thread that monitors itself exits with no END message
 * @read_fails_on_signal: read() gives EINTR even under SA_RESTART
 *
 * In the native dialect every flag is false.
 */
struct perfmon_dialect_rules {
	const char *name;
	size_t message_size;
	unsigned int messages_kept;
	void (*encode_message)(union perfmon_wire_message *wire,
			       const struct perfmon_message *message, u32 cookie, u64 merged);

	bool ignores_reserved_bits;
	bool allows_no_level;
	bool ignores_errata;
	bool drops_leftovers;

	bool self_starts_from_user;
	bool self_reads_registers;
	bool refuses_start_while_masked;
	bool start_renews_timeout;

	bool masks_without_notify;
	bool restart_needs_notification;
	bool write_keeps_long_reset;
	bool signal_ends_blocking;
	bool allows_block_on_self;

	bool reports_notifying_pmds_only;
	bool no_end_for_self;
	bool read_fails_on_signal;
};

/* NULL if @dialect is no enum perfmon_dialect */
const struct perfmon_dialect_rules *perfmon_dialect_find(unsigned int dialect);

#endif
