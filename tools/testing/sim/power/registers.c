// SPDX-License-Identifier: GPL-2.0
/*
 * QEMU's POWER PMU never fills the registers that hold a sample's addresses,
 * and hides part of MMCR0 from user level. Each parameter here reads or writes
 * one of them, on the caller's CPU.
 */
#include <linux/kstrtox.h>
#include <linux/module.h>
#include <linux/sysfs.h>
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
REGISTER(mmcr3, SPRN_MMCR3);	/* POWER10 */

MODULE_DESCRIPTION("What QEMU leaves out of POWER's PMU, for perfmon's tests");
MODULE_LICENSE("GPL");
