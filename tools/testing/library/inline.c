// SPDX-License-Identifier: GPL-2.0
/* The read with no system call, against the ioctl */
#include <fcntl.h>
#include <sched.h>
#include <sys/resource.h>
#include <sys/syscall.h>

#include "test.h"

#define NR_EVENTS	4
#ifdef __powerpc64__
#define EVENTS		"cycles,instructions,r3001e,r10002"
static const int pmd_numbers[NR_EVENTS] = { 1, 3, 5, 6 };
#define PMDS		(1 << 1 | 1 << 3 | 1 << 5 | 1 << 6)
static const struct perfmon_pmc pmcs[] = { { .num = 1, .value = 0x02001e00 } };
#define MODEL		""
#else
/* Those of --pmu intel, where the first two get fixed counters */
#define EVENTS		"cycles,instructions,branches,r10b"
static const int pmd_numbers[NR_EVENTS] = { 16, 17, 0, 1 };
#define PMDS		(1 << 0 | 1 << 1 | 1 << 16 | 1 << 17)
static const struct perfmon_pmc pmcs[] = {
	{ .num = 0, .value = 0x4100c4 }, { .num = 1, .value = 0x41010b }, { .num = 16, .value = 0x22 },
};
#define MODEL		"x86" PERFMON_DIRECT_SUFFIX
#endif
#define BURST		2000
#define HARDWARE_WRAP	(1ULL << 31)

/* A burst of inline reads between two ioctls. Returns how many values were out of order. */
static int disorder(struct perfmon *pm, unsigned int set)
{
	static uint64_t values[BURST + 2][NR_EVENTS];
	int faults;

	faults = perfmon_read_pmds_ioctl(pm, set, PMDS, values[0]) < 0;
	for (int i = 1; i <= BURST; i++)
		faults += perfmon_read_pmds(pm, set, PMDS, values[i]) < 0;
	faults += perfmon_read_pmds_ioctl(pm, set, PMDS, values[BURST + 1]) < 0;
	for (int i = 0; i <= BURST; i++)
		for (int event = 0; event < NR_EVENTS; event++)
			faults += values[i + 1][event] - values[i][event] > HARDWARE_WRAP / 2;
	return faults;
}

/* Whether perfmon_read() gives what the ioctl gives just before and after */
static bool agrees(struct perfmon *pm)
{
	uint64_t before[NR_EVENTS], values[NR_EVENTS], after[NR_EVENTS];

	if (perfmon_read_ioctl(pm, before, NR_EVENTS) || perfmon_read(pm, values, NR_EVENTS) ||
	    perfmon_read_ioctl(pm, after, NR_EVENTS))
		return false;
	for (int i = 0; i < NR_EVENTS; i++)
		if (!before[i] || before[i] > values[i] || values[i] > after[i])
			return false;
	return true;
}

/* Found out by putting another file in the descriptor's place */
static bool needs_the_kernel(struct perfmon *pm, unsigned int set)
{
	int real = dup(perfmon_fd(pm)), null = open("/dev/null", O_RDWR);
	uint64_t values[NR_EVENTS];
	bool needed;

	dup2(null, perfmon_fd(pm));
	needed = perfmon_read_pmds(pm, set, PMDS, values) < 0 ||
		 (perfmon_nr_events(pm) && perfmon_read(pm, values, NR_EVENTS) < 0);
	dup2(real, perfmon_fd(pm));
	close(real);
	close(null);
	return needed;
}

static struct perfmon *open_started(void)
{
	return perfmon_open(EVENTS, WITH(.flags = PERFMON_OPEN_START, .engine = *MODEL ? PERFMON_ENGINE_DIRECT : 0));
}

/* Far apart, so that a value with the wrong base or in the wrong place stands out */
static int write_values(struct perfmon *pm, unsigned int set, uint64_t first)
{
	struct perfmon_pmd pmds[NR_EVENTS];

	for (uint64_t i = 0; i < NR_EVENTS; i++)
		pmds[i] = (struct perfmon_pmd){ .num = pmd_numbers[i], .set = set, .value = first + (i << 40) };
	return perfmon_ioctl(pm, PERFMON_IOC_WRITE_PMDS, pmds, ARRAY_SIZE(pmds));
}

