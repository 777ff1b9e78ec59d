/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The direct engine owns the PMU. A driver under arch/ moves one set at a time
 * into and out of the registers of the current CPU.
 */
#ifndef PERFMON_ENGINE_DIRECT_H
#define PERFMON_ENGINE_DIRECT_H

#include "../context.h"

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
	void (*set_started)(struct perfmon_context *ctx, bool started);
	bool (*started)(struct perfmon_context *ctx);
	void (*attached)(struct perfmon_context *ctx, bool attached);
	bool self_read;
};

extern const struct perfmon_engine perfmon_direct_engine;
extern bool perfmon_direct_enabled;

/*
 * For the driver's interrupt handler, which first silences the interrupt and
 * leaves the PMU frozen. @stop and @start follow, now or very soon, if a
 * context is running. The overflow status must survive until @stop.
 */
void perfmon_direct_interrupt(struct pt_regs *regs, unsigned long ip);

/* What to write to counter @num so that it carries when its low bits wrap */
static inline u64 perfmon_direct_load(struct perfmon_context *ctx, unsigned int num)
{
	struct perfmon_pmd_state *pmd = &ctx->set->pmds[num];

	pmd->seen = pmd->value & ctx->hardware_mask;
	return pmd->seen;
}

/* @hardware is the register, with its carry in bit counter_width. */
static inline void perfmon_direct_fold(struct perfmon_context *ctx, unsigned int num, u64 hardware)
{
	perfmon_pmd_advance(ctx, &ctx->set->pmds[num], num, hardware);
}

#endif
