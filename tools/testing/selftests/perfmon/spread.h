/* SPDX-License-Identifier: GPL-2.0 */
/* What the tests of trees and cgroups share */
#ifndef SELFTEST_SPREAD_H
#define SELFTEST_SPREAD_H

#include "lib/cgroup.h"
#include "lib/crew.h"
#include "test.h"

#define RING_SIZE	32768

#define sampling(...)	counting(.format = PERFMON_FORMAT_RING, .buffer_size = RING_SIZE, __VA_ARGS__)

#define for_each_record(record, ring)								\
	for (const struct perfmon_record *record = (const void *)(ring) + (ring)->data_offset;	\
	     (const void *)record < (const void *)(ring) + (ring)->data_offset + (ring)->head;	\
	     record = (const void *)record + record->size)

static inline const struct perfmon_sample_keys *keys_of(const struct perfmon_ring_sample *sample)
{
	require(sample->record.flags & PERFMON_SAMPLE_KEYS);
	return (const void *)(sample->values + __builtin_popcountll(sample->pmds));
}

static inline struct perfmon_ring_mapping mapping_of(const struct perfmon_ring_header *ring,
						     const struct perfmon_ring_sample *sample, __u16 key)
{
	struct perfmon_ring_mapping found = {};

	for_each_record(record, ring) {
		const struct perfmon_ring_mapping *mapping = (const void *)record;

		if (record->type != PERFMON_RECORD_MAPPING || !key)
			continue;
		if (record < &sample->record && mapping->key == key)
			found = *mapping;
		if (record > &sample->record && mapping->answers == key)
			return *mapping;
	}
	return found;
}

static inline struct perfmon_file open_file(int fd, __u32 number)
{
	struct perfmon_file file = { .file = number, .flags = PERFMON_FILE_OPEN };

	must(pm_call(fd, PERFMON_IOC_FILE, &file, 1));
	return file;
}

/* From here on, the hands cause no event but by their work. */
static inline void start_settled(int fd)
{
	crew_settle();
	must(pm_start(fd));
}

static inline void work_on(struct hand *hand, int cpu, long units)
{
	pin(hand->tid, cpu);
	hand_call(hand, work, units);
}

static inline const struct perfmon_ring_header *ring_of(const void *map, unsigned int index)
{
	return map + index * ((const struct perfmon_ring_header *)map)->stride;
}

static inline int consume_ring(int fd, __u64 ring, __u64 tail)
{
	struct perfmon_consume consume = { .tail = tail, .ring = ring };

	return pm_call(fd, PERFMON_IOC_CONSUME, &consume, 1);
}

static inline unsigned int samples_of(const struct perfmon_ring_header *ring, pid_t tid)
{
	const struct perfmon_ring_sample *sample;
	unsigned int found = 0;

	for (__u64 position = ring->tail; (sample = pm_ring_next(ring, &position));)
		found += sample->tid == (__u32)tid;
	return found;
}

/* Reads the whole list. All is zero if @tid is not in it. */
static inline struct perfmon_tally tally_of(int fd, pid_t tid)
{
	struct perfmon_tally tally, found = {};

	do {
		must(pm_call(fd, PERFMON_IOC_TALLIES, &tally, 1));
		if (tally.tid == (__u32)tid)
			found = tally;
	} while (tally.flags & PERFMON_TALLY_VALID);
	return found;
}

#endif
