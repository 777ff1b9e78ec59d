// SPDX-License-Identifier: GPL-2.0
/* Through perf_event at its best: one group, a group read and a mapped ring */
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "bench.h"

static void open_group(struct counters *counters, const struct setup *setup)
{
	unsigned int nr = setup->mode == COUNT ? NR_EVENTS : 1, i;

	*counters = (struct counters) { .nr_fds = nr };
	for (i = 0; i < nr; i++) {
		struct perf_event_attr attr = {
			.type = PERF_TYPE_RAW,
			.size = sizeof(attr),
			.config = events[i],
			.sample_period = setup->period,
			/* Less than a perfmon sample holds */
			.sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME,
			.read_format = PERF_FORMAT_GROUP,
			.disabled = !i,
			.exclude_kernel = 1,
			.exclude_hv = 1,
		};

		counters->fd[i] = syscall(SYS_perf_event_open, &attr, setup->tid, -1,
					  i ? counters->fd[0] : -1, PERF_FLAG_FD_CLOEXEC);
		must(counters->fd[i]);
	}

	if (setup->mode == SAMPLE) {
		counters->map_size = getpagesize() + setup->ring_size;
		counters->mapping = mmap(NULL, counters->map_size, PROT_READ | PROT_WRITE, MAP_SHARED,
				      counters->fd[0], 0);
		require(counters->mapping != MAP_FAILED);
	}
}

/* The leader takes its group along, for less than PERF_IOC_FLAG_GROUP costs. */
static void start(struct counters *counters)
{
	must(ioctl(counters->fd[0], PERF_EVENT_IOC_ENABLE, 0));
}

static void stop(struct counters *counters)
{
	must(ioctl(counters->fd[0], PERF_EVENT_IOC_DISABLE, 0));
}

/* Count until the next overflow, as after perfmon's restart. */
static void restart(struct counters *counters)
{
	must(ioctl(counters->fd[0], PERF_EVENT_IOC_REFRESH, 1));
}

static void read_values(struct counters *counters, __u64 values[NR_EVENTS])
{
	__u64 group[1 + NR_EVENTS];
	int i;

	require(read(counters->fd[0], group, sizeof(group)) == sizeof(group));
	for (i = 0; i < NR_EVENTS; i++)
		values[i] = group[1 + i];
}

static unsigned int drain(struct counters *counters)
{
	struct perf_event_mmap_page *page = counters->mapping;
	__u64 head = __atomic_load_n(&page->data_head, __ATOMIC_ACQUIRE), tail = page->data_tail;
	unsigned int samples = 0;

	for (; tail < head; samples++) {
		const struct perf_event_header *record =
			counters->mapping + page->data_offset + tail % page->data_size;

		require(record->type == PERF_RECORD_SAMPLE);
		tail += record->size;
	}
	__atomic_store_n(&page->data_tail, tail, __ATOMIC_RELEASE);
	return samples;
}

const struct side perf_side = { open_group, start, stop, read_values, restart, drain };
