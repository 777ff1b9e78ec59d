// SPDX-License-Identifier: GPL-2.0
/* Monitoring another thread, which never has to stop */
#include <pthread.h>

#include "test.h"

PMU_FIXTURE(attach, true);

TEST_F(attach, counts_the_target_only)
{
	struct worker other = worker_spawn();
	int fd = counting();

	load_and_start(fd, other.pid);
	for (int round = 0; round < 10; round++) {
		pin(other.pid, round % 2);
		worker_call(other, work, 3);
		work(2);
		EXPECT_WORK(pm_value(fd, FIRST), 3 * (round + 1));
	}
}

TEST_F(attach, final_when_wait_returns)
{
	for (int cpu = 0; cpu < 2; cpu++) {
		struct worker other = worker_spawn();
		int fd = counting();
		struct perfmon_status status;

		pin(other.pid, cpu);
		load_and_start(fd, other.pid);
		worker_begin(other, work, 50);
		EXPECT_IS(worker_exit(other), 0);
		status = pm_status(fd);
		EXPECT_IS(status.state, PERFMON_STATE_UNLOADED);
		EXPECT_IS(status.end, PERFMON_END_EXIT);
		EXPECT_WORK(pm_value(fd, FIRST), 50);
		ASSERT_TRUE(pm_poll(fd, 0));
		EXPECT_IS(pm_message(fd).type, PERFMON_MSG_END);
		EXPECT_REFUSED(pm_restart(fd), NOT_MASKED);
	}
}

TEST_F(attach, moves_on_to_another_target)
{
	int fd = counting();

	for (int round = 1; round <= 3; round++) {
		struct worker other = worker_spawn();

		load_and_start(fd, other.pid);
		worker_call(other, work, 20);
		worker_kill(other);
		EXPECT_WORK(pm_value(fd, FIRST), 20 * round);
	}
}

static volatile __u64 *done_so_far;

/* It makes no call that sleeps, so commands find it running on its CPU. */
static long work_for_ever(long unused)
{
	for (;;) {
		work(1);
		++*done_so_far;
	}
	return 0;
}

static void let_it_work(int units)
{
	__u64 goal = *done_so_far + units;

	require(eventually(*done_so_far >= goal));
}

