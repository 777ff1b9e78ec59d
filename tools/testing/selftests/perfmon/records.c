// SPDX-License-Identifier: GPL-2.0
/* A ring's records of threads and mappings */
#include <sys/resource.h>
#include <sys/stat.h>

#include "spread.h"

#define RECORDS	(PERFMON_CTX_MAPPINGS | PERFMON_CTX_TASKS)

PMU_FIXTURE(records, true);

static struct perfmon_ring_task find_task(const struct perfmon_ring_header *ring, int type, pid_t tid)
{
	for_each_record(record, ring) {
		const struct perfmon_ring_task *task = (const void *)record;

		if (record->type == type && task->tid == (__u32)tid)
			return *task;
	}
	return (struct perfmon_ring_task){};
}

static long run_true(long unused)
{
	pid_t child = fork();

	if (!child)
		_exit(execlp("true", "true", NULL));
	return reap(child) ? -1 : child;
}

static void check_life(struct __test_metadata *_metadata, __u32 scope)
{
	struct hand *leader = crew_spawn(), *stranger = crew_spawn(), *thread;
	int fd = sampling(.flags = scope | PERFMON_CTX_TASKS);
	const struct perfmon_ring_header *ring = pm_map(fd);
	bool tree = scope == PERFMON_CTX_TREE;
	pid_t child, unrelated;

	must(pm_load(fd, tree ? leader->pid : 0, PERFMON_LOAD_START | (tree ? PERFMON_LOAD_CHILDREN : 0)));
	thread = hand_thread(leader);
	child = hand_call(thread, run_true, 0);
	unrelated = hand_call(stranger, run_true, 0);
	must(pm_stop(fd));

	EXPECT_IS(find_task(ring, PERFMON_RECORD_FORK, thread->tid).pid, leader->pid);
	EXPECT_IS(find_task(ring, PERFMON_RECORD_FORK, child).parent_tid, thread->tid);
	EXPECT_STREQ("true", find_task(ring, PERFMON_RECORD_EXEC, child).name);
	EXPECT_GT(find_task(ring, PERFMON_RECORD_EXIT, child).time,
		  find_task(ring, PERFMON_RECORD_EXEC, child).time);
	for (int type = PERFMON_RECORD_FORK; type <= PERFMON_RECORD_EXIT; type++)
		EXPECT_IS(find_task(ring, type, unrelated).pid, tree ? 0 : unrelated);
	EXPECT_IS(pm_status(fd).lost_records, 0);
}

TEST_F(records, tell_the_lives_of_a_trees_members)
{
	check_life(_metadata, PERFMON_CTX_TREE);
}

TEST_F(records, tell_the_lives_on_a_cpu)
{
	check_life(_metadata, PERFMON_CTX_SYSTEM_WIDE);
}

TEST_F(records, that_find_no_room_are_counted)
{
	int fd = counting(.flags = PERFMON_CTX_TREE | PERFMON_CTX_TASKS, .format = PERFMON_FORMAT_RING,
			  .buffer_size = 1024);
	const struct perfmon_ring_header *ring = pm_map(fd);
	struct hand *leader = crew_spawn();

	load_and_start(fd, leader->pid);
	for (int i = 0; i < 30; i++)
		hand_thread(leader);
	EXPECT_GT(pm_status(fd).lost_records, 0);
	EXPECT_IS(ring->head / sizeof(struct perfmon_ring_task) + pm_status(fd).lost_records, 30);
}

static long rename_and_work(long units)
{
	must(prctl(PR_SET_NAME, "renamed"));
	return work(units);
}

