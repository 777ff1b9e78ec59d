// SPDX-License-Identifier: GPL-2.0
/*
 * Reading data registers, into the caller's vector or the self page; tallies; and files.
 */
#include <linux/nospec.h>

#include "commands.h"
#include "instance/hold.h"
#include "output/files.h"

/* The PMDs that are plain counts, with nothing to be said about them */
static __always_inline u64 plain_pmds(const struct perfmon_live_set *live)
{
	const struct perfmon_set *set = live->set;

	if (unlikely(!live->ran))
		return 0;
	return set->used & set->config->counters & ~(live->binding.stand_ins | live->stalled);
}

/* Returns false if the PMD may not be read at all. */
static noinline bool annotate(const struct perfmon_instance *inst,
			      const struct perfmon_live_set *live, struct perfmon_reading *reading)
{
	u64 pmd = BIT_ULL(reading->num);

	if (!live->ran)
		reading->flags |= PERFMON_READ_NEVER_RAN;
	if (pmd & live->binding.stand_ins)
		reading->flags |= PERFMON_READ_CLOCK;
	if (pmd & live->stalled)
		reading->flags |= PERFMON_READ_STALLED;
	if (pmd & inst->model->counter_pmds & ~live->set->config->counters)
		reading->flags |= PERFMON_READ_NO_EVENT;
	if (perfmon_live_secrets(inst, live, pmd))
		reading->value = 0;
	return pmd & live->set->used & ~live->set->config->dropped;
}

static noinline int refuse_reading(struct perfmon_instance *inst, struct perfmon_request *req,
				   const struct perfmon_reading *reading)
{
	const struct perfmon_live_set *live = perfmon_live_find(inst, reading->set);
	struct perfmon_error *err = &req->err;
	int ret;

	if (!perfmon_has_reg(inst->model->all_pmds, reading->num))
		ret = perfmon_refuse(err, PERFMON_E_NO_PMD, PERFMON_F_NUM, reading->num);
	else if (!live)
		ret = perfmon_no_set(err, reading->set);
	else if (perfmon_has_reg(live->set->config->dropped, reading->num))
		ret = perfmon_refuse(err, PERFMON_E_NO_EVENT, PERFMON_F_NUM, reading->num);
	else
		ret = perfmon_refuse(err, PERFMON_E_NOT_IN_USE, PERFMON_F_NUM, reading->num);
	perfmon_blame(err, reading - (struct perfmon_reading *)req->args, reading->num,
		      reading->set);
	return ret;
}

static __always_inline int read_pmds(struct perfmon_instance *inst, void *arg)
{
	struct perfmon_request *req = arg;
	struct perfmon_reading *reading, *end;
	const struct perfmon_live_set *live;
	unsigned long nr_pmds;
	u64 plain;

	perfmon_refresh(inst);
	live = inst->live;
	plain = plain_pmds(live);
	nr_pmds = inst->model->nr_pmds;
	for (reading = req->args, end = reading + req->count; reading < end; reading++) {
		const struct perfmon_pmd_state *pmd;
		unsigned long num = reading->num;

		if (unlikely(reading->set != live->id)) {
			live = perfmon_live_find(inst, reading->set);
			if (!live)
				return refuse_reading(inst, req, reading);
			plain = plain_pmds(live);
		}
		if (unlikely(num >= nr_pmds))
			return refuse_reading(inst, req, reading);

		pmd = &live->pmds[array_index_nospec(num, nr_pmds)];
		reading->switch_left = pmd->switch_left;
		reading->last_reset = pmd->last_reset;
		reading->value = pmd->value;
		reading->flags = 0;
		if (unlikely(!(plain >> num & 1)) && !annotate(inst, live, reading))
			return refuse_reading(inst, req, reading);
	}
	return 0;
}

int perfmon_read_pmds(struct perfmon_context *ctx, struct perfmon_request *req)
{
	return perfmon_context_call(ctx, read_pmds, req, &req->err);
}

static __always_inline int take_snapshot(struct perfmon_instance *inst, void *err)
{
	struct perfmon_output *output = inst->output;
	struct perfmon_self *self = READ_ONCE(output->self);
	const struct perfmon_live_set *live;
	unsigned long num;
	u64 plain;

	if (!self)
		return perfmon_fail(err, PERFMON_E_NOT_MAPPED);
	perfmon_refresh(inst);
	live = inst->live;
	plain = plain_pmds(live);

	WRITE_ONCE(self->snapshot.seq, ++output->snapshot_seq);
	/* These two pair with the reader's, as in a seqcount. */
	smp_wmb();
	self->snapshot.set = live->id;
	self->snapshot.pmds = plain;
	perfmon_for_each_reg(num, plain)
		self->snapshot.values[num] = live->pmds[num].value;
	/* See above. */
	smp_wmb();
	WRITE_ONCE(self->snapshot.seq, ++output->snapshot_seq);
	return 0;
}

int perfmon_snapshot(struct perfmon_context *ctx, struct perfmon_error *err)
{
	return perfmon_context_call(ctx, take_snapshot, err, err);
}

int perfmon_tallies(struct perfmon_context *ctx, struct perfmon_request *req)
{
	return perfmon_tree_tallies(&ctx->scope, req->args, req->count, &req->err);
}

/* Opening a file can take for ever, so this does without the mutex. */
int perfmon_file(struct perfmon_context *ctx, struct perfmon_request *req)
{
	if (!perfmon_context_model(ctx))
		return perfmon_fail(&req->err, PERFMON_E_NOT_CREATED);
	return perfmon_files_describe(ctx->files, req->args, &req->err);
}