TEST_F(attach, to_a_running_thread)
{
	__u64 before, after, started, stopping, value, total = 0;
	struct worker other;
	int fd = counting();

	done_so_far = mmap(NULL, 8, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	other = worker_spawn();
	pin(other.pid, 1);
	worker_begin(other, work_for_ever, 0);
	let_it_work(2);

	for (int round = 0; round < 4; round++) {
		EXPECT_OK(pm_load(fd, other.pid, 0));
		before = *done_so_far;
		EXPECT_OK(pm_start(fd));
		started = *done_so_far;
		let_it_work(10);
		stopping = *done_so_far;
		EXPECT_GE(pm_value(fd, FIRST) - total, fewest_events(stopping - started - 1));
		EXPECT_OK(round % 2 ? pm_stop(fd) : pm_unload(fd));
		after = *done_so_far;

		value = pm_value(fd, FIRST);
		EXPECT_RANGE(value - total, fewest_events(stopping - started - 1),
			     most_events(after - before + 1));
		let_it_work(3);
		EXPECT_OK(pm_unload(fd));
		EXPECT_IS(pm_value(fd, FIRST), value);
		total = value;
	}
	EXPECT_IS(waitpid(other.pid, NULL, WNOHANG | WUNTRACED), 0);
}

TEST_F(attach, to_a_stopped_thread)
{
	struct worker other = worker_spawn();
	int fd = counting();

	must(kill(other.pid, SIGSTOP));
	must(waitpid(other.pid, NULL, WUNTRACED));
	load_and_start(fd, other.pid);
	must(kill(other.pid, SIGCONT));
	worker_call(other, work, 9);
	EXPECT_WORK(pm_value(fd, FIRST), 9);
}

static void *work_in_thread(void *units)
{
	settle();
	work((long)units);
	return NULL;
}

TEST_F(attach, is_not_inherited)
{
	long units = is_exact() ? 1000 : 60;
	int fd = counting();
	pthread_t thread;
	pid_t child;

	load_and_start(fd, SELF);
	child = fork();
	if (!child) {
		/* The descriptor is inherited, and means the parent's context. */
		work_in_thread((void *)units);
		_exit(pm_status(fd).target != getppid() || pm_load(counting(), SELF, 0));
	}
	EXPECT_IS(reap(child), 0);
	require(!pthread_create(&thread, NULL, work_in_thread, (void *)units));
	pthread_join(thread, NULL);
	EXPECT_IS(pm_status(fd).why, 0);
	/* Making them is work too, but far less. */
	EXPECT_RANGE(pm_value(fd, FIRST), 1, events(units / 2));
}

TEST_F(attach, last_reference_detaches_at_once)
{
	struct worker other = worker_spawn();
	int fd = counting(.format = PERFMON_FORMAT_RING, .buffer_size = 4096);
	const void *mapping = pm_map(fd);
	int copy = dup(fd), next = counting();

	load_and_start(fd, other.pid);
	close(fd);
	EXPECT_REFUSED(pm_load(next, other.pid, 0), THREAD_BUSY);
	close(copy);
	EXPECT_REFUSED(pm_load(next, other.pid, 0), THREAD_BUSY);
	must(munmap((void *)mapping, 4096));

	/* The target has slept throughout. */
	EXPECT_IS(loaded_contexts(), 0);
	EXPECT_OK(pm_load(next, other.pid, PERFMON_LOAD_START));
	worker_call(other, work, 4);
	EXPECT_WORK(pm_value(next, FIRST), 4);
}

TEST_F(attach, one_context_a_thread)
{
	struct worker other = worker_spawn();
	int fd = counting();

	load_and_start(fd, other.pid);
	for (const struct pmu *rival = pmu_next(NULL); rival; rival = pmu_next(rival)) {
		EXPECT_REFUSED(pm_load(pmu_create(rival, (struct perfmon_create){}), other.pid, 0),
			       THREAD_BUSY);
		EXPECT_BLAMED(TARGET, NO_INDEX, getpid());
	}
	worker_call(other, work, 4);
	EXPECT_WORK(pm_value(fd, FIRST), 4);
}

TEST_F(attach, needs_a_living_user_thread)
{
	struct worker other = worker_spawn();
	int fd = counting();

	EXPECT_REFUSED(pm_load(fd, 2, 0), KERNEL_THREAD);
	EXPECT_BLAMED(TARGET, NO_INDEX, 2);
	must(kill(other.pid, SIGKILL));
	must(waitid(P_PID, other.pid, &(siginfo_t){}, WEXITED | WNOWAIT));
	EXPECT_REFUSED(pm_load(fd, other.pid, 0), NO_THREAD);
	reap(other.pid);
	EXPECT_REFUSED(pm_load(fd, other.pid, 0), NO_THREAD);
	EXPECT_BLAMED(TARGET, NO_INDEX, other.pid);
	EXPECT_REFUSED(pm_load(fd, -2, 0), NO_THREAD);
	EXPECT_OK(pm_load(fd, gettid(), 0));
}

TEST_F(attach, failed_load_leaves_the_thread_free)
{
	struct worker other = worker_spawn();
	struct perfmon_load load = { .target = other.pid, .set = 9 };
	int fd = counting();

	EXPECT_REFUSED(pm_call(fd, PERFMON_IOC_LOAD, &load, 1), NO_SET);
	EXPECT_BLAMED(SET, NO_INDEX, 9);
	EXPECT_IS(loaded_contexts(), 0);
	EXPECT_OK(pm_load(counting(), other.pid, 0));
	EXPECT_OK(pm_load(fd, SELF, 0));
}

TEST_HARNESS_MAIN
