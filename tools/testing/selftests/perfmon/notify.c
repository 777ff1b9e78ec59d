// SPDX-License-Identifier: GPL-2.0
/* Messages, poll() and signals */
#include <pthread.h>
#include <sys/epoll.h>

#include "test.h"

#define QUEUE_LENGTH	7

PMU_FIXTURE(notify, true);

static __thread volatile long signals, strangers;
static __thread int my_fd;
static bool handler_reads;

static void restart_handler(int signal, siginfo_t *info, void *context)
{
	signals++;
	strangers += info->si_fd != my_fd;
	if (handler_reads)
		require(pm_message(info->si_fd).type == PERFMON_MSG_OVERFLOW);
	must(pm_restart(info->si_fd));
}

static int notifying(int fd, int units)
{
	sample_every(fd, units, .flags = PERFMON_PMD_NOTIFY);
	return fd;
}

static void restart_on_signal(int fd)
{
	my_fd = fd;
	on_signal(SIGIO, restart_handler);
	pm_signal_me(fd, SIGIO);
}

static void overflow_and_restart(int fd, int times)
{
	while (times--) {
		work(2);
		must(pm_restart(fd));
	}
}

TEST_F(notify, message_says_where)
{
	int fd = notifying(counting(), 3);
	struct perfmon_msg msg;

	pin(0, 1);
	load_and_start(fd, SELF);
	work(2);
	EXPECT_FALSE(pm_poll(fd, 0));
	work(2);
	ASSERT_TRUE(pm_poll(fd, 0));
	msg = pm_message(fd);
	EXPECT_IS(msg.type, PERFMON_MSG_OVERFLOW);
	EXPECT_IS(msg.pid, getpid());
	EXPECT_IS(msg.tid, gettid());
	EXPECT_IS(msg.cpu, 1);
	EXPECT_IS(msg.set, 0);
	EXPECT_IS(msg.pmds, REG(FIRST));
	EXPECT_IS(msg.merged, 0);
	EXPECT_TRUE(is_oracle_ip(msg.ip));
	EXPECT_FALSE(pm_poll(fd, 0));
}

