// SPDX-License-Identifier: GPL-2.0
/* System-wide contexts */
#include <sched.h>

#include "test.h"

#define CPU1_ONLINE	"/sys/devices/system/cpu/cpu1/online"
#define SYSTEM_WIDE	.flags = PERFMON_CTX_SYSTEM_WIDE

PMU_FIXTURE_RESTORING(system, true, must(write_file(CPU1_ONLINE, "1")));

static struct worker worker_on(int cpu)
{
	struct worker worker = worker_spawn();

	pin(worker.pid, cpu);
	worker_call(worker, work, 0);
	return worker;
}

TEST_F(system, counts_every_thread_of_one_cpu)
{
	struct worker first = worker_on(1), second = worker_on(1);
	int fd = counting(SYSTEM_WIDE);

	load_and_start(fd, 1);
	worker_call(first, work, 10);
	work(50);
	worker_call(second, work, 20);
	EXPECT_WORK(pm_value(fd, FIRST), 30);
	must(pm_stop(fd));
	worker_call(first, work, 10);
	EXPECT_WORK(pm_value(fd, FIRST), 30);
	EXPECT_IS(pm_status(fd).target, 1);
}

TEST_F(system, binds_to_the_callers_cpu_for_good)
{
	int fd = counting(SYSTEM_WIDE);

	pin(0, 1);
	load_and_start(fd, SELF);
	work(10);
	pin(0, 0);
	work(25);
	EXPECT_IS(pm_status(fd).target, 1);
	EXPECT_WORK(pm_value(fd, FIRST), 10);
}

TEST_F(system, every_command_from_another_cpu)
{
	struct worker other = worker_on(1);
	int fd = context(SYSTEM_WIDE);

	EXPECT_OK(pm_load(fd, 1, 0));
	EXPECT_OK(program(fd, 0, 2));
	sample_every(fd, 4, .flags = PERFMON_PMD_NOTIFY);
	EXPECT_OK(pm_start(fd));
	worker_call(other, work, 9);
	EXPECT_IS(pm_message(fd).cpu, 1);
	EXPECT_OK(pm_restart(fd));
	worker_call(other, work, 2);
	EXPECT_OK(pm_unload(fd));
	EXPECT_WORK(pm_value(fd, SECOND), 6);
}

TEST_F(system, same_pmc_values_as_for_a_thread)
{
	int thread = counting(), cpu = counting(SYSTEM_WIDE);

	must(pm_load(thread, SELF, 0));
	measure(thread, 12);
	must(pm_unload(thread));
	must(pm_load(cpu, SELF, 0));
	measure(cpu, 12);
	EXPECT_WORK(pm_value(thread, FIRST), 12);
	EXPECT_WORK(pm_value(cpu, FIRST), 12);
}

TEST_F(system, each_cpus_overflows_reach_its_own_context)
{
	struct worker workers[2] = { worker_on(0), worker_on(1) };
	const struct perfmon_ring_header *rings[2];
	int fds[2];

	for (int cpu = 0; cpu < 2; cpu++) {
		fds[cpu] = counting(SYSTEM_WIDE, .format = PERFMON_FORMAT_RING, .buffer_size = 8192);
		rings[cpu] = pm_map(fds[cpu]);
		sample_every(fds[cpu], 10);
	}
	for (int cpu = 0; cpu < 2; cpu++)
		load_and_start(fds[cpu], cpu);
	for (int cpu = 0; cpu < 2; cpu++)
		worker_begin(workers[cpu], work, 35 + 20 * cpu);
	for (int cpu = 0; cpu < 2; cpu++) {
		const struct perfmon_ring_sample *sample;
		__u64 position = 0, samples = 0;

		worker_result(workers[cpu]);
		must(pm_stop(fds[cpu]));
		while ((sample = pm_ring_next(rings[cpu], &position))) {
			EXPECT_IS(sample->cpu, cpu);
			EXPECT_IS(sample->tid, workers[cpu].pid);
			samples++;
		}
		EXPECT_OVERFLOWS(samples, 35 + 20 * cpu, 10);
	}
}

static long hold_cpu(long cpu)
{
	return pm_load(counting(SYSTEM_WIDE), cpu, PERFMON_LOAD_START);
}

TEST_F(system, one_context_a_cpu)
{
	struct worker holder = worker_spawn();

	EXPECT_OK(worker_call(holder, hold_cpu, 1));
	EXPECT_REFUSED(hold_cpu(1), CPU_BUSY);
	EXPECT_BLAMED(TARGET, NO_INDEX, holder.pid);
	EXPECT_OK(hold_cpu(0));
	worker_exit(holder);
	EXPECT_OK(hold_cpu(1));
}

TEST_F(system, needs_a_cpu_that_is_there)
{
	static const int absent[] = { -2, 4097, 0x7fffffff };
	int fd = counting(SYSTEM_WIDE);

	for (size_t i = 0; i < ARRAY_SIZE(absent); i++)
		EXPECT_REFUSED(pm_load(fd, absent[i], 0), NO_CPU);
	EXPECT_BLAMED(TARGET, NO_INDEX, 0x7fffffff);
	EXPECT_REFUSED(pm_load(fd, 0, PERFMON_LOAD_START_ON_EXEC), FLAG_CONFLICT);
	EXPECT_IS(loaded_contexts(), 0);
}

