// SPDX-License-Identifier: GPL-2.0
/*
 * Loading and unloading.
 *
 * A load claims the target, binds the sets to the engine, and activates. Its
 * end has two phases, because a thread's exit gives us nowhere to sleep:
 * detaching makes the counts final, and releasing frees what the load took.
 */
#include "access.h"
#include "defer.h"
#include "hold.h"
#include "hooks.h"
#include "load.h"
#include "overflow.h"
#include "register.h"
#include "set.h"
#include "target.h"
#include "trace.h"

#define LOAD_FLAGS	(PERFMON_LOAD_START | PERFMON_LOAD_START_ON_EXEC)

/* Patching the hooks in is dear, so they outlast their last user by this long. */
#define HOOKS_LINGER	HZ

struct activation {
	struct perfmon_set *set;
	u32 flags;
	bool show_kernel;
};

atomic_t perfmon_loaded[2];

static DEFINE_MUTEX(hooks_lock);
static unsigned int hooks_users;
static bool hooks_installed;

static void remove_idle_hooks(struct work_struct *unused)
{
	mutex_lock(&hooks_lock);
	if (hooks_installed && !hooks_users) {
		perfmon_hooks_remove();
		hooks_installed = false;
	}
	mutex_unlock(&hooks_lock);
}

static DECLARE_DELAYED_WORK(hooks_work, remove_idle_hooks);

static int get_hooks(struct perfmon_error *err)
{
	int ret;

	mutex_lock(&hooks_lock);
	ret = hooks_installed ? 0 : perfmon_hooks_install();
	if (!ret) {
		hooks_installed = true;
		hooks_users++;
	}
	mutex_unlock(&hooks_lock);

	if (ret)
		return perfmon_fail(err, ret == -ENOMEM ? PERFMON_E_NO_MEMORY :
							  PERFMON_E_KERNEL_SUPPORT);
	return 0;
}

static void put_hooks(void)
{
	mutex_lock(&hooks_lock);
	if (!--hooks_users)
		mod_delayed_work(system_wq, &hooks_work, HOOKS_LINGER);
	mutex_unlock(&hooks_lock);
}

void perfmon_load_exit(void)
{
	cancel_delayed_work_sync(&hooks_work);
	remove_idle_hooks(NULL);
}

static void deactivate(struct perfmon_context *ctx, enum perfmon_end end)
{
	bool quiet = ctx->rules->no_end_for_self && ctx->self_monitoring;

	/* The last events may have overflowed a counter; that is still a sample. */
	WRITE_ONCE(ctx->blocking, false);
	perfmon_hold(ctx, PERFMON_HOLD_CHANGING);
	if (ctx->wrapped)
		perfmon_serve(ctx);
	if (ctx->engine->attached)
		ctx->engine->attached(ctx, false);

	ctx->end = end;
	atomic_dec(&perfmon_loaded[perfmon_is_system_wide(ctx)]);
	trace_perfmon_unload(ctx);
	if (end != PERFMON_END_UNLOAD && !quiet)
		perfmon_notify(ctx, PERFMON_MSG_END, 0, NULL);
}

void perfmon_detach(struct perfmon_context *ctx, enum perfmon_end end)
{
	perfmon_assert_gate(ctx);

	if (!ctx->attached)
		return;
	if (perfmon_is_loaded(ctx))
		deactivate(ctx, end);

	ctx->throttled_until = 0;
	perfmon_set_holds(ctx, PERFMON_HOLDS_IDLE);
	ctx->wrapped = 0;
	ctx->owed_resets = 0;
	ctx->observed = false;
	ctx->start_on_exec = false;
	ctx->turn_over = false;
	ctx->shortest_turn_ns = 0;
	WRITE_ONCE(ctx->switch_due, false);
	WRITE_ONCE(ctx->must_block, false);

	if (perfmon_is_system_wide(ctx))
		perfmon_cpu_vacate(ctx);
	else if (ctx->cpu >= 0)
		__this_cpu_write(perfmon_residents.thread, NULL);
	WRITE_ONCE(ctx->cpu, -1);
	WRITE_ONCE(ctx->attached, false);

	if (end != PERFMON_END_UNLOAD)
		perfmon_defer(ctx, PERFMON_DEFER_WORK);
}

static int detach_for_unload(struct perfmon_context *ctx, void *unused)
{
	perfmon_detach(ctx, PERFMON_END_UNLOAD);
	return 0;
}