TEST_F(notify, failed_read_keeps_the_message)
{
	int fd = notifying(counting(), 1);
	char *forbidden = mmap(NULL, 4096, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	struct perfmon_msg msg;

	must(fcntl(fd, F_SETFL, O_NONBLOCK));
	EXPECT_IS(read(fd, &msg, sizeof(msg)) < 0 ? errno : 0, EAGAIN);
	load_and_start(fd, SELF);
	work(2);
	EXPECT_IS(read(fd, &msg, sizeof(msg) - 1) < 0 ? errno : 0, EINVAL);
	EXPECT_IS(read(fd, forbidden, sizeof(msg)) < 0 ? errno : 0, EFAULT);
	EXPECT_IS(read(fd, &msg, sizeof(msg)), sizeof(msg));
}

static long work_once_parent_sleeps(long units)
{
	require(eventually(process_state(getppid()) == 'S'));
	return work(units);
}

TEST_F(notify, sleeping_readers_wake)
{
	struct epoll_event event = { .events = EPOLLIN };
	struct worker other = worker_spawn();
	int fd = notifying(counting(), 50);
	int epoll = epoll_create1(0);

	must(epoll_ctl(epoll, EPOLL_CTL_ADD, fd, &event));
	load_and_start(fd, other.pid);
	for (int way = 0; way < 3; way++) {
		worker_begin(other, work_once_parent_sleeps, 51);
		if (way == 1)
			EXPECT_TRUE(pm_poll(fd, PATIENCE_MS));
		if (way == 2)
			EXPECT_IS(epoll_wait(epoll, &event, 1, PATIENCE_MS), 1);
		EXPECT_IS(pm_message(fd).tid, other.pid);
		worker_result(other);
		must(pm_restart(fd));
	}
}

TEST_F(notify, signal_needs_no_buffer)
{
	int fd = notifying(counting(), 4);

	handler_reads = true;
	restart_on_signal(fd);
	load_and_start(fd, SELF);
	work(202);
	must(pm_stop(fd));
	EXPECT_OVERFLOWS(signals, 202, 4);
	EXPECT_IS(pm_status(fd).notifications, signals);
	EXPECT_IS(pm_status(fd).merged, 0);
	EXPECT_IS(strangers, 0);
}

TEST_F(notify, no_msg_only_signals)
{
	int fd = notifying(counting(.flags = PERFMON_CTX_NO_MSG), 4);

	restart_on_signal(fd);
	load_and_start(fd, SELF);
	work(42);
	must(pm_stop(fd));
	EXPECT_OVERFLOWS(signals, 42, 4);
	EXPECT_FALSE(pm_poll(fd, 0));
}

TEST_F(notify, unread_messages_are_merged_and_counted)
{
	int fd = notifying(counting(), 1);

	load_and_start(fd, SELF);
	overflow_and_restart(fd, 50);
	must(pm_stop(fd));
	EXPECT_IS(pm_status(fd).notifications, 50);
	EXPECT_IS(pm_status(fd).merged, 50 - QUEUE_LENGTH);
	EXPECT_IS(pm_message(fd).merged, 50 - QUEUE_LENGTH);
	for (int i = 1; i < QUEUE_LENGTH; i++) {
		ASSERT_TRUE(pm_poll(fd, 0));
		EXPECT_IS(pm_message(fd).merged, 0);
	}
	EXPECT_FALSE(pm_poll(fd, 0));
}

TEST_F(notify, load_empties_the_queue_and_keeps_the_tally)
{
	int fd = notifying(counting(), 1);

	load_and_start(fd, SELF);
	overflow_and_restart(fd, 50);
	must(pm_unload(fd));
	must(pm_load(fd, SELF, 0));
	EXPECT_FALSE(pm_poll(fd, 0));
	EXPECT_IS(pm_status(fd).merged, 50 - QUEUE_LENGTH);
}

TEST_F(notify, end_survives_a_full_queue)
{
	struct worker other = worker_spawn();
	int fd = notifying(counting(), 2);
	struct perfmon_msg msg = {};

	load_and_start(fd, other.pid);
	for (int i = 0; i < 40; i++) {
		worker_call(other, work, 3);
		must(pm_restart(fd));
	}
	must(pm_stop(fd));
	worker_exit(other);
	while (pm_poll(fd, 0))
		msg = pm_message(fd);
	EXPECT_IS(msg.type, PERFMON_MSG_END);
	EXPECT_IS(msg.end, PERFMON_END_EXIT);
}

TEST_F(notify, end_is_sent_despite_no_msg)
{
	struct timespec patience = { PATIENCE_MS / 1000 };
	struct worker other = worker_spawn();
	int fd = counting(.flags = PERFMON_CTX_NO_MSG);
	sigset_t sigio;

	sigemptyset(&sigio);
	sigaddset(&sigio, SIGIO);
	sigprocmask(SIG_BLOCK, &sigio, NULL);
	pm_signal_me(fd, SIGIO);
	load_and_start(fd, other.pid);
	worker_exit(other);
	EXPECT_IS(sigtimedwait(&sigio, NULL, &patience), SIGIO);
	EXPECT_IS(pm_message(fd).type, PERFMON_MSG_END);
}

static void *sample_self(void *arg)
{
	struct __test_metadata *_metadata = arg;
	int fd = notifying(counting(), 4);

	pin(0, gettid() % 2);
	settle();
	restart_on_signal(fd);
	load_and_start(fd, SELF);
	work(102);
	must(pm_unload(fd));
	EXPECT_OVERFLOWS(signals, 102, 4);
	EXPECT_IS(strangers, 0);
	return NULL;
}

TEST_F(notify, signal_reaches_the_owning_thread)
{
	pthread_t threads[4];

	on_signal(SIGIO, restart_handler);
	for (size_t i = 0; i < ARRAY_SIZE(threads); i++)
		require(!pthread_create(&threads[i], NULL, sample_self, _metadata));
	for (size_t i = 0; i < ARRAY_SIZE(threads); i++)
		pthread_join(threads[i], NULL);
	EXPECT_IS(signals, 0);
}

/* Long runs; "-F endurance" leaves them out. */
PMU_FIXTURE(endurance, true);

#define ROUNDS		100000
#define SHORT_PERIOD	200000	/* instructions */

/*
 * Each notification is a buffer of one sample that has filled. The handler
 * reads its messages in the second half only.
 */
TEST_F_TIMEOUT(endurance, no_ceiling_on_notifications, 3000)
{
	struct perfmon_create create = { .format = PERFMON_FORMAT_V20 };
	__u64 every = is_exact() ? -2 : -SHORT_PERIOD;
	const struct perfmon_v20_header *header;
	struct perfmon_status status;
	int fd = pm_open();

	hog_spawn(0);
	pmu_name(pmu, &create);
	require(pm_call(fd, PERFMON_IOC_CREATE, &create, 1) < 0);
	create.buffer_size = pm_error.value;
	must(pm_call(fd, PERFMON_IOC_CREATE, &create, 1));
	must(program(fd, 0, 1));
	must(write_pmd(fd, .num = FIRST, .flags = PERFMON_PMD_NOTIFY, .value = every,
		       .long_reset = every, .short_reset = every));
	header = pm_map(fd);
	restart_on_signal(fd);

	load_and_start(fd, SELF);
	for (long laps = 0; signals < ROUNDS && laps < 4 * ROUNDS; laps++) {
		handler_reads = signals > ROUNDS / 2;
		if (is_exact())
			touch_pages(2);
		else
			spin(SHORT_PERIOD);
	}
	must(pm_stop(fd));

	status = pm_status(fd);
	EXPECT_GE(signals, ROUNDS);
	EXPECT_IS(header->overflows, signals);
	EXPECT_IS(status.notifications, signals);
	EXPECT_IS(status.overflows - status.skipped, signals);
	EXPECT_RANGE(status.merged, ROUNDS / 2 - QUEUE_LENGTH, ROUNDS / 2 + QUEUE_LENGTH);
	TH_LOG("%ju overflows, %ld signals", (uintmax_t)status.overflows, signals);
}

TEST_HARNESS_MAIN
