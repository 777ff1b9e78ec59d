// SPDX-License-Identifier: GPL-2.0
/* Use that goes right up to a limit still counts right, and all memory comes back. */
#include <linux/capability.h>
#include <pthread.h>
#include <sched.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include "spread.h"

#define THREADS		1000
#define STACK_SIZE	(256 * 1024)
#define MIB		(1 << 20)

PMU_FIXTURE_RESTORING(limits, true, rmdir(CGROUP));

struct counting_thread {
	pthread_t id;
	unsigned int number;
	__u64 count;
};

static pthread_barrier_t all_loaded, all_counted;

static __u64 work_of(unsigned int number)
{
	return 1 + number % (is_exact() ? 50 : 2);
}

static void *count_own_work(void *arg)
{
	struct counting_thread *thread = arg;
	int fd = counting();

	/* QEMU's PMU would count the other CPU's instructions too. */
	if (is_exact())
		pin(0, thread->number % 2);
	must(pm_load(fd, SELF, 0));
	settle_thread();
	pthread_barrier_wait(&all_loaded);
	/* In settling its stack, a neighbour may have touched some of these. */
	touch_pages(FRESH_PAGES);

	must(pm_start(fd));
	work(work_of(thread->number));
	must(pm_stop(fd));
	thread->count = pm_value(fd, FIRST);

	pthread_barrier_wait(&all_counted);
	close(fd);
	return NULL;
}

TEST_F(limits, a_thousand_threads_count_right)
{
	struct rlimit files = { 2 * THREADS, 2 * THREADS };
	static struct counting_thread threads[THREADS];
	pthread_attr_t attr;

	must(setrlimit(RLIMIT_NOFILE, &files));
	become(UID_MEMBER, 0);
	pthread_attr_init(&attr);
	pthread_attr_setstacksize(&attr, STACK_SIZE);
	pthread_barrier_init(&all_loaded, NULL, THREADS + 1);
	pthread_barrier_init(&all_counted, NULL, THREADS + 1);
	for (int i = 0; i < THREADS; i++) {
		threads[i].number = i;
		require(!pthread_create(&threads[i].id, &attr, count_own_work, &threads[i]));
	}

	pthread_barrier_wait(&all_loaded);
	EXPECT_IS(loaded_contexts(), THREADS);
	pthread_barrier_wait(&all_counted);
	for (int i = 0; i < THREADS; i++) {
		pthread_join(threads[i].id, NULL);
		EXPECT_WORK(threads[i].count, work_of(i));
	}
}

static void *do_nothing(void *unused)
{
	return unused;
}

/* 32 KiB for each thread, and 16 MiB for those that have ended */
TEST_F(limits, tallies_that_nobody_reads_are_bounded)
{
	int fd = context(.flags = PERFMON_CTX_TREE), listed = 0;
	static struct perfmon_tally tallies[800];
	pthread_t thread;

	for (int set = 0; set < 1000; set++) {
		must(pm_create_set(fd, set, 0, 0));
		must(program(fd, set, 2));
	}
	EXPECT_REFUSED(pm_load(fd, SELF, PERFMON_LOAD_TALLY), TOO_MANY_SETS);
	for (int set = 800; set < 1000; set++)
		must(pm_delete_set(fd, set));
	must(pm_load(fd, SELF, PERFMON_LOAD_TALLY));
	for (int i = 0; i < 600; i++)
		require(!pthread_create(&thread, NULL, do_nothing, NULL) && !pthread_join(thread, NULL));
	EXPECT_TRUE(pm_poll(fd, 0));
	must(pm_unload(fd));

	do {
		must(pm_call(fd, PERFMON_IOC_TALLIES, tallies, ARRAY_SIZE(tallies)));
		listed += !!tallies[0].flags;
	} while (tallies[0].flags);
	EXPECT_RANGE(listed, 16 * MIB / 32768, 16 * MIB / 32000 + 2);
	EXPECT_IS(listed + pm_status(fd).untallied, 601);
}

#define HELD_FILES	1024
#define PATH_BYTES	(8 * MIB)
#define PLACE		((char *)0x300000000)

PMU_FIXTURE_RESTORING(files, is_model("generic"), require(!system("rm -rf /tmp/deep")));

/* Returns the size of the path of a file in there whose name is one letter. */
static size_t enter_deep_directory(void)
{
	char name[251] = "/tmp/deep", path[4096];

	for (int depth = 0; depth < 16; depth++) {
		must(mkdir(name, 0700));
		must(chdir(name));
		memset(name, 'd', sizeof(name) - 1);
	}
	return strlen(getcwd(path, sizeof(path))) + sizeof("/f");
}

