// SPDX-License-Identifier: MIT
#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "pmu.h"
#include "record.h"
#include "settings.h"
#include "syscalls.h"

/* These have the same values in the old interfaces and in ours. */
#define SET_FLAGS	(PERFMON_SET_SWITCH_OVERFLOW | PERFMON_SET_SWITCH_TIME)

int vector_fetch(struct call *call, struct vector *vector, unsigned long address, size_t count,
		 size_t stride, bool writable)
{
	size_t limit = getpagesize() < V28_MAX_BYTES ? getpagesize() : V28_MAX_BYTES;

	if (count > limit / stride)
		return call_refuse(call, E2BIG, "the vector is longer than " SYSFS "arg_mem_max");
	vector->count = call_elements(call, count);
	vector->first = call_memory(call, address, vector->count * stride, writable);
	vector->stride = stride;
	return vector->first ? 0 : call->failure;
}

int sys_default_format(struct call *call, struct perfmon_create *create, unsigned long arg,
		       size_t size)
{
	const struct v28_format *format;

	if (!arg || size != sizeof(*format))
		return call_refuse(call, EINVAL, "the default format takes an argument of 64 bytes");
	format = call_memory(call, arg, size, false);
	if (!format)
		return call->failure;
	create->format = PERFMON_FORMAT_V28;
	create->buffer_size = format->size;
	create->buffer_flags = format->flags;
	return 0;
}

int sys_format(struct call *call, struct perfmon_create *create, unsigned long name,
	       unsigned long arg, size_t size)
{
	if (!name)
		return 0;
	/* A byte at a time, since another name may end where its page does. */
	for (size_t i = 0; i < sizeof(V28_DEFAULT_FORMAT); i++) {
		const char *letter = call_memory(call, name + i, 1, false);

		if (!letter)
			return call->failure;
		if (*letter != V28_DEFAULT_FORMAT[i])
			return call_refuse(call, EINVAL, "the only sampling format is \"default\"");
	}
	return sys_default_format(call, create, arg, size);
}

int sys_create(struct call *call, int (*create)(struct call *call, const unsigned long args[]),
	       const unsigned long args[])
{
	int err = call_open(call);

	if (err)
		return err;
	err = create(call, args);
	if (err) {
		plain_close(call->fd);
		return err;
	}

	call->their_fd = caller_give(call, call->fd);
	if (call->their_fd < 0)
		return call_refuse(call, -call->their_fd, "the program cannot take a descriptor");
	if (settings.verbosity == VERBOSITY_EXPLAIN)
		record_add(caller_table(call), call->their_fd);
	return call->their_fd;
}

int sys_available(struct call *call, struct old_available *available)
{
	struct perfmon_features features;
	int err = context_features(call, &features);
	uint64_t taken;

	if (err)
		return err;
	taken = pmu_watchdog_registers(&features);
	*available = (struct old_available){
		.pmcs = { features.pmcs & ~taken }, .pmds = { features.pmds & ~taken },
	};
	if (features.flags & PERFMON_FEATURE_DEBUG_REGS)
		available->pmcs[V28_FIRST_IBR / 64] = (1ULL << 2 * V28_DEBUG_REGS) - 1;
	return 0;
}

static int refuse_reg(struct call *call, unsigned long command, const struct old_reg *reg,
		      size_t index, struct perfmon_error error)
{
	error.index = index;
	error.reg = reg->num;
	error.set = reg->set;
	return call_refuse_element(call, command, error);
}

static struct perfmon_error unknown_flags(uint32_t flags)
{
	return (struct perfmon_error){
		.reason = PERFMON_E_UNKNOWN_FLAG, .field = PERFMON_F_FLAGS, .value = flags,
	};
}

/*
 * v2.8 numbers Itanium's debug registers as PMCs, and the module has commands of
 * their own for them. A part is the elements of a vector that go to one command.
 */
struct part {
	unsigned long command;
	unsigned int first, last;
	struct perfmon_pmc *pmcs;
	uint16_t *origin;	/* each one's index in the program's vector */
	size_t count;
};

static int write_part(struct call *call, const struct part *part, bool for_real)
{
	int err = for_real ? context_write(call, part->command, part->pmcs, part->count) :
			     call_try(call, part->command, part->pmcs, part->count);

	if (err && call->error.index < part->count)
		call->error.index = part->origin[call->error.index];
	return err;
}