TEST_F(system, threads_elsewhere_are_not_locked_out)
{
	struct worker other = worker_on(1);
	int thread = counting(), cpu = counting(SYSTEM_WIDE);

	for (int round = 1; round <= 2; round++) {
		EXPECT_OK(round == 1 ? pm_load(thread, SELF, PERFMON_LOAD_START) : 0);
		EXPECT_OK(pm_load(cpu, 1, PERFMON_LOAD_START));
		EXPECT_OK(round == 2 ? pm_load(thread, SELF, PERFMON_LOAD_START) : 0);
		work(5);
		worker_call(other, work, 8);
		must(pm_unload(thread));
		must(pm_unload(cpu));
		EXPECT_WORK(pm_value(thread, FIRST), 5 * round);
		EXPECT_WORK(pm_value(cpu, FIRST), 8 * round);
	}
	EXPECT_IS(pm_status(thread).uncounted_ns, 0);
}

/* Beside the CPU's two counters and the NMI watchdog, an old AMD CPU has no more. */
static int counting_on_first(void)
{
	int fd = context();

	must(program(fd, 0, 1));
	return fd;
}

TEST_F(system, thread_visits_a_monitored_cpu)
{
	int thread = counting_on_first(), cpu = counting(SYSTEM_WIDE);
	__u64 visit;

	load_and_start(thread, SELF);
	load_and_start(cpu, 1);
	work(3);
	visit = -clock_ns(CLOCK_THREAD_CPUTIME_ID);
	pin(0, 1);
	work(20);
	EXPECT_IS(pm_status(thread).why, is_direct() ? PERFMON_WHY_DISPLACED : 0);
	EXPECT_IS(pm_reading(thread, 0, FIRST).flags, is_direct() ? PERFMON_READ_STALLED : 0);
	pin(0, 0);
	visit += clock_ns(CLOCK_THREAD_CPUTIME_ID);
	work(4);

	EXPECT_IS(pm_status(thread).why, 0);
	EXPECT_WORK(pm_value(cpu, FIRST), 20);
	EXPECT_WORK(pm_value(thread, FIRST), is_direct() ? 7 : 27);
	EXPECT_RANGE(pm_status(thread).uncounted_ns, is_direct(), is_direct() ? 2 * visit : 0);
	if (is_direct() && time_is_exact() && !is_exact())
		EXPECT_NEAR(pm_status(thread).uncounted_ns, visit, 0.02);
}

TEST_F(system, arrives_and_leaves_under_a_running_thread)
{
	int thread = counting_on_first(), cpu = counting(SYSTEM_WIDE);

	load_and_start(thread, SELF);
	work(3);
	load_and_start(cpu, 0);
	work(10);
	must(pm_unload(cpu));
	work(4);
	EXPECT_WORK(pm_value(cpu, FIRST), 10);
	EXPECT_WORK(pm_value(thread, FIRST), is_direct() ? 7 : 17);
}

TEST_F(system, thread_pinned_to_a_monitored_cpu)
{
	struct worker holder = worker_spawn();
	int fd = counting_on_first();

	must(worker_call(holder, hold_cpu, 0));
	if (is_direct()) {
		EXPECT_REFUSED(pm_load(fd, SELF, 0), CPU_BUSY);
		EXPECT_IS(pm_error.value, holder.pid);
	} else {
		EXPECT_OK(pm_load(fd, SELF, 0));
	}
}

TEST_F(system, cpu_goes_offline)
{
	struct worker other = worker_on(1);
	int fd = counting(SYSTEM_WIDE), thread = counting();
	struct perfmon_msg msg;
	__u64 final;

	load_and_start(thread, other.pid);
	load_and_start(fd, 1);
	worker_call(other, work, 100);
	must(write_file(CPU1_ONLINE, "0"));

	ASSERT_TRUE(pm_poll(fd, PATIENCE_MS));
	msg = pm_message(fd);
	EXPECT_IS(msg.type, PERFMON_MSG_END);
	EXPECT_IS(msg.end, PERFMON_END_CPU_OFFLINE);
	EXPECT_IS(pm_status(fd).state, PERFMON_STATE_UNLOADED);
	EXPECT_IS(pm_status(fd).end, PERFMON_END_CPU_OFFLINE);
	final = pm_value(fd, FIRST);
	EXPECT_RANGE(final, fewest_events(100), most_events(110));
	EXPECT_REFUSED(pm_load(fd, 1, 0), NO_CPU);

	/* The thread is pushed to CPU 0, and counts there. */
	worker_call(other, work, 7);
	EXPECT_WORK(pm_value(thread, FIRST), is_direct() ? 7 : 107);

	must(write_file(CPU1_ONLINE, "1"));
	require(eventually(!sched_setaffinity(other.pid, sizeof(long), (cpu_set_t *)&(long){ 2 })));
	load_and_start(fd, 1);
	worker_call(other, work, 5);
	EXPECT_WORK(pm_value(fd, FIRST) - final, 5);
}

TEST_HARNESS_MAIN