TEST_F(records, tie_a_sample_to_its_file_after_the_process_has_gone)
{
	int fd = sampling(.flags = PERFMON_CTX_TREE | RECORDS);
	const struct perfmon_ring_header *ring = pm_map(fd);
	const struct perfmon_ring_sample *sample;
	struct hand *leader = crew_spawn();
	struct stat program, opened = {};
	unsigned int seen = 0;

	sample_every(fd, 2);
	load_and_start(fd, leader->pid);
	hand_call(leader, rename_and_work, 7);
	must(pm_stop(fd));
	crew_kill();
	reap(leader->pid);

	must(stat("/proc/self/exe", &program));
	for (__u64 position = 0; (sample = pm_ring_next(ring, &position)); seen++) {
		struct perfmon_ring_mapping mapping = mapping_of(ring, sample, keys_of(sample)->ip);

		EXPECT_RANGE(sample->ip, mapping.start, mapping.end - 1);
		EXPECT_IS(mapping.kind, PERFMON_MAPPING_FILE);
		EXPECT_IS(mapping.prot, PROT_READ | PROT_EXEC);
		EXPECT_IS(keys_of(sample)->name, find_task(ring, PERFMON_RECORD_NAME, leader->tid).key);
		if (!seen)
			fstat(open_file(fd, mapping.file).fd, &opened);
	}
	EXPECT_IS(seen, 3);
	EXPECT_IS(opened.st_ino, program.st_ino);
	EXPECT_STREQ("renamed", find_task(ring, PERFMON_RECORD_NAME, leader->tid).name);
	EXPECT_REFUSED(pm_call(fd, PERFMON_IOC_FILE, &(struct perfmon_file){ .file = 999 }, 1), NO_FILE);
}

PMU_FIXTURE(clock_samples, is_model("generic"));

TEST_F(clock_samples, in_the_kernel_share_a_record_of_their_mapping)
{
	int fd = context(.flags = RECORDS, .format = PERFMON_FORMAT_RING, .buffer_size = RING_SIZE);
	const struct perfmon_ring_header *ring = pm_map(fd);
	const struct perfmon_ring_sample *sample;
	unsigned int in_kernel = 0, mappings = 0;

	must(pmu_program(pmu, fd, (struct pmu_request){ EVENT_TIME, 1 }));
	must(write_pmd(fd, .num = FIRST, .value = -MSEC, .short_reset = -MSEC));
	load_and_start(fd, SELF);
	while (__atomic_load_n(&ring->samples, __ATOMIC_RELAXED) < 100)
		getrusage(RUSAGE_SELF, &(struct rusage){});
	must(pm_stop(fd));

	for (__u64 position = 0; (sample = pm_ring_next(ring, &position));) {
		struct perfmon_ring_mapping mapping = mapping_of(ring, sample, keys_of(sample)->ip);

		EXPECT_RANGE(sample->ip, mapping.start, mapping.end - 1);
		EXPECT_IS(mapping.kind, PERFMON_MAPPING_FILE);
		in_kernel += !!(sample->record.flags & PERFMON_SAMPLE_INEXACT);
	}
	for_each_record(record, ring)
		mappings += record->type == PERFMON_RECORD_MAPPING;
	EXPECT_GT(in_kernel, 20);
	EXPECT_RANGE(mappings, 1, 10);
}

PMU_FIXTURE(addresses, is_model("generic"));

#define PLACE	((char *)0x300000000)

/* Map a new file in the place of the last, fault on it, and leave no trace of it. */
static long read_a_file(long size)
{
	int fd = open("/tmp/records", O_RDWR | O_CREAT | O_EXCL, 0600);

	must(ftruncate(fd, size));
	require(mmap(PLACE, size, PROT_READ, MAP_SHARED | MAP_FIXED, fd, 0) == PLACE);
	must(unlink("/tmp/records"));
	close(fd);
	(void)*(volatile char *)PLACE;
	return munmap(PLACE, size);
}

TEST_F(addresses, get_the_file_that_was_mapped_at_that_moment)
{
	int fd = context(.flags = PERFMON_CTX_TREE | RECORDS, .format = PERFMON_FORMAT_RING,
			 .buffer_size = RING_SIZE);
	const struct perfmon_ring_header *ring = pm_map(fd);
	const struct perfmon_ring_sample *sample;
	struct hand *leader = crew_spawn();
	__u64 size = 0;

	must(pmu_program(pmu, fd, (struct pmu_request){ EVENT_ADDRESSES, 1, LEVEL_USER }));
	sample_every(fd, 1, .smpl_pmds = REG(pmu->address_pmd));
	load_and_start(fd, leader->pid);
	for (int i = 1; i <= 5; i++)
		must(hand_call(leader, read_a_file, i));
	must(pm_stop(fd));

	for (__u64 position = 0; (sample = pm_ring_next(ring, &position));)
		if (sample->values[0] == (unsigned long)PLACE)
			EXPECT_IS(open_file(fd, mapping_of(ring, sample, keys_of(sample)->address).file).size,
				  ++size);
	EXPECT_IS(size, 5);
}

TEST_HARNESS_MAIN
