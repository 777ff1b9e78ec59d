// SPDX-License-Identifier: GPL-2.0
/*
 * What the guest does. Cycles and instructions come from two counters of its emulated
 * POWER7, which never interrupt. Page faults come from perf_event.
 */
#include <linux/perf_event.h>
#include <asm/pmc.h>
#include <asm/reg.h>

#include "kcompat/perf_event.h"
#include "sim.h"

#define CYCLES_AND_INSTRUCTIONS	0x1e020000

static DEFINE_PER_CPU(struct perf_event *, faults);

void sim_clocks_start(enum sim_level level)
{
	static const u64 frozen[] = {
		[SIM_KERNEL] = MMCR0_FCP | MMCR0_FCHV,
		[SIM_HYPERVISOR] = MMCR0_FCP | MMCR0_FCS,
		[SIM_USER] = MMCR0_FCS | MMCR0_FCHV,
		[SIM_ALL_LEVELS] = 0,
	};

	ppc_enable_pmcs();
	mtspr(SPRN_MMCR1, CYCLES_AND_INSTRUCTIONS);
	mtspr(SPRN_PMC1, 0);
	mtspr(SPRN_PMC2, 0);
	mtspr(SPRN_MMCR0, frozen[level] | MMCR0_FC56);
}

struct sim_progress sim_clocks_read(void)
{
	return (struct sim_progress) { mfspr(SPRN_PMC1), mfspr(SPRN_PMC2) };
}

void sim_clocks_stop(void)
{
	mtspr(SPRN_MMCR0, MMCR0_FC);
}

static void on_fault(struct perf_event *event, struct perf_sample_data *data, struct pt_regs *regs)
{
	sim_page_fault(regs);
}

void sim_events_close(void)
{
	int cpu;

	for_each_possible_cpu(cpu) {
		if (per_cpu(faults, cpu))
			perf_event_release_kernel(per_cpu(faults, cpu));
		per_cpu(faults, cpu) = NULL;
	}
}

int sim_events_open(void)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_SOFTWARE,
		.size = sizeof(attr),
		.config = PERF_COUNT_SW_PAGE_FAULTS,
		.sample_period = 1,
	};
	int cpu;

	for_each_online_cpu(cpu) {
		struct perf_event *event = perfmon_event_create_on_cpu(&attr, cpu, on_fault, NULL);

		if (IS_ERR(event)) {
			sim_events_close();
			return PTR_ERR(event);
		}
		per_cpu(faults, cpu) = event;
	}
	return 0;
}
