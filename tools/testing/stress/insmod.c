// SPDX-License-Identifier: GPL-2.0
/*
 * Each allocation of the module's initialisation fails once. The module must then
 * either be there whole, or have left nothing that keeps the next attempt out.
 */
#include <limits.h>
#include <sys/syscall.h>

#include "inject.h"
#include "stride.h"

#define MODULE		"/lib/modules/perfmon.ko"
#define DEVICE_CLASS	"/sys/class/misc/perfmon"

static bool exists(const char *path)
{
	return !access(path, F_OK);
}

static int last_pmd(void)
{
	int fd = pm_open(), last = 63 - __builtin_clzll(pm_features(fd).pmds);

	close(fd);
	return last;
}

static void remove_module(void)
{
	if (exists("/sys/module/perfmon"))
		require(eventually(!syscall(SYS_delete_module, "perfmon", O_NONBLOCK)));
}

static void restore(void)
{
	remove_module();
	require(!system("load-perfmon"));
}

/*
 * The loader's notifiers WARN when an allocation of their own fails, whatever the
 * module. A bad parameter ends a load just after them, and so counts their share.
 */
static int loaders_chances(int module)
{
	int control, left;
	long ret;

	remove_module();
	control = arm(INT_MAX);
	ret = syscall(SYS_finit_module, module, "direct=perhaps", 0);
	left = disarm(control);
	require(ret < 0);
	return INT_MAX - left;
}

PMU_FIXTURE_RESTORING(insmod, is_model("generic"), restore());

#undef TEST_TIMEOUT_DEFAULT
#define TEST_TIMEOUT_DEFAULT	3600

TEST_F(insmod, each_allocation_fails_once)
{
	int module = open(MODULE, O_RDONLY), refusals = 0, first, nth;
	char last_file[64];
	bool came;

	if (!exists(FAIL_NTH))
		SKIP(return, "needs a kernel with fault injection");
	let_everything_fail();
	sprintf(last_file, PERFMON_SYSFS "pmu_desc/pmd%d/width", last_pmd());
	first = loaders_chances(module);
	nth = first;

	do {
		int control;
		bool loaded;

		remove_module();
		nth += stride();
		control = arm(nth);
		loaded = !syscall(SYS_finit_module, module, "", 0);
		came = !disarm(control);

		refusals += !loaded;
		ASSERT_TRUE(loaded || came);
		ASSERT_EQ(loaded, exists(PERFMON_SYSFS));
		ASSERT_EQ(loaded, exists(last_file));
		ASSERT_EQ(loaded, exists(DEVICE_CLASS));
	} while (came);

	TH_LOG("chances %d to %d; %d refusals", first, nth, refusals);
	EXPECT_GT(refusals, 0);
}

TEST_HARNESS_MAIN