static void fault_on_a_new_file(off_t size)
{
	int fd = open("f", O_RDWR | O_CREAT | O_EXCL, 0600);

	must(ftruncate(fd, size));
	require(mmap(PLACE, 1, PROT_READ, MAP_PRIVATE | MAP_FIXED, fd, 0) == PLACE);
	(void)*(volatile char *)PLACE;
	must(unlink("f"));
	close(fd);
}

TEST_F(files, are_held_and_named_up_to_the_limits)
{
	int fd = context(.flags = PERFMON_CTX_MAPPINGS, .format = PERFMON_FORMAT_RING, .buffer_size = MIB);
	size_t most_named = PATH_BYTES / enter_deep_directory(), seen = 0, named = 0, held = 0;
	const struct perfmon_ring_header *ring = pm_map(fd);
	const struct perfmon_ring_sample *sample;

	must(pmu_program(pmu, fd, (struct pmu_request){ EVENT_ADDRESSES, 1, LEVEL_USER }));
	sample_every(fd, 1, .smpl_pmds = REG(pmu->address_pmd));
	load_and_start(fd, SELF);
	for (size_t size = 1; size <= most_named + 10; size++)
		fault_on_a_new_file(size);
	must(pm_stop(fd));

	for (__u64 position = 0; (sample = pm_ring_next(ring, &position));) {
		struct perfmon_ring_mapping mapping;
		struct perfmon_file file;

		if (sample->values[0] != (unsigned long)PLACE)
			continue;
		seen++;
		mapping = mapping_of(ring, sample, keys_of(sample)->address);
		EXPECT_IS(mapping.start, (unsigned long)PLACE);
		if (!mapping.file)
			continue;
		named++;
		file = open_file(fd, mapping.file);
		EXPECT_IS(file.size, seen);
		if (file.fd >= 0)
			held += !close(file.fd);
		else
			EXPECT_IS(file.fd, -ESTALE);
	}
	/* This program and its libraries are in the table too. */
	EXPECT_IS(seen, most_named + 10);
	EXPECT_RANGE(named, most_named - 1, most_named);
	EXPECT_RANGE(held, HELD_FILES - 3, HELD_FILES);
}

static unsigned int add_every_set(int fd, __u16 flags)
{
	unsigned int sets = pm_features(fd).max_sets;

	for (unsigned int set = 0; set < sets; set++)
		must(pm_create_set(fd, set, flags, 0));
	return sets;
}

TEST_F(limits, each_of_the_most_sets_has_its_turn)
{
	__u64 turn = is_exact() ? 2 : MSEC / 2;
	int fd = context(.format = PERFMON_FORMAT_RING, .buffer_size = MIB);
	unsigned int sets = add_every_set(fd, PERFMON_SET_SWITCH_OVERFLOW);
	const struct perfmon_ring_header *ring = pm_map(fd);
	__u64 position = 0;

	for (unsigned int set = 0; set < sets; set++) {
		must(program(fd, set, 1));
		must(write_pmd(fd, .num = FIRST, .set = set, .value = -turn, .switch_count = 1));
	}
	load_and_start(fd, SELF);
	/* Slowly enough not to be throttled */
	for (unsigned int set = 0; set < sets; set++) {
		touch_pages(is_exact() ? turn : 0);
		spin(MSEC / 2);
	}
	spin(MSEC);
	must(pm_stop(fd));

	EXPECT_IS(ring->samples, sets);
	for (unsigned int set = 0; set < ring->samples; set++)
		EXPECT_IS(pm_ring_next(ring, &position)->set, set);
}

static void make_cgroup(void)
{
	must(write_file(CGROUPS "/cgroup.subtree_control", "+memory"));
	must(mkdir(CGROUP, 0755));
}

/* The creator is long gone when another process, in another cgroup, closes. */
TEST_F(limits, memory_returns_to_the_cgroup_that_paid)
{
	int fd = pm_open();
	pid_t creator;

	make_cgroup();
	creator = fork_settled();
	if (!creator) {
		struct perfmon_create create = { .format = PERFMON_FORMAT_RING,
						 .buffer_size = 32 * MIB };

		must(write_file(CGROUP "/cgroup.procs", "0"));
		pmu_name(pmu, &create);
		must(pm_call(fd, PERFMON_IOC_CREATE, &create, 1));
		add_every_set(fd, 0);
		_exit(0);
	}
	EXPECT_OK(reap(creator));

	EXPECT_TRUE(eventually(cgroup_kernel_bytes() > 32 * MIB + MIB / 2));
	must(close(fd));
	EXPECT_TRUE(eventually(cgroup_kernel_bytes() < MIB / 2));
}

