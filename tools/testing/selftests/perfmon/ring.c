// SPDX-License-Identifier: GPL-2.0
/* Streaming: samples + lost = overflows */
#include "test.h"

#define SIZE		4096
#define EVENT_ID	0xfeedfacecafeULL

PMU_FIXTURE(ring, true);

struct reader {
	int fd;
	const struct perfmon_ring_header *ring;
	__u64 position;
	__u64 samples;
	__u64 lost;
};

static struct reader reader_open(__u32 flags, __u64 watermark, int every)
{
	struct reader reader = {
		counting(.format = PERFMON_FORMAT_RING, .buffer_size = SIZE, .flags = flags,
			 .watermark = watermark)
	};

	reader.ring = pm_map(reader.fd);
	sample_every(reader.fd, every, .smpl_pmds = REG(SECOND), .event_id = EVENT_ID);
	return reader;
}

/* SECOND is a running total, so it shows any sample that is missing or repeated. */
static void drain(struct __test_metadata *_metadata, struct reader *reader, int every)
{
	const struct perfmon_ring_sample *sample;

	while ((sample = pm_ring_next(reader->ring, &reader->position))) {
		__u64 total;

		reader->samples++;
		reader->lost += sample->lost;
		total = events((reader->samples + reader->lost) * every);
		EXPECT_RANGE(sample->values[0], total - pmu->unit / 2, total + pmu->unit / 2);
	}
	must(pm_consume(reader->fd, reader->position));
}

static void check_totals(struct __test_metadata *_metadata, const struct reader *reader)
{
	struct perfmon_status status = pm_status(reader->fd);

	EXPECT_IS(status.samples + status.lost, status.overflows);
	EXPECT_IS(status.samples, reader->samples);
	EXPECT_IS(status.lost, reader->lost);
	EXPECT_IS(reader->ring->samples, status.samples);
	EXPECT_IS(reader->ring->lost, status.lost);
	EXPECT_IS(reader->ring->tail, reader->ring->head);
}

TEST_F(ring, records_describe_themselves)
{
	struct reader r = reader_open(0, 0, 3);
	const struct perfmon_ring_sample *sample;
	__u64 time = clock_ns(CLOCK_MONOTONIC);

	EXPECT_IS(r.ring->version, 1);
	EXPECT_IS(r.ring->data_offset + r.ring->data_size, SIZE);
	pin(0, 1);
	must(pm_load(r.fd, SELF, 0));
	measure(r.fd, 16);
	while ((sample = pm_ring_next(r.ring, &r.position))) {
		r.samples++;
		EXPECT_IS(sample->record.size, sizeof(*sample) + sizeof(__u64));
		/* QEMU counts the kernel's instructions too, so a period may end in a tick. */
		EXPECT_IS(sample->record.flags & ~(is_exact() ? 0 : PERFMON_SAMPLE_INEXACT), 0);
		EXPECT_TRUE(is_oracle_ip(sample->ip));
		EXPECT_RANGE(sample->time, time + 1, clock_ns(CLOCK_MONOTONIC));
		EXPECT_WORK(sample->period, 3);
		EXPECT_IS(sample->event_id, EVENT_ID);
		EXPECT_IS(sample->pid, getpid());
		EXPECT_IS(sample->tid, gettid());
		EXPECT_IS(sample->cpu, 1);
		EXPECT_IS(sample->set, 0);
		EXPECT_IS(sample->pmd, FIRST);
		EXPECT_IS(sample->lost, 0);
		EXPECT_IS(sample->pmds, REG(SECOND));
		EXPECT_WORK(sample->values[0], 3 * r.samples);
		time = sample->time;
	}
	EXPECT_IS(r.samples, 5);
}

TEST_F(ring, wraps_with_records_of_two_sizes)
{
	struct reader r = reader_open(0, 0, 2);
	const struct perfmon_ring_sample *sample;
	__u64 seen[2] = {};

	must(write_pmd(r.fd, .num = SECOND, .value = period(3), .short_reset = period(3),
		       .smpl_pmds = REG(FIRST) | REG(SECOND) | REG(THIRD)));
	must(pm_load(r.fd, SELF, 0));
	for (int round = 0; round < 20; round++) {
		measure(r.fd, 17);
		while ((sample = pm_ring_next(r.ring, &r.position))) {
			seen[sample->pmd == SECOND]++;
			EXPECT_IS(sample->record.size,
				  sizeof(*sample) + 8 * __builtin_popcountll(sample->pmds));
		}
		must(pm_consume(r.fd, r.position));
	}
	EXPECT_GT(r.position, 4 * SIZE);
	EXPECT_OVERFLOWS(seen[0], 340, 2);
	EXPECT_OVERFLOWS(seen[1], 340, 3);
	EXPECT_IS(pm_status(r.fd).lost, 0);
}

TEST_F(ring, never_masks_while_the_reader_keeps_up)
{
	struct reader r = reader_open(0, 0, 2);

	load_and_start(r.fd, SELF);
	for (int round = 0; round < 10; round++) {
		work(21);
		drain(_metadata, &r, 2);
	}
	must(pm_stop(r.fd));
	drain(_metadata, &r, 2);
	EXPECT_WORK(pm_value(r.fd, SECOND), 210);
	EXPECT_OVERFLOWS(r.samples, 210, 2);
	EXPECT_IS(r.lost, 0);
	check_totals(_metadata, &r);
}

