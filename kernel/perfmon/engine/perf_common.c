// SPDX-License-Identifier: GPL-2.0
/*
 * What floating events have in common: the thread that they belong to, and the
 * events that several contexts share. Reading one takes nothing from another reader,
 * so "perfmon stat" and the program that it watches need one counter between them.
 *
 * Making an event for each CPU is dear, so the last few that were used are kept for a second.
 */
#include <linux/hashtable.h>
#include <linux/jhash.h>
#include <linux/kthread.h>
#include <linux/slab.h>

#include "base/linger.h"
#include "perf_private.h"

#define MOST_UNUSED	8

/* It is parked for good, so perf_event never schedules its events. We do. */
struct task_struct *perfmon_carrier;

static DEFINE_MUTEX(common_lock);
static DEFINE_HASHTABLE(commons, 8);
static LIST_HEAD(unused);		/* the oldest first */
static unsigned int nr_unused;

static void destroy(struct perfmon_common *common)
{
	int cpu;

	hash_del(&common->node);
	for_each_possible_cpu(cpu)
		perfmon_floater_destroy(&common->on_cpu[cpu]);
	kfree_rcu(common, rcu);
}

static void keep_at_most(unsigned int most)
{
	for (; nr_unused > most; nr_unused--) {
		struct perfmon_common *oldest = list_first_entry(&unused, struct perfmon_common, unused);

		list_del(&oldest->unused);
		destroy(oldest);
	}
}

static void keep_none(void)
{
	keep_at_most(0);
}

static DEFINE_PERFMON_LINGER(keeping, &common_lock, keep_none);

void perfmon_perf_drop_unused(void)
{
	mutex_lock(&common_lock);
	keep_none();
	mutex_unlock(&common_lock);
}

static int carry(void *nothing)
{
	while (!kthread_should_stop()) {
		kthread_parkme();
		cond_resched();
	}
	return 0;
}

int __init perfmon_carrier_init(void)
{
	perfmon_carrier = kthread_create(carry, NULL, "perfmon");
	if (IS_ERR(perfmon_carrier))
		return PTR_ERR(perfmon_carrier);
	kthread_park(perfmon_carrier);
	return 0;
}

void perfmon_carrier_exit(void)
{
	perfmon_linger_end(&keeping);
	kthread_stop(perfmon_carrier);
}

static struct perfmon_common *find_or_add(const struct perfmon_event *spec)
{
	u32 key = jhash(spec, sizeof(*spec), 0);
	struct perfmon_common *common;

	hash_for_each_possible(commons, common, node, key) {
		if (memcmp(&common->spec, spec, sizeof(*spec)))
			continue;
		if (!common->users) {
			list_del(&common->unused);
			nr_unused--;
		}
		return common;
	}

	common = kzalloc(struct_size(common, on_cpu, nr_cpu_ids), GFP_KERNEL_ACCOUNT);
	if (common) {
		common->spec = *spec;
		hash_add(commons, &common->node, key);
	}
	return common;
}

/* With an event for each of @cpus at least. The errors are perfmon_pool_get()'s. */
struct perfmon_common *perfmon_common_get(const struct perfmon_event *spec,
					  const struct cpumask *cpus)
{
	struct perfmon_common *common;
	int cpu, ret = 0;

	mutex_lock(&common_lock);
	common = find_or_add(spec);
	if (common) {
		common->users++;
		for_each_cpu(cpu, cpus)
			if (!ret && !common->on_cpu[cpu].event)
				ret = perfmon_floater_create(&common->on_cpu[cpu], NULL, spec, false);
		if (ret && !--common->users)
			destroy(common);
	}
	mutex_unlock(&common_lock);

	if (!common)
		return ERR_PTR(-ENOMEM);
	return ret ? ERR_PTR(ret) : common;
}

void perfmon_common_put(struct perfmon_common *common)
{
	mutex_lock(&common_lock);
	if (!--common->users) {
		list_add_tail(&common->unused, &unused);
		nr_unused++;
		keep_at_most(MOST_UNUSED);
		perfmon_linger_begin(&keeping);
	}
	mutex_unlock(&common_lock);
}
