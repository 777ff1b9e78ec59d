// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Intel's precise event-based sampling. The records have format 2, which is Haswell's:
 * it names the instruction that caused the event, so the kernel needs no LBR for that.
 */
#include "qemu/osdep.h"
#include "cpu.h"
#include "tcg/helper-tcg.h"

#include "pmu.h"

/* The host is little-endian too. */
struct debug_store {
	uint64_t branch_trace[4];
	uint64_t base;
	uint64_t index;
	uint64_t maximum;
	uint64_t threshold;
	uint64_t reset[PMU_MAX_GENERAL];
};

struct pebs_record {
	uint64_t flags;
	uint64_t next_ip;
	uint64_t regs[16];
	uint64_t status;
	uint64_t data_address;
	uint64_t data_source;
	uint64_t latency;
	uint64_t event_ip;
	uint64_t transaction;
};

static void fill_record(CPUX86State *env, unsigned int counter, struct pebs_record *record)
{
	static const int first_regs[] = { R_EAX, R_EBX, R_ECX, R_EDX, R_ESI, R_EDI, R_EBP, R_ESP };

	*record = (struct pebs_record){
		.flags = cpu_compute_eflags(env),
		.next_ip = env->segs[R_CS].base + env->eip,
		.status = pmu_global_bit(counter),
		.data_address = env->pmu.data_address,
		.event_ip = env->pmu.event_ip,
	};
	for (unsigned int i = 0; i < ARRAY_SIZE(record->regs); i++)
		record->regs[i] = env->regs[i < ARRAY_SIZE(first_regs) ? first_regs[i] : i];
}

/* Record the wrap of @counter and reload it. Returns whether to interrupt. */
bool pmu_write_pebs_record(CPUX86State *env, unsigned int counter)
{
	CPUState *cpu = env_cpu(env);
	struct pmu *pmu = &env->pmu;
	struct pebs_record record;
	struct debug_store store;

	if (cpu_memory_rw_debug(cpu, pmu->ds_area, &store, sizeof(store), false))
		return false;
	if (store.index + sizeof(record) <= store.maximum) {
		fill_record(env, counter, &record);
		cpu_memory_rw_debug(cpu, store.index, &record, sizeof(record), true);
		store.index += sizeof(record);
		cpu_memory_rw_debug(cpu, pmu->ds_area + offsetof(struct debug_store, index),
				    &store.index, sizeof(store.index), true);
	}
	pmu->count[counter] = (pmu->count[counter] + store.reset[counter]) & PMU_COUNT_MASK;

	if (store.index < store.threshold || pmu->global_status & PMU_STATUS_PEBS)
		return false;
	pmu->global_status |= PMU_STATUS_PEBS;
	return true;
}
