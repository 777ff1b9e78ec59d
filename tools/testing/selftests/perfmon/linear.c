// SPDX-License-Identifier: GPL-2.0
/* The default sampling formats of v2.0 and v2.8 */
#include "test.h"

#define SIZE		3000
#define BUFFER_FLAGS	0x5a

PMU_FIXTURE(linear, true);

_Static_assert(sizeof(struct perfmon_v20_header) == PERFMON_HEADER_SIZE, "");
_Static_assert(sizeof(struct perfmon_v28_header) == PERFMON_HEADER_SIZE, "");
_Static_assert(sizeof(struct perfmon_linear_entry) == 40, "");

struct buffer {
	int fd;
	bool is_v20;
	union {
		const void *map;
		const struct perfmon_v20_header *v20;
		const struct perfmon_v28_header *v28;
	};
};

#define HEADER(member) (b.is_v20 ? b.v20->member : b.v28->member)

static struct buffer buffer_open(bool is_v20)
{
	struct buffer b = { .is_v20 = is_v20 };

	b.fd = counting(.dialect = is_v20 ? PERFMON_DIALECT_V20 : PERFMON_DIALECT_V28,
			.format = is_v20 ? PERFMON_FORMAT_V20 : PERFMON_FORMAT_V28,
			.buffer_size = SIZE, .buffer_flags = is_v20 ? 0 : BUFFER_FLAGS);
	b.map = pm_map(b.fd);
	return b;
}

static size_t offset_of(int index, int values)
{
	return PERFMON_HEADER_SIZE + index * (sizeof(struct perfmon_linear_entry) + 8 * values);
}

static const struct perfmon_linear_entry *entry_at(struct buffer b, int index, int values)
{
	return b.map + offset_of(index, values);
}

static unsigned int pmd_of(struct buffer b, const struct perfmon_linear_entry *entry)
{
	return b.is_v20 ? entry->v20.pmd : entry->v28.pmd;
}