FIXTURE(self) {
	struct perfmon *pm;
};

FIXTURE_SETUP(self)
{
	if (lacks_direct_engine())
		SKIP(return, "%s", perfmon_errmsg());
	pin(0, 0);
	self->pm = open_started();
	ASSERT_OPEN(self->pm);
	ASSERT_OK(write_values(self->pm, 0, 1ULL << 50));
}

FIXTURE_TEARDOWN(self)
{
	perfmon_close(self->pm);
}

TEST_F(self, makes_no_system_call_while_it_runs)
{
	EXPECT_FALSE(needs_the_kernel(self->pm, 0));
	EXPECT_TRUE(agrees(self->pm));
	ASSERT_OK(perfmon_stop(self->pm));
	EXPECT_TRUE(agrees(self->pm));
	ASSERT_OK(perfmon_start(self->pm));
	EXPECT_FALSE(needs_the_kernel(self->pm, 0));
	ASSERT_OK(perfmon_ioctl(self->pm, PERFMON_IOC_UNLOAD, NULL, 0));
	EXPECT_TRUE(agrees(self->pm));
}

TEST_F(self, across_wraps)
{
	const volatile struct perfmon_self *page = ((struct perfmon_inline *)self->pm)->self;

	/* Each time, the hardware wraps one instruction later in a read. */
	for (uint64_t i = 1; i <= 100; i++) {
#ifdef __powerpc64__
		ASSERT_OK(write_values(self->pm, 0, i * HARDWARE_WRAP - 20000 - i));
		ASSERT_EQ(0, disorder(self->pm, 0));
		ASSERT_EQ((3ULL << 40) + i * HARDWARE_WRAP, page->base[6]);
#else
		/* Here a counter is loaded so as to wrap with its PMD. */
		ASSERT_OK(write_values(self->pm, 0, -20000 - i));
		ASSERT_EQ(0, page->base[16]);
		ASSERT_EQ(0, disorder(self->pm, 0));
		ASSERT_GE(page->base[16], HARDWARE_WRAP);
#endif
	}
	for (int i = 0; i < 9; i++) {
		spin(HARDWARE_WRAP / 4);
		ASSERT_TRUE(agrees(self->pm));
	}
	EXPECT_FALSE(needs_the_kernel(self->pm, 0));
}

static volatile bool finished;
static volatile int migrations;

/* It has counters of its own, and takes the CPU at odd moments. */
static void *intrude(void *tid_to_move)
{
	struct perfmon *pm = open_started();

	for (int i = 0; !finished; i++) {
		usleep(50 + i % 37);
		if (tid_to_move)
			pin(*(int *)tid_to_move, ++migrations % 2);
	}
	perfmon_close(pm);
	return pm;
}

static long preemptions(void)
{
	struct rusage usage;

	getrusage(RUSAGE_THREAD, &usage);
	return usage.ru_nivcsw;
}

TEST_F(self, across_context_switches)
{
	struct sched_param urgent = { .sched_priority = 1 };
	pthread_t intruder;
	void *had_context;

	ASSERT_EQ(0, pthread_create(&intruder, NULL, intrude, NULL));
	ASSERT_EQ(0, pthread_setschedparam(intruder, SCHED_FIFO, &urgent));
	while (preemptions() < 300)
		ASSERT_OK(disorder(self->pm, 0));
	finished = true;
	pthread_join(intruder, &had_context);
	EXPECT_NE(NULL, had_context);
	EXPECT_FALSE(needs_the_kernel(self->pm, 0));
}

TEST_F(self, across_migrations)
{
	struct sched_param urgent = { .sched_priority = 1 };
	pthread_t intruder;
	int tid = gettid();

	ASSERT_EQ(0, pthread_create(&intruder, NULL, intrude, &tid));
	ASSERT_EQ(0, pthread_setschedparam(intruder, SCHED_FIFO, &urgent));
	while (migrations < 100)
		ASSERT_OK(disorder(self->pm, 0));
	finished = true;
	pthread_join(intruder, NULL);
	EXPECT_FALSE(needs_the_kernel(self->pm, 0));
}

