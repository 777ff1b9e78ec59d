// SPDX-License-Identifier: GPL-2.0
/* The generic model, and how the perf engine lives with perf_event */
#include "generic.h"
#include "lib/perf.h"
#include "test.h"

#define SOFTWARE	(PERFMON_GENERIC_SOFTWARE | USER)
#define BREAKPOINT	(PERFMON_GENERIC_BREAKPOINT | USER)
#define WRITES(bytes)	(BREAKPOINT | PERFMON_GENERIC_BP_WRITE | PERFMON_GENERIC_BP_LEN(bytes))
#define WORD		((unsigned long)&watched_word)

static int try_load(__u64 control, __u64 config)
{
	int ret, fd = context();

	ret = describe(fd, 0, 0, control, config) ?: pm_load(fd, SELF, 0);
	close(fd);
	return ret;
}

PMU_FIXTURE(generic, is_model("generic"));

TEST_F(generic, switches_and_migrations)
{
	int fd = context();

	must(describe(fd, 0, 0, SOFTWARE, PERF_COUNT_SW_CPU_MIGRATIONS));
	must(describe(fd, 0, 7, SOFTWARE, PERF_COUNT_SW_CONTEXT_SWITCHES));
	load_and_start(fd, SELF);
	for (int move = 1; move <= 10; move++)
		pin(0, move % 2);
	EXPECT_IS(pm_value(fd, 0), 10);
	EXPECT_GE(pm_value(fd, 7), 10);
}

/* These overflow inside the scheduler, where nobody may be woken. */
TEST_F(generic, notified_of_a_switch)
{
	int fd = context();

	must(describe(fd, 0, 0, SOFTWARE, PERF_COUNT_SW_CONTEXT_SWITCHES));
	sample_every(fd, 2, .flags = PERFMON_PMD_NOTIFY);
	load_and_start(fd, SELF);
	for (int round = 0; round < 5; round++) {
		pin(0, 1);
		pin(0, 0);
		ASSERT_TRUE(pm_poll(fd, PATIENCE_MS));
		EXPECT_IS(pm_message(fd).pmds, REG(0));
		must(pm_restart(fd));
	}
}

TEST_F(generic, refuses_what_would_read_zero)
{
	int fd = context();

	EXPECT_REFUSED(describe(fd, 0, 0, PERFMON_GENERIC_SOFTWARE, 0), NO_LEVEL);
	EXPECT_BLAMED(VALUE, 1, PERFMON_GENERIC_SOFTWARE);
	EXPECT_REFUSED(describe(fd, 0, 0, USER | 6, 0), BAD_VALUE);
	EXPECT_BLAMED(VALUE, 1, USER | 6);
	EXPECT_REFUSED(try_load(SOFTWARE, PERF_COUNT_SW_DUMMY), NO_EVENT);
	EXPECT_REFUSED(try_load(SOFTWARE, PERF_COUNT_SW_BPF_OUTPUT), NO_EVENT);
	EXPECT_REFUSED(try_load(HARDWARE, 1ULL << 32), NO_EVENT);
}

TEST_F(generic, only_a_core_pmu_can_be_named)
{
	__u64 software_pmu = PERFMON_GENERIC_PMU(PERF_TYPE_SOFTWARE);

	EXPECT_REFUSED(try_load(RAW | software_pmu, 0), NO_EVENT);
	EXPECT_REFUSED(try_load(HARDWARE | PERFMON_GENERIC_PMU(0xffff), 0), NO_EVENT);
	EXPECT_REFUSED(try_load(SOFTWARE | software_pmu, 0), PMC_BITS);
	EXPECT_IS(pm_error.value, software_pmu);
}

TEST_F(generic, stall_info_names_what_is_wrong)
{
	struct perfmon_stall_info infos[] = { {}, { .num = 9 } };
	int fd = counting();

	EXPECT_REFUSED(pm_call(fd, PERFMON_IOC_STALL_INFO, infos, 2), NO_PMD);
	EXPECT_BLAMED(NUM, 1, 9);
	infos[1] = (struct perfmon_stall_info){ .set = 3 };
	EXPECT_REFUSED(pm_call(fd, PERFMON_IOC_STALL_INFO, infos, 2), NO_SET);
	infos[1] = (struct perfmon_stall_info){ .reserved = 1 };
	EXPECT_REFUSED(pm_call(fd, PERFMON_IOC_STALL_INFO, infos, 2), RESERVED);
}

