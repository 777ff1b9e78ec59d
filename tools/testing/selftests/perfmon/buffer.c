// SPDX-License-Identifier: GPL-2.0
/* The buffer's size, its mappings, and who pays for it */
#include <linux/capability.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include "lib/cgroup.h"
#include "test.h"

#define MEMORY_MAX	PERFMON_SYSFS "smpl_buffer_mem_max"
#define MEMORY_NOW	PERFMON_SYSFS "smpl_buffer_mem_cur"
#define PAGE		((size_t)getpagesize())

static void restore(void)
{
	must(write_file(MEMORY_MAX, "%lu", -1UL));
	rmdir(CGROUP);
}

PMU_FIXTURE_RESTORING(buffer, true, restore());

static int sampling(size_t size)
{
	int fd = counting(.format = PERFMON_FORMAT_V28, .buffer_size = size);

	sample_every(fd, 2);
	return fd;
}

/* The descriptor, or a negative errno */
static int try_buffer(size_t size)
{
	struct perfmon_create create = { .format = PERFMON_FORMAT_RING, .buffer_size = size };
	int ret, fd = pm_open();

	pmu_name(pmu, &create);
	ret = pm_call(fd, PERFMON_IOC_CREATE, &create, 1);
	if (ret)
		close(fd);
	return ret ?: fd;
}

static void *map(int fd, size_t size, int protection, int flags)
{
	return mmap(NULL, size, protection, flags, fd, PERFMON_MMAP_BUFFER);
}

static long locked_bytes(long unused)
{
	return 1024 * atol(strstr(read_file("/proc/self/status"), "VmLck:") + strlen("VmLck:"));
}

static void limit_locked_memory(size_t bytes, unsigned long long capabilities)
{
	must(setrlimit(RLIMIT_MEMLOCK, &(struct rlimit){ bytes, bytes }));
	become(UID_MEMBER, capabilities);
}

TEST_F(buffer, requested_size_is_honoured)
{
	__u64 previous = 0;

	for (size_t size = 1000; size <= 5000; size += 2000) {
		int fd = sampling(size);
		const struct perfmon_v28_header *header = pm_map(fd);
		struct perfmon_status status = pm_status(fd);

		EXPECT_IS(status.buffer_size, size);
		EXPECT_IS(status.map_size, (size + PAGE - 1) / PAGE * PAGE);
		EXPECT_GT(status.capacity, previous);
		previous = status.capacity;

		load_and_start(fd, SELF);
		work(2 * status.capacity + 5);
		must(pm_unload(fd));
		EXPECT_IS(header->count, status.capacity);
		for (size_t offset = size; offset < status.map_size; offset++)
			ASSERT_EQ(0, ((const char *)header)[offset]);
	}
}

TEST_F(buffer, every_mapping_is_live)
{
	const volatile struct perfmon_v28_header *maps[6];
	int fd = sampling(3 * PAGE);
	pid_t child;

	for (size_t i = 0; i < ARRAY_SIZE(maps); i++) {
		maps[i] = map(fd, (i % 3 + 1) * PAGE, PROT_READ, i % 2 ? MAP_SHARED : MAP_PRIVATE);
		ASSERT_NE(MAP_FAILED, (void *)maps[i]);
		EXPECT_IS(maps[i]->count, 0);
	}
	must(munmap((void *)maps[0], PAGE));
	child = fork_settled();
	if (!child)
		_exit(!eventually(maps[1]->count == 3 && maps[2]->count == 3));
	must(pm_load(fd, SELF, 0));
	measure(fd, 7);
	for (size_t i = 1; i < ARRAY_SIZE(maps); i++)
		EXPECT_IS(maps[i]->count, 3);
	EXPECT_IS(reap(child), 0);
}

TEST_F(buffer, never_becomes_writable)
{
	int memory = open("/proc/self/mem", O_RDWR);
	int fd = sampling(PAGE);
	__u64 junk = -1;

	must(memory);
	for (int flags = MAP_SHARED; flags <= MAP_PRIVATE; flags++) {
		struct perfmon_v28_header *header = map(fd, PAGE, PROT_READ, flags);

		ASSERT_NE(MAP_FAILED, header);
		EXPECT_EQ(MAP_FAILED, map(fd, PAGE, PROT_READ | PROT_WRITE, flags));
		EXPECT_IS(mprotect(header, PAGE, PROT_READ | PROT_WRITE), -1);
		EXPECT_IS(pwrite(memory, &junk, sizeof(junk), (unsigned long)&header->offset), -1);
		EXPECT_IS(header->offset, PERFMON_HEADER_SIZE);
	}
}

