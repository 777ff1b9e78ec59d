// SPDX-License-Identifier: GPL-2.0
/*
 * A source of NMIs that is not the PMU. Writing to "send" raises one on the caller's CPU,
 * and "unclaimed" counts those that no handler has taken for its own.
 */
#include <linux/delay.h>
#include <linux/module.h>
#include <asm/apic.h>
#include <asm/nmi.h>

static unsigned long unclaimed;
module_param(unclaimed, ulong, 0400);

static int send(const char *text, const struct kernel_param *param)
{
	apic->send_IPI(get_cpu(), NMI_VECTOR);
	udelay(100);
	put_cpu();
	return 0;
}
module_param_call(send, send, NULL, NULL, 0200);

static int count_unclaimed(unsigned int type, struct pt_regs *regs)
{
	unclaimed++;
	return NMI_HANDLED;
}

static int __init source_init(void)
{
	return register_nmi_handler(NMI_UNKNOWN, count_unclaimed, 0, KBUILD_MODNAME);
}
module_init(source_init);

static void __exit source_exit(void)
{
	unregister_nmi_handler(NMI_UNKNOWN, KBUILD_MODNAME);
}
module_exit(source_exit);

MODULE_DESCRIPTION("NMIs from elsewhere, for perfmon's tests");
MODULE_LICENSE("GPL");
