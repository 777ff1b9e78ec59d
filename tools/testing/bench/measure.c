// SPDX-License-Identifier: GPL-2.0
/* What every measurement needs */
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "bench.h"

#define BATCHES		21
#define CPUID_PEEK	0x40000f00

enum meter meter;

__u64 now(void)
{
	__u32 reads = CPUID_PEEK, writes = 0, subleaf __attribute__((unused)) = 0;

	if (meter == INSTRUCTIONS)
		return clock_ns(CLOCK_MONOTONIC);
#ifdef __x86_64__
	asm volatile("cpuid" : "+a" (reads), "=d" (writes), "+c" (subleaf) : : "rbx", "memory");
#endif
	return meter == PMU_WRITES ? writes : reads;
}

static int by_size(const void *a, const void *b)
{
	return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* Batches are short, so that most have no timer tick in them. */
double median_of(batch_fn *batch, void *arg)
{
	double results[BATCHES];
	int i;

	batch(arg);
	for (i = 0; i < BATCHES; i++)
		results[i] = batch(arg);
	qsort(results, BATCHES, sizeof(*results), by_size);
	return results[BATCHES / 2];
}

void close_counters(struct counters *counters)
{
	if (counters->mapping)
		must(munmap(counters->mapping, counters->map_size));
	while (counters->nr_fds)
		must(close(counters->fd[--counters->nr_fds]));
}

/* Cause some of every event, and see each counter move. */
void require_counting(const struct side *side, struct counters *counters)
{
	__u64 before[NR_EVENTS], after[NR_EVENTS];
	int i;

	side->start(counters);
	side->read(counters, before);
	touch_pages(8);
	spin(10000);
	usleep(100);
	side->read(counters, after);
	for (i = 0; i < NR_EVENTS; i++)
		require(after[i] > before[i]);
}

/* Both sides keep their context-switch hooks for a second after their last use. */
void wait_for_hooks_to_go(void)
{
	sleep(3);
}

void report(const char *operation, double perfmon, double perf_event, double floor)
{
	static const char *const suffixes[] = { [INSTRUCTIONS] = "", "-writes", "-reads" };
	int decimals = meter != INSTRUCTIONS;

	printf("%s%s\t%.*f\t%.*f\t%.0f\n", operation, suffixes[meter], decimals, perfmon, decimals, perf_event,
	       floor);
	fflush(stdout);
}
