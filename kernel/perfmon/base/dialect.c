// SPDX-License-Identifier: GPL-2.0
/*
 * The table of dialects, and each one's layout of a message.
 */
#include <linux/kernel.h>
#include <linux/nospec.h>

#include "dialect.h"

static void encode_native(union perfmon_wire_message *wire, const struct perfmon_message *message,
			  u32 cookie, u64 merged)
{
	wire->native.type = message->type;
	wire->native.end = message->end;
	wire->native.pid = message->pid;
	wire->native.tid = message->tid;
	wire->native.cpu = message->cpu;
	wire->native.set = message->set;
	wire->native.ip = message->ip;
	wire->native.pmds = message->pmds;
	wire->native.merged = merged;
}

static void encode_v20(union perfmon_wire_message *wire, const struct perfmon_message *message,
		       u32 cookie, u64 merged)
{
	wire->v20.type = message->type;
	wire->v20.cookie = cookie;
	wire->v20.pmds[0] = message->pmds;
}

static void encode_v28(union perfmon_wire_message *wire, const struct perfmon_message *message,
		       u32 cookie, u64 merged)
{
	wire->v28.type = message->type;
	if (message->type == PERFMON_MSG_END)
		return;
	wire->v28.pid = message->pid;
	wire->v28.tid = message->tid;
	wire->v28.cpu = message->cpu;
	wire->v28.set = message->set;
	wire->v28.ip = message->ip;
	wire->v28.pmds[0] = message->pmds;
}

static const struct perfmon_dialect_rules dialects[] = {
	[PERFMON_DIALECT_NATIVE] = {
		.name				= "native",
		.message_size			= sizeof(struct perfmon_msg),
		.messages_kept			= 7,
		.encode_message			= encode_native,
	},
	[PERFMON_DIALECT_V20] = {
		.name				= "v2.0",
		.message_size			= sizeof(struct perfmon_v20_msg),
		.messages_kept			= 31,
		.encode_message			= encode_v20,
		.ignores_reserved_bits		= true,
		.allows_no_level		= true,
		.ignores_errata			= true,
		.drops_leftovers		= true,
		.self_starts_from_user		= true,
		.self_reads_registers		= true,
		.refuses_start_while_masked	= true,
		.signal_ends_blocking		= true,
		.reports_notifying_pmds_only	= true,
		.read_fails_on_signal		= true,
	},
	[PERFMON_DIALECT_V28] = {
		.name				= "v2.8",
		.message_size			= sizeof(struct perfmon_v28_msg),
		.messages_kept			= 31,
		.encode_message			= encode_v28,
		.ignores_reserved_bits		= true,
		.allows_no_level		= true,
		.drops_leftovers		= true,
		.self_starts_from_user		= true,
		.self_reads_registers		= true,
		.start_renews_timeout		= true,
		.masks_without_notify		= true,
		.restart_needs_notification	= true,
		.write_keeps_long_reset		= true,
		.signal_ends_blocking		= true,
		.allows_block_on_self		= true,
		.no_end_for_self		= true,
	},
};

const struct perfmon_dialect_rules *perfmon_dialect_find(unsigned int dialect)
{
	if (dialect >= ARRAY_SIZE(dialects))
		return NULL;
	return &dialects[array_index_nospec(dialect, ARRAY_SIZE(dialects))];
}
