// SPDX-License-Identifier: GPL-2.0
/*
 * The parts of a tree or a cgroup. A period carries on from one member to the next
 * on each CPU, so that short threads get their share of the samples, and each ring
 * has one writer.
 */
#include <linux/slab.h>

#include "instance/defer.h"
#include "instance/hold.h"
#include "instance/keys.h"
#include "instance/ledger.h"
#include "target.h"

struct part {
	struct rcu_head rcu;
	struct perfmon_instance inst;
	struct perfmon_output output;	/* only its buffer is used */
};

static const struct perfmon_scope_ops tree_ops = {
	.queue_on_thread = perfmon_claim_queue_work,
	.vacate = perfmon_resident_vacate,
};

/* The whole is resident nowhere, so it has nothing to vacate. */
static const struct perfmon_scope_ops other_ops = {
	.vacate = perfmon_resident_vacate,
};

static struct part *part_of(struct perfmon_instance *inst)
{
	return container_of(inst, struct part, inst);
}

int perfmon_parts_create(struct perfmon_scope *scope)
{
	struct perfmon_parts *parts;
	int cpu;

	parts = kzalloc(struct_size(parts, by_cpu, 2 * nr_cpu_ids), GFP_KERNEL_ACCOUNT);
	if (!parts)
		return -ENOMEM;
	parts->by_ring = parts->by_cpu + nr_cpu_ids;
	scope->parts = parts;

	for_each_present_cpu(cpu) {
		struct part *part = kzalloc_node(sizeof(*part), GFP_KERNEL_ACCOUNT, cpu_to_node(cpu));

		if (!part)
			return -ENOMEM;
		perfmon_instance_init(&part->inst, scope->inst->mutex, &part->output, scope->inst->owner);
		INIT_WORK(&part->inst.work, perfmon_scope_work);
		part->inst.scope = scope;
		part->inst.whole = scope->inst;
		part->inst.target_cpu = cpu;
		parts->by_cpu[cpu] = &part->inst;
		parts->by_ring[parts->nr++] = &part->inst;
	}
	return 0;
}

/* The whole has been created, with a buffer for all of them. @files may be NULL. */
int perfmon_parts_set_up(struct perfmon_scope *scope, const struct perfmon_create *args,
			 struct perfmon_files *files)
{
	const struct perfmon_instance *whole = scope->inst;
	struct perfmon_instance *part;
	unsigned int ring = 0;

	perfmon_for_each_part(part, scope->parts) {
		perfmon_instance_create(part, whole->model, whole->rules, whole->flags);
		part->engine = whole->engine->floating ?: whole->engine;
		perfmon_buffer_carve(&part->output->buffer, &whole->output->buffer, ring++,
				     scope->parts->nr, whole->model, args);
		if (files && perfmon_keys_create(part, files))
			return -ENOMEM;
	}
	return 0;
}

void perfmon_parts_destroy(struct perfmon_scope *scope)
{
	struct perfmon_instance *part;

	perfmon_for_each_part(part, scope->parts)
		perfmon_instance_destroy(part);
}

/* Hooks and traps find the parts under RCU. */
void perfmon_parts_free(struct perfmon_scope *scope)
{
	struct perfmon_instance *inst;

	perfmon_for_each_part(inst, scope->parts) {
		struct part *part = part_of(inst);

		kfree(inst->keys);
		kfree_rcu(part, rcu);
	}
	kfree_rcu(scope->parts, rcu);
}

/* For a CREATE that has failed */
void perfmon_parts_delete(struct perfmon_scope *scope)
{
	if (!scope->parts)
		return;
	perfmon_parts_destroy(scope);
	perfmon_parts_free(scope);
	scope->parts = NULL;
}

static int attach(struct perfmon_instance *inst, void *unused)
{
	inst->scope_ops = inst->whole && (inst->flags & PERFMON_CTX_TREE) ? &tree_ops : &other_ops;
	WRITE_ONCE(inst->attached, true);
	return 0;
}

void perfmon_whole_attach(struct perfmon_scope *scope)
{
	perfmon_call_gated(scope->inst, attach, NULL);
}

/*
 * Members that come to a CPU whose ring is full are still counted on their way to
 * wait, so a blocking ring calls itself full early.
 */
