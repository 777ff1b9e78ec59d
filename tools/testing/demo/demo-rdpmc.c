// SPDX-License-Identifier: GPL-2.0
/*
 * Measuring a short region with no system call, on x86's direct engine and with perf_event.
 * An empty region shows what the measuring itself adds.
 */
#include <err.h>
#include <libperfmon.h>
#include <linux/perf_event.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>
#include <x86intrin.h>

#define NR_EVENTS	4

static struct perfmon *pm;
static const volatile struct perf_event_mmap_page *pages[NR_EVENTS];
static int group;

static void by_perfmon(uint64_t *values)
{
	if (perfmon_read(pm, values, NR_EVENTS))
		errx(1, "%s", perfmon_errmsg());
}

static void by_perf_pages(uint64_t *values)
{
#pragma GCC unroll 4
	for (int i = 0; i < NR_EVENTS; i++) {
		const volatile struct perf_event_mmap_page *page = pages[i];
		uint32_t seq, index;

		do {
			unsigned int shift = -page->pmc_width & 63;

			seq = page->lock;
			index = page->index;
			values[i] = page->offset + (index ? (int64_t)(__rdpmc(index - 1) << shift) >> shift : 0);
		} while (page->lock != seq);
	}
}

static int compare(const void *a, const void *b)
{
	return *(const int *)a - *(const int *)b;
}

static void show(const char *way, void (*read_all)(uint64_t *values))
{
	uint64_t first[NR_EVENTS], second[NR_EVENTS], third[NR_EVENTS];

	/* The first round warms up. */
	for (int round = 0; round < 2; round++) {
		int numbers[] = { 5, 2, 7, 1, 8, 3, 6, 4 };

		read_all(first);
		read_all(second);
		qsort(numbers, 8, sizeof(*numbers), compare);
		read_all(third);
	}
	printf("%-28s %12ld %9ld %14ld\n", way, (long)(third[0] - second[0]), (long)(third[2] - second[2]),
	       (long)(second[0] - first[0]));
}

static void open_perf_group(void)
{
	static const int events[NR_EVENTS] = {
		PERF_COUNT_HW_INSTRUCTIONS, PERF_COUNT_HW_CPU_CYCLES, PERF_COUNT_HW_BRANCH_INSTRUCTIONS,
		PERF_COUNT_HW_BRANCH_MISSES,
	};

	for (int i = 0; i < NR_EVENTS; i++) {
		struct perf_event_attr attr = { .size = sizeof(attr), .config = events[i], .exclude_kernel = 1 };
		int fd = syscall(SYS_perf_event_open, &attr, 0, -1, i ? group : -1, 0);

		pages[i] = mmap(NULL, getpagesize(), PROT_READ, MAP_SHARED, fd, 0);
		if (pages[i] == MAP_FAILED)
			err(1, "perf_event");
		group = i ? group : fd;
	}
}

int main(void)
{
	struct perfmon_options options = PERFMON_OPTIONS(.flags = PERFMON_OPEN_START, .engine = PERFMON_ENGINE_DIRECT);

	pm = perfmon_open("instructions,cycles,branches,branch-misses", &options);
	if (!pm)
		errx(1, "%s", perfmon_errmsg());
	printf("%-28s %12s %9s %14s\n", "qsort of 8 numbers, read by", "instructions", "branches", "of which, read");
	show("perfmon_read()", by_perfmon);
	perfmon_close(pm);

	open_perf_group();
	show("perf_event's own RDPMC", by_perf_pages);
	return 0;
}
