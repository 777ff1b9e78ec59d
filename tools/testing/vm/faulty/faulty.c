// SPDX-License-Identifier: GPL-2.0
/*
 * Commits the fault that is written to its parameter, to prove that the runner
 * and the debug kernels notice each one.
 */

#include <linux/module.h>
#include <linux/slab.h>
#include <linux/string.h>

static DEFINE_SPINLOCK(lock);

static void warn(void)
{
	WARN_ON(1);
}

static void oops(void)
{
	int *nowhere = NULL;

	OPTIMIZER_HIDE_VAR(nowhere);
	WRITE_ONCE(*nowhere, 1);
}

static void pin(void)
{
	__module_get(THIS_MODULE);
}

static void leak(void)
{
	int i;

	/* A stale copy on some stack may hide one, but not all. */
	for (i = 0; i < 16; i++) {
		void *lost = kzalloc(200, GFP_KERNEL);

		OPTIMIZER_HIDE_VAR(lost);
	}
}

static void overrun(void)
{
	char *bytes = kmalloc(8, GFP_KERNEL);

	OPTIMIZER_HIDE_VAR(bytes);
	WRITE_ONCE(bytes[8], 1);
	kfree(bytes);
}

static void shift(void)
{
	int bits = 40;

	OPTIMIZER_HIDE_VAR(bits);
	pr_info("%d\n", 1 << bits);
}

static void atomic_sleep(void)
{
	spin_lock(&lock);
	might_sleep();
	spin_unlock(&lock);
}

static const struct {
	const char *name;
	void (*commit)(void);
} faults[] = {
	{ "warn", warn },
	{ "oops", oops },
	{ "pin", pin },
	{ "leak", leak },
	{ "overrun", overrun },
	{ "shift", shift },
	{ "atomic-sleep", atomic_sleep },
};

static int fault_set(const char *name, const struct kernel_param *param)
{
	int i;

	for (i = 0; i < ARRAY_SIZE(faults); i++) {
		if (sysfs_streq(name, faults[i].name)) {
			faults[i].commit();
			return 0;
		}
	}
	return -EINVAL;
}

static const struct kernel_param_ops fault_ops = { .set = fault_set };
module_param_cb(fault, &fault_ops, NULL, 0200);

MODULE_DESCRIPTION("Faults on demand, to test the guest runner");
MODULE_LICENSE("GPL");