static int set_margin(struct perfmon_instance *part, void *unused)
{
	struct perfmon_buffer *buffer = &part->output->buffer;

	buffer->margin = part->whole->output->buffer.margin;
	if (part->flags & PERFMON_CTX_BLOCK)
		buffer->margin += buffer->size / 8;
	return 0;
}

static int load_part(struct perfmon_instance *part, const struct perfmon_activation *whole,
		     struct perfmon_error *err)
{
	struct perfmon_activation how = { .show_kernel = whole->show_kernel };
	struct perfmon_live_set *live;
	int ret;

	if (perfmon_ledger_open_sets(part))
		return perfmon_fail(err, PERFMON_E_NO_MEMORY);
	how.first = perfmon_live_find(part, whole->first->id);
	ret = perfmon_instance_reserve(part, err);
	perfmon_for_each_live_set(live, how.first)
		ret = ret ?: perfmon_live_bind(part, live, live->set->config, &live->binding,
					       live == how.first, err);
	if (ret)
		return ret;
	perfmon_call_gated(part, set_margin, NULL);
	perfmon_call_gated(part, attach, NULL);
	return perfmon_instance_activate(part, &how);
}

/* They stay stopped until the whole has been activated, and they have followed it. */
int perfmon_parts_load(struct perfmon_scope *scope, const struct perfmon_activation *how,
		       struct perfmon_error *err)
{
	struct perfmon_instance *part;
	int ret = 0;

	atomic_long_set(&scope->missed, 0);
	perfmon_for_each_part(part, scope->parts)
		ret = ret ?: load_part(part, how, err);
	scope->parts->loaded = !ret;
	/* The hook has missed the members that are running already. */
	if (!ret)
		on_each_cpu(perfmon_residents_update, NULL, true);
	return ret;
}

static int follow_whole(struct perfmon_instance *part, void *unused)
{
	WRITE_ONCE(part->blocking, READ_ONCE(part->whole->blocking));
	perfmon_change_holds(part, perfmon_holds_like_whole(part, part->holds));
	return 0;
}

/* The whole may have been started or stopped, or may have given up blocking. */
void perfmon_parts_follow_whole(struct perfmon_scope *scope)
{
	struct perfmon_instance *part;

	if (!scope->parts->loaded)
		return;
	perfmon_for_each_part(part, scope->parts) {
		perfmon_call_gated(part, follow_whole, NULL);
		if (!READ_ONCE(part->blocking))
			perfmon_unblock(part);
	}
}

struct sums {
	struct perfmon_stats stats;
	u64 samples, lost;
};

static int gather(struct perfmon_instance *part, void *arg)
{
	struct sums *sums = arg;

	perfmon_refresh(part);
	perfmon_account(part);
	if (part->tally)
		perfmon_ledger_settle(part);
	perfmon_ledger_gather(part);

	sums->stats.overflows += part->stats.overflows;
	sums->stats.skipped += part->stats.skipped;
	sums->stats.throttles += part->stats.throttles;
	sums->stats.uncounted_ns += part->stats.uncounted_ns;
	sums->stats.lost_records += part->stats.lost_records;
	sums->samples += part->output->buffer.samples;
	sums->lost += part->output->buffer.lost;
	return 0;
}

/* Bring the whole's values up to date, and the tallies of the members that are running. */
void perfmon_parts_gather(struct perfmon_scope *scope)
{
	struct perfmon_instance *whole = scope->inst, *part;
	struct sums sums = {};

	lockdep_assert_held(whole->mutex);

	if (!scope->parts->loaded)
		return;
	perfmon_for_each_part(part, scope->parts)
		perfmon_call_gated(part, gather, &sums);
	sums.stats.active_ns = whole->stats.active_ns;
	whole->stats = sums.stats;
	whole->output->buffer.samples = sums.samples;
	whole->output->buffer.lost = sums.lost;
}

void perfmon_parts_unload(struct perfmon_scope *scope)
{
	struct perfmon_instance *part;

	perfmon_for_each_part(part, scope->parts)
		perfmon_instance_unload(part);
	perfmon_parts_gather(scope);
	scope->parts->loaded = false;
	perfmon_for_each_part(part, scope->parts) {
		perfmon_live_remove_all(part);
		part->live = NULL;
	}
}
