// SPDX-License-Identifier: GPL-2.0
/* Reading with no system call, as a program would: by the library, and from perf_event's pages */
#include <libperfmon.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "bench.h"

#define READS	1024

static uint64_t values[NR_EVENTS];

static double read_batch(void *pm)
{
	__u64 begin = now();
	int i, flags = 0;

	for (i = 0; i < READS; i++)
		flags |= perfmon_read(pm, values, NR_EVENTS);
	require(!flags);
	return (double)(now() - begin) / READS;
}

double cost_of_self_read(void)
{
	struct perfmon_options options = PERFMON_OPTIONS(.flags = PERFMON_OPEN_START,
							 .engine = PERFMON_ENGINE_DIRECT);
	struct perfmon *pm = perfmon_open(event_names, &options);
	uint64_t by_ioctl[NR_EVENTS];
	double cost;
	int i;

	if (!pm)
		fprintf(stderr, "%s\n", perfmon_errmsg());
	require(pm);
	cost = median_of(read_batch, pm);

	must(perfmon_read_ioctl(pm, by_ioctl, NR_EVENTS));
	for (i = 0; i < NR_EVENTS; i++)
		require(values[i] > READS && values[i] < by_ioctl[i] &&
			by_ioctl[i] - values[i] < values[i] / 10);
	perfmon_close(pm);
	return cost;
}

/* The least that perf_event_open(2) asks of a reader: no times, and no way back to read() */
static inline __attribute__((always_inline)) uint64_t read_page(const volatile struct perf_event_mmap_page *page)
{
	uint32_t seq, index, low = 0, high = 0;
	uint64_t count;

	do {
		seq = page->lock;
		index = page->index;
		count = page->offset;
		if (__builtin_expect(index, 1)) {
			unsigned int shift = -page->pmc_width & 63;

#ifdef __x86_64__
			asm volatile("rdpmc" : "=a" (low), "=d" (high) : "c" (index - 1) : "memory");
#endif
			count += (int64_t)(((uint64_t)high << 32 | low) << shift) >> shift;
		}
	} while (__builtin_expect(page->lock != seq, 0));
	return count;
}

static double perf_read_batch(void *arg)
{
	struct perf_event_mmap_page **pages = arg;
	struct perf_event_mmap_page *first = pages[0], *second = pages[1], *third = pages[2], *fourth = pages[3];
	__u64 begin = now();
	int i;

	for (i = 0; i < READS; i++) {
		values[0] = read_page(first);
		values[1] = read_page(second);
		values[2] = read_page(third);
		values[3] = read_page(fourth);
	}
	return (double)(now() - begin) / READS;
}

double cost_of_perf_self_read(void)
{
	struct perf_event_mmap_page *pages[NR_EVENTS];
	struct counters counters;
	__u64 by_read[NR_EVENTS];
	double cost;
	int i;

	perf_side.open(&counters, &(struct setup) {});
	for (i = 0; i < NR_EVENTS; i++) {
		pages[i] = mmap(NULL, getpagesize(), PROT_READ, MAP_SHARED, counters.fd[i], 0);
		require(pages[i] != MAP_FAILED && pages[i]->cap_user_rdpmc);
	}
	perf_side.start(&counters);
	cost = median_of(perf_read_batch, pages);

	perf_side.read(&counters, by_read);
	for (i = 0; i < NR_EVENTS; i++) {
		require(values[i] > READS && values[i] < by_read[i] && by_read[i] - values[i] < values[i] / 10);
		must(munmap(pages[i], getpagesize()));
	}
	close_counters(&counters);
	return cost;
}
