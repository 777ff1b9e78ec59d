// SPDX-License-Identifier: GPL-2.0
/* The old interfaces' messages, and the rules on which they differ */
#include <pthread.h>

#include "test.h"

#define COOKIE	0x1234abcd

PMU_FIXTURE(dialect, true);

/* Old programs have these offsets compiled in. */
_Static_assert(sizeof(struct perfmon_v20_msg) == 56, "");
_Static_assert(offsetof(struct perfmon_v20_msg, pmds) == 8, "");
_Static_assert(sizeof(struct perfmon_v28_msg) == 64, "");
_Static_assert(offsetof(struct perfmon_v28_msg, pmds) == 24, "");

TEST_F(dialect, v20_messages)
{
	struct perfmon_v20_msg msg[2], overflow = { PERFMON_MSG_OVERFLOW, COOKIE, { REG(FIRST) } };
	int fd = counting(.dialect = PERFMON_DIALECT_V20, .cookie = COOKIE);
	struct worker other = worker_spawn();

	sample_every(fd, 2, .flags = PERFMON_PMD_NOTIFY);
	must(write_pmd(fd, .num = SECOND, .value = period(2)));
	load_and_start(fd, other.pid);
	worker_call(other, work, 3);
	worker_exit(other);

	memset(msg, 0xff, sizeof(msg));
	ASSERT_EQ(sizeof(msg[0]), (size_t)read(fd, msg, sizeof(msg)));
	EXPECT_EQ(0, memcmp(msg, &overflow, sizeof(overflow)));
	ASSERT_EQ(sizeof(msg[0]), (size_t)read(fd, msg, sizeof(msg[0])));
	EXPECT_IS(msg[0].type, PERFMON_MSG_END);
	EXPECT_IS(msg[0].cookie, COOKIE);
}

static pid_t thread_id;

static void *monitor_self_and_exit(void *fd)
{
	thread_id = gettid();
	pin(0, 1);
	settle();
	load_and_start((long)fd, SELF);
	work(3);
	return NULL;
}

static void run_in_a_thread(long fd)
{
	pthread_t thread;

	require(!pthread_create(&thread, NULL, monitor_self_and_exit, (void *)fd));
	pthread_join(thread, NULL);
	require(eventually(pm_status(fd).state == PERFMON_STATE_UNLOADED));
}

/* In a second thread, so that the process id and the thread id differ */
TEST_F(dialect, v28_overflow_message)
{
	int fd = counting(.dialect = PERFMON_DIALECT_V28);
	struct perfmon_v28_msg msg;

	sample_every(fd, 2, .flags = PERFMON_PMD_NOTIFY);
	run_in_a_thread(fd);
	memset(&msg, 0xff, sizeof(msg));
	ASSERT_EQ(sizeof(msg), (size_t)read(fd, &msg, sizeof(msg)));
	EXPECT_IS(msg.type, PERFMON_MSG_OVERFLOW);
	EXPECT_IS(msg.pid, getpid());
	EXPECT_IS(msg.tid, thread_id);
	EXPECT_IS(msg.set, 0);
	EXPECT_IS(msg.cpu, 1);
	EXPECT_TRUE(is_oracle_ip(msg.ip));
	EXPECT_IS(msg.pmds[0], REG(FIRST));
	EXPECT_IS(msg.pmds[1] | msg.pmds[2] | msg.pmds[3] | msg.pmds[4], 0);
}

TEST_F(dialect, v28_end_message)
{
	int fd = counting(.dialect = PERFMON_DIALECT_V28);
	struct worker other = worker_spawn();
	struct perfmon_v28_msg msg;

	load_and_start(fd, other.pid);
	worker_exit(other);
	ASSERT_EQ(sizeof(msg), (size_t)read(fd, &msg, sizeof(msg)));
	EXPECT_IS(msg.type, PERFMON_MSG_END);
}

TEST_F(dialect, only_v28_sends_no_end_for_self_monitoring)
{
	for (int dialect = PERFMON_DIALECT_NATIVE; dialect <= PERFMON_DIALECT_V28; dialect++) {
		int fd = counting(.dialect = dialect);

		run_in_a_thread(fd);
		EXPECT_IS(pm_poll(fd, 0), dialect != PERFMON_DIALECT_V28);
	}
}

TEST_F(dialect, only_v28_masks_without_notify)
{
	for (int dialect = PERFMON_DIALECT_NATIVE; dialect <= PERFMON_DIALECT_V28; dialect++) {
		bool masks = dialect == PERFMON_DIALECT_V28;
		int fd = counting(.dialect = dialect);

		sample_every(fd, 3);
		load_and_start(fd, SELF);
		work(10);
		EXPECT_IS(pm_status(fd).why, masks ? PERFMON_WHY_MASKED : 0);
		EXPECT_WORK(pm_value(fd, SECOND), masks ? 3 : 10);
		EXPECT_FALSE(pm_poll(fd, 0));
		close(fd);
	}
}

TEST_F(dialect, only_v28_resets_a_pmd_written_while_masked)
{
	for (int dialect = PERFMON_DIALECT_NATIVE; dialect <= PERFMON_DIALECT_V28; dialect++) {
		int fd = counting(.dialect = dialect);

		sample_every(fd, 2, .flags = PERFMON_PMD_NOTIFY, .reset_pmds = REG(SECOND));
		must(pm_load(fd, SELF, 0));
		measure(fd, 3);
		must(write_pmd(fd, .num = SECOND, .value = 111, .long_reset = 222));
		must(pm_restart(fd));
		EXPECT_IS(pm_value(fd, SECOND), dialect == PERFMON_DIALECT_V28 ? 222 : 111);
		EXPECT_IS(pm_value(fd, FIRST), period(2));
		close(fd);
	}
}

TEST_F(dialect, old_ones_ignore_reserved_pmc_bits)
{
	for (int dialect = PERFMON_DIALECT_V20; dialect <= PERFMON_DIALECT_V28; dialect++) {
		struct pmu_request request = { pmu->event, 1, LEVEL_USER };
		struct perfmon_pmc pmcs[PMU_MAX_PMCS];
		unsigned int count = pmu->encode(&request, pmcs);
		int fd = context(.dialect = dialect);

		for (unsigned int i = 0; i < count; i++)
			if (pmcs[i].num == pmu->control_pmc)
				pmcs[i].value |= pmu->forbidden_bit;
		EXPECT_OK(pm_call(fd, PERFMON_IOC_WRITE_PMCS, pmcs, count));
		must(pm_load(fd, SELF, 0));
		measure(fd, 5);
		EXPECT_WORK(pm_value(fd, FIRST), 5);
		close(fd);
	}
}

TEST_HARNESS_MAIN