/* The clock is found wrapped at every page fault, and again at the stop. */
TEST_F(generic, address_goes_only_to_the_counter_that_trapped)
{
	int fd = context(.format = PERFMON_FORMAT_RING, .buffer_size = 1 << 20);
	const struct perfmon_ring_header *ring = pm_map(fd);
	const struct perfmon_ring_sample *sample;
	__u64 position = 0, faults = 0, ticks = 0, wrong = 0;

	must(describe(fd, 0, 0, SOFTWARE, PERF_COUNT_SW_TASK_CLOCK));
	must(describe(fd, 0, 1, SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS));
	for (int num = 0; num < 2; num++)
		must(write_pmd(fd, .num = num, .value = -1, .short_reset = -1,
			       .smpl_pmds = REG(PERFMON_GENERIC_ADDRESS)));
	must(pm_load(fd, SELF, 0));
	measure(fd, FRESH_PAGES);

	while ((sample = pm_ring_next(ring, &position))) {
		wrong += sample->values[0] != (sample->pmd ? fresh_page(faults++) : 0);
		ticks += !sample->pmd;
	}
	EXPECT_IS(faults, FRESH_PAGES);
	EXPECT_GE(ticks, FRESH_PAGES);
	EXPECT_IS(wrong, 0);
}

TEST_F(generic, load_names_the_counter_and_set)
{
	int fd = counting();

	must(pm_create_set(fd, 5, 0, 0));
	must(describe(fd, 5, 3, SOFTWARE, 999));
	EXPECT_REFUSED(pm_load(fd, SELF, 0), NO_EVENT);
	EXPECT_IS(pm_error.reg, 3);
	EXPECT_IS(pm_error.set, 5);
	EXPECT_IS(pm_error.value, 999);

	must(pm_delete_set(fd, 5));
	load_and_start(fd, SELF);
	EXPECT_REFUSED(describe(fd, 0, 0, SOFTWARE, 999), NO_EVENT);
	work(6);
	EXPECT_IS(pm_value(fd, 0), 6);
}

TEST_F(generic, address_is_read_only)
{
	int fd = context();

	EXPECT_REFUSED(write_pmd(fd, .num = PERFMON_GENERIC_ADDRESS), READ_ONLY);
	EXPECT_BLAMED(NUM, 0, PERFMON_GENERIC_ADDRESS);
	EXPECT_REFUSED(write_pmd(fd, .reset_pmds = REG(PERFMON_GENERIC_ADDRESS)), READ_ONLY);
	EXPECT_BLAMED(RESET_PMDS, 0, PERFMON_GENERIC_ADDRESS);
	EXPECT_REFUSED(write_pmd(fd, .num = PERFMON_GENERIC_ADDRESS,
				 .flags = PERFMON_PMD_KEEP_VALUES | PERFMON_PMD_NOTIFY), NOT_COUNTER);
	EXPECT_IS(pm_error.field, PERFMON_F_FLAGS);
}

TEST_F(generic, breakpoints_only_on_aligned_user_words)
{
	EXPECT_REFUSED(try_load(WRITES(8), -4096ULL), BREAKPOINT);
	EXPECT_REFUSED(try_load(WRITES(8), WORD + 4), BREAKPOINT);
	EXPECT_IS(pm_error.value, WORD + 4);
	EXPECT_REFUSED(try_load(WRITES(3), WORD), BREAKPOINT);
	EXPECT_REFUSED(try_load(BREAKPOINT | PERFMON_GENERIC_BP_LEN(8), WORD), BREAKPOINT);
}

TEST_F(generic, distinct_events_are_limited)
{
	int fd = context();

	for (int set = 0; set <= 256; set++) {
		must(pm_create_set(fd, set, 0, 0));
		must(program(fd, set, 1));
		must(pm_write_pmc(fd, set, PERFMON_GENERIC_CONFIG1(0), set));
	}
	EXPECT_REFUSED(pm_load(fd, SELF, 0), TOO_MANY_EVENTS);
	EXPECT_IS(pm_error.value, 256);
	must(pm_write_pmc(fd, 256, PERFMON_GENERIC_CONFIG1(0), 0));
	EXPECT_OK(pm_load(fd, SELF, 0));
}

PMU_FIXTURE(neighbours, !is_direct());

TEST_F(neighbours, thread_cpu_and_perf_count_alike)
{
	int perf = is_exact() ? perf_open(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS, -1) :
				perf_open(PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS, -1);
	int thread = context(), cpu = context(.flags = PERFMON_CTX_SYSTEM_WIDE);
	__s64 before;

	must(perf);
	must(program(thread, 0, 1));
	must(program(cpu, 0, 1));
	load_and_start(thread, SELF);
	load_and_start(cpu, 0);
	before = perf_count(perf);
	work(30);
	EXPECT_WORK(perf_count(perf) - before, 30);
	EXPECT_WORK(pm_value(thread, FIRST), 30);
	EXPECT_WORK(pm_value(cpu, FIRST), 30);
}

PMU_FIXTURE(watch, is_model("generic") && pmu_has(pmu, EVENT_STORES));

