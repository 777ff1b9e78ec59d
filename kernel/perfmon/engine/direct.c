// SPDX-License-Identifier: GPL-2.0
/*
 * The direct engine. While a context counts, its active set is in the CPU's
 * registers; any hold, a context switch included, takes it out again.
 */
#include <linux/moduleparam.h>

#include "../hold.h"
#include "direct.h"

bool perfmon_direct_enabled = true;
module_param_named(direct, perfmon_direct_enabled, bool, 0444);
MODULE_PARM_DESC(direct, "Offer the direct engine, which shuts out perf_event while in use");

DEFINE_PER_CPU(struct perfmon_context *, perfmon_direct_running);

/* A machine has one kind of PMU, and so one driver. */
static DEFINE_MUTEX(reserve_lock);
static unsigned int users;

static void direct_start(struct perfmon_context *ctx)
{
	if (__this_cpu_read(perfmon_direct_running) == ctx)
		return;
	__this_cpu_write(perfmon_direct_running, ctx);
	ctx->model->driver->start(ctx);
}

static void direct_stop(struct perfmon_context *ctx)
{
	struct perfmon_self *self = READ_ONCE(ctx->self);

	if (__this_cpu_read(perfmon_direct_running) != ctx)
		return;
	__this_cpu_write(perfmon_direct_running, NULL);
	if (self) {
		self->live = 0;
		self->seq = ++ctx->self_seq;
	}
	ctx->model->driver->stop(ctx);
}

/*
 * The only reader is the thread that this interrupts, so a change of seq is all
 * that it needs to see, and no barrier.
 */
void perfmon_direct_publish(struct perfmon_context *ctx, struct perfmon_self *self)
{
	const struct perfmon_set *set = ctx->set;
	u64 live = ctx->task ? set->used & set->config->counters & ~set->stalled : 0;
	unsigned int num;

	perfmon_for_each_reg(num, live)
		self->base[num] = set->pmds[num].value - set->pmds[num].seen;
	self->set = set->id;
	self->live = live;
	self->seq = ++ctx->self_seq;
}

static int direct_reserve(struct perfmon_context *ctx, struct perfmon_error *err)
{
	const struct perfmon_driver *driver = ctx->model->driver;
	int ret;

	mutex_lock(&reserve_lock);
	ret = users || !driver->reserve ? 0 : driver->reserve(err);
	if (!ret)
		users++;
	mutex_unlock(&reserve_lock);

	/* Old programs that monitor themselves start and stop with no system call. */
	ctx->user_control = driver->set_started && ctx->task &&
			    ((ctx->flags & PERFMON_CTX_USER_CONTROL) ||
			     (ctx->self_monitoring && ctx->dialect != PERFMON_DIALECT_NATIVE));
	ctx->engine_holds = ctx->user_control ? ~PERFMON_HOLD_STOPPED : ~0;
	ctx->hardware_mask = BIT_ULL(ctx->model->counter_width) - 1;
	if (driver->reload)
		ctx->live = (struct perfmon_live_ops) { driver->sync, driver->sync, driver->reload };
	else
		ctx->live = (struct perfmon_live_ops) { driver->sync, direct_stop, direct_start };
	return ret;
}

static void direct_release(struct perfmon_context *ctx)
{
	const struct perfmon_driver *driver = ctx->model->driver;

	if (driver->unbind)
		driver->unbind(ctx);
	mutex_lock(&reserve_lock);
	if (!--users && driver->release)
		driver->release();
	mutex_unlock(&reserve_lock);
}

static int direct_bind(struct perfmon_context *ctx, struct perfmon_config *config, bool active,
		       struct perfmon_error *err)
{
	const struct perfmon_driver *driver = ctx->model->driver;

	return driver->bind ? driver->bind(ctx, config, err) : 0;
}

static void direct_unbind(struct perfmon_context *ctx, struct perfmon_config *config)
{
}

static void direct_observe(struct perfmon_context *ctx)
{
	if (ctx->model->driver->started(ctx))
		perfmon_unhold(ctx, PERFMON_HOLD_STOPPED);
	else
		perfmon_hold(ctx, PERFMON_HOLD_STOPPED);
}

static void direct_set_started(struct perfmon_context *ctx, bool started)
{
	ctx->model->driver->set_started(ctx, started);
}

static void direct_attached(struct perfmon_context *ctx, bool attached)
{
	const struct perfmon_driver *driver = ctx->model->driver;

	ctx->observed = attached && ctx->user_control;
	if (driver->attached)
		driver->attached(ctx, attached);
}

const struct perfmon_engine perfmon_direct_engine = {
	.name = "direct",
	.id = PERFMON_ENGINE_DIRECT,
	.exclusive = true,
	.reserve = direct_reserve,
	.release = direct_release,
	.bind = direct_bind,
	.unbind = direct_unbind,
	.start = direct_start,
	.stop = direct_stop,
	.observe = direct_observe,
	.set_started = direct_set_started,
	.attached = direct_attached,
};
