// SPDX-License-Identifier: GPL-2.0
/* Chains in the library's samples, and a sampling handle for every thread */
#include <sys/resource.h>
#include <sys/stat.h>

#include "test.h"

#define THREADS		64
#define DEFAULT_MEMLOCK	(8 << 20)
#define NOBODY		65534

static __attribute__((noipa)) void *callee(void)
{
	touch_pages(10);
	return __builtin_return_address(0);
}

struct search {
	struct perfmon *pm;
	uint64_t wanted;
	unsigned int found, whole;
};

static void look_for_caller(const struct perfmon_sample *sample, void *data)
{
	struct search *search = data;
	const struct perfmon_chain *chain = perfmon_callers(search->pm);

	for (uint32_t i = 0; chain && i < chain->count; i++) {
		const struct perfmon_frame *frame = &chain->frames[i];

		if (frame->address != search->wanted || !strstr(frame->mapping->file->path, "library-test"))
			continue;
		search->found++;
		search->whole += !chain->flags;
	}
}

static struct search search_with(struct __test_metadata *_metadata, const struct perfmon_options *options)
{
	struct search search = { .pm = perfmon_open("faults", options) };

	ASSERT_OPEN(search.pm);
	settle();
	perfmon_start(search.pm);
	search.wanted = (uintptr_t)callee() - 1;
	perfmon_stop(search.pm);
	EXPECT_GE(perfmon_drain(search.pm, look_for_caller, &search), 10);
	EXPECT_EQ(NULL, perfmon_callers(search.pm));
	EXPECT_SAYS(options->flags & PERFMON_OPEN_CALLERS ? "only in the callback" : "PERFMON_OPEN_CALLERS");
	perfmon_close(search.pm);
	return search;
}

TEST(a_sample_has_its_callers)
{
	struct search search = search_with(_metadata, WITH(.flags = PERFMON_OPEN_CALLERS, .stack_size = 65536));

	EXPECT_FAULTS(10, search.found);
	EXPECT_EQ(search.found, search.whole);
	EXPECT_EQ(0, search_with(_metadata, WITH(.flags = PERFMON_OPEN_CALLERS, .stack_size = 1)).whole);
	EXPECT_EQ(0, search_with(_metadata, WITH(.flags = PERFMON_OPEN_MAPPINGS)).found);

	EXPECT_EQ(NULL, perfmon_open("faults", WITH(.flags = PERFMON_OPEN_FRAME_POINTERS, .stack_size = 8)));
	EXPECT_SAYS("stack_size is for PERFMON_OPEN_CALLERS");
}

static pthread_barrier_t all_open;

static void *open_and_wait(void *flags)
{
	struct perfmon *pm = perfmon_open("faults", WITH(.flags = (uintptr_t)flags));

	pthread_barrier_wait(&all_open);
	perfmon_close(pm);
	return pm;
}

TEST(every_thread_can_sample_under_the_default_limit)
{
	struct perfmon_status status = {};
	pthread_t threads[THREADS];
	struct stat device;
	struct perfmon *pm;
	void *opened;

	ASSERT_EQ(0, stat(PERFMON_DEVICE, &device));
	ASSERT_EQ(0, setrlimit(RLIMIT_MEMLOCK, &(struct rlimit){ DEFAULT_MEMLOCK, DEFAULT_MEMLOCK }));
	ASSERT_EQ(0, setgid(device.st_gid) || setuid(NOBODY));
	pthread_barrier_init(&all_open, NULL, THREADS);
	for (int i = 0; i < THREADS; i++)
		ASSERT_EQ(0, pthread_create(&threads[i], NULL, open_and_wait,
					    (void *)(uintptr_t)(i % 2 ? PERFMON_OPEN_SAMPLE : PERFMON_OPEN_CALLERS)));
	for (int i = 0; i < THREADS; i++) {
		pthread_join(threads[i], &opened);
		EXPECT_NE(NULL, opened);
	}

	/* A few still get as much as they always have. */
	pm = perfmon_open("faults", WITH(.period = 1));
	ASSERT_OPEN(pm);
	ASSERT_OK(perfmon_ioctl(pm, PERFMON_IOC_STATUS, &status, 1));
	EXPECT_EQ(512 * 1024, status.buffer_size);
	perfmon_close(pm);
}

TEST_HARNESS_MAIN
