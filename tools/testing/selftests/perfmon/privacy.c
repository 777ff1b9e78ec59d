// SPDX-License-Identifier: GPL-2.0
/* What samples and messages give away: kernel addresses, and ids across namespaces */
#include <linux/capability.h>
#include <sched.h>

#include "test.h"

#define SYS_GROUP	PERFMON_SYSFS "sys_group"
#define BOTH_LEVELS	(LEVEL_USER | LEVEL_KERNEL)
#define PERIOD_NS	(MSEC + 1237)
#define SHORT_PERIOD	5003
#define SAMPLES		30

PMU_FIXTURE_RESTORING(privacy, true, must(write_file(SYS_GROUP, "-1")));

static bool is_kernel(__u64 address)
{
	return address >> 63;
}

/*
 * Nearly every sample strikes inside read(). A counter that is blind to the kernel gets
 * there only by its skid, so then the user level must never be far from a system call.
 */
static int sample_in_kernel(int fd, unsigned int levels, __u32 flags, __u64 overflows)
{
	static char sink[1 << 16];
	bool by_skid = levels == LEVEL_USER && is_x86_hardware();
	__u64 every = by_skid ? SHORT_PERIOD : PERIOD_NS;
	int source = open("/dev/urandom", O_RDONLY);

	must(pmu_program(pmu, fd, (struct pmu_request){ EVENT_TIME, 1, levels }));
	must(write_pmd(fd, .num = FIRST, .value = -every, .short_reset = -every, .flags = flags));
	load_and_start(fd, SELF);
	while (pm_status(fd).overflows < overflows) {
		require(pm_status(fd).active_ns < 100 * SAMPLES * PERIOD_NS);
		must(read(source, sink, by_skid ? 1 : sizeof(sink)));
		spin(by_skid ? 0 : 100000);
	}
	must(pm_unload(fd));
	close(source);
	return fd;
}

static void check_exposure(struct __test_metadata *_metadata, unsigned int levels, bool shown)
{
	int ring = context(.format = PERFMON_FORMAT_RING, .buffer_size = 8192);
	int linear = context(.format = PERFMON_FORMAT_V28, .buffer_size = 8192);
	const struct perfmon_ring_header *header = pm_map(ring);
	const struct perfmon_linear_entry *entries = pm_map(linear) + PERFMON_HEADER_SIZE;
	int in_ring = 0, in_linear = 0, in_messages = 0, inexact = 0;
	const struct perfmon_ring_sample *sample;
	__u64 position = 0;

	sample_in_kernel(ring, levels, 0, SAMPLES);
	while ((sample = pm_ring_next(header, &position))) {
		EXPECT_IS(!!(sample->record.flags & PERFMON_SAMPLE_KERNEL), is_kernel(sample->ip));
		in_ring += is_kernel(sample->ip);
		inexact += !!(sample->record.flags & PERFMON_SAMPLE_INEXACT);
	}
	sample_in_kernel(linear, levels, 0, SAMPLES);
	for (__u64 i = 0; i < pm_status(linear).samples; i++)
		in_linear += is_kernel(entries[i].ip);
	for (int i = 0; i < SAMPLES && !in_messages; i++) {
		int fd = sample_in_kernel(context(), levels, PERFMON_PMD_NOTIFY, 1);

		in_messages += is_kernel(pm_message(fd).ip);
		close(fd);
	}

	EXPECT_IS(in_ring > 0, shown);
	EXPECT_IS(in_linear > 0, shown);
	EXPECT_IS(in_messages > 0, shown);
	/* The simulator and the exact POWER PMU never skid from user level into the kernel. */
	if (!shown && (levels & LEVEL_KERNEL ||
		       !(is_model("montecito") || (heeds_levels() && !is_x86_hardware()))))
		EXPECT_GT(inexact, 0);
}

