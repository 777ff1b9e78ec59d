// SPDX-License-Identifier: GPL-2.0
/* The old interfaces' messages, and the rules on which they differ */
#include <linux/perf_event.h>
#include <pthread.h>
#include <sys/wait.h>

#include "test.h"

#define COOKIE	0x1234abcd

PMU_FIXTURE(dialect, true);

#define for_each_old_dialect(dialect) \
	for (int dialect = PERFMON_DIALECT_V20; dialect <= PERFMON_DIALECT_V28; dialect++)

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

static int linear_context(enum perfmon_dialect dialect)
{
	return counting(.dialect = dialect, .format = PERFMON_FORMAT_V28, .buffer_size = 2000);
}

/* pfmon does this at each exec and dlopen, and later skips the entries that it has seen. */
TEST_F(dialect, only_v28_keeps_the_buffer_at_an_early_restart)
{
	for (int dialect = PERFMON_DIALECT_NATIVE; dialect <= PERFMON_DIALECT_V28; dialect++) {
		bool keeps = dialect == PERFMON_DIALECT_V28;
		int fd = linear_context(dialect);
		const struct perfmon_v28_header *header = pm_map(fd);

		sample_every(fd, 3, .flags = PERFMON_PMD_NOTIFY);
		must(pm_load(fd, SELF, 0));
		measure(fd, 7);
		if (keeps)
			EXPECT_REFUSED(pm_restart(fd), NOT_MASKED);
		else
			EXPECT_OK(pm_restart(fd));
		EXPECT_IS(header->count, keeps ? 2 : 0);
		measure(fd, 3);
		EXPECT_IS(header->count, keeps ? 3 : 1);
		must(pm_unload(fd));
	}
}

/* A program that asks for no notification wants the first bufferful, and no more. */
TEST_F(dialect, v28_restarts_once_for_each_notification)
{
	int fd = linear_context(PERFMON_DIALECT_V28);
	const struct perfmon_v28_header *header = pm_map(fd);
	__u64 capacity = pm_status(fd).capacity;

	sample_every(fd, 1, .flags = PERFMON_PMD_NOTIFY);
	must(pm_load(fd, SELF, 0));
	measure(fd, capacity + 2);
	EXPECT_OK(pm_restart(fd));
	EXPECT_IS(header->count, 0);
	EXPECT_REFUSED(pm_restart(fd), NOT_MASKED);

	sample_every(fd, 1);
	measure(fd, capacity + 2);
	EXPECT_REFUSED(pm_restart(fd), NOT_MASKED);
	EXPECT_IS(header->count, capacity);
	EXPECT_IS(pm_status(fd).state, PERFMON_STATE_MASKED);
}

/* A monitor with one thread stops its target in order to detach, and waits for that. */
TEST_F(dialect, old_ones_let_a_blocked_thread_be_stopped)
{
	for_each_old_dialect(dialect) {
		int fd = counting(.dialect = dialect, .flags = PERFMON_CTX_BLOCK);
		struct worker other = worker_spawn();

		sample_every(fd, 4, .flags = PERFMON_PMD_NOTIFY);
		load_and_start(fd, other.pid);
		worker_begin(other, work, 6);
		require(pm_poll(fd, PATIENCE_MS));
		require(eventually(process_state(other.pid) != 'R'));
		EXPECT_FALSE(worker_is_done(other));

		must(kill(other.pid, SIGSTOP));
		ASSERT_TRUE(eventually(waitpid(other.pid, NULL, WUNTRACED | WNOHANG) == other.pid));

		/* Unlike the original's, the context still works afterwards. */
		must(pm_restart(fd));
		must(kill(other.pid, SIGCONT));
		worker_result(other);
		EXPECT_WORK(pm_value(fd, SECOND), 6);
		close(fd);
		worker_exit(other);
	}
}

static int handler_fd;
static volatile int restarts;

static void restart_in_handler(int signal, siginfo_t *info, void *state)
{
	restarts += !pm_restart(handler_fd);
}

