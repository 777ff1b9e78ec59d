// SPDX-License-Identifier: GPL-2.0
/*
 * What a context is doing and why: for STATUS, SET_INFO and STALL_INFO, and for fdinfo.
 */
#include <linux/mm.h>
#include <linux/nospec.h>
#include <linux/seq_file.h>

#include "context/commands.h"
#include "instance/hold.h"
#include "instance/switch.h"
#include "status.h"

#define VISIBLE_HOLDS	(PERFMON_HOLD_UNLOADED | PERFMON_HOLD_STOPPED | PERFMON_HOLD_MASKED | \
			 PERFMON_HOLD_DISPLACED)

static const char * const states[] = { "unloaded", "loaded", "masked" };
static const char * const ends[] = { "none", "unload", "exit", "exec", "cpu-offline" };

/* By bit number */
static const char * const flags[] = {
	"block", "system-wide", "no-msg", "user-control", "share", "tree", "cgroup", "task-pmds",
	[ilog2(PERFMON_CTX_MAPPINGS)] = "mappings", "tasks", "callers",
};

static_assert(!(PERFMON_CONTEXT_FLAGS >> ARRAY_SIZE(flags)), "a flag has no name");

static const char * const whys[] = {
	"unloaded", "stopped", "masked", "displaced", "before-exec", "no-event", "buffer-full",
};

static int gather_set_info(struct perfmon_instance *inst, void *arg)
{
	struct perfmon_request *req = arg;
	struct perfmon_set_info *info = req->args;
	unsigned int i;

	perfmon_account(inst);
	for (i = 0; i < req->count; i++, info++) {
		const struct perfmon_live_set *live = perfmon_live_find(inst, info->set);

		*info = (struct perfmon_set_info) {
			.set = live->id,
			.flags = live->set->flags,
			.runs = live->runs,
			.active_ns = live->active_ns,
			.timeout_left_ns = live->set->timeout_ns ? perfmon_turn_left(live) : 0,
			.overflowed_pmds = live->overflowed,
			.clock_pmds = live->binding.stand_ins,
			.stalled_pmds = live->stalled,
		};
	}
	return 0;
}

static int check_set(struct perfmon_context *ctx, u16 id, struct perfmon_error *err)
{
	return perfmon_live_find(&ctx->instance, id) ? 0 : perfmon_no_set(err, id);
}

int perfmon_set_info(struct perfmon_context *ctx, struct perfmon_request *req)
{
	const struct perfmon_set_info *info = req->args;
	unsigned int i;
	int ret;

	for (i = 0; i < req->count; i++, info++) {
		ret = perfmon_check_reserved(info->reserved0, &req->err) ?:
		      perfmon_check_reserved(info->reserved, &req->err) ?:
		      check_set(ctx, info->set, &req->err);
		if (ret) {
			perfmon_blame(&req->err, i, PERFMON_NO_REG, info->set);
			return ret;
		}
	}
	perfmon_context_gather(ctx);
	return perfmon_call_gated(&ctx->instance, gather_set_info, req);
}

/* Passing the gate has had the engine book any stall that is going on. */
static int gather_stall_info(struct perfmon_instance *inst, void *arg)
{
	struct perfmon_request *req = arg;
	struct perfmon_stall_info *info = req->args;
	unsigned int i;

	perfmon_account(inst);
	for (i = 0; i < req->count; i++, info++) {
		const struct perfmon_live_set *live = perfmon_live_find(inst, info->set);
		unsigned int num = array_index_nospec(info->num, inst->model->nr_pmds);

		info->active_ns = live->active_ns;
		info->stalled_ns = live->pmds[num].stalled_ns;
	}
	return 0;
}

int perfmon_stall_info(struct perfmon_context *ctx, struct perfmon_request *req)
{
	const struct perfmon_stall_info *info = req->args;
	unsigned int i;
	int ret;

	for (i = 0; i < req->count; i++, info++) {
		ret = perfmon_check_reserved(info->reserved0, &req->err) ?:
		      perfmon_check_reserved(info->reserved, &req->err) ?:
		      check_set(ctx, info->set, &req->err);
		if (!ret && !perfmon_has_reg(ctx->model->all_pmds, info->num))
			ret = perfmon_refuse(&req->err, PERFMON_E_NO_PMD, PERFMON_F_NUM, info->num);
		if (ret) {
			perfmon_blame(&req->err, i, info->num, info->set);
			return ret;
		}
	}
	perfmon_context_gather(ctx);
	return perfmon_call_gated(&ctx->instance, gather_stall_info, req);
}

