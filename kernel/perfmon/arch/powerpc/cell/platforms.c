// SPDX-License-Identifier: GPL-2.0
/*
 * The two kinds of machine that have a Cell.
 */
#include <linux/kmod.h>
#include <linux/module.h>
#include <linux/namei.h>
#include <linux/slab.h>
#include <asm/firmware.h>

#include "arch/powerpc/reserve.h"
#include "cell_hw.h"

#ifdef CONFIG_PPC_CELL_NATIVE
#include <asm/cell-regs.h>
#include <asm/rtas.h>

enum { RTAS_RESET = 1, RTAS_ACTIVATE };
enum { RTAS_PASS_THROUGH = 1, RTAS_NO_PASS_THROUGH };

struct rtas_signal {
	__be16 chip;
	__be16 sub_unit;
	__be16 group;
	u8 words;
	u8 bit;
};

static int perftools_token __ro_after_init;
/* The firmware takes a physical address, so this is on neither the stack nor the module's pages. */
static struct rtas_signal *perftools_buffer;

static int call_perftools(u32 cpu, int function, int pass_through, const struct cell_signal *signals,
			  unsigned int count)
{
	static DEFINE_RAW_SPINLOCK(lock);
	struct rtas_signal *list = perftools_buffer;
	unsigned long flags;
	unsigned int i;
	int status;

	raw_spin_lock_irqsave(&lock, flags);
	for (i = 0; i < count; i++)
		list[i] = (struct rtas_signal) {
			.chip = cpu_to_be16(cbe_cpu_to_node(cpu)),
			.sub_unit = cpu_to_be16(signals[i].sub_unit),
			.group = cpu_to_be16(signals[i].group),
			.words = BIT(signals[i].word),
			.bit = signals[i].bit,
		};
	status = rtas_call(perftools_token, 5, 1, NULL, function, pass_through,
			   upper_32_bits(__pa(list)), lower_32_bits(__pa(list)), (u32)(count * sizeof(*list)));
	raw_spin_unlock_irqrestore(&lock, flags);
	return status ? -EIO : 0;
}

/* A reset has to name a signal, and any will do. */
static int blade_route(u32 cpu, const struct cell_signal *signals, unsigned int count)
{
	static const struct cell_signal any = { .group = 21 };
	int ret = call_perftools(cpu, RTAS_RESET, RTAS_NO_PASS_THROUGH, &any, 1);

	return ret || !count ? ret : call_perftools(cpu, RTAS_ACTIVATE, RTAS_PASS_THROUGH, signals, count);
}

static int blade_open(perf_irq_t interrupt)
{
	int ret;

	perftools_buffer = kmalloc_array(NR_CTRS, sizeof(*perftools_buffer), GFP_KERNEL);
	ret = perftools_buffer ? perfmon_pmu_get(interrupt) : -ENOMEM;
	if (ret)
		kfree(perftools_buffer);
	return ret;
}

static void blade_close(void)
{
	perfmon_pmu_put();
	kfree(perftools_buffer);
}

static const struct cell_hw blade = {
	.has_interrupt = true,
	.open = blade_open,
	.close = blade_close,
	.chip_of = cbe_cpu_to_node,
	.thread_of = cbe_get_hw_thread_id,
	.route = blade_route,
	.read_counter = cbe_read_phys_ctr,
	.write_counter = cbe_write_phys_ctr,
	.write_control = cbe_write_pm07_control,
	.write_register = cbe_write_pm,
	.enable = cbe_enable_pm,
	.disable = cbe_disable_pm,
	.enable_interrupts = cbe_enable_pm_interrupts,
	.disable_interrupts = cbe_disable_pm_interrupts,
};

static const struct cell_hw *__init find_blade(void)
{
	perftools_token = rtas_token("ibm,cbe-perftools");
	if (perftools_token != RTAS_UNKNOWN_SERVICE)
		return &blade;
	pr_notice("perfmon: this Cell's firmware lacks ibm,cbe-perftools\n");
	return NULL;
}
#else
#define find_blade()	NULL
#endif

#if IS_ENABLED(CONFIG_PS3_LPM)
#include <asm/ps3.h>

#define LPM_DEVICE	"/sys/bus/ps3_system_bus/drivers/ps3-lpm/lpm_01"

static struct cell_hw ps3;
static typeof(ps3_lpm_close) *close_lpm;
static typeof(ps3_set_signal) *set_signal;

/*
 * ps3-lpm refuses to load on any other machine, so we must not depend on it. The reference
 * to its first symbol keeps the module, and with it the others.
 */
#define FIND(symbol) ({						\
	typeof(&symbol) address = symbol_get(symbol);		\
								\
	symbol_put(symbol);					\
	address;						\
})

/* Without its device that driver crashes at an open, so the model is offered only with it. */
static bool has_lpm_device(void)
{
	struct path path;

	if (kern_path(LPM_DEVICE, 0, &path))
		return false;
	path_put(&path);
	return true;
}

static int ps3_open(perf_irq_t interrupt)
{
	typeof(ps3_lpm_open) *open_lpm = symbol_get(ps3_lpm_open);
	int ret;

	if (!open_lpm) {
		pr_err_once("perfmon: the PMU needs ps3-lpm, which has been removed\n");
		return -ENODEV;
	}
	close_lpm = FIND(ps3_lpm_close);
	set_signal = FIND(ps3_set_signal);
	ps3.thread_of = FIND(ps3_get_hw_thread_id);
	ps3.read_counter = FIND(ps3_read_phys_ctr);
	ps3.write_counter = FIND(ps3_write_phys_ctr);
	ps3.write_control = FIND(ps3_write_pm07_control);
	ps3.write_register = FIND(ps3_write_pm);
	ps3.enable = FIND(ps3_enable_pm);
	ps3.disable = FIND(ps3_disable_pm);
	ps3.disable_interrupts = FIND(ps3_disable_pm_interrupts);

	ret = open_lpm(PS3_LPM_TB_TYPE_NONE, NULL, 0);
	if (ret) {
		pr_err_once("perfmon: ps3-lpm cannot open the PMU: error %d\n", ret);
		symbol_put(ps3_lpm_open);
	}
	return ret;
}

static void ps3_close(void)
{
	close_lpm();
	symbol_put(ps3_lpm_open);
}

static u32 ps3_chip_of(int cpu)
{
	return 0;
}

static int ps3_route(u32 cpu, const struct cell_signal *signals, unsigned int count)
{
	int ret = set_signal(0, 0, 0, 0);

	for (; count && !ret; count--, signals++)
		ret = set_signal(signals->group, signals->bit, signals->sub_unit, BIT(signals->word));
	return ret;
}

/* ps3-lpm drops each write to the interrupt mask, and connects no handler. */
static struct cell_hw ps3 = {
	.is_guest = true,
	.open = ps3_open,
	.close = ps3_close,
	.chip_of = ps3_chip_of,
	.route = ps3_route,
};

static const struct cell_hw *__init find_ps3(void)
{
	request_module("ps3-lpm");
	if (has_lpm_device())
		return &ps3;
	pr_notice("perfmon: the PMU needs ps3-lpm, and the hypervisor's permission to use it\n");
	return NULL;
}
#else
#define find_ps3()	NULL
#endif

const struct cell_hw *__init perfmon_cell_find_hw(void)
{
	if (!pvr_version_is(PVR_BE))
		return NULL;
	if (firmware_has_feature(FW_FEATURE_PS3_LV1))
		return find_ps3();
	return find_blade();
}
