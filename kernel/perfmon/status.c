// SPDX-License-Identifier: GPL-2.0
/*
 * What a context is doing and why, for the STATUS command and for fdinfo.
 */
#include <linux/mm.h>
#include <linux/seq_file.h>

#include "hold.h"
#include "ring.h"
#include "status.h"

#define VISIBLE_HOLDS	(PERFMON_HOLD_UNLOADED | PERFMON_HOLD_STOPPED | PERFMON_HOLD_MASKED | \
			 PERFMON_HOLD_DISPLACED)

static const char * const states[] = { "unloaded", "loaded", "masked" };
static const char * const ends[] = { "none", "unload", "exit", "exec", "cpu-offline" };
static const char * const dialects[] = { "native", "v2.0", "v2.8" };
static const char * const formats[] = { "none", "ring", "v2.0", "v2.8" };

/* By bit number */
static const char * const flags[] = { "block", "system-wide", "no-msg", "user-control" };
static const char * const whys[] = {
	"unloaded", "stopped", "masked", "displaced", "before-exec", "no-event", "buffer-full",
};

static u32 why_not_counting(const struct perfmon_context *ctx)
{
	const struct perfmon_buffer *buffer = &ctx->buffer;
	u32 why = ctx->holds & VISIBLE_HOLDS;

	if (ctx->start_on_exec)
		why |= PERFMON_WHY_BEFORE_EXEC;
	if (!(ctx->set->config->counters & ctx->set->used))
		why |= PERFMON_WHY_NO_EVENT;
	/* With a buffer, nothing else masks. */
	if (buffer->memory && (why & PERFMON_WHY_MASKED))
		why |= PERFMON_WHY_BUFFER_FULL;
	return why;
}

static u64 capacity(const struct perfmon_context *ctx)
{
	const struct perfmon_set *set = ctx->set;
	unsigned int num;
	u64 largest = 0;

	if (!ctx->buffer.memory)
		return 0;
	perfmon_for_each_reg(num, set->used)
		if (hweight64(set->pmds[num].smpl_pmds) > hweight64(largest))
			largest = set->pmds[num].smpl_pmds;
	if (perfmon_buffer_is_linear(&ctx->buffer))
		return perfmon_linear_capacity(&ctx->buffer, largest);
	return perfmon_ring_capacity(&ctx->buffer, largest);
}

static int gather(struct perfmon_context *ctx, void *arg)
{
	const struct perfmon_stats *stats = &ctx->stats;
	struct perfmon_status *status = arg;

	perfmon_account(ctx);
	*status = (struct perfmon_status) {
		.engine = ctx->engine->id,
		.flags = ctx->flags,
		.state = PERFMON_STATE_UNLOADED,
		.why = why_not_counting(ctx),
		.end = ctx->end,
		.target = -1,
		.dialect = ctx->dialect,
		.format = ctx->buffer.format,
		.active_set = ctx->set->id,
		.nr_sets = ctx->nr_sets,
		.overflows = stats->overflows,
		.samples = stats->samples,
		.lost = stats->lost,
		.skipped = stats->skipped,
		.throttles = stats->throttles,
		.notifications = stats->notifications,
		.active_ns = stats->active_ns,
		.uncounted_ns = stats->uncounted_ns,
		.clock_pmds = ctx->set->config->stand_ins,
		.stalled_pmds = ctx->set->stalled,
		.buffer_size = ctx->buffer.size,
		.map_size = PAGE_ALIGN(ctx->buffer.size),
		.capacity = capacity(ctx),
	};
	if (perfmon_is_loaded(ctx)) {
		status->state = ctx->holds & PERFMON_HOLD_MASKED ? PERFMON_STATE_MASKED :
								   PERFMON_STATE_LOADED;
		if (!ctx->blocking)
			status->flags &= ~PERFMON_CTX_BLOCK;
	}
	return 0;
}

static void get_status(struct perfmon_context *ctx, struct perfmon_status *status)
{
	lockdep_assert_held(&ctx->mutex);

	perfmon_run(ctx, gather, status);
	strscpy(status->model, ctx->model->name, sizeof(status->model));
	status->merged = perfmon_messages_merged(&ctx->messages);
	if (status->state != PERFMON_STATE_UNLOADED)
		status->target = ctx->task ? task_pid_vnr(ctx->task) : ctx->target_cpu;
}

int perfmon_status(struct perfmon_context *ctx, struct perfmon_request *req)
{
	get_status(ctx, req->args);
	return 0;
}

static void show_bits(struct seq_file *seq, const char *label, u32 bits, const char * const *names)
{
	const char *separator = "";
	unsigned int bit;

	seq_printf(seq, "perfmon-%s:\t%s", label, bits ? "" : "none");
	perfmon_for_each_reg(bit, bits) {
		seq_printf(seq, "%s%s", separator, names[bit]);
		separator = " ";
	}
	seq_putc(seq, '\n');
}

#define SHOW(member, format, value) seq_printf(seq, "perfmon-" #member ":\t" format "\n", value)
#define SHOW_COUNT(member) SHOW(member, "%llu", (u64)status->member)

static void show(struct perfmon_context *ctx, const struct perfmon_status *status,
		 struct seq_file *seq)
{
	SHOW(model, "%s", status->model);
	SHOW(engine, "%s", ctx->engine->name);
	show_bits(seq, "flags", status->flags, flags);
	SHOW(state, "%s", states[status->state]);
	show_bits(seq, "why", status->why, whys);
	SHOW(end, "%s", ends[status->end]);
	SHOW(target, "%d", status->target);
	SHOW(dialect, "%s", dialects[status->dialect]);
	SHOW(format, "%s", formats[status->format]);
	SHOW_COUNT(active_set);
	SHOW_COUNT(nr_sets);
	SHOW_COUNT(overflows);
	SHOW_COUNT(samples);
	SHOW_COUNT(lost);
	SHOW_COUNT(skipped);
	SHOW_COUNT(throttles);
	SHOW_COUNT(notifications);
	SHOW_COUNT(merged);
	SHOW_COUNT(active_ns);
	SHOW_COUNT(uncounted_ns);
	SHOW(clock_pmds, "0x%llx", status->clock_pmds);
	SHOW(stalled_pmds, "0x%llx", status->stalled_pmds);
	SHOW_COUNT(buffer_size);
	SHOW_COUNT(map_size);
	SHOW_COUNT(capacity);
}

void perfmon_status_show(struct perfmon_context *ctx, struct seq_file *seq)
{
	struct perfmon_status status;

	if (!perfmon_context_model(ctx) || mutex_lock_killable(&ctx->mutex))
		return;
	get_status(ctx, &status);
	mutex_unlock(&ctx->mutex);
	show(ctx, &status, seq);
}