TEST(across_set_switches)
{
	struct perfmon_set_info info = { .set = 1 };
	struct perfmon *pm;

	if (lacks_direct_engine())
		SKIP(return, "%s", perfmon_errmsg());
	pm = perfmon_create(&(struct perfmon_create){ .model = MODEL });
	ASSERT_OPEN(pm);
	for (int set = 0; set < 2; set++) {
		struct perfmon_set_desc desc = { set, PERFMON_SET_SWITCH_TIME, 0, 100000 + 777 * set };

		ASSERT_OK(perfmon_ioctl(pm, PERFMON_IOC_CREATE_SETS, &desc, 1));
		for (size_t i = 0; i < ARRAY_SIZE(pmcs); i++) {
			struct perfmon_pmc pmc = { .num = pmcs[i].num, .set = set, .value = pmcs[i].value };

			ASSERT_OK(perfmon_ioctl(pm, PERFMON_IOC_WRITE_PMCS, &pmc, 1));
		}
		ASSERT_OK(write_values(pm, set, (uint64_t)set << 50));
	}
	ASSERT_OK(perfmon_ioctl(pm, PERFMON_IOC_LOAD, &(struct perfmon_load){}, 1));
	ASSERT_OK(perfmon_start(pm));
	for (int i = 0; info.runs < 100; i++) {
		ASSERT_EQ(0, disorder(pm, i % 2));
		ASSERT_OK(perfmon_ioctl(pm, PERFMON_IOC_SET_INFO, &info, 1));
	}
	for (int set = 0; set < 2; set++) {
		int tries = 1000;

		while (tries && needs_the_kernel(pm, set))
			tries--;
		EXPECT_GT(tries, 0);
	}
	perfmon_close(pm);
}

/* While the owner runs on the other CPU, its page is live and would be believed. */
static bool stranger_gets_it_right(struct perfmon *theirs)
{
	struct perfmon *own;
	bool right;

	pin(0, 1);
	own = open_started();
	if (!own)
		return false;
	spin(100000000);
	right = agrees(theirs) && needs_the_kernel(theirs, 0) && agrees(own) &&
		!needs_the_kernel(own, 0);
	perfmon_close(own);
	return right;
}

static void *be_a_stranger(void *theirs)
{
	return stranger_gets_it_right(theirs) ? theirs : NULL;
}

TEST_F(self, from_another_thread)
{
	pthread_t stranger;
	void *right;

	ASSERT_EQ(0, pthread_create(&stranger, NULL, be_a_stranger, self->pm));
	while (pthread_tryjoin_np(stranger, &right))
		spin(100000);
	EXPECT_NE(NULL, right);
}

/* A bare system call, so that no handler of the C library runs */
TEST_F(self, from_a_forked_child)
{
	pid_t child = syscall(SYS_fork);
	int status;

	if (!child)
		_exit(!stranger_gets_it_right(self->pm));
	while (!waitpid(child, &status, WNOHANG))
		spin(100000);
	EXPECT_EQ(0, status);
	EXPECT_FALSE(needs_the_kernel(self->pm, 0));
}

static void *keep_running(void *tid)
{
	pin(0, 1);
	*(volatile int *)tid = gettid();
	while (!finished)
		spin(100000);
	return NULL;
}

TEST_F(self, after_a_move_to_another_thread)
{
	struct perfmon_load load = { .flags = PERFMON_LOAD_START };
	pthread_t other;

	ASSERT_EQ(0, pthread_create(&other, NULL, keep_running, &load.target));
	while (!*(volatile int *)&load.target)
		usleep(1000);
	ASSERT_OK(perfmon_ioctl(self->pm, PERFMON_IOC_UNLOAD, NULL, 0));
	ASSERT_OK(perfmon_ioctl(self->pm, PERFMON_IOC_LOAD, &load, 1));
	EXPECT_TRUE(needs_the_kernel(self->pm, 0));
	EXPECT_TRUE(agrees(self->pm));
	finished = true;
	pthread_join(other, NULL);
}

TEST_HARNESS_MAIN
