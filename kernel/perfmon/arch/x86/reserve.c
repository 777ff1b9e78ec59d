// SPDX-License-Identifier: GPL-2.0
/*
 * Taking the PMU from perf_event, and giving it back. The kernel's reservation keeps
 * perf_event off every CPU. A CPU's registers are borrowed only when something first counts
 * there, and get their old values back at the end, or before the CPU loses them.
 */
#include <linux/cpuhotplug.h>
#include <linux/perf_event.h>
#include <linux/tracepoint.h>
#include <asm/nmi.h>

#include "base/linger.h"
#include "direct.h"
#include "engine/perf.h"
#include "instance/hold.h"
#include "kcompat/syscore.h"

static DEFINE_MUTEX(reserve_lock);
static unsigned int users;
static bool hooked;
static struct cpumask borrowed_cpus;
static enum cpuhp_state hotplug_state;

static unsigned int nr_counters(void)
{
	return perfmon_x86_pmu.nr_general + perfmon_x86_pmu.nr_fixed;
}

/* @held has what the registers hold now. */
static void change_controls(struct x86_controls *held, const struct x86_controls *wanted)
{
	unsigned int n;

	for (n = 0; n < perfmon_x86_pmu.nr_general; n++)
		if (held->selects[n] != wanted->selects[n])
			native_wrmsrq(x86_select_msr(n), wanted->selects[n]);
	if (held->fixed != wanted->fixed)
		native_wrmsrq(MSR_CORE_PERF_FIXED_CTR_CTRL, wanted->fixed);
	*held = *wanted;
}

/* Intel's cure for errata AAK100, AAP53 and BD53 is to count these events for a moment. */
static void flush_stale_events(struct x86_cpu *cpu)
{
	static const struct x86_controls flush = { { 0x4300b5, 0x4300d2, 0x4300b1, 0x4300b1 } };
	unsigned int n;

	change_controls(&cpu->controls, &flush);
	native_wrmsrq(MSR_CORE_PERF_GLOBAL_CTRL, 0xf);
	native_wrmsrq(MSR_CORE_PERF_GLOBAL_CTRL, 0);
	for (n = 0; n < 4; n++)
		native_wrmsrq(perfmon_x86_pmu.counters[n].msr, 0);
}

/* The PMU is frozen, and stays so. */
void perfmon_x86_write_controls(struct x86_cpu *cpu, const struct x86_program *program)
{
	struct x86_controls wanted = program->controls;
	unsigned int n;

	for (n = 0; n < perfmon_x86_pmu.nr_general && !perfmon_x86_pmu.global_control; n++)
		if (program->enable & BIT_ULL(n))
			wanted.selects[n] &= ~X86_SELECT_ENABLE;
	if (perfmon_x86_pmu.has_stale_events && memcmp(wanted.selects, cpu->controls.selects, sizeof(wanted.selects)))
		flush_stale_events(cpu);
	change_controls(&cpu->controls, &wanted);
	cpu->controls_id = program->id;
}

/* From here on, every counter that is not in use holds 0. */
void perfmon_x86_borrow(struct x86_cpu *cpu)
{
	const struct x86_pmu *pmu = &perfmon_x86_pmu;
	unsigned int n;

	if (pmu->global_control) {
		cpu->found.global_control = native_rdmsrq(pmu->global_control);
		native_wrmsrq(pmu->global_control, 0);
	}
	for (n = 0; n < pmu->nr_general; n++)
		cpu->controls.selects[n] = native_rdmsrq(x86_select_msr(n));
	cpu->controls.fixed = pmu->nr_fixed ? native_rdmsrq(MSR_CORE_PERF_FIXED_CTR_CTRL) : 0;
	cpu->found.controls = cpu->controls;
	for (n = 0; n < nr_counters(); n++) {
		cpu->found.counters[n] = native_rdmsrq(pmu->counters[n].msr);
		if (cpu->found.counters[n])
			native_wrmsrq(pmu->counters[n].msr, 0);
	}
	cpu->found.lvtpc = perfmon_lvtpc_read();

	cpu->masked = true;
	cpu->frozen = true;
	cpu->controls_id = 0;
	cpu->swept = false;
	cpu->borrowed = true;
	cpumask_set_cpu(smp_processor_id(), &borrowed_cpus);
}

static void forget(struct x86_cpu *cpu)
{
	cpu->borrowed = false;
	cpumask_clear_cpu(smp_processor_id(), &borrowed_cpus);
}

/* With interrupts off. Nothing counts on this CPU. */
static void give_back(void *unused)
{
	struct x86_cpu *cpu = this_cpu_ptr(&perfmon_x86_cpus);
	const struct x86_pmu *pmu = &perfmon_x86_pmu;
	unsigned int n;

	if (!cpu->borrowed)
		return;
	for (n = 0; n < nr_counters(); n++)
		if (cpu->found.counters[n])
			native_wrmsrq(pmu->counters[n].msr, cpu->found.counters[n]);
	change_controls(&cpu->controls, &cpu->found.controls);
	perfmon_lvtpc_write(cpu->found.lvtpc);
	if (pmu->global_control)
		native_wrmsrq(pmu->global_control, cpu->found.global_control);
	forget(cpu);
}

static void release_counters(unsigned int nr)
{
	while (nr--) {
		release_evntsel_nmi(x86_select_msr(nr));
		release_perfctr_nmi(perfmon_x86_pmu.counters[nr].msr);
	}
}

