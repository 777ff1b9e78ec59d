// SPDX-License-Identifier: GPL-2.0
/*
 * QEMU's POWER PMU never fills the registers that hold a sample's addresses,
 * hides part of MMCR0 from user level, and never loses a register. Each parameter
 * here reads or writes one of them, on the caller's CPU.
 */
#include <linux/kstrtox.h>
#include <linux/module.h>
#include <linux/sysfs.h>
#include <trace/events/power.h>
#include <asm/reg.h>

#define REGISTER(name, spr)							\
static int name##_get(char *text, const struct kernel_param *param)		\
{										\
	return sysfs_emit(text, "%lu\n", mfspr(spr));				\
}										\
										\
static int name##_set(const char *text, const struct kernel_param *param)	\
{										\
	unsigned long value;							\
	int ret = kstrtoul(text, 0, &value);					\
										\
	if (!ret)								\
		mtspr(spr, value);						\
	return ret;								\
}										\
module_param_call(name, name##_set, name##_get, NULL, 0600)

REGISTER(siar, SPRN_SIAR);
REGISTER(sdar, SPRN_SDAR);
REGISTER(mmcr0, SPRN_MMCR0);
REGISTER(mmcr1, SPRN_MMCR1);
REGISTER(mmcra, SPRN_MMCRA);
REGISTER(pmc1, SPRN_PMC1);
REGISTER(pmc2, SPRN_PMC2);
REGISTER(pmc3, SPRN_PMC3);
REGISTER(pmc4, SPRN_PMC4);
REGISTER(pmc5, SPRN_PMC5);
REGISTER(pmc6, SPRN_PMC6);
REGISTER(mmcr3, SPRN_MMCR3);	/* POWER10 */

/* While this is set, an idle CPU loses what a deep stop state does on bare metal. */
static bool deep_idle;
module_param(deep_idle, bool, 0600);

static unsigned long deep_idles;
module_param(deep_idles, ulong, 0600);

static void probe_cpu_idle(void *data, unsigned int state, unsigned int cpu)
{
	if (state != (unsigned int)PWR_EVENT_EXIT || !READ_ONCE(deep_idle))
		return;
	mtspr(SPRN_MMCR1, lower_32_bits(mfspr(SPRN_MMCR1)));
	mtspr(SPRN_PMC1, 0);
	mtspr(SPRN_PMC2, 0);
	mtspr(SPRN_PMC3, 0);
	mtspr(SPRN_PMC4, 0);
	mtspr(SPRN_PMC5, 0);
	mtspr(SPRN_PMC6, 0);
	deep_idles++;
}

/* The priority puts this before any other probe that sees the CPU wake. */
static int __init registers_init(void)
{
	return register_trace_prio_cpu_idle(probe_cpu_idle, NULL, INT_MAX);
}
module_init(registers_init);

static void __exit registers_exit(void)
{
	unregister_trace_cpu_idle(probe_cpu_idle, NULL);
	tracepoint_synchronize_unregister();
}
module_exit(registers_exit);

MODULE_DESCRIPTION("What QEMU leaves out of POWER's PMU, for perfmon's tests");
MODULE_LICENSE("GPL");
