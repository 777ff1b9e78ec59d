// SPDX-License-Identifier: GPL-2.0
/*
 * Each allocation and each copy in the life of a context fails once. The call
 * must say so and change nothing, and the context must then count as if nothing
 * had happened. What is left behind is for the guest's leak scan to find.
 */
#include "inject.h"

#define FAR_SET		5000	/* needs more nodes in the kernel's index of sets */
#define LONG_VECTOR	40	/* does not fit on the kernel's stack */
#define BUFFER_SIZE	70000
#define WORK		3

/* A load's first allocations are for the hooks, unless those are still there. */
#define HOOK_CHANCES	4
#define HOOKS_LINGER_US	1300000

static struct worker target;
static void *buffer, *self_page;
static unsigned int refusals;
static __u32 flags;
static int fd;

PMU_FIXTURE(nomem, true);

static int do_open(void)
{
	fd = open(PERFMON_DEVICE, O_RDWR);
	return fd < 0 ? -errno : 0;
}

static int do_create(void)
{
	struct perfmon_create create = { .format = PERFMON_FORMAT_RING, .buffer_size = BUFFER_SIZE };
	int ret;

	create.flags = flags;
	pmu_name(pmu, &create);
	ret = pm_call(fd, PERFMON_IOC_CREATE, &create, 1);
	/* Only injection makes the same address good and then bad. */
	if (ret == -EFAULT && read_number(PERFMON_SYSFS "smpl_buffer_mem_cur"))
		return 0;
	return ret;
}

static int do_create_sets(void)
{
	struct perfmon_set_desc sets[] = { { .set = 1 }, { .set = 0 }, { .set = FAR_SET } };

	return pm_call(fd, PERFMON_IOC_CREATE_SETS, sets, ARRAY_SIZE(sets));
}

/* Two sets in one vector, so that the first has a draft when the second fails */
static int write_pmcs(unsigned int counters)
{
	struct pmu_request request = { pmu->event, counters, LEVEL_USER };
	struct perfmon_pmc pmcs[2 * PMU_MAX_PMCS];
	unsigned int count = pmu->encode(&request, pmcs);

	for (unsigned int i = 0; i < count; i++) {
		pmcs[count + i] = pmcs[i];
		pmcs[count + i].set = FAR_SET;
	}
	return pm_call(fd, PERFMON_IOC_WRITE_PMCS, pmcs, 2 * count);
}

/* A load then has to claim the debug registers too, on a model that has them. */
static void use_debug_register(void)
{
	struct perfmon_pmc address = { .value = 0x10000 };

	if (pm_features(fd).flags & PERFMON_FEATURE_DEBUG_REGS && !(flags & PERFMON_CTX_TREE))
		must(pm_call(fd, PERFMON_IOC_WRITE_IBRS, &address, 1));
}

static int do_write_pmcs(void)
{
	return write_pmcs(flags & PERFMON_CTX_TREE ? 2 : 1);
}

static int do_write_more_pmcs(void)
{
	return write_pmcs(2);
}

static int do_write_pmds(void)
{
	struct perfmon_pmd pmds[LONG_VECTOR];

	for (int i = 0; i < LONG_VECTOR; i++)
		pmds[i] = (struct perfmon_pmd){ FIRST, .value = period(2), .short_reset = period(2) };
	return pm_call(fd, PERFMON_IOC_WRITE_PMDS, pmds, LONG_VECTOR);
}

static int map(void **at, off_t offset, size_t size)
{
	*at = mmap(NULL, size, PROT_READ, MAP_SHARED, fd, offset);
	return *at == MAP_FAILED ? -errno : 0;
}

static int do_map_buffer(void)
{
	return map(&buffer, PERFMON_MMAP_BUFFER, BUFFER_SIZE);
}

static int do_map_self(void)
{
	return map(&self_page, PERFMON_MMAP_SELF, 1);
}

static int do_ask_for_signals(void)
{
	return fcntl(fd, F_SETFL, O_ASYNC) ? -errno : 0;
}

static int do_load(void)
{
	return pm_load(fd, flags == PERFMON_CTX_SYSTEM_WIDE ? 0 : target.pid,
		       flags & PERFMON_CTX_TREE ? PERFMON_LOAD_TALLY : 0);
}

static const struct step {
	const char *name;
	int (*take)(void);
	bool is_ioctl;
} steps[] = {
	{ "open", do_open },
	{ "CREATE", do_create, true },
	{ "CREATE_SETS", do_create_sets, true },
	{ "WRITE_PMCS", do_write_pmcs, true },
	{ "WRITE_PMDS", do_write_pmds, true },
	{ "mmap of the buffer", do_map_buffer },
	{ "mmap of the self page", do_map_self },
	{ "O_ASYNC", do_ask_for_signals },
	{ "LOAD", do_load, true },
	{ "WRITE_PMCS when loaded", do_write_more_pmcs, true },
};

static const struct step *end_of_steps = steps + ARRAY_SIZE(steps);

struct snapshot {
	struct perfmon_status status;
	struct perfmon_reading readings[4];
	__u64 buffer_memory;
	__u64 loaded;
};