/* @req is unused, and may be NULL. */
int perfmon_unload(struct perfmon_context *ctx, struct perfmon_request *req)
{
	struct perfmon_set *set;

	lockdep_assert_held(&ctx->mutex);

	if (!ctx->claimed)
		return 0;

	/* Even if it is detached already, this waits for whoever did that. */
	perfmon_run(ctx, detach_for_unload, NULL);
	perfmon_unblock(ctx);

	if (ctx->reserved) {
		perfmon_for_each_set(set, ctx->set) {
			ctx->engine->unbind(ctx, set->config);
			set->wrapped = 0;
		}
		ctx->engine->release(ctx);
		ctx->reserved = false;
	}

	if (perfmon_is_system_wide(ctx))
		perfmon_cpu_unclaim(ctx);
	else
		perfmon_thread_unclaim(ctx);
	ctx->claimed = false;
	put_hooks();
	return 0;
}

void perfmon_release_if_detached(struct perfmon_context *ctx)
{
	if (unlikely(ctx->claimed && !READ_ONCE(ctx->attached)))
		perfmon_unload(ctx, NULL);
}

/* The descriptor may have changed hands since the PMCs were written. */
static int check_levels(struct perfmon_context *ctx, bool *show_kernel, struct perfmon_error *err)
{
	struct perfmon_set *set;
	int ret;

	perfmon_for_each_set(set, ctx->set) {
		if (!set->config->kernel_pmcs)
			continue;
		ret = perfmon_may_watch_kernel(err);
		*show_kernel = !ret && perfmon_may_see_kernel();
		return ret;
	}
	return 0;
}

static int claim_target(struct perfmon_context *ctx, int target, struct perfmon_error *err)
{
	int ret = get_hooks(err);

	if (ret)
		return ret;
	put_pid(ctx->loader);
	ctx->loader = get_pid(task_tgid(current));

	if (perfmon_is_system_wide(ctx))
		ret = perfmon_cpu_claim(ctx, target, err);
	else
		ret = perfmon_thread_claim(ctx, target, err);
	if (!ctx->claimed)
		put_hooks();

	if (ret && err->field == PERFMON_F_NONE) {
		err->field = PERFMON_F_TARGET;
		err->value = target;
	}
	return ret;
}

/*
 * Leftovers. The original loaded whatever the PMCs held, so an old program that
 * reuses a context writes the registers that it needs now, and leaves the rest as
 * they are. PAPI does. We can refuse an event, and would go on refusing it for ever.
 *
 * So when a program has written some PMCs since it last tried to load, the other
 * counters are leftovers. They still count if they can. One that cannot is dropped,
 * and refuses to be read. A program that only tries again gets the same answer.
 */
static void find_leftovers(struct perfmon_context *ctx)
{
	struct perfmon_set *set;
	bool rewritten = false;

	perfmon_for_each_set(set, ctx->set)
		rewritten |= !!set->config->rewritten;

	perfmon_for_each_set(set, ctx->set) {
		struct perfmon_config *config = set->config;

		config->counters |= config->dropped;
		config->dropped = 0;
		if (rewritten)
			config->leftovers = config->counters & ~config->rewritten;
		config->rewritten = 0;
	}
}

/* The leftover without which @set may bind, as a mask; 0 if that would not help */
static u64 leftover_in_the_way(const struct perfmon_set *set, const struct perfmon_error *err)
{
	u64 leftovers = set->config->leftovers & set->config->counters;
	u64 blamed = perfmon_has_reg(leftovers, err->reg) ? BIT_ULL(err->reg) : 0;
	u64 sampled = 0, samplers = 0;
	unsigned int num;

	perfmon_for_each_reg(num, set->config->counters) {
		const struct perfmon_pmd_state *pmd = &set->pmds[num];

		if (!perfmon_has_reg(leftovers, num))
			sampled |= pmd->smpl_pmds;
		if (perfmon_wants_overflow(set->notify >> num & 1, pmd->last_reset,
					   pmd->short_reset))
			samplers |= BIT_ULL(num);
	}

	/* A sample has no way to say that a value in it was not counted. */
	blamed &= ~sampled;
	switch (err->reason) {
	case PERFMON_E_NO_EVENT:
	case PERFMON_E_BAD_EVENT:
	case PERFMON_E_FOREIGN_EVENT:
	case PERFMON_E_NO_INTERRUPT:
	case PERFMON_E_BREAKPOINT:
		return blamed;
	case PERFMON_E_NO_COUNTER:
	case PERFMON_E_TOO_MANY_EVENTS:
		/* Any may hold the room. A sampler is never read, so its loss would not show. */
		leftovers &= ~(sampled | samplers);
		return blamed ?: leftovers ? BIT_ULL(__ffs64(leftovers)) : 0;
	default:
		return 0;
	}
}

