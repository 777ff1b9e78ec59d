// SPDX-License-Identifier: GPL-2.0
/* Kernel lockdown. Only a reboot undoes it, so this runs last. */
#include "test.h"

#define LOCKDOWN	"/sys/kernel/security/lockdown"

PMU_FIXTURE(lockdown, true);

static int program_levels(int fd, unsigned int levels)
{
	return pmu_program(pmu, fd, (struct pmu_request){ pmu->event, 1, levels });
}

static bool is_locked_down(void)
{
	return strstr(read_file(LOCKDOWN), "[confidentiality]");
}

TEST_F(lockdown, forbids_the_kernel_level_to_root)
{
	int early[8], count = 0, fd = context();

	if (!access("/sys/kernel/debug/kmemleak", F_OK))
		SKIP(return, "a lockdown would shut out the leak scan that follows");

	/* Whichever model comes first tries the contexts that were ready beforehand. */
	if (!is_locked_down()) {
		for (const struct pmu *each = pmu_next(NULL); each; each = pmu_next(each)) {
			early[count] = pmu_create(each, (struct perfmon_create){});
			must(pmu_program(each, early[count++],
					 (struct pmu_request){ each->event, 1, LEVEL_KERNEL }));
		}
		must(write_file(LOCKDOWN, "confidentiality"));
	}
	while (count--)
		EXPECT_REFUSED(pm_load(early[count], SELF, 0), LOCKDOWN);
	EXPECT_REFUSED(program_levels(fd, LEVEL_USER | LEVEL_KERNEL), LOCKDOWN);

	EXPECT_OK(program_levels(fd, LEVEL_USER));
	must(pm_load(fd, SELF, 0));
	measure(fd, 5);
	EXPECT_WORK(pm_value(fd, FIRST), 5);
}

TEST_HARNESS_MAIN