static int add_to_part(struct call *call, struct part *part, const struct vector *vector,
		       size_t index)
{
	const struct old_reg *reg = vector_at(vector, index);

	if (!part->count) {
		part->pmcs = call_alloc(call, vector->count, sizeof(*part->pmcs));
		part->origin = call_alloc(call, vector->count, sizeof(*part->origin));
		if (!part->pmcs || !part->origin)
			return call->failure;
	}
	part->origin[part->count] = index;
	part->pmcs[part->count++] = (struct perfmon_pmc){
		.num = reg->num - part->first, .set = reg->set, .value = reg->value,
	};
	return 0;
}

int sys_write_pmcs(struct call *call, const struct vector *vector)
{
	struct part parts[] = {
		{ PERFMON_IOC_WRITE_IBRS, V28_FIRST_IBR, .last = V28_FIRST_IBR + V28_DEBUG_REGS - 1 },
		{ PERFMON_IOC_WRITE_DBRS, V28_FIRST_DBR, .last = V28_FIRST_DBR + V28_DEBUG_REGS - 1 },
		{ PERFMON_IOC_WRITE_PMCS, 0, .last = UINT16_MAX },
	};
	int err = 0;

	if (!vector->count)
		return call_issue(call, PERFMON_IOC_WRITE_PMCS, vector->first, 0);
	for (size_t i = 0; i < vector->count && !err; i++) {
		const struct old_reg *reg = vector_at(vector, i);
		struct part *part = parts;

		/* Counters are 64 bits wide whatever NO_EMUL64 says. */
		if (reg->flags & ~OLD_REG_NO_EMUL64)
			return refuse_reg(call, PERFMON_IOC_WRITE_PMCS, reg, i,
					  unknown_flags(reg->flags & ~OLD_REG_NO_EMUL64));
		while (reg->num < part->first || reg->num > part->last)
			part++;
		err = add_to_part(call, part, vector, i);
	}

	/* Check every part first, so that no element after a bad one is applied. */
	for (size_t i = 0; i < ARRAY_SIZE(parts) && !err; i++) {
		if (parts[i].count < vector->count)
			err = write_part(call, &parts[i], false);
	}
	for (size_t i = 0; i < ARRAY_SIZE(parts) && !err; i++) {
		if (parts[i].count)
			err = write_part(call, &parts[i], true);
	}
	return err;
}

/* No model has a PMD beyond the first word. */
static bool has_high_pmd(const uint64_t mask[V28_MASK_WORDS], enum perfmon_field field,
			 struct perfmon_error *error)
{
	for (int word = 1; word < V28_MASK_WORDS; word++) {
		if (mask[word]) {
			*error = (struct perfmon_error){
				.reason = PERFMON_E_NO_PMD,
				.field = field,
				.value = 64 * word + __builtin_ctzll(mask[word]),
			};
			return true;
		}
	}
	return false;
}

static int convert_pmd(struct call *call, struct perfmon_pmd *pmd, const struct v28_pmd *old,
		       size_t index)
{
	uint32_t unknown = old->reg.flags & ~(OLD_REG_NOTIFY | OLD_REG_RANDOM);
	struct perfmon_error error = unknown_flags(unknown);

	if (unknown || has_high_pmd(old->smpl_pmds, PERFMON_F_SMPL_PMDS, &error) ||
	    has_high_pmd(old->reset_pmds, PERFMON_F_RESET_PMDS, &error))
		return refuse_reg(call, PERFMON_IOC_WRITE_PMDS, &old->reg, index, error);

	*pmd = (struct perfmon_pmd){
		.num = old->reg.num,
		.set = old->reg.set,
		.flags = context_pmd_flags(old->reg.flags),
		.value = old->reg.value,
		.long_reset = old->long_reset,
		.short_reset = old->short_reset,
		.random_mask = old->random_mask,
		.switch_count = old->switch_count < UINT32_MAX ? old->switch_count : UINT32_MAX,
		.smpl_pmds = old->smpl_pmds[0],
		.reset_pmds = old->reset_pmds[0],
		.event_id = old->event_id,
	};
	return 0;
}

