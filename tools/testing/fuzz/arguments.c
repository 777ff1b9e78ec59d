// SPDX-License-Identifier: GPL-2.0
/* Arguments that each command is likely to accept. call.c spoils some of them. */
#include <string.h>
#include <unistd.h>

#include "fuzz.h"
#include "lib/oracle.h"

/* Mostly at an edge of some width */
__u64 any_number(void)
{
	__u64 edge = 1ULL << ONE_OF(0, 3, 6, 8, 10, 15, 16, 29, 31, 32, 47, 60, 63);

	edge += below(3) - 1LL;
	return ONE_OF(0, edge, edge, -edge, below(70), random_u64());
}

unsigned int any_bit_of(__u64 mask)
{
	for (unsigned int skip = below(__builtin_popcountll(mask)); skip; skip--)
		mask &= mask - 1;
	return __builtin_ctzll(mask);
}

__u16 any_set(const struct slot *slot)
{
	return one_in(60) ? any_number() : below(slot->nr_sets ?: 1);
}

/* Most often one of the first few, which events.c gives an event */
static unsigned int any_counter(const struct slot *slot)
{
	__u64 counters = slot_model(slot)->features.counters;

	if (slot->flags & PERFMON_CTX_TASK_PMDS && one_in(4))
		return any_bit_of(TASK_PMDS);
	if (one_in(12))
		return any_bit_of(counters);
	return __builtin_ctzll(counters) + ONE_OF(0, 0, 0, 0, 1, 2);
}

static __u64 some_of(__u64 mask)
{
	__u64 bits = random_u64();

	return mask & ONE_OF(0, 0, bits & random_u64(), bits, -1);
}

static __u32 any_length(void)
{
	if (one_in(400))
		return ONE_OF(0, 16, 17, 200, MAX_VECTOR);
	return 1 + one_in(2) * below(3);
}

static __u64 any_period(void)
{
	if (one_in(10))
		return any_number();
	return 1 + below(ONE_OF(2, 8, 8, 64, 30000, 300000, 300000, 3000000));
}

static void any_model(char name[PERFMON_NAME_SIZE])
{
	/* It gets more than its share, having the most kinds of event. */
	unsigned int generic = model_number("generic");
	unsigned int model = one_in(3) ? generic : below(shared->nr_models);

	if (!one_in(5))
		memcpy(name, shared->models[model].features.model, PERFMON_NAME_SIZE);
}

static __u32 make_features(struct slot *slot, void *args)
{
	struct perfmon_features *features = args;

	*features = (struct perfmon_features){};
	any_model(features->model);
	return 1;
}

/* Trees and cgroups take fewer choices than threads. */
static void spread(struct perfmon_create *create)
{
	bool cgroup = create->flags & PERFMON_CTX_SYSTEM_WIDE;

	create->flags &= PERFMON_CTX_BLOCK | PERFMON_CTX_NO_MSG;
	create->flags |= cgroup ? PERFMON_CTX_CGROUP : PERFMON_CTX_TREE;
	create->dialect = PERFMON_DIALECT_NATIVE;
	create->format = one_in(5) ? PERFMON_FORMAT_NONE : PERFMON_FORMAT_RING;
}

static __u32 make_create(struct slot *slot, void *args)
{
	struct perfmon_create *create = args;

	*create = (struct perfmon_create){
		.dialect = one_in(2) * below(3),
		.format = one_in(4) ? PERFMON_FORMAT_RING : below(4),
		.cookie = random_u64(),
		.buffer_flags = random_u64(),
	};
	any_model(create->model);
	if (one_in(shared->role == ROLE_MEMBER ? 30 : 4))
		create->flags = PERFMON_CTX_SYSTEM_WIDE;
	else if (one_in(5))
		create->flags = PERFMON_CTX_BLOCK;
	create->flags |= one_in(8) * PERFMON_CTX_NO_MSG | one_in(8) * PERFMON_CTX_USER_CONTROL;
	if (one_in(4))
		spread(create);
	create->flags |= one_in(2) * PERFMON_CTX_SHARE | one_in(4) * PERFMON_CTX_TASK_PMDS;
	if (create->format == PERFMON_FORMAT_RING)
		create->flags |= one_in(2) * PERFMON_CTX_MAPPINGS | one_in(2) * PERFMON_CTX_TASKS;
	if (create->format)
		create->buffer_size = 400 + below(ONE_OF(1000, 2000, 8000, 8000, 140000));
	if (create->flags & PERFMON_CTX_MAPPINGS && one_in(3)) {
		create->flags |= PERFMON_CTX_CALLERS;
		create->stack_size = ONE_OF(0, 8, 512, 4096);
		create->buffer_size += 2 * create->stack_size + 4000;
	}
	if (create->format == PERFMON_FORMAT_RING && one_in(2))
		create->watermark = below(create->buffer_size - PERFMON_HEADER_SIZE);
	return 1;
}