/* Linux 6.12 lets the module charge a perf event. On older kernels it counts them instead. */
static bool events_are_charged(void)
{
	unsigned int major, minor;

	require(sscanf(read_file("/proc/sys/kernel/osrelease"), "%u.%u", &major, &minor) == 2);
	return major * 100 + minor >= 612;
}

PMU_FIXTURE_RESTORING(pool, is_model("generic") && events_are_charged(), rmdir(CGROUP));

/* A context that will need so many perf events */
static int context_of_events(int events)
{
	int fd = context();

	for (int set = 0; set < events; set++) {
		must(pm_create_set(fd, set, 0, 0));
		must(program(fd, set, 1));
		must(pm_write_pmc(fd, set, PERFMON_GENERIC_CONFIG1(0), set));
	}
	return fd;
}

/* Only the loads happen in the cgroup. Each event takes over a kilobyte. */
static void expect_events_paid_for(struct __test_metadata *_metadata, int contexts, int events)
{
	struct worker targets[contexts];
	int fds[contexts];

	make_cgroup();
	for (int i = 0; i < contexts; i++) {
		targets[i] = worker_spawn();
		fds[i] = context_of_events(events);
	}
	must(write_file(CGROUP "/cgroup.procs", "0"));
	for (int i = 0; i < contexts; i++)
		must(pm_load(fds[i], targets[i].pid, 0));
	must(write_file(CGROUPS "/cgroup.procs", "0"));
	EXPECT_TRUE(eventually(cgroup_kernel_bytes() >= contexts * events * 1024U));

	for (int i = 0; i < contexts; i++) {
		must(close(fds[i]));
		EXPECT_OK(worker_exit(targets[i]));
	}
	EXPECT_TRUE(eventually(cgroup_kernel_bytes() < contexts * events * 1024U / 2));
}

TEST_F(pool, the_most_perf_events_are_paid_for)
{
	expect_events_paid_for(_metadata, 2, 256);
}

TEST_F(pool, the_first_perf_events_are_paid_for)
{
	expect_events_paid_for(_metadata, 64, 8);
}

#define USER_EVENTS	PERFMON_SYSFS "max_user_events"

PMU_FIXTURE_RESTORING(quota, is_model("generic") && !events_are_charged(),
		      must(write_file(USER_EVENTS, "16384")));

static long load_events(long events)
{
	return pm_load(context_of_events(events), SELF, 0);
}

static long become_user(long uid)
{
	become(uid, 0);
	return 0;
}

/* What a new process of @uid gets when it loads so many events, while ours stay loaded */
static int another_loads(uid_t uid, long events)
{
	struct worker other = worker_spawn();
	int ret;

	worker_call(other, become_user, uid);
	ret = worker_call(other, load_events, events);
	worker_exit(other);
	return ret;
}

TEST_F(quota, bounds_all_of_a_users_processes)
{
	struct worker first = worker_spawn();

	must(write_file(USER_EVENTS, "300"));
	worker_call(first, become_user, UID_MEMBER);
	EXPECT_OK(worker_call(first, load_events, 200));
	EXPECT_IS(another_loads(UID_MEMBER, 101), pm_errno(PERFMON_E_USER_EVENTS));
	EXPECT_OK(another_loads(UID_MEMBER, 100));
	EXPECT_OK(another_loads(UID_OUTSIDER, 256));

	worker_exit(first);
	EXPECT_OK(another_loads(UID_MEMBER, 256));
}

TEST_F(quota, names_the_limit_and_yields_only_to_cap_sys_resource)
{
	int fd = context_of_events(11);

	must(write_file(USER_EVENTS, "10"));
	EXPECT_OK(pm_load(fd, SELF, 0));
	must(pm_unload(fd));
	become(UID_MEMBER, 1ULL << CAP_PERFMON);
	EXPECT_REFUSED(pm_load(fd, SELF, 0), USER_EVENTS);
	EXPECT_IS(pm_error.value, 10);
	must(unshare(CLONE_NEWUSER));
	EXPECT_REFUSED(pm_load(fd, SELF, 0), USER_EVENTS);
}

TEST_HARNESS_MAIN