TEST_F(privacy, cap_perfmon_sees_kernel_addresses)
{
	become(UID_MEMBER, 1ULL << CAP_PERFMON);
	check_exposure(_metadata, BOTH_LEVELS, true);
}

TEST_F(privacy, sys_group_does_not)
{
	must(write_file(SYS_GROUP, "%u", device_group()));
	become(UID_MEMBER, 0);
	check_exposure(_metadata, BOTH_LEVELS, false);
}

TEST_F(privacy, nor_does_a_user_level_sample_that_skids)
{
	if (is_x86_hardware() && !x86_skid())
		SKIP(return, "needs a PMU with a skid");
	become(UID_MEMBER, 0);
	check_exposure(_metadata, LEVEL_USER, false);
}

/* Returns true in the first process of a new pid namespace, and false once that has ended. */
static bool enter_pid_namespace(struct __test_metadata *_metadata)
{
	pid_t init;

	must(unshare(CLONE_NEWPID));
	init = fork_settled();
	if (init)
		EXPECT_IS(reap(init), 0);
	return !init;
}

static struct perfmon_ring_sample first_sample(int fd)
{
	const struct perfmon_ring_sample *sample = pm_ring_next(pm_map(fd), &(__u64){ 0 });

	require(sample);
	return *sample;
}

static int sampling(__u32 flags)
{
	int fd = counting(.flags = flags, .format = PERFMON_FORMAT_RING, .buffer_size = 4096);

	sample_every(fd, 5);
	return fd;
}

TEST_F(privacy, ids_are_those_of_the_namespace)
{
	pid_t outside = getpid();
	struct perfmon_msg msg;
	struct worker other;
	int fd;

	if (!enter_pid_namespace(_metadata))
		return;
	other = worker_spawn();
	fd = sampling(0);
	EXPECT_IS(other.pid, 2);
	EXPECT_REFUSED(pm_load(fd, outside, 0), NO_THREAD);
	load_and_start(fd, 2);
	EXPECT_IS(pm_status(fd).target, 2);
	EXPECT_REFUSED(pm_load(counting(), 2, 0), THREAD_BUSY);
	EXPECT_IS(pm_error.value, 1);
	worker_call(other, work, 6);
	EXPECT_IS(first_sample(fd).pid, 2);
	EXPECT_IS(first_sample(fd).tid, 2);

	fd = counting();
	sample_every(fd, 1, .flags = PERFMON_PMD_NOTIFY);
	load_and_start(fd, SELF);
	work(2);
	msg = pm_message(fd);
	EXPECT_IS(msg.pid, 1);
	EXPECT_IS(msg.tid, 1);
	_exit(0);
}

TEST_F(privacy, monitor_outside_gets_its_own_ids)
{
	struct worker other;
	int fd = sampling(0);

	must(unshare(CLONE_NEWPID));
	other = worker_spawn();
	load_and_start(fd, other.pid);
	worker_call(other, work, 6);
	EXPECT_IS(first_sample(fd).tid, other.pid);
	worker_exit(other);
}

static long hold_cpu_0(long unused)
{
	return pm_load(sampling(PERFMON_CTX_SYSTEM_WIDE), 0, 0);
}

TEST_F(privacy, threads_outside_have_no_id)
{
	struct worker outside = worker_spawn();
	int fd;

	pin(outside.pid, 1);
	must(worker_call(outside, hold_cpu_0, 0));
	if (!enter_pid_namespace(_metadata))
		return;
	fd = sampling(PERFMON_CTX_SYSTEM_WIDE);
	EXPECT_REFUSED(pm_load(fd, 0, 0), CPU_BUSY);
	EXPECT_IS(pm_error.value, 0);
	load_and_start(fd, 1);
	worker_call(outside, work, 6);
	EXPECT_IS(first_sample(fd).pid, 0);
	EXPECT_IS(first_sample(fd).tid, 0);
	_exit(0);
}

TEST_HARNESS_MAIN