int sys_write_pmds(struct call *call, const struct vector *vector, widen_fn widen)
{
	struct perfmon_pmd *pmds = call_alloc(call, vector->count, sizeof(*pmds));

	if (!pmds)
		return call->failure;
	for (size_t i = 0; i < vector->count; i++) {
		struct v28_pmd wide;

		widen(&wide, vector_at(vector, i));
		if (convert_pmd(call, &pmds[i], &wide, i))
			return call->failure;
	}
	return context_write(call, PERFMON_IOC_WRITE_PMDS, pmds, vector->count);
}

int sys_read_pmds(struct call *call, const struct vector *vector, deliver_fn deliver)
{
	struct perfmon_reading *readings = call_alloc(call, vector->count, sizeof(*readings));
	int err;

	if (!readings)
		return call->failure;
	for (size_t i = 0; i < vector->count; i++) {
		const struct old_reg *reg = vector_at(vector, i);

		readings[i].num = reg->num;
		readings[i].set = reg->set;
	}
	err = context_read(call, readings, vector->count);
	for (size_t i = 0; i < vector->count && !err; i++)
		deliver(vector_at(vector, i), &readings[i]);
	return err;
}

/* The module takes 0 and -1 for the caller, which v2.8 did not; they must not reach it. */
int sys_load(struct call *call, int target, uint16_t set)
{
	struct perfmon_status status = {};
	int err = call_issue(call, PERFMON_IOC_STATUS, &status, 1);

	if (err)
		return err;
	if (status.flags & PERFMON_CTX_SYSTEM_WIDE) {
		if (target < 0)
			return call_refuse(call, EINVAL, "the target must be a CPU's number");
	} else if (target <= 0) {
		return call_refuse(call, ESRCH, "the target must be a thread's id");
	}

	err = context_load(call, target, set);
	/* Programs take EBUSY to mean that someone else has the whole PMU. */
	if (err && call->error.reason == PERFMON_E_THREAD_BUSY)
		err = call->failure = -EEXIST;
	return err;
}

int sys_change_sets(struct call *call, unsigned long command, const struct vector *vector)
{
	struct perfmon_set_desc *sets = call_alloc(call, vector->count, sizeof(*sets));

	if (!sets)
		return call->failure;
	for (size_t i = 0; i < vector->count; i++) {
		const struct old_set_desc *old = vector_at(vector, i);
		const struct old_reg place = { .num = PERFMON_NO_REG };

		sets[i].set = old->set;
		if (command == PERFMON_IOC_DELETE_SETS)
			continue;
		if (old->flags & ~SET_FLAGS)
			return refuse_reg(call, command, &place, i,
					  unknown_flags(old->flags & ~SET_FLAGS));
		sets[i].flags = old->flags;
		sets[i].timeout_ns = old->flags & PERFMON_SET_SWITCH_TIME ? old->timeout : 0;
	}
	if (command == PERFMON_IOC_DELETE_SETS || !vector->count)
		return call_issue(call, command, sets, vector->count);

	/* One at a time: a vector could name a set twice, which the module refuses. */
	for (size_t i = 0; i < vector->count; i++) {
		if (!call_issue(call, command, &sets[i], 1))
			continue;
		if (call->error.index != PERFMON_NO_INDEX)
			call->error.index = i;
		return call->failure;
	}
	return 0;
}

int sys_set_info(struct call *call, const struct vector *vector, bool with_flags)
{
	struct perfmon_set_info *sets = call_alloc(call, vector->count, sizeof(*sets));
	int err;

	if (!sets)
		return call->failure;
	for (size_t i = 0; i < vector->count; i++)
		sets[i].set = ((struct old_set_info *)vector_at(vector, i))->set;
	err = call_issue(call, PERFMON_IOC_SET_INFO, sets, vector->count);

	for (size_t i = 0; i < vector->count && !err; i++) {
		struct old_set_info *old = vector_at(vector, i);

		if (with_flags)
			old->flags = sets[i].flags & SET_FLAGS;
		memset(old->overflowed, 0, sizeof(old->overflowed));
		old->overflowed[0] = sets[i].overflowed_pmds;
		old->runs = sets[i].runs;
		old->timeout = sets[i].timeout_left_ns;
		old->duration = sets[i].active_ns;
	}
	return err;
}