TEST_F(watch, counts_and_samples_writes)
{
	int fd = context(.format = PERFMON_FORMAT_RING, .buffer_size = 4096);
	const struct perfmon_ring_header *ring = pm_map(fd);
	const struct perfmon_ring_sample *sample;
	__u64 position = 0;

	must(pmu_program(pmu, fd, (struct pmu_request){ EVENT_STORES, 2 }));
	sample_every(fd, 100, .smpl_pmds = REG(pmu->address_pmd));
	load_and_start(fd, SELF);
	write_word(1234);
	EXPECT_IS(pm_value(fd, SECOND), 1234);
	EXPECT_IS(pm_status(fd).samples, 12);
	while ((sample = pm_ring_next(ring, &position))) {
		EXPECT_IS(sample->values[0], WORD);
		EXPECT_TRUE(is_oracle_ip(sample->ip));
	}
}

TEST_F(watch, counts_calls)
{
	int fd = context();

	must(describe(fd, 0, 0, BREAKPOINT | PERFMON_GENERIC_BP_EXEC, (unsigned long)spin));
	load_and_start(fd, SELF);
	for (int call = 0; call < 17; call++)
		spin(0);
	EXPECT_IS(pm_value(fd, 0), 17);
}

TEST_F(watch, sets_with_different_events)
{
	int fd = context();

	for (int set = 0; set < 2; set++) {
		must(pm_create_set(fd, set, PERFMON_SET_SWITCH_OVERFLOW, 0));
		must(pmu_program(pmu, fd, (struct pmu_request){
			set ? EVENT_STORES : EVENT_FAULTS, 2, LEVEL_USER, set }));
		sample_every(fd, 10, .set = set, .switch_count = 1);
	}
	load_and_start(fd, SELF);
	for (int round = 0; round < 5; round++) {
		touch_pages(15);
		write_word(15);
	}
	EXPECT_IS(pm_reading(fd, 0, SECOND).value, 50);
	EXPECT_IS(pm_reading(fd, 1, SECOND).value, 50);
	EXPECT_IS(pm_set_info(fd, 0).runs, 6);
}

/* x86 has four debug registers, and none that traps reads alone. */
TEST_F(watch, beyond_the_hardware)
{
	int fd = context();

	for (int counter = 0; counter < 5; counter++)
		must(describe(fd, 0, counter, WRITES(1), WORD + counter));
	EXPECT_REFUSED(pm_load(fd, SELF, 0), NO_COUNTER);
	EXPECT_IS(pm_error.reg, 4);
	must(describe(fd, 0, 4, PERFMON_GENERIC_OFF, 0));
	EXPECT_OK(pm_load(fd, SELF, 0));
	must(pm_unload(fd));

	EXPECT_REFUSED(try_load(BREAKPOINT | PERFMON_GENERIC_BP_READ | PERFMON_GENERIC_BP_LEN(8),
				WORD), BAD_EVENT);
	EXPECT_IS(pm_error.value, EINVAL);
}

PMU_FIXTURE(no_watch, is_model("generic") && !pmu_has(pmu, EVENT_STORES));

TEST_F(no_watch, breakpoints_are_refused)
{
	EXPECT_REFUSED(try_load(WRITES(8), WORD), NO_EVENT);
}

PMU_FIXTURE(no_pmu, is_model("generic") && !has_core_pmu());

TEST_F(no_pmu, cycles_come_from_the_clock_and_say_so)
{
	int fd = context();

	must(describe(fd, 0, 1, HARDWARE, PERF_COUNT_HW_CPU_CYCLES));
	must(describe(fd, 0, 2, SOFTWARE, PERF_COUNT_SW_TASK_CLOCK));
	load_and_start(fd, SELF);
	burn(20 * MSEC);
	must(pm_stop(fd));
	EXPECT_GE(pm_value(fd, 1), 19 * MSEC);
	EXPECT_IS(pm_value(fd, 1), pm_value(fd, 2));
	EXPECT_IS(pm_reading(fd, 0, 1).flags, PERFMON_READ_CLOCK);
	EXPECT_IS(pm_reading(fd, 0, 2).flags, 0);
	EXPECT_IS(pm_status(fd).clock_pmds, REG(1));
	EXPECT_IS(pm_set_info(fd, 0).clock_pmds, REG(1));
}

TEST_F(no_pmu, other_hardware_events_are_refused)
{
	EXPECT_REFUSED(try_load(HARDWARE, PERF_COUNT_HW_INSTRUCTIONS), NO_EVENT);
	EXPECT_REFUSED(try_load(PERFMON_GENERIC_CACHE | USER, 0), NO_EVENT);
	EXPECT_REFUSED(try_load(PERFMON_GENERIC_RAW | USER, 0x3c), NO_EVENT);
}

TEST_HARNESS_MAIN
