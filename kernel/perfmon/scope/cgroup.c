// SPDX-License-Identifier: GPL-2.0
/*
 * A cgroup as scope. It keeps no list of members: each context switch asks whether
 * the next thread is in the cgroup, or in one below it.
 */
#include <linux/cgroup.h>
#include <linux/slab.h>

#include "target.h"

#ifdef CONFIG_CGROUPS

static atomic_t nr_loaded;

static void update_every_cpu(struct work_struct *work)
{
	on_each_cpu(perfmon_residents_update, NULL, true);
}

static DECLARE_WORK(update_work, update_every_cpu);

/* A thread that is moved as it runs may not be switched out for long. */
void perfmon_cgroup_task_moved(void)
{
	unsigned long flags;

	if (!atomic_read(&nr_loaded))
		return;
	local_irq_save(flags);
	perfmon_residents_update(NULL);
	local_irq_restore(flags);
	queue_work(system_highpri_wq, &update_work);
}

void perfmon_cgroups_exit(void)
{
	cancel_work_sync(&update_work);
}

static struct perfmon_claim *claim_of(struct perfmon_instance *part)
{
	struct perfmon_claim *claim;

	rcu_read_lock();
	perfmon_for_each_claim_in(claim, &per_cpu(perfmon_cpus, part->target_cpu).watchers)
		if (claim->inst == part)
			break;
	rcu_read_unlock();
	return claim;
}

static void unclaim(struct perfmon_scope *scope)
{
	struct perfmon_instance *part;

	perfmon_parts_unload(scope);
	perfmon_for_each_part(part, scope->parts) {
		struct perfmon_claim *claim = claim_of(part);

		if (claim)
			perfmon_claim_remove(claim);
	}
	atomic_dec(&nr_loaded);
	/* A cgroup is freed by RCU too. */
	cgroup_put(scope->cgroup);
}

static int watch_cpu(struct perfmon_scope *scope, struct perfmon_instance *part,
		     struct perfmon_error *err)
{
	struct perfmon_claim *claim = kzalloc(sizeof(*claim), GFP_KERNEL_ACCOUNT);
	int ret;

	if (!claim)
		return perfmon_fail(err, PERFMON_E_NO_MEMORY);
	perfmon_claim_init(claim, scope, part, NULL);
	claim->cgroup = scope->cgroup;
	claim->valid = true;
	ret = perfmon_claim_add_to_cpu(claim, part->target_cpu, err);
	if (ret)
		kfree(claim);
	return ret;
}

int perfmon_cgroup_claim(struct perfmon_scope *scope, int fd, struct perfmon_error *err)
{
	struct cgroup *cgroup = cgroup_get_from_fd(fd);
	struct perfmon_instance *part;
	int ret = 0;

	if (IS_ERR(cgroup))
		return perfmon_fail(err, PERFMON_E_NO_CGROUP);
	scope->cgroup = cgroup;
	scope->unclaim = unclaim;
	atomic_inc(&nr_loaded);
	perfmon_whole_attach(scope);
	perfmon_for_each_part(part, scope->parts)
		ret = ret ?: watch_cpu(scope, part, err);
	return ret;
}

#else

int perfmon_cgroup_claim(struct perfmon_scope *scope, int fd, struct perfmon_error *err)
{
	return perfmon_fail(err, PERFMON_E_NO_CGROUP);
}

void perfmon_cgroup_task_moved(void)
{
}

void perfmon_cgroups_exit(void)
{
}

#endif