static __u32 make_pmcs(struct slot *slot, void *args)
{
	struct perfmon_pmc *pmcs = args;
	__u32 count = 0;

	do
		count += make_events(slot, any_set(slot), pmcs + count);
	while (count < MAX_VECTOR / 2 && one_in(3));
	return count;
}

static __u32 make_pmds(struct slot *slot, void *args)
{
	const struct model *model = slot_model(slot);
	struct perfmon_pmd *pmd = args;
	__u32 count = any_length();

	for (__u32 i = 0; i < count; i++, pmd++) {
		*pmd = (struct perfmon_pmd){ .set = any_set(slot), .value = -any_period() };
		if (one_in(20)) {
			pmd->num = any_bit_of(model->writable_pmds);
			continue;
		}
		pmd->num = any_counter(slot);
		pmd->flags = below(one_in(6) ? 16 : one_in(3) ? 4 : 2);
		pmd->long_reset = one_in(2) ? pmd->value : -any_period();
		pmd->short_reset = one_in(2) ? pmd->value : -any_period();
		pmd->random_mask = one_in(4) ? any_number() : 0xf;
		pmd->random_seed = any_number();
		pmd->switch_count = below(4);
		pmd->smpl_pmds = some_of(model->features.pmds);
		pmd->reset_pmds = one_in(3) * some_of(model->writable_pmds);
		pmd->event_id = i;
		if (one_in(10)) {
			pmd->flags = PERFMON_PMD_ADAPT;
			pmd->frequency = 1 + below(ONE_OF(10, 100000));
		}
	}
	return count;
}

static __u32 make_readings(struct slot *slot, void *args)
{
	struct perfmon_reading *reading = args;
	__u32 count = any_length();

	memset(args, 0xa5, count * sizeof(*reading));
	for (__u32 i = 0; i < count; i++, reading++) {
		reading->num = one_in(10) ? any_bit_of(slot_model(slot)->features.pmds) :
					    any_counter(slot);
		reading->set = any_set(slot);
	}
	return count;
}

static __u32 make_debug_regs(struct slot *slot, void *args)
{
	struct perfmon_pmc *pmcs = args;
	__u16 pair = below(4), set = any_set(slot);

	pmcs[0] = (struct perfmon_pmc){ 2 * pair, set, .value = (unsigned long)&watched_word };
	pmcs[1] = (struct perfmon_pmc){ 2 * pair + 1, set, .value = 0x08fffffffffffff8 };
	pmcs[1].value |= one_in(8) * (__u64)below(16) << 56;
	return 2;
}

static __u32 make_load(struct slot *slot, void *args)
{
	struct perfmon_load *load = args;
	unsigned int other = below(NR_TIDS);

	*load = (struct perfmon_load){
		.target = PERFMON_TARGET_SELF,
		.flags = ONE_OF(0, PERFMON_LOAD_START, PERFMON_LOAD_START, PERFMON_LOAD_START),
		.set = any_set(slot),
	};
	if (one_in(16))
		load->flags = PERFMON_LOAD_START_ON_EXEC;
	if (slot->flags & PERFMON_CTX_TREE)
		load->flags |= ONE_OF(0, PERFMON_LOAD_CHILDREN, PERFMON_LOAD_CHILDREN,
				      PERFMON_LOAD_PRESENT_ONLY) | one_in(2) * PERFMON_LOAD_TALLY;
	if (slot->flags & PERFMON_CTX_SYSTEM_WIDE)
		load->target = below(3) - 1;
	else if (slot->flags & PERFMON_CTX_CGROUP)
		load->target = CGROUP_FD;
	else if (slot->flags & PERFMON_CTX_BLOCK || !one_in(3))
		load->target = shared->tids[other];
	return 1;
}

static __u32 make_nothing(struct slot *slot, void *args)
{
	return 0;
}

static __u32 make_start(struct slot *slot, void *args)
{
	*(struct perfmon_start *)args = (struct perfmon_start){ .set = any_set(slot) };
	return one_in(4);
}