TEST_F(dialect, only_v28_lets_a_thread_block_itself)
{
	int fd = counting(.dialect = PERFMON_DIALECT_V20, .flags = PERFMON_CTX_BLOCK);

	EXPECT_REFUSED(pm_load(fd, SELF, 0), BLOCK_SELF);

	handler_fd = fd = counting(.dialect = PERFMON_DIALECT_V28, .flags = PERFMON_CTX_BLOCK);
	on_signal(SIGIO, restart_in_handler);
	must(fcntl(fd, F_SETOWN, getpid()) ?: fcntl(fd, F_SETFL, O_ASYNC));
	sample_every(fd, 10, .flags = PERFMON_PMD_NOTIFY);
	ASSERT_EQ(0, pm_load(fd, SELF, 0));
	measure(fd, 35);
	EXPECT_IS(restarts, 3);
}

/* v2.0 queued 31 and v2.8 queued 8. A program may read as many as it had signals. */
TEST_F(dialect, old_ones_keep_31_unread_messages)
{
	for_each_old_dialect(dialect) {
		int fd = counting(.dialect = dialect), messages = 0;
		struct perfmon_v28_msg msg;

		sample_every(fd, 1, .flags = PERFMON_PMD_NOTIFY);
		must(pm_load(fd, SELF, 0));
		for (int i = 0; i < 33; i++) {
			measure(fd, 2);
			must(pm_restart(fd));
		}
		while (pm_poll(fd, 0) && read(fd, &msg, sizeof(msg)) > 0)
			messages++;
		EXPECT_IS(messages, 31);
		close(fd);
	}
}

/* What an earlier load leaves in a context. The counters are the generic model's. */
PMU_FIXTURE(leftover, is_model("generic"));

static void write_counter(int fd, __u16 set, int counter, __u64 control, __u64 config)
{
	must(pm_write_pmc(fd, set, PERFMON_GENERIC_CONTROL(counter), control | PERFMON_GENERIC_USER));
	must(pm_write_pmc(fd, set, PERFMON_GENERIC_CONFIG(counter), config));
}

static void write_good(int fd, __u16 set, int counter)
{
	write_counter(fd, set, counter, PERFMON_GENERIC_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS);
}

static void write_bad(int fd, __u16 set, int counter)
{
	write_counter(fd, set, counter, PERFMON_GENERIC_SOFTWARE, 999);
}

static int try_read(int fd, __u16 set, __u16 num)
{
	return pm_call(fd, PERFMON_IOC_READ_PMDS, &(struct perfmon_reading){ num, set }, 1);
}

TEST_F(leftover, is_dropped_and_cannot_be_read)
{
	for_each_old_dialect(dialect) {
		int fd = context(.dialect = dialect);

		write_good(fd, 0, 0);
		write_bad(fd, 0, 1);
		write_good(fd, 0, 2);
		write_counter(fd, 0, 3, PERFMON_GENERIC_BREAKPOINT, 0);
		for (int again = 0; again < 2; again++)
			EXPECT_REFUSED(pm_load(fd, SELF, 0), NO_EVENT);

		write_good(fd, 0, 0);
		for (int round = 1; round <= 2; round++) {
			ASSERT_EQ(0, pm_load(fd, SELF, 0));
			write_good(fd, 0, 0);
			measure(fd, 5);
			must(pm_unload(fd));
			EXPECT_WORK(pm_value(fd, 0), 5 * round);
			EXPECT_WORK(pm_value(fd, 2), 5 * round);
			EXPECT_REFUSED(try_read(fd, 0, 1), NO_EVENT);
			EXPECT_REFUSED(try_read(fd, 0, 3), NO_EVENT);
		}
		close(fd);
	}
}

TEST_F(leftover, is_none_once_written_again)
{
	int fd = context(.dialect = PERFMON_DIALECT_V28);

	write_bad(fd, 0, 1);
	EXPECT_REFUSED(pm_load(fd, SELF, 0), NO_EVENT);
	write_good(fd, 0, 0);
	ASSERT_EQ(0, pm_load(fd, SELF, 0) ?: pm_unload(fd));

	write_bad(fd, 0, 1);
	EXPECT_REFUSED(pm_load(fd, SELF, 0), NO_EVENT);
	write_good(fd, 0, 1);
	ASSERT_EQ(0, pm_load(fd, SELF, 0));
	measure(fd, 5);
	EXPECT_WORK(pm_value(fd, 1), 5);
}