static u32 why_not_counting(const struct perfmon_instance *inst)
{
	const struct perfmon_set *set = inst->live->set;
	u32 why = inst->holds & VISIBLE_HOLDS;

	/* A ring holds back its thread and not its counters, but CONSUME is wanted all the same. */
	if (inst->must_block && inst->output->buffer.format->consume)
		why |= PERFMON_WHY_MASKED;
	if (inst->start_on_exec)
		why |= PERFMON_WHY_BEFORE_EXEC;
	if (!(set->config->counters & set->used))
		why |= PERFMON_WHY_NO_EVENT;
	/* With a buffer, nothing else masks. */
	if (inst->output->buffer.memory && (why & PERFMON_WHY_MASKED))
		why |= PERFMON_WHY_BUFFER_FULL;
	return why;
}

static u64 capacity(const struct perfmon_buffer *buffer, const struct perfmon_set *set)
{
	unsigned int num;
	u64 largest = 0;

	if (!buffer->memory)
		return 0;
	perfmon_for_each_reg(num, set->used)
		if (hweight64(set->pmds[num].smpl_pmds) > hweight64(largest))
			largest = set->pmds[num].smpl_pmds;
	return buffer->format->capacity(buffer, largest);
}

static int gather_status(struct perfmon_instance *inst, void *arg)
{
	const struct perfmon_buffer *buffer = &inst->output->buffer;
	const struct perfmon_live_set *live = inst->live;
	const struct perfmon_stats *stats = &inst->stats;
	struct perfmon_status *status = arg;

	perfmon_account(inst);
	*status = (struct perfmon_status) {
		.engine = inst->engine->id,
		.flags = inst->flags,
		.state = PERFMON_STATE_UNLOADED,
		.why = why_not_counting(inst),
		.end = inst->end,
		.target = -1,
		.format = buffer->format->id,
		.active_set = live->id,
		.overflows = stats->overflows,
		.samples = buffer->samples,
		.lost = buffer->lost,
		.skipped = stats->skipped,
		.throttles = stats->throttles,
		.notifications = inst->output->notifications,
		.active_ns = stats->active_ns,
		.uncounted_ns = stats->uncounted_ns,
		.clock_pmds = live->binding.stand_ins,
		.stalled_pmds = live->stalled,
		.buffer_size = buffer->size,
		.map_size = buffer->map_size,
		.capacity = capacity(buffer, live->set),
		.lost_records = stats->lost_records,
	};
	if (perfmon_is_loaded(inst)) {
		status->state = status->why & PERFMON_WHY_MASKED ? PERFMON_STATE_MASKED :
								   PERFMON_STATE_LOADED;
		if (!inst->blocking)
			status->flags &= ~PERFMON_CTX_BLOCK;
	}
	return 0;
}

static void get_status(struct perfmon_context *ctx, struct perfmon_status *status)
{
	struct perfmon_instance *inst = &ctx->instance;

	lockdep_assert_held(&ctx->mutex);

	perfmon_context_gather(ctx);
	perfmon_call_gated(inst, gather_status, status);
	strscpy(status->model, ctx->model->name, sizeof(status->model));
	status->dialect = ctx->dialect;
	status->nr_sets = ctx->nr_sets;
	status->merged = perfmon_messages_merged(&ctx->output.messages);
	status->missed = atomic_long_read(&ctx->scope.missed);
	if (ctx->scope.tree)
		perfmon_tree_status(&ctx->scope, status);
	else if (status->state != PERFMON_STATE_UNLOADED && !ctx->scope.parts)
		status->target = inst->task ? task_pid_vnr(inst->task) : inst->target_cpu;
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
	SHOW(engine, "%s", ctx->model->engine->name);
	show_bits(seq, "flags", status->flags, flags);
	SHOW(state, "%s", states[status->state]);
	show_bits(seq, "why", status->why, whys);
	SHOW(end, "%s", ends[status->end]);
	SHOW(target, "%d", status->target);
	SHOW(dialect, "%s", ctx->rules->name);
	SHOW(format, "%s", ctx->output.buffer.format->name);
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
	SHOW_COUNT(lost_records);
	SHOW_COUNT(threads);
	SHOW_COUNT(missed);
	SHOW_COUNT(untallied);
	SHOW_COUNT(escaped);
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