/*
 * Whole sets can be left over too. PAPI deletes its sets when it stops, but not
 * after a refused load. It then starts afresh in set 0, and does not expect the old
 * sets to take turns from the new ones.
 */
static void delete_leftover_sets(struct perfmon_context *ctx, const struct perfmon_set *first)
{
	struct perfmon_set_desc desc = {};
	struct perfmon_request req = { .args = &desc, .count = 1 };
	struct perfmon_set *set;
	unsigned long id;

	if (!ctx->events_refused || first->id || !first->flags || !first->config->rewritten)
		return;
	xa_for_each(&ctx->sets, id, set) {
		desc.set = id;
		if (set->config->counters && !set->config->rewritten)
			perfmon_sets_delete(ctx, &req);
	}
}

static int bind_set(struct perfmon_context *ctx, struct perfmon_set *set, bool active,
		    struct perfmon_error *err)
{
	struct perfmon_config *config = set->config;

	for (;;) {
		int ret = perfmon_config_bind(ctx, set, config, active, err);
		u64 leftover = ret ? leftover_in_the_way(set, err) : 0;

		if (!leftover)
			return ret;
		config->counters &= ~leftover;
		config->dropped |= leftover;
	}
}

static int bind_sets(struct perfmon_context *ctx, struct perfmon_set *first,
		     struct perfmon_error *err)
{
	struct perfmon_set *set;
	int ret;

	ret = ctx->engine->reserve(ctx, err);
	if (ret)
		return ret;
	ctx->reserved = true;

	if (ctx->rules->drops_leftovers)
		find_leftovers(ctx);
	perfmon_for_each_set(set, first) {
		ret = bind_set(ctx, set, set == first, err);
		if (ret)
			break;
	}
	ctx->events_refused = ret;
	return ret;
}

static int activate(struct perfmon_context *ctx, void *arg)
{
	const struct activation *how = arg;

	if (!ctx->attached)
		return -ESRCH;

	ctx->end = PERFMON_END_NONE;
	ctx->show_kernel = how->show_kernel;
	WRITE_ONCE(ctx->blocking, ctx->flags & PERFMON_CTX_BLOCK);
	ctx->buffer.announced = false;
	perfmon_set_enter(ctx, how->set);
	if (ctx->engine->attached)
		ctx->engine->attached(ctx, true);

	atomic_inc(&perfmon_loaded[perfmon_is_system_wide(ctx)]);
	trace_perfmon_load(ctx);
	perfmon_unhold(ctx, PERFMON_HOLD_UNLOADED);
	if (how->flags & PERFMON_LOAD_START)
		perfmon_set_started(ctx, true);
	ctx->start_on_exec = how->flags & PERFMON_LOAD_START_ON_EXEC;
	return 0;
}

int perfmon_load(struct perfmon_context *ctx, struct perfmon_request *req)
{
	const struct perfmon_load *args = req->args;
	bool system_wide = perfmon_is_system_wide(ctx);
	struct activation how = { .flags = args->flags };
	struct perfmon_error *err = &req->err;
	unsigned long earlier_messages;
	int ret;

	lockdep_assert_held(&ctx->mutex);

	ret = perfmon_check_reserved(args->reserved, err) ?:
	      perfmon_check_flags(args->flags, LOAD_FLAGS, err) ?:
	      perfmon_check_exclusive(args->flags, LOAD_FLAGS, err);
	if (ret)
		return ret;
	if (system_wide && (args->flags & PERFMON_LOAD_START_ON_EXEC))
		return perfmon_refuse(err, PERFMON_E_FLAG_CONFLICT, PERFMON_F_FLAGS,
				      PERFMON_LOAD_START_ON_EXEC);
	if (ctx->claimed)
		return perfmon_fail(err, PERFMON_E_LOADED);
	how.set = perfmon_set_find(ctx, args->set);
	if (!how.set)
		return perfmon_no_set(err, args->set);

	if (ctx->rules->drops_leftovers)
		delete_leftover_sets(ctx, how.set);

	earlier_messages = ctx->messages.head;
	perfmon_sets_link(ctx);
	ret = check_levels(ctx, &how.show_kernel, err) ?:
	      claim_target(ctx, args->target, err) ?:
	      bind_sets(ctx, how.set, err);
	if (!ret && perfmon_run(ctx, activate, &how))
		ret = perfmon_refuse(err, system_wide ? PERFMON_E_NO_CPU : PERFMON_E_NO_THREAD,
				     PERFMON_F_TARGET, args->target);
	if (ret)
		perfmon_unload(ctx, NULL);
	else if (earlier_messages)
		perfmon_messages_discard(&ctx->messages, earlier_messages);
	return ret;
}
