/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What joins the kernel's harness to lib/. A test runs once for each model that
 * the machine has and its fixture wants, in a process of its own on CPU 0, with
 * that model in "pmu". It measures work in the model's units.
 */
#ifndef SELFTEST_TEST_H
#define SELFTEST_TEST_H

#include <fcntl.h>
#include <signal.h>
#include <sys/prctl.h>

#include "kselftest_harness.h"
#include "lib/oracle.h"
#include "lib/pmu.h"
#include "lib/worker.h"
#include "selection.h"

/* Guest seconds. They only end a test that hangs. */
#undef TEST_TIMEOUT_DEFAULT
#define TEST_TIMEOUT_DEFAULT	240
#define PATIENCE_MS		60000

#define SELF	PERFMON_TARGET_SELF
#define NO_INDEX PERFMON_NO_INDEX
#define FIRST	(pmu->counter[0])
#define SECOND	(pmu->counter[1])
#define THIRD	(pmu->counter[2])

static const struct pmu *pmu;
static pid_t harness_pid;
/* What the kernel's own instructions may add to a count, as a share of it */
static double kernel_share;

static inline bool is_exact(void)
{
	return pmu->unit == 1;
}

static inline bool has_icount(void)
{
	return !strcmp(getenv("PERFMON_VM_ICOUNT") ?: "", "1");
}

static inline bool eventually_again(__u64 deadline)
{
	usleep(5000);
	return clock_ns(CLOCK_MONOTONIC) < deadline;
}

/* Whether @condition comes true, however slow the machine */
#define eventually(condition) ({						\
	__u64 __deadline = clock_ns(CLOCK_MONOTONIC) + PATIENCE_MS * MSEC;	\
	bool __met;								\
										\
	do {									\
		__met = (condition);						\
	} while (!__met && eventually_again(__deadline));			\
	__met;									\
})

static inline __u64 loaded_contexts(void)
{
	return read_number(PERFMON_SYSFS "task_sessions_count") +
	       read_number(PERFMON_SYSFS "sys_sessions_count");
}

/*
 * kfree_rcu() saves up five seconds' work: 250,000 instructions on a stock kernel and
 * millions on a debug one, which QEMU would add to some test's counts and clocks. Under
 * -icount the wait for it costs the host a few hundredths of a second.
 */
static inline void outwait_chores(void)
{
	if (!has_icount())
		return;
	sleep(6);
	/* Deferrable timers, such as the memory cgroup's, wait for a busy tick. */
	spin(8 * MSEC);
	usleep(20000);
}

/* A system-wide context would count the harness too, were it still on its way to wait(). */
static inline void enter_test(const void *variant)
{
	pmu = variant;
	if (!is_exact() && !strcmp(getenv("PERFMON_VM_KERNEL") ?: "", "debug"))
		outwait_chores();
	require(eventually(process_state(getppid()) == 'S' && process_state(harness_pid) == 'S'));
	settle();
}

static inline void add_variants(struct __fixture_metadata *fixture, bool (*wanted)(void))
{
	harness_pid = getpid();
	/* Or init would wake, in the middle of one test, for the orphans of the last. */
	must(prctl(PR_SET_CHILD_SUBREAPER, 1));
	pin(0, 0);
	for (pmu = pmu_next(NULL); pmu; pmu = pmu_next(pmu)) {
		struct __fixture_variant_metadata *variant;

		if (!wanted())
			continue;
		if (!is_exact() && !kernel_share)
			kernel_share = 0.005 + (has_icount() ? 5 * tick_share() : 0);
		variant = calloc(1, sizeof(*variant));
		variant->name = pmu->name;
		variant->data = pmu;
		__register_fixture_variant(fixture, variant);
	}
	if (!fixture->variant)
		mark_absent(fixture);
}

/*
 * A fixture for the models of which @condition, an expression in "pmu", holds.
 * If it holds of none, the test NAME.absent skips, which the job must allow.
 * @restore runs as root after each test, even one that has crashed.
 */