/* What is refused stays zero. */
static void take_snapshot(struct snapshot *snapshot)
{
	memset(snapshot, 0, sizeof(*snapshot));
	pm_call(fd, PERFMON_IOC_STATUS, &snapshot->status, 1);
	for (int i = 0; i < 4; i++) {
		snapshot->readings[i].num = pmu->counter[i % 2];
		snapshot->readings[i].set = i / 2 * FAR_SET;
		pm_call(fd, PERFMON_IOC_READ_PMDS, &snapshot->readings[i], 1);
	}
	snapshot->buffer_memory = read_number(PERFMON_SYSFS "smpl_buffer_mem_cur");
	snapshot->loaded = loaded_contexts();
}

/* Returns false if the step has fewer than @nth chances to fail. */
static bool take_failing(struct __test_metadata *_metadata, const struct step *step, int nth)
{
	struct snapshot before, after;
	int ret, control;
	bool came;

	take_snapshot(&before);
	control = arm(nth);
	ret = step->take();
	came = !disarm(control);
	if (!ret)
		return came;

	refusals++;
	EXPECT_TRUE(came && (ret == -ENOMEM || ret == -EFAULT));
	if (step->is_ioctl)
		EXPECT_IS(pm_error.reason, ret == -ENOMEM ? PERFMON_E_NO_MEMORY : PERFMON_E_FAULT);
	take_snapshot(&after);
	/* It is of the latest load, even if that has failed. */
	after.status.threads = before.status.threads;
	EXPECT_OK(memcmp(&before, &after, sizeof(before)));
	EXPECT_OK(step->take());
	return true;
}

static bool live_once(struct __test_metadata *_metadata, const struct step *failing, int nth)
{
	bool came = false;

	fd = -1;
	for (const struct step *step = steps; step < end_of_steps; step++) {
		if (step->take == do_load)
			use_debug_register();
		if (step != failing) {
			must(step->take());
			continue;
		}
		if (step->take == do_load && nth <= HOOK_CHANCES)
			usleep(HOOKS_LINGER_US);
		came = take_failing(_metadata, step, nth);
	}

	must(pm_start(fd));
	worker_call(target, work, WORK);
	must(pm_stop(fd));
	EXPECT_GE(pm_value(fd, SECOND), fewest_events(WORK));
	EXPECT_IS(pm_status(fd).samples, pm_value(fd, SECOND) / events(2));
	if (is_exact() && flags != PERFMON_CTX_SYSTEM_WIDE)
		EXPECT_IS(pm_value(fd, SECOND), WORK);

	must(munmap(buffer, BUFFER_SIZE));
	must(munmap(self_page, 1));
	must(close(fd));
	EXPECT_IS(read_number(PERFMON_SYSFS "smpl_buffer_mem_cur"), 0);
	EXPECT_IS(read_number("/sys/module/perfmon/refcnt"), 0);
	return came;
}

static void fail_each(struct __test_metadata *_metadata, const struct step *first)
{
	if (access(FAIL_NTH, F_OK))
		SKIP(return, "needs a kernel with fault injection");
	let_everything_fail();
	target = worker_spawn();
	settle();

	for (const struct step *step = first; step < end_of_steps; step++) {
		int nth = 0;

		refusals = 0;
		/* Twice, since the allocators' own allocations shift the numbering. */
		for (int sweep = 0; sweep < 2; sweep++)
			for (nth = 1; live_once(_metadata, step, nth); nth++)
				require(__test_passed(_metadata));
		TH_LOG("%s: %d chances to fail; %u refusals", step->name, nth - 1, refusals);
		EXPECT_GT(refusals, 0);
	}
	EXPECT_OK(worker_exit(target));
}

TEST_F(nomem, on_a_thread)
{
	fail_each(_metadata, steps);
}

TEST_F(nomem, on_a_cpu)
{
	const struct step *first = steps;

	/* The steps before it know no target. */
	while (first->take != do_load)
		first++;
	flags = PERFMON_CTX_SYSTEM_WIDE;
	fail_each(_metadata, first);
}

/* A tree takes no write once it is loaded. */
TEST_F(nomem, on_a_tree)
{
	flags = PERFMON_CTX_TREE | PERFMON_CTX_MAPPINGS | PERFMON_CTX_TASKS;
	end_of_steps--;
	fail_each(_metadata, steps);
}

/* Returns whether a child was born. */
static bool fork_failing(int nth, bool *came)
{
	int control = arm(nth);
	pid_t child = vfork();

	if (!child)
		_exit(0);
	*came = !disarm(control);
	return child > 0 && !reap(child);
}

TEST_F(nomem, a_child_is_a_member_or_is_reported_missed)
{
	struct perfmon_status status;
	unsigned int born = 0;

	if (access(FAIL_NTH, F_OK))
		SKIP(return, "needs a kernel with fault injection");
	let_everything_fail();
	fd = counting(.flags = PERFMON_CTX_TREE);
	must(pm_load(fd, SELF, PERFMON_LOAD_START | PERFMON_LOAD_CHILDREN));
	/* The allocators' own allocations shift the numbering, so every other sweep passes ours by. */
	for (int sweep = 0; sweep < 40 && !pm_status(fd).missed; sweep++) {
		bool came = true;

		for (int nth = 1; came; nth++)
			born += fork_failing(nth, &came);
	}

	status = pm_status(fd);
	EXPECT_GT(status.missed, 0);
	EXPECT_IS(status.threads + status.missed, 1 + born);
}

TEST_HARNESS_MAIN