TEST_F(leftover, stands_in_the_native_dialect)
{
	int fd = context();

	write_bad(fd, 0, 1);
	EXPECT_REFUSED(pm_load(fd, SELF, 0), NO_EVENT);
	write_good(fd, 0, 0);
	EXPECT_REFUSED(pm_load(fd, SELF, 0), NO_EVENT);
}

TEST_F(leftover, stands_if_samples_would_show_it)
{
	int fd = context(.dialect = PERFMON_DIALECT_V28);

	write_bad(fd, 0, 1);
	EXPECT_REFUSED(pm_load(fd, SELF, 0), NO_EVENT);
	write_good(fd, 0, 0);
	must(write_pmd(fd, .num = 0, .smpl_pmds = REG(1)));
	EXPECT_REFUSED(pm_load(fd, SELF, 0), NO_EVENT);
}

#ifdef __x86_64__
/* There are four breakpoints. It is the fifth that is refused, and it is not the leftover. */
TEST_F(leftover, makes_room)
{
	const __u64 watch = PERFMON_GENERIC_BREAKPOINT | PERFMON_GENERIC_BP_WRITE |
			    PERFMON_GENERIC_BP_LEN(8);
	int fd = context(.dialect = PERFMON_DIALECT_V28);
	static volatile __u64 words[5];

	for (int i = 0; i < 5; i++)
		write_counter(fd, 0, i, watch, (uintptr_t)&words[i]);
	EXPECT_REFUSED(pm_load(fd, SELF, 0), NO_COUNTER);
	write_counter(fd, 0, 4, watch, (uintptr_t)&words[4]);
	ASSERT_EQ(0, pm_load(fd, SELF, PERFMON_LOAD_START));
	words[4] = 1;
	EXPECT_IS(pm_value(fd, 4), 1);
	EXPECT_REFUSED(try_read(fd, 0, 0), NO_EVENT);
}
#endif

TEST_F(leftover, in_another_set)
{
	int fd = context(.dialect = PERFMON_DIALECT_V28);

	must(pm_create_set(fd, 1, 0, 0));
	write_good(fd, 1, 0);
	write_bad(fd, 1, 1);
	EXPECT_REFUSED(pm_load(fd, SELF, 0), NO_EVENT);
	write_good(fd, 0, 0);
	ASSERT_EQ(0, pm_load(fd, SELF, 0) ?: pm_start_set(fd, 1));
	work(5);
	must(pm_stop(fd));
	EXPECT_WORK(pm_reading(fd, 1, 0).value, 5);
	EXPECT_REFUSED(try_read(fd, 1, 1), NO_EVENT);
}

/* PAPI, refused three sets, goes on with two. It scales by the turns of those two. */
TEST_F(leftover, sets_take_no_turns)
{
	int fd = context(.dialect = PERFMON_DIALECT_V28);

	for (int set = 0; set < 3; set++) {
		must(pm_create_set(fd, set, PERFMON_SET_SWITCH_TIME, MSEC));
		write_good(fd, set, 0);
	}
	write_bad(fd, 0, 1);
	EXPECT_REFUSED(pm_load(fd, SELF, 0), NO_EVENT);
	write_good(fd, 0, 0);
	write_good(fd, 1, 0);
	ASSERT_EQ(0, pm_load(fd, SELF, 0));
	EXPECT_IS(pm_status(fd).nr_sets, 2);
	EXPECT_REFUSED(try_read(fd, 2, 0), NO_SET);

	/* After a load that went well, the program knows its sets. */
	must(pm_unload(fd));
	write_good(fd, 0, 0);
	ASSERT_EQ(0, pm_load(fd, SELF, 0));
	EXPECT_IS(pm_status(fd).nr_sets, 2);
}

TEST_HARNESS_MAIN
