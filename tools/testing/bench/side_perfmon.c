// SPDX-License-Identifier: GPL-2.0
/* Through /dev/perfmon, with a context like the library's */
#include <fcntl.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "bench.h"

#define FIRST_PMD	(IS_POWER && engine == PERFMON_ENGINE_DIRECT)
#define MMCR1		1
#define X86_SELECT	0x410000	/* enabled, at user level */

static void call(int fd, unsigned long command, void *args, __u32 count)
{
	struct perfmon_call call = { .args = (unsigned long)args, .count = count };

	must(ioctl(fd, command, &call));
}

static void map(struct counters *counters, off_t offset, size_t size)
{
	counters->map_size = size;
	counters->mapping = mmap(NULL, size, PROT_READ, MAP_SHARED, counters->fd[0], offset);
	require(counters->mapping != MAP_FAILED);
}

static void program(int fd, const struct setup *setup, __u16 set)
{
	unsigned int nr = setup->mode == COUNT ? NR_EVENTS : 1, nr_pmcs = 0, i;
	struct perfmon_pmc pmcs[2 * NR_EVENTS];
	struct perfmon_pmd pmds[NR_EVENTS];
	__u64 mmcr1 = 0;

	for (i = 0; i < nr; i++) {
		pmds[i] = (struct perfmon_pmd) {
			.num = FIRST_PMD + i,
			.set = set,
			.flags = setup->mode == NOTIFY ? PERFMON_PMD_NOTIFY : 0,
			.value = -setup->period,
			.long_reset = -setup->period,
			.short_reset = -setup->period,
			.switch_count = setup->switch_count,
		};
		if (engine == PERFMON_ENGINE_PERF) {
			pmcs[nr_pmcs++] = (struct perfmon_pmc) {
				PERFMON_GENERIC_CONTROL(i), set, 0, PERFMON_GENERIC_RAW | PERFMON_GENERIC_USER
			};
			pmcs[nr_pmcs++] = (struct perfmon_pmc) { PERFMON_GENERIC_CONFIG(i), set, 0, events[i] };
		} else if (IS_POWER) {
			mmcr1 |= (events[i] & 0xff) << (24 - 8 * i);
		} else {
			pmcs[nr_pmcs++] = (struct perfmon_pmc) { i, set, 0, events[i] | X86_SELECT };
		}
	}
	if (mmcr1)
		pmcs[nr_pmcs++] = (struct perfmon_pmc) { MMCR1, set, 0, mmcr1 };
	call(fd, PERFMON_IOC_WRITE_PMCS, pmcs, nr_pmcs);
	/* A counter that has an event counts from 0 without this. */
	if (setup->period)
		call(fd, PERFMON_IOC_WRITE_PMDS, pmds, nr);
}

static void open_context(struct counters *counters, const struct setup *setup)
{
	struct perfmon_create create = { .flags = PERFMON_CTX_SHARE };
	struct perfmon_load load = { .target = setup->tid };
	int fd = open(PERFMON_DEVICE, O_RDONLY | O_CLOEXEC);
	unsigned int set;

	must(fd);
	*counters = (struct counters) { .fd = { fd }, .nr_fds = 1 };
	if (engine == PERFMON_ENGINE_PERF)
		strcpy(create.model, "generic");
	else if (!IS_POWER)
		strcpy(create.model, "x86" PERFMON_DIRECT_SUFFIX);
	if (setup->mode == SAMPLE) {
		create.format = PERFMON_FORMAT_RING;
		create.buffer_size = setup->ring_size;
	}
	call(fd, PERFMON_IOC_CREATE, &create, 1);

	for (set = 0; set < setup->sets; set++)
		must(pm_create_set(fd, set, PERFMON_SET_SWITCH_OVERFLOW, 0));
	for (set = 0; set < (setup->sets ?: 1); set++)
		program(fd, setup, set);
	call(fd, PERFMON_IOC_LOAD, &load, 1);

	if (setup->mode == SAMPLE)
		map(counters, PERFMON_MMAP_BUFFER, create.map_size);
}

static void start(struct counters *counters)
{
	must(ioctl(counters->fd[0], PERFMON_IOC_START, NULL));
}

static void stop(struct counters *counters)
{
	must(ioctl(counters->fd[0], PERFMON_IOC_STOP, NULL));
}

static void restart(struct counters *counters)
{
	must(ioctl(counters->fd[0], PERFMON_IOC_RESTART, NULL));
}

static void read_vector(struct counters *counters, __u64 values[NR_EVENTS])
{
	static struct perfmon_reading readings[NR_EVENTS];
	static struct perfmon_call call = { .count = NR_EVENTS };
	int i;

	for (i = 0; i < NR_EVENTS && !call.args; i++)
		readings[i].num = FIRST_PMD + i;
	call.args = (unsigned long)readings;
	must(ioctl(counters->fd[0], PERFMON_IOC_READ_PMDS, &call));
	for (i = 0; i < NR_EVENTS; i++)
		values[i] = readings[i].value;
}

/* The page is mapped at the first read, which is never timed. */
static void read_snapshot(struct counters *counters, __u64 values[NR_EVENTS])
{
	const struct perfmon_snapshot *snapshot;
	int first = FIRST_PMD, i;
	__u32 seq;

	if (!counters->mapping)
		map(counters, PERFMON_MMAP_SELF, getpagesize());
	snapshot = &((const struct perfmon_self *)counters->mapping)->snapshot;

	must(ioctl(counters->fd[0], PERFMON_IOC_SNAPSHOT, NULL));
	do {
		seq = __atomic_load_n(&snapshot->seq, __ATOMIC_ACQUIRE);
		require(snapshot->pmds == (REG(NR_EVENTS) - 1) << first);
		for (i = 0; i < NR_EVENTS; i++)
			values[i] = snapshot->values[first + i];
		__atomic_thread_fence(__ATOMIC_ACQUIRE);
	} while (seq & 1 || seq != __atomic_load_n(&snapshot->seq, __ATOMIC_RELAXED));
}

static unsigned int drain(struct counters *counters)
{
	const struct perfmon_ring_header *ring = counters->mapping;
	__u64 position = ring->tail;
	unsigned int samples = 0;

	while (pm_ring_next(ring, &position))
		samples++;
	require(!ring->lost);
	must(pm_consume(counters->fd[0], position));
	return samples;
}

const struct side perfmon_side = { open_context, start, stop, read_snapshot, restart, drain };
const struct side vector_side = { open_context, start, stop, read_vector, restart, drain };
