/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The direct engine owns the PMU. A driver under arch/ moves one set at a time
 * into and out of the registers of the current CPU.
 */
#ifndef PERFMON_ENGINE_DIRECT_H
#define PERFMON_ENGINE_DIRECT_H

#include <linux/ptrace.h>

#include "../gate.h"

/**
 * struct perfmon_driver - the code that touches a PMU
 * @reserve: optional. Take the machine's PMU for the first context. May sleep.
 * @release: optional. Give it back after the last. May sleep.
 * @bind: optional. @config is about to be used on ctx->task, or if that is NULL
 *	on ctx->target_cpu: at load for every set, and for PMCs written later.
 *	May sleep.
 * @unbind: optional. The load is over, or has failed; ctx->task is still set.
 *	May sleep.
 * @start: program ctx->set, with the counters from perfmon_direct_load(),
 *	clear any overflow status and unfreeze
 * @stop: freeze, then as @sync. Leave nothing for another thread to read.
 * @sync: pass each counter in use to perfmon_direct_fold(), and store each
 *	other PMD in use in its value
 * @reload: optional. After a @sync, load the counters again, clear any overflow
 *	status and unfreeze. It saves an interrupt a whole @stop and @start.
 * @set_started: optional, for PMUs with an enable bit in the thread's own state.
 *	It is used if ctx->user_control, and then @start does not wait for START.
 * @started: read that bit back
 * @attached: optional. The context has been tied to its target, or is about to
 *	leave it; ctx->task is still set.
 * @self_read: a thread can read its counters, carry included, from user level
 *
 * From @start on, calls come with interrupts off and the context's gate held,
 * and perhaps in an NMI. @start, @stop and @sync run on the CPU concerned. So
 * do the rest, unless ctx->task is not running. The hooks are installed while
 * any context is loaded.
 */
struct perfmon_driver {
	int (*reserve)(struct perfmon_error *err);
	void (*release)(void);
	int (*bind)(struct perfmon_context *ctx, const struct perfmon_config *config,
		    struct perfmon_error *err);
	void (*unbind)(struct perfmon_context *ctx);
	void (*start)(struct perfmon_context *ctx);
	void (*stop)(struct perfmon_context *ctx);
	void (*sync)(struct perfmon_context *ctx);
	void (*reload)(struct perfmon_context *ctx);
	void (*set_started)(struct perfmon_context *ctx, bool started);
	bool (*started)(struct perfmon_context *ctx);
	void (*attached)(struct perfmon_context *ctx, bool attached);
	bool self_read;
};

extern const struct perfmon_engine perfmon_direct_engine;
extern bool perfmon_direct_enabled;

/* The context whose set is in this CPU's registers */
DECLARE_PER_CPU(struct perfmon_context *, perfmon_direct_running);

/*
 * For the driver's interrupt handler, which first silences the interrupt and
 * leaves the PMU frozen. If a context is running, @stop and @start follow, now
 * or very soon, or else @sync and @reload. The overflow status must survive.
 */
static inline void perfmon_direct_interrupt(struct pt_regs *regs, unsigned long ip)
{
	struct perfmon_context *ctx = __this_cpu_read(perfmon_direct_running);
	struct perfmon_trap trap = { .ip = ip, .user = user_mode(regs), .limited = true };

	if (ctx)
		perfmon_trap(ctx, &trap);
}

/*
 * What to write to counter @num so that it carries when its low bits wrap. A
 * throttled counter starts from 0, as far from an interrupt as it gets.
 */
static inline u64 perfmon_direct_load(struct perfmon_context *ctx, unsigned int num)
{
	struct perfmon_pmd_state *pmd = &ctx->set->pmds[num];

	pmd->seen = ctx->throttled_until ? 0 : pmd->value & ctx->hardware_mask;
	return pmd->seen;
}

void perfmon_direct_publish(struct perfmon_context *ctx, struct perfmon_self *self);

/* A driver with @self_read calls this whenever it has loaded the counters. */
static inline void perfmon_direct_loaded(struct perfmon_context *ctx)
{
	struct perfmon_self *self = READ_ONCE(ctx->self);

	if (self)
		perfmon_direct_publish(ctx, self);
}

/* @hardware is the register, with its carry in bit counter_width. */
static inline void perfmon_direct_fold(struct perfmon_context *ctx, unsigned int num, u64 hardware)
{
	perfmon_pmd_advance(ctx, &ctx->set->pmds[num], num, hardware);
}

#endif