#define PMU_FIXTURE_RESTORING(name, condition, restore)				\
	FIXTURE(name) {};							\
	FIXTURE_SETUP(name)							\
	{									\
		enter_test(variant);						\
	}									\
	FIXTURE_TEARDOWN_PARENT(name)						\
	{									\
		restore;							\
		EXPECT_TRUE(eventually(!loaded_contexts()));			\
	}									\
	static bool name##_wanted(void)						\
	{									\
		return condition;						\
	}									\
	static void __attribute__((constructor)) name##_add_variants(void)	\
	{									\
		add_variants(&_##name##_fixture_object, name##_wanted);		\
	}									\
	FIXTURE_VARIANT(name)

#define PMU_FIXTURE(name, condition)	PMU_FIXTURE_RESTORING(name, condition, (void)0)

static inline void reload_module(const char *command)
{
	require(eventually(!system("rmmod perfmon 2>/dev/null")));
	require(!system(command));
}

static inline bool is_direct(void)
{
	return pmu->engine == PERFMON_ENGINE_DIRECT;
}

static inline bool is_model(const char *name)
{
	return !strcmp(pmu->name, name);
}

/* The emulated x86 PMUs count only at the levels asked for, and only on their own CPU. */
static inline bool is_x86_hardware(void)
{
	return !is_exact() && has_x86_pmu();
}

/* So do our own emulated POWER PMUs, which moreover have no skid. */
static inline bool heeds_levels(void)
{
	return is_x86_hardware() ||
	       (!is_exact() && !strcmp(getenv("PERFMON_VM_PMU") ?: "", "power"));
}

/* Whether this is the runner's --pmu */
static inline bool is_x86_pmu(const char *name)
{
	return !strcmp(getenv("PERFMON_VM_PMU") ?: "", name);
}

/* The runner's --skid */
static inline int x86_skid(void)
{
	return atoi(getenv("PERFMON_VM_SKID") ?: "");
}

static inline __u64 events(__u64 units)
{
	return units * pmu->unit;
}

/* What to write to a counter for it to overflow after this much work */
static inline __u64 period(__u64 units)
{
	return -events(units);
}

/* It suits worker_call() too. */
static inline long work(long units)
{
	pmu_work(pmu, units);
	return 0;
}

/* An emulated counter drops the rest of a block at each overflow. */
static inline __u64 fewest_events(__u64 units)
{
	return events(units) - (is_exact() ? 0 : events(units) / 1000);
}

static inline __u64 most_events(__u64 units)
{
	return events(units) + (is_exact() ? 0 : events(units) * kernel_share + pmu->unit / 2);
}

/* Count the work on the first @counters counters of a set. */
static inline int program(int fd, __u16 set, unsigned int counters)
{
	return pmu_program(pmu, fd, (struct pmu_request){ pmu->event, counters, LEVEL_USER, set });
}

/* A context of the model under test; the arguments are members of perfmon_create. */
#define context(...)	pmu_create(pmu, (struct perfmon_create){ __VA_ARGS__ })

/* The same, counting the work on FIRST and SECOND */
#define counting(...) ({			\
	int __fd = context(__VA_ARGS__);	\
						\
	must(program(__fd, 0, 2));		\
	__fd;					\
})

#define write_pmd(fd, ...)	pm_write_pmd(fd, (struct perfmon_pmd){ __VA_ARGS__ })

/* Have FIRST overflow after every @units of work; more members may follow. */
#define sample_every(fd, units, ...)						\
	must(write_pmd(fd, .num = FIRST, .value = period(units),		\
		       .long_reset = period(units), .short_reset = period(units), __VA_ARGS__))

static inline void load_and_start(int fd, int target)
{
	must(pm_load(fd, target, PERFMON_LOAD_START));
}

/* Monitor oneself for this much work. */
static inline void measure(int fd, long units)
{
	must(pm_start(fd));
	work(units);
	must(pm_stop(fd));
}

static inline void on_signal(int signal, void (*handler)(int, siginfo_t *, void *))
{
	struct sigaction action = { .sa_sigaction = handler, .sa_flags = SA_SIGINFO | SA_RESTART };

	must(sigaction(signal, &action, NULL));
}

static inline void check_range(struct __test_metadata *_metadata, const char *file, int line,
			       const char *what, uintmax_t seen, uintmax_t low, uintmax_t high)
{
	if (seen >= low && seen <= high)
		return;
	fprintf(TH_LOG_STREAM, "# %s:%d:%s:%s is %jd, expected %jd", file, line,
		_metadata->name, what, seen, low);
	fprintf(TH_LOG_STREAM, low == high ? "\n" : " to %jd\n", high);
	_metadata->exit_code = KSFT_FAIL;
}

#define EXPECT_RANGE(seen, low, high) \
	check_range(_metadata, __FILE__, __LINE__, #seen, seen, low, high)

static inline void check_equal(struct __test_metadata *_metadata, const char *file, int line,
			       const char *what, __u64 seen, __u64 expected)
{
	check_range(_metadata, file, line, what, seen, expected, expected);
}

/* EXPECT_EQ() for integers of any type and sign */
#define EXPECT_IS(seen, expected) \
	check_equal(_metadata, __FILE__, __LINE__, #seen, seen, expected)

#define EXPECT_OK(call)		EXPECT_IS(call, 0)

/* A number of events is that of so many units of work. */
#define EXPECT_WORK(seen, units) EXPECT_RANGE(seen, fewest_events(units), most_events(units))

/* A number of overflows is that of so much work, at a period in units. */
#define EXPECT_OVERFLOWS(seen, units, every)			\
	EXPECT_RANGE(seen, fewest_events(units) / events(every),	\
		     most_events(units) / events(every))

#define EXPECT_NEAR(seen, expected, share) \
	EXPECT_RANGE(seen, (expected) * (1 - (share)), (expected) * (1 + (share)))

#define EXPECT_REFUSED(call, why) do {			\
	EXPECT_IS(call, pm_errno(PERFMON_E_##why));	\
	EXPECT_IS(pm_error.reason, PERFMON_E_##why);	\
} while (0)

/* What else the latest refusal said */
#define EXPECT_BLAMED(member, element, content) do {	\
	EXPECT_IS(pm_error.field, PERFMON_F_##member);	\
	EXPECT_IS(pm_error.index, element);		\
	EXPECT_IS(pm_error.value, content);		\
} while (0)

#endif
