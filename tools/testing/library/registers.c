// SPDX-License-Identifier: GPL-2.0
/* libperfmon at the register level, and its sentences */
#include <fcntl.h>
#include <linux/perf_event.h>

#include "test.h"

#define ROUNDS		2000
#define ADDRESS		(1ULL << PERFMON_GENERIC_ADDRESS)

static struct perfmon *pm;
static volatile unsigned int signals, wrong_addresses;
static volatile unsigned long next_address;

static int program_page_faults(void)
{
	struct perfmon_pmc pmcs[] = {
		{ .num = PERFMON_GENERIC_CONTROL(0),
		  .value = PERFMON_GENERIC_SOFTWARE | PERFMON_GENERIC_USER },
		{ .num = PERFMON_GENERIC_CONFIG(0), .value = PERF_COUNT_SW_PAGE_FAULTS },
	};

	pm = perfmon_create(&(struct perfmon_create){ .model = "generic" });
	return pm ? perfmon_ioctl(pm, PERFMON_IOC_WRITE_PMCS, pmcs, 2) : -1;
}

/* Like the handlers that stopped at 31, it never reads a message. */
static void restart(int number)
{
	uint64_t address = 0;

	signals++;
	wrong_addresses += perfmon_read_pmds(pm, 0, ADDRESS, &address) || address != next_address;
	perfmon_ioctl(pm, PERFMON_IOC_RESTART, NULL, 0);
}

TEST(a_handler_sees_every_overflow_and_its_address)
{
	struct perfmon_pmd pmd = {
		.flags = PERFMON_PMD_NOTIFY,
		.value = -1,
		.long_reset = -1,
		.smpl_pmds = ADDRESS,
	};
	struct f_owner_ex owner = { F_OWNER_TID, gettid() };
	struct perfmon_status status = {};

	ASSERT_OK(program_page_faults());
	ASSERT_OK(perfmon_ioctl(pm, PERFMON_IOC_WRITE_PMDS, &pmd, 1));
	ASSERT_OK(perfmon_ioctl(pm, PERFMON_IOC_LOAD, &(struct perfmon_load){}, 1));
	signal(SIGIO, restart);
	ASSERT_EQ(0, fcntl(perfmon_fd(pm), F_SETOWN_EX, &owner));
	ASSERT_EQ(0, fcntl(perfmon_fd(pm), F_SETFL, O_ASYNC));
	settle();
	raise(SIGIO);
	signals = 0;
	wrong_addresses = 0;

	perfmon_start(pm);
	for (int i = 0; i < ROUNDS; i++) {
		next_address = fresh_page(0);
		touch_pages(1);
	}
	perfmon_stop(pm);
	ASSERT_OK(perfmon_ioctl(pm, PERFMON_IOC_STATUS, &status, 1));
	EXPECT_FAULTS(ROUNDS, signals);
	EXPECT_EQ(signals, status.overflows);
	EXPECT_FAULTS(0, wrong_addresses);
	EXPECT_GT(status.merged, ROUNDS - 32);
	perfmon_close(pm);
}

TEST(a_pmc_number_in_reset_pmds_is_named)
{
	struct perfmon_pmd pmds[] = { { .num = 0 }, { .num = 4, .reset_pmds = 1 << 10 } };
	uint64_t value;

	ASSERT_OK(program_page_faults());
	EXPECT_EQ(-1, perfmon_ioctl(pm, PERFMON_IOC_WRITE_PMDS, pmds, 2));
	EXPECT_EQ(EINVAL, errno);
	EXPECT_STREQ("WRITE_PMDS, element 1, PMD4, field reset_pmds: the PMU model has no PMD10",
		     perfmon_errmsg());
	EXPECT_EQ(PERFMON_E_NO_PMD, perfmon_last_error()->reason);

	EXPECT_EQ(-1, perfmon_read_pmds(pm, 3, 1, &value));
	EXPECT_SAYS("the context has no set 3");
	EXPECT_EQ(-1, perfmon_read(pm, &value, 1));
	EXPECT_SAYS("no named events");
	EXPECT_EQ(-1, perfmon_drain(pm, NULL, NULL));
	EXPECT_SAYS("does not sample");
	EXPECT_EQ(-1, perfmon_ioctl(pm, PERFMON_IOC(200), NULL, 0));
	EXPECT_EQ(ENOTTY, errno);
	perfmon_close(pm);

	EXPECT_EQ(NULL, perfmon_create(&(struct perfmon_create){ .model = "z80" }));
	EXPECT_SAYS("no such PMU model");
}

TEST(every_reason_and_field_has_words)
{
	struct perfmon_error error = { .index = 1023, .reg = 63, .set = 65535, .value = -1 };
	char text[256];

	for (error.reason = 0; error.reason <= PERFMON_NR_REASONS; error.reason++) {
		for (error.field = 1; error.field < PERFMON_NR_FIELDS; error.field++) {
			ASSERT_LT(perfmon_explain(text, sizeof(text), PERFMON_IOC_WRITE_PMDS, &error),
				  sizeof(text));
			ASSERT_NE(NULL, strstr(text, "element 1023, PMD63 of set 65535, field "));
			ASSERT_EQ(error.reason == PERFMON_NR_REASONS, !!strstr(text, "newer than"))
				TH_LOG("%s", text);
		}
	}
	EXPECT_GT(perfmon_explain(text, 8, PERFMON_IOC_CREATE_SETS, &error), 8);
	EXPECT_STREQ("CREATE_", text);
	EXPECT_GT(perfmon_explain(NULL, 0, 0, &error), 8);
}

TEST_HARNESS_MAIN