static bool reserve_counters(void)
{
	unsigned int n;

	for (n = 0; n < perfmon_x86_pmu.nr_general; n++) {
		if (!reserve_perfctr_nmi(perfmon_x86_pmu.counters[n].msr))
			break;
		if (!reserve_evntsel_nmi(x86_select_msr(n))) {
			release_perfctr_nmi(perfmon_x86_pmu.counters[n].msr);
			break;
		}
	}
	if (n < perfmon_x86_pmu.nr_general)
		release_counters(n);
	return n == perfmon_x86_pmu.nr_general;
}

/*
 * From version 6 of Intel's PMU on, the kernel's driver uses other addresses for the same
 * registers, and those the reservation does not cover. So see once that it works.
 */
static bool keeps_perf_out(void)
{
	static const struct perfmon_event cycles = { .type = PERF_TYPE_HARDWARE, .user = true };
	static bool proven;

	proven = proven || perfmon_event_error(&cycles);
	if (!proven)
		pr_err_once("perfmon: no direct engine: this kernel's PMU driver ignores the reservation\n");
	return proven;
}

static int hook(void)
{
	int ret = perfmon_x86_rdpmc_init();

	if (ret)
		return ret;
	/* perf_event's handler comes alive for Intel PT, and would take our overflows for its own. */
	ret = register_nmi_handler(NMI_LOCAL, perfmon_x86_nmi, NMI_FLAG_FIRST, KBUILD_MODNAME);
	if (ret)
		perfmon_x86_rdpmc_exit();
	hooked = !ret;
	return ret;
}

static void unhook_if_idle(void)
{
	if (users || !hooked)
		return;
	unregister_nmi_handler(NMI_LOCAL, KBUILD_MODNAME);
	perfmon_x86_rdpmc_exit();
	hooked = false;
}

/* Unhooking waits for a grace period. And an NMI of ours may still be on its way. */
static DEFINE_PERFMON_LINGER(unhooking, &reserve_lock, unhook_if_idle);

static int take(struct perfmon_error *err)
{
	perfmon_perf_drop_unused();
	if (!reserve_counters())
		return perfmon_fail(err, PERFMON_E_PMU_BUSY);
	if (keeps_perf_out() && (hooked || !hook()))
		return 0;
	release_counters(perfmon_x86_pmu.nr_general);
	return perfmon_fail(err, PERFMON_E_KERNEL_SUPPORT);
}

int perfmon_x86_pmu_get(struct perfmon_error *err)
{
	int ret;

	mutex_lock(&reserve_lock);
	ret = users ? 0 : take(err);
	if (!ret)
		users++;
	mutex_unlock(&reserve_lock);
	return ret;
}

void perfmon_x86_pmu_put(void)
{
	mutex_lock(&reserve_lock);
	if (!--users) {
		on_each_cpu_mask(&borrowed_cpus, give_back, NULL, true);
		release_counters(perfmon_x86_pmu.nr_general);
		perfmon_linger_begin(&unhooking);
	}
	mutex_unlock(&reserve_lock);
}

static int coming_online(unsigned int number)
{
	struct x86_cpu *cpu = per_cpu_ptr(&perfmon_x86_cpus, number);

	cpu->lacking = !perfmon_x86_cpu_has_all_counters();
	if (cpu->lacking)
		pr_warn("perfmon: CPU %u has fewer counters than the others; the direct engine stalls there\n",
			number);
	/* Before Linux 5.11, a thread could still run here after going_offline(). */
	local_irq_disable();
	if (!cpu->program)
		forget(cpu);
	local_irq_enable();
	return 0;
}

/* The contexts that watched this CPU have ended, as their callback was registered later. */
static int going_offline(unsigned int number)
{
	local_irq_disable();
	if (!__this_cpu_read(perfmon_direct_running))
		give_back(NULL);
	local_irq_enable();
	return 0;
}

/* What was counting on the last CPU: its own instance, or that of the thread that suspends */
static struct perfmon_instance *suspended;

static int suspend(SYSCORE_PARAMS)
{
	suspended = __this_cpu_read(perfmon_direct_running);
	if (suspended) {
		perfmon_gate_enter(suspended, smp_processor_id());
		perfmon_hold(suspended, PERFMON_HOLD_AWAY);
		perfmon_serve_and_leave(suspended);
	}
	give_back(NULL);
	return 0;
}

static void resume(SYSCORE_PARAMS)
{
	if (suspended) {
		perfmon_gate_enter(suspended, smp_processor_id());
		perfmon_unhold(suspended, PERFMON_HOLD_AWAY);
		perfmon_serve_and_leave(suspended);
	}
}

DEFINE_PERFMON_SYSCORE(sleep, suspend, resume);

int __init perfmon_x86_reserve_init(void)
{
	int cpu, ret;

	for_each_possible_cpu(cpu)
		per_cpu(perfmon_x86_cpus, cpu).after_sweep = IRQ_WORK_INIT_HARD(perfmon_x86_after_sweep);
	ret = cpuhp_setup_state_nocalls(CPUHP_AP_ONLINE_DYN, "perfmon/x86:online", coming_online,
					going_offline);
	if (ret < 0)
		return ret;
	hotplug_state = ret;
	register_syscore(&sleep);
	return 0;
}

void perfmon_x86_reserve_exit(void)
{
	int cpu;

	if (!hotplug_state)
		return;
	unregister_syscore(&sleep);
	cpuhp_remove_state_nocalls(hotplug_state);
	perfmon_linger_end(&unhooking);
	tracepoint_synchronize_unregister();
	for_each_possible_cpu(cpu)
		irq_work_sync(&per_cpu(perfmon_x86_cpus, cpu).after_sweep);
}