TEST_F(ring, watermark_wakes_once_until_consumed)
{
	size_t record = sizeof(struct perfmon_ring_sample) + sizeof(__u64);
	struct reader r = reader_open(0, 4 * record, 4);

	must(pm_load(r.fd, SELF, 0));
	for (int round = 0; round < 2; round++) {
		measure(r.fd, 13);
		EXPECT_FALSE(pm_poll(r.fd, 0));
		measure(r.fd, 4);
		ASSERT_TRUE(pm_poll(r.fd, 0));
		EXPECT_IS(pm_message(r.fd).type, PERFMON_MSG_WATERMARK);
		measure(r.fd, 7 + round);
		EXPECT_FALSE(pm_poll(r.fd, 0));
		drain(_metadata, &r, 4);
	}
}

TEST_F(ring, loss_is_counted_exactly)
{
	struct reader r = reader_open(0, 0, 2);
	__u64 capacity = pm_status(r.fd).capacity;

	must(pm_load(r.fd, SELF, 0));
	measure(r.fd, 201);
	EXPECT_IS(pm_status(r.fd).state, PERFMON_STATE_LOADED);
	EXPECT_OVERFLOWS(pm_status(r.fd).overflows, 201, 2);
	drain(_metadata, &r, 2);
	EXPECT_IS(r.samples, capacity);
	EXPECT_IS(r.lost, 0);

	/* The next sample owns up to the gap. */
	measure(r.fd, 10);
	drain(_metadata, &r, 2);
	EXPECT_OVERFLOWS(r.lost + capacity, 201, 2);
	EXPECT_WORK(pm_value(r.fd, SECOND), 211);
	check_totals(_metadata, &r);
}

static long work_and_exit(long units)
{
	_exit(work(units));
}

TEST_F(ring, blocking_loses_nothing)
{
	struct worker other = worker_spawn();
	struct reader r = reader_open(PERFMON_CTX_BLOCK, 0, 2);
	struct perfmon_msg msg;
	int stalls = 0;

	load_and_start(r.fd, other.pid);
	worker_begin(other, work_and_exit, 301);
	do {
		msg = pm_message(r.fd);
		if (msg.type != PERFMON_MSG_OVERFLOW)
			continue;
		EXPECT_IS(pm_status(r.fd).why, PERFMON_WHY_MASKED | PERFMON_WHY_BUFFER_FULL);
		EXPECT_TRUE(eventually(process_state(other.pid) != 'R'));
		drain(_metadata, &r, 2);
		stalls++;
	} while (msg.type != PERFMON_MSG_END);
	drain(_metadata, &r, 2);

	EXPECT_GE(stalls, 2);
	EXPECT_GE(r.samples, 150);
	EXPECT_IS(r.lost, 0);
	check_totals(_metadata, &r);
}

TEST_F(ring, reader_on_another_cpu)
{
	struct worker other = worker_spawn();
	struct reader r = reader_open(0, SIZE / 4, 1);

	pin(other.pid, 1);
	load_and_start(r.fd, other.pid);
	worker_begin(other, work, 300);
	while (!worker_is_done(other)) {
		if (pm_poll(r.fd, 10))
			pm_message(r.fd);
		drain(_metadata, &r, 1);
	}
	worker_result(other);
	drain(_metadata, &r, 1);
	worker_call(other, work, 2);
	must(pm_unload(r.fd));
	drain(_metadata, &r, 1);
	EXPECT_OVERFLOWS(r.samples + r.lost, 302, 1);
	check_totals(_metadata, &r);
}

TEST_F(ring, takes_only_a_sound_consume)
{
	struct reader r = reader_open(0, 0, 2);
	int plain = counting();
	__u64 head;

	must(pm_load(r.fd, SELF, 0));
	measure(r.fd, 7);
	head = r.ring->head;
	pm_ring_next(r.ring, &r.position);
	EXPECT_OK(pm_consume(r.fd, r.position));
	EXPECT_REFUSED(pm_consume(r.fd, head + 8), POSITION);
	EXPECT_BLAMED(TAIL, NO_INDEX, head);
	EXPECT_REFUSED(pm_consume(r.fd, 0), POSITION);
	EXPECT_REFUSED(pm_restart(r.fd), IS_RING);
	EXPECT_REFUSED(pm_consume(plain, 0), NOT_RING);
	EXPECT_IS(r.ring->tail, r.position);
	EXPECT_IS(r.ring->head, head);
}

PMU_FIXTURE(ring_address, pmu_has(pmu, EVENT_ADDRESSES));

TEST_F(ring_address, sample_carries_it)
{
	int fd = context(.format = PERFMON_FORMAT_RING, .buffer_size = SIZE);
	const struct perfmon_ring_header *ring = pm_map(fd);
	unsigned long first_page = fresh_page(0);
	__u64 position = 0;

	must(pmu_program(pmu, fd, (struct pmu_request){ EVENT_ADDRESSES, 1 }));
	sample_every(fd, 2, .smpl_pmds = REG(pmu->address_pmd));
	must(pm_load(fd, SELF, 0));
	measure(fd, 40);
	for (int page = 1; page < 40; page += 2) {
		const struct perfmon_ring_sample *sample = pm_ring_next(ring, &position);

		ASSERT_NE(NULL, sample);
		EXPECT_IS(sample->values[0], first_page + page * getpagesize());
	}
}

TEST_HARNESS_MAIN