static __u32 make_consume(struct slot *slot, void *args)
{
	*(struct perfmon_consume *)args = (struct perfmon_consume){
		.tail = slot->head - one_in(8) * 8 * below(20),
		.ring = one_in(4) * below(3),
	};
	return 1;
}

static __u32 make_new_sets(struct slot *slot, void *args)
{
	__u32 count = one_in(500) ? MAX_VECTOR : 1 + below(4);
	__u16 first = one_in(20) ? any_number() : 0;
	struct perfmon_set_desc *desc = args;

	for (__u32 i = 0; i < count; i++, desc++) {
		*desc = (struct perfmon_set_desc){ .set = first + i, .flags = below(3) };
		desc->timeout_ns = one_in(8) ? any_number() : 1 + below(3 * MSEC);
	}
	return count;
}

static __u32 make_old_set(struct slot *slot, void *args)
{
	*(struct perfmon_set_desc *)args = (struct perfmon_set_desc){ .set = slot->nr_sets - 1 };
	return 1;
}

static __u32 make_set_infos(struct slot *slot, void *args)
{
	struct perfmon_set_info *info = args;
	__u32 count = any_length();

	for (__u32 i = 0; i < count; i++)
		info[i] = (struct perfmon_set_info){ .set = any_set(slot) };
	return count;
}

static __u32 make_stall_infos(struct slot *slot, void *args)
{
	struct perfmon_stall_info *info = args;
	__u32 count = any_length();

	for (__u32 i = 0; i < count; i++, info++) {
		*info = (struct perfmon_stall_info){ .set = any_set(slot) };
		info->num = any_bit_of(slot_model(slot)->features.pmds);
	}
	return count;
}

static __u32 make_status(struct slot *slot, void *args)
{
	memset(args, 0xa5, sizeof(struct perfmon_status));
	return 1;
}

static __u32 make_reg_infos(struct slot *slot, void *args)
{
	const struct perfmon_features *features = &slot_model(slot)->features;
	struct perfmon_reg_info *info = args;
	__u32 count = any_length();

	for (__u32 i = 0; i < count; i++, info++) {
		*info = (struct perfmon_reg_info){ .kind = below(2) };
		info->num = any_bit_of(info->kind ? features->pmds : features->pmcs);
		memset(info->name, 0xa5, sizeof(info->name));
	}
	return count;
}

static __u32 make_tallies(struct slot *slot, void *args)
{
	__u32 count = 1 + below(ONE_OF(3, 3, 300));

	memset(args, 0xa5, count * sizeof(struct perfmon_tally));
	return count;
}

static __u32 make_file(struct slot *slot, void *args)
{
	*(struct perfmon_file *)args = (struct perfmon_file){ ONE_OF(1, 1, below(4)), below(2) };
	return 1;
}

#define COMMAND(name, type, weight, make) \
	[_IOC_NR(PERFMON_IOC_##name)] = { #name, sizeof(struct perfmon_##type), weight, make }
#define BARE(name, weight) \
	[_IOC_NR(PERFMON_IOC_##name)] = { #name, 0, weight, make_nothing }

const struct command commands[NR_COMMANDS] = {
	COMMAND(FEATURES, features, 2, make_features),
	COMMAND(CREATE, create, 2, make_create),
	COMMAND(WRITE_PMCS, pmc, 2, make_pmcs),
	COMMAND(WRITE_PMDS, pmd, 40, make_pmds),
	COMMAND(READ_PMDS, reading, 70, make_readings),
	COMMAND(WRITE_IBRS, pmc, 1, make_debug_regs),
	COMMAND(WRITE_DBRS, pmc, 1, make_debug_regs),
	COMMAND(LOAD, load, 10, make_load),
	BARE(UNLOAD, 1),
	COMMAND(START, start, 50, make_start),
	BARE(STOP, 25),
	BARE(RESTART, 40),
	COMMAND(CONSUME, consume, 16, make_consume),
	COMMAND(CREATE_SETS, set_desc, 1, make_new_sets),
	COMMAND(DELETE_SETS, set_desc, 1, make_old_set),
	COMMAND(SET_INFO, set_info, 10, make_set_infos),
	COMMAND(STATUS, status, 16, make_status),
	COMMAND(REG_INFO, reg_info, 2, make_reg_infos),
	BARE(SNAPSHOT, 20),
	COMMAND(STALL_INFO, stall_info, 4, make_stall_infos),
	COMMAND(TALLIES, tally, 8, make_tallies),
	COMMAND(FILE, file, 8, make_file),
};
