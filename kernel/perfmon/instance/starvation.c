// SPDX-License-Identifier: GPL-2.0
/*
 * Interrupts that come back to back leave a CPU no time for anything else. They
 * can still look few and cheap to the throttle, if the time goes outside our
 * handler. So we send a probe: an irq_work that schedules a tasklet. If the
 * tasklet does not run soon, the CPU is starved.
 */
#include <linux/interrupt.h>
#include <linux/irq_work.h>
#include <linux/percpu.h>

#include "starvation.h"

#define PATIENCE_NS	(50 * NSEC_PER_MSEC)

struct probe {
	struct irq_work relay;
	struct tasklet_struct arrival;
	u64 sent;
	bool under_way;
};

static DEFINE_PER_CPU(struct probe, probes);

static void relay(struct irq_work *work)
{
	tasklet_schedule(&container_of(work, struct probe, relay)->arrival);
}

static void arrive(struct tasklet_struct *tasklet)
{
	WRITE_ONCE(container_of(tasklet, struct probe, arrival)->under_way, false);
}

/* From an interrupt or an NMI. Whether the probe that an earlier call sent is overdue. */
bool perfmon_cpu_is_starved(u64 now)
{
	struct probe *probe = this_cpu_ptr(&probes);

	if (READ_ONCE(probe->under_way))
		return (s64)(now - probe->sent) > PATIENCE_NS;

	probe->sent = now;
	/* An NMI that finds it under way must find the time too. */
	barrier();
	WRITE_ONCE(probe->under_way, true);
	irq_work_queue(&probe->relay);
	return false;
}

/* No initialiser would do: the loader relocates no pointer in a module's per-CPU data. */
void perfmon_starvation_init(void)
{
	int cpu;

	for_each_possible_cpu(cpu) {
		struct probe *probe = per_cpu_ptr(&probes, cpu);

		probe->relay = IRQ_WORK_INIT_HARD(relay);
		tasklet_setup(&probe->arrival, arrive);
	}
}

void perfmon_starvation_exit(void)
{
	int cpu;

	for_each_possible_cpu(cpu) {
		struct probe *probe = per_cpu_ptr(&probes, cpu);

		irq_work_sync(&probe->relay);
		tasklet_kill(&probe->arrival);
	}
}
