// SPDX-License-Identifier: GPL-2.0
/* What only Intel's driver has: fixed counters, PEBS and the AnyThread bit */
#include <linux/capability.h>
#include <linux/perf_event.h>
#include <sched.h>

#include "generic.h"
#include "test.h"

#define RAW_CYCLES	0x3c
#define RAW_STORES	0x20b
#define PEBS_STORES	0x10c
#define ANY_THREAD	(1ULL << 21)
#define PRECISE		(RAW | PERFMON_GENERIC_PRECISE(1))

#define SYS_GROUP	PERFMON_SYSFS "sys_group"
#define PARANOID	"/proc/sys/kernel/perf_event_paranoid"

static void restore_settings(void)
{
	must(write_file(SYS_GROUP, "-1"));
	must(write_file(PARANOID, "2"));
}

PMU_FIXTURE_RESTORING(intel, is_model("hardware") && is_x86_pmu("intel"), restore_settings());

/* A new period restarts the event, whose controls the driver writes only as it enables the PMU. */
static void check_new_period(struct __test_metadata *_metadata, __u64 control, __u64 config)
{
	int fd = context(.format = PERFMON_FORMAT_RING, .buffer_size = 1 << 16);

	must(describe(fd, 0, 0, control, config));
	load_and_start(fd, SELF);
	for (int round = 0; round < 10; round++) {
		__u64 before = pm_status(fd).samples;

		must(write_pmd(fd, .value = -20000, .short_reset = -20000));
		write_word(70000);
		EXPECT_GE(pm_status(fd).samples - before, 3);
	}
	EXPECT_IS(pm_status(fd).lost, 0);
}

TEST_F(intel, fixed_counter_survives_a_new_period)
{
	check_new_period(_metadata, HARDWARE, PERF_COUNT_HW_INSTRUCTIONS);
}

TEST_F(intel, precise_event_survives_a_new_period)
{
	check_new_period(_metadata, PRECISE, PEBS_STORES);
}

/* The same store wraps both, and one interrupt serves both. */
TEST_F(intel, address_goes_only_to_the_precise_counter)
{
	int fd = context(.format = PERFMON_FORMAT_RING, .buffer_size = 1 << 16);
	const struct perfmon_ring_header *ring = pm_map(fd);
	const struct perfmon_ring_sample *sample;
	__u64 position = 0, samples[2] = {};

	must(describe(fd, 0, 0, RAW, RAW_STORES));
	must(describe(fd, 0, 1, PRECISE, PEBS_STORES));
	for (int num = 0; num < 2; num++)
		must(write_pmd(fd, .num = num, .value = -100000, .short_reset = -100000,
			       .smpl_pmds = REG(PERFMON_GENERIC_ADDRESS)));
	load_and_start(fd, SELF);
	write_word(1050000);
	must(pm_stop(fd));

	while ((sample = pm_ring_next(ring, &position))) {
		EXPECT_IS(sample->values[0], sample->pmd ? (unsigned long)&watched_word : 0);
		samples[sample->pmd]++;
	}
	EXPECT_IS(samples[0], 10);
	EXPECT_IS(samples[1], 10);
}

static int load_cycles(__u32 flags, __u64 bits)
{
	int ret, fd = context(.flags = flags);

	ret = describe(fd, 0, 0, RAW, RAW_CYCLES | bits) ?: pm_load(fd, SELF, 0);
	close(fd);
	return ret;
}

TEST_F(intel, sys_group_does_not_get_the_sibling_thread)
{
	must(write_file(SYS_GROUP, "%u", device_group()));
	become(UID_MEMBER, 0);
	EXPECT_OK(load_cycles(PERFMON_CTX_SYSTEM_WIDE, 0));
	EXPECT_REFUSED(load_cycles(PERFMON_CTX_SYSTEM_WIDE, ANY_THREAD), PMC_BITS);
	EXPECT_IS(pm_error.value, ANY_THREAD);

	/* Capabilities in a namespace of one's own change neither answer. */
	must(unshare(CLONE_NEWUSER));
	EXPECT_OK(load_cycles(PERFMON_CTX_SYSTEM_WIDE, 0));
	EXPECT_REFUSED(load_cycles(PERFMON_CTX_SYSTEM_WIDE, ANY_THREAD), PMC_BITS);
}

TEST_F(intel, nor_does_a_thread_whatever_perf_allows)
{
	must(write_file(PARANOID, "-1"));
	become(UID_MEMBER, 0);
	EXPECT_REFUSED(load_cycles(0, ANY_THREAD), PMC_BITS);
}

TEST_F(intel, cap_perfmon_gets_it)
{
	become(UID_MEMBER, 1ULL << CAP_PERFMON);
	EXPECT_OK(load_cycles(0, ANY_THREAD));
	EXPECT_OK(load_cycles(PERFMON_CTX_SYSTEM_WIDE, ANY_THREAD));
}

TEST_HARNESS_MAIN