#define BOTH_FORMATS(name)							\
	static void name(struct __test_metadata *_metadata, struct buffer b);	\
	TEST_F(linear, v20_##name)						\
	{									\
		name(_metadata, buffer_open(true));				\
	}									\
	TEST_F(linear, v28_##name)						\
	{									\
		name(_metadata, buffer_open(false));				\
	}									\
	static void name(struct __test_metadata *_metadata, struct buffer b)

BOTH_FORMATS(header)
{
	EXPECT_IS(HEADER(count), 0);
	EXPECT_IS(HEADER(offset), PERFMON_HEADER_SIZE);
	EXPECT_IS(HEADER(overflows), 0);
	EXPECT_IS(HEADER(size), SIZE);
	EXPECT_IS(HEADER(version), b.is_v20 ? 0x20000 : 0x10000);
	if (!b.is_v20) {
		EXPECT_IS(b.v28->flags, BUFFER_FLAGS);
		EXPECT_RANGE(b.v28->min_space, sizeof(struct perfmon_linear_entry), SIZE);
	}
}

BOTH_FORMATS(entries)
{
	struct worker other = worker_spawn();
	__u64 time = 0;

	must(write_pmd(b.fd, .num = FIRST, .value = period(2), .short_reset = period(4),
		       .flags = PERFMON_PMD_NOTIFY, .smpl_pmds = REG(FIRST) | REG(SECOND)));
	pin(other.pid, 1);
	load_and_start(b.fd, other.pid);
	worker_call(other, work, 19);

	ASSERT_EQ(5, HEADER(count));
	EXPECT_IS(HEADER(offset), offset_of(5, 2));
	EXPECT_FALSE(pm_poll(b.fd, 0));
	for (int i = 0; i < 5; i++) {
		const struct perfmon_linear_entry *entry = entry_at(b, i, 2);

		EXPECT_IS(entry->tid, other.pid);
		EXPECT_IS(entry->pid, other.pid);
		EXPECT_IS(pmd_of(b, entry), FIRST);
		EXPECT_IS(entry->last_reset, period(i ? 4 : 2));
		EXPECT_IS(entry->cpu, 1);
		EXPECT_IS(entry->set, 0);
		EXPECT_TRUE(is_oracle_ip(entry->ip));
		EXPECT_GT(entry->time, time);
		EXPECT_WORK(entry->values[0], 0);
		EXPECT_WORK(entry->values[1], 2 + 4 * i);
		time = entry->time;
	}
}

BOTH_FORMATS(lowest_counter_first)
{
	sample_every(b.fd, 3);
	must(write_pmd(b.fd, .num = SECOND, .value = period(3)));
	load_and_start(b.fd, SELF);
	work(4);
	ASSERT_EQ(2, HEADER(count));
	EXPECT_IS(pmd_of(b, entry_at(b, 0, 0)), FIRST);
	EXPECT_IS(pmd_of(b, entry_at(b, 1, 0)), SECOND);
}

static void fill_twice(struct __test_metadata *_metadata, struct buffer b, __u32 flags)
{
	__u64 capacity;

	sample_every(b.fd, 1, .flags = flags, .smpl_pmds = REG(SECOND));
	capacity = pm_status(b.fd).capacity;
	must(pm_load(b.fd, SELF, 0));
	for (int fills = 1; fills <= 2; fills++) {
		char msg[sizeof(struct perfmon_v28_msg)];

		measure(b.fd, capacity + 5);
		EXPECT_IS(HEADER(count), capacity);
		EXPECT_IS(HEADER(overflows), fills);
		EXPECT_RANGE(HEADER(offset), SIZE / 2, SIZE);
		EXPECT_WORK(pm_value(b.fd, SECOND), fills * capacity);
		EXPECT_IS(pm_status(b.fd).why,
			  PERFMON_WHY_STOPPED | PERFMON_WHY_MASKED | PERFMON_WHY_BUFFER_FULL);
		ASSERT_EQ(!!flags, pm_poll(b.fd, 0));
		if (flags)
			must(read(b.fd, msg, sizeof(msg)));
		/* In v2.8 a restart only answers a notification. */
		if (!flags && !b.is_v20) {
			EXPECT_REFUSED(pm_restart(b.fd), NOT_MASKED);
			EXPECT_IS(HEADER(count), capacity);
			EXPECT_IS(pm_status(b.fd).state, PERFMON_STATE_MASKED);
			return;
		}
		EXPECT_OK(pm_restart(b.fd));
		EXPECT_IS(HEADER(count), 0);
		EXPECT_IS(HEADER(offset), PERFMON_HEADER_SIZE);
	}
	EXPECT_IS(pm_status(b.fd).samples, 2 * capacity);
	EXPECT_IS(pm_status(b.fd).lost, 0);
}

BOTH_FORMATS(fills_and_notifies)
{
	fill_twice(_metadata, b, PERFMON_PMD_NOTIFY);
}

BOTH_FORMATS(fills_silently)
{
	fill_twice(_metadata, b, 0);
}

BOTH_FORMATS(load_keeps_and_only_a_v20_restart_empties)
{
	sample_every(b.fd, 3);
	load_and_start(b.fd, SELF);
	work(7);
	must(pm_unload(b.fd));
	EXPECT_REFUSED(pm_restart(b.fd), NOT_MASKED);
	must(pm_load(b.fd, SELF, 0));
	EXPECT_IS(HEADER(count), 2);
	if (b.is_v20)
		EXPECT_OK(pm_restart(b.fd));
	else
		EXPECT_REFUSED(pm_restart(b.fd), NOT_MASKED);
	EXPECT_IS(HEADER(count), b.is_v20 ? 0 : 2);
	EXPECT_IS(HEADER(overflows), 0);
}

/* Unload gives up the restart that a full buffer was owed. */
BOTH_FORMATS(full_at_load_overruns_nothing)
{
	struct perfmon_status status;

	sample_every(b.fd, 1);
	for (int round = 0; round < 3; round++) {
		load_and_start(b.fd, SELF);
		work(pm_status(b.fd).capacity + 2);
		must(pm_unload(b.fd));
	}
	status = pm_status(b.fd);
	EXPECT_LE(HEADER(offset), SIZE);
	EXPECT_IS(HEADER(count), status.samples);
	EXPECT_IS(status.samples + status.lost, status.overflows);
}

TEST_HARNESS_MAIN