TEST_F(buffer, nothing_beyond_it_can_be_mapped)
{
	int fd = sampling(PAGE);
	void *header = map(fd, PAGE, PROT_READ, MAP_SHARED);

	EXPECT_EQ(MAP_FAILED, map(fd, 2 * PAGE, PROT_READ, MAP_SHARED));
	EXPECT_EQ(MAP_FAILED, mmap(NULL, PAGE, PROT_READ, MAP_SHARED, fd, PAGE));
	EXPECT_EQ(MAP_FAILED, mremap(header, PAGE, 2 * PAGE, MREMAP_MAYMOVE));
	EXPECT_EQ(MAP_FAILED, map(context(), PAGE, PROT_READ, MAP_SHARED));
	EXPECT_EQ(MAP_FAILED, map(pm_open(), PAGE, PROT_READ, MAP_SHARED));
}

TEST_F(buffer, close_unmaps_nothing)
{
	int fd = sampling(PAGE);
	const struct perfmon_v28_header *header = pm_map(fd);
	char *reused = (char *)pm_map(fd);

	ASSERT_EQ(reused, mmap(reused, PAGE, PROT_READ | PROT_WRITE,
			       MAP_FIXED | MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
	*reused = 42;
	load_and_start(fd, SELF);
	close(fd);
	work(7);
	EXPECT_IS(header->count, 3);
	must(munmap((void *)header, PAGE));
	EXPECT_IS(*reused, 42);
}

TEST_F(buffer, memlock_is_named_and_returned)
{
	const void *mapping;
	int fd;

	limit_locked_memory(10 * PAGE, 0);
	EXPECT_REFUSED(try_buffer(10 * PAGE + 8), MEMLOCK);
	EXPECT_BLAMED(BUFFER_SIZE, NO_INDEX, 10 * PAGE);

	fd = try_buffer(5 * PAGE + 8);
	mapping = pm_map(fd);
	EXPECT_IS(locked_bytes(0), 6 * PAGE);
	EXPECT_REFUSED(try_buffer(5 * PAGE), MEMLOCK);
	close(fd);
	EXPECT_REFUSED(try_buffer(5 * PAGE), MEMLOCK);
	must(munmap((void *)mapping, 6 * PAGE));
	EXPECT_IS(locked_bytes(0), 0);
	EXPECT_GE(try_buffer(10 * PAGE), 0);
}

TEST_F(buffer, cap_ipc_lock_is_exempt)
{
	limit_locked_memory(PAGE, 1ULL << CAP_IPC_LOCK);
	EXPECT_GE(try_buffer(4 * PAGE), 0);
}

TEST_F(buffer, credit_goes_to_whoever_was_charged)
{
	pid_t child;
	int fd;

	limit_locked_memory(10 * PAGE, 0);
	fd = try_buffer(4 * PAGE);
	child = fork_settled();
	if (!child) {
		must(try_buffer(2 * PAGE));
		raise(SIGSTOP);
		close(fd);
		_exit(locked_bytes(0) / PAGE);
	}
	must(waitpid(child, NULL, WUNTRACED));
	close(fd);
	EXPECT_IS(locked_bytes(0), 4 * PAGE);
	must(kill(child, SIGCONT));
	EXPECT_IS(reap(child), 2);
	EXPECT_IS(locked_bytes(0), 0);
}

TEST_F(buffer, machine_wide_limit)
{
	int fd;

	ASSERT_TRUE(eventually(!read_number(MEMORY_NOW)));
	must(write_file(MEMORY_MAX, "%zu\n", 5 * PAGE));
	fd = try_buffer(3 * PAGE);
	EXPECT_IS(read_number(MEMORY_NOW), 3 * PAGE);
	EXPECT_REFUSED(try_buffer(3 * PAGE), BUFFER_TOTAL);
	EXPECT_BLAMED(BUFFER_SIZE, NO_INDEX, 5 * PAGE);
	EXPECT_IS(read_number(MEMORY_NOW), 3 * PAGE);
	close(fd);
	EXPECT_IS(read_number(MEMORY_NOW), 0);
	EXPECT_GE(try_buffer(5 * PAGE), 0);
}

TEST_F(buffer, contexts_are_charged_to_the_cgroup)
{
	static struct perfmon_set_desc sets[500];
	int fd;

	must(write_file(CGROUPS "/cgroup.subtree_control", "+memory"));
	must(mkdir(CGROUP, 0755));
	must(write_file(CGROUP "/cgroup.procs", "0"));
	fd = sampling(1 << 20);
	EXPECT_TRUE(eventually(cgroup_vmalloc_bytes() >= 1 << 20));

	for (size_t i = 0; i < ARRAY_SIZE(sets); i++)
		sets[i].set = i;
	must(pm_call(fd, PERFMON_IOC_CREATE_SETS, sets, ARRAY_SIZE(sets)));
	/* No model's set is as small as this. */
	EXPECT_TRUE(eventually(cgroup_stat("slab") >= 256 * (__s64)ARRAY_SIZE(sets)));
	must(write_file(CGROUPS "/cgroup.procs", "0"));
}

TEST_HARNESS_MAIN
