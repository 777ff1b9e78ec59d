// SPDX-License-Identifier: GPL-2.0
/*
 * A thread that watches itself may use RDPMC. The kernel can allow that only to a whole address
 * space, so its other threads may too; they find the counters cleared.
 *
 * RDPMC faults where it is not allowed, and a thread can be preempted just before one. So
 * the right is taken back only when that cannot be the case. It keeps the PMU reserved, lest
 * the process read perf_event's counters.
 */
#include <linux/sched/mm.h>

#include "direct.h"
#include "kcompat/tracepoints.h"

/* Within mmap_lock */
static DEFINE_MUTEX(grant_lock);
/* Of struct x86_state: the loads that have no reader */
static LIST_HEAD(strangers);

static void probe_fork(void *unused, struct task_struct *parent, struct task_struct *child)
{
	if (child->mm && child->mm != parent->mm)
		perfmon_rdpmc_disinherit(child->mm);
}

static struct perfmon_probe fork_probe = { "sched_process_fork", probe_fork };

int perfmon_x86_rdpmc_init(void)
{
	check_trace_callback_type_sched_process_fork(probe_fork);
	return perfmon_probe_register(&fork_probe);
}

void perfmon_x86_rdpmc_exit(void)
{
	perfmon_probe_unregister(&fork_probe);
}

static bool has_stranger(const struct mm_struct *mm)
{
	struct x86_state *state;

	list_for_each_entry(state, &strangers, stranger) {
		const struct perfmon_instance *inst = perfmon_engine_state_owner(state);

		if (inst->whole || !inst->task || READ_ONCE(inst->task->mm) == mm)
			return true;
	}
	return false;
}

/*
 * As an address space gains the right, the kernel clears counters on each CPU where it is
 * current. If another context may be counting there, the thread has to read by ioctl.
 */
static void grant(struct perfmon_instance *inst, struct mm_struct *mm)
{
	struct perfmon_error unused;

	if (mmap_write_lock_killable(mm))
		return;
	mutex_lock(&grant_lock);
	if (perfmon_rdpmc_is_allowed(mm) || !has_stranger(mm)) {
		perfmon_rdpmc_allow(mm);
		inst->engine_keeps = mm;
	}
	mutex_unlock(&grant_lock);
	mmap_write_unlock(mm);
	if (!inst->engine_keeps)
		return;

	mmgrab(mm);
	/* This cannot fail, as the load has the PMU already. */
	perfmon_x86_pmu_get(&unused);
}

void perfmon_x86_rdpmc_revoke(struct perfmon_instance *inst)
{
	struct mm_struct *mm = inst->engine_keeps;

	inst->engine_keeps = NULL;
	perfmon_rdpmc_forbid(mm);
	mmdrop(mm);
	perfmon_x86_pmu_put();
}

void perfmon_x86_rdpmc_begin(struct perfmon_instance *inst)
{
	struct mm_struct *mm = inst->task == current && !inst->whole ? current->mm : NULL;

	if (mm && !inst->engine_keeps)
		grant(inst, mm);
	if (mm && inst->engine_keeps == mm && perfmon_rdpmc_is_on()) {
		x86_state(inst)->reader = mm;
		return;
	}
	mutex_lock(&grant_lock);
	list_add(&x86_state(inst)->stranger, &strangers);
	mutex_unlock(&grant_lock);
}

void perfmon_x86_rdpmc_end(struct perfmon_instance *inst)
{
	struct mm_struct *reader = x86_state(inst)->reader;
	struct task_struct *task = inst->task;

	if (!reader) {
		mutex_lock(&grant_lock);
		list_del(&x86_state(inst)->stranger);
		mutex_unlock(&grant_lock);
	}
	if (inst->engine_keeps && task &&
	    (task == current || (reader && (task->flags & PF_EXITING || READ_ONCE(task->mm) != reader))))
		perfmon_x86_rdpmc_revoke(inst);
}
