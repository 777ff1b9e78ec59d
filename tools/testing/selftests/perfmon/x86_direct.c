// SPDX-License-Identifier: GPL-2.0
/* x86's direct engine as the PMU's owner: the reservation, the registers, the NMI and sleep */
#include "x86.h"

#define WATCHDOG	"/proc/sys/kernel/nmi_watchdog"
#define CPU1_ONLINE	"/sys/devices/system/cpu/cpu1/online"
#define SIM		"/sys/module/perfmon_sim_nmi/parameters/"
#define FIRST_FIXED	16

static void restore(void)
{
	write_file(WATCHDOG, "0");
	write_file(CPU1_ONLINE, "1");
}

PMU_FIXTURE_RESTORING(owner, is_model("x86"), restore());

TEST_F(owner, takes_turns_with_perf_and_the_perf_engine)
{
	struct perfmon_create other = { .model = "generic", .flags = PERFMON_CTX_SHARE };
	int fd = counting(), rival = perf_instructions(-1);

	EXPECT_REFUSED(pm_load(fd, SELF, 0), PMU_BUSY);
	must(close(rival));
	load_and_start(fd, SELF);
	EXPECT_IS(perf_instructions(-1), -EBUSY);
	must(pm_unload(fd));

	rival = pm_create(&other);
	must(pm_write_pmc(rival, 0, PERFMON_GENERIC_CONTROL(0), PERFMON_GENERIC_HARDWARE | PERFMON_GENERIC_USER));
	load_and_start(rival, SELF);
	EXPECT_REFUSED(pm_load(fd, worker_spawn().pid, 0), PMU_BUSY);
	must(pm_unload(rival));
	EXPECT_OK(pm_load(fd, SELF, 0));
	must(pm_unload(fd));

	rival = perf_instructions(-1);
	work(5);
	EXPECT_WORK(perf_count(rival), 5);
}

/* On each CPU: an MSR that the PMU has, and its value; or 0 and 0 */
static void read_registers(__u64 values[2][64])
{
	static const __u32 rows[] = { 0x186, 0xc1, 0x309, 0x38d, 0xc0010000, 0xc0010200, 0xc0010208, 0xc0000300 };

	for (int cpu = 1; cpu >= 0; cpu--) {
		pin(0, cpu);
		for (int i = 0; i < 64; i++) {
			struct peeked r = peek(rows[i / 8] + i % 8);

			values[cpu][i] = (__u64)r.edx << 32 | r.eax;
		}
	}
}

/* Every counter, sampling, on both CPUs */
static void use_everything(void)
{
	int fd = context(.format = PERFMON_FORMAT_RING, .buffer_size = 1 << 16);
	struct perfmon_features features = pm_features(fd);

	for (int pmd = 0; pmd < FIRST_FIXED; pmd++)
		if (features.counters & REG(pmd))
			must(pm_write_pmc(fd, 0, pmd, x86_select(EVENT_INSTRUCTIONS, LEVEL_USER)));
	if (features.counters >> FIRST_FIXED)
		must(pm_write_pmc(fd, 0, FIRST_FIXED, 0x222));
	sample_every(fd, 1);
	load_and_start(fd, SELF);
	for (int cpu = 1; cpu >= 0; cpu--) {
		pin(0, cpu);
		work(3);
	}
	must(pm_unload(fd));
	require(pm_status(fd).samples == 6);
	for (int pmd = 1; pmd < PERFMON_MAX_REGS; pmd++)
		require(!(features.counters & REG(pmd)) || pm_value(fd, pmd) >= fewest_events(6));
	must(close(fd));
}

TEST_F(owner, gives_the_registers_back_as_they_were)
{
	__u64 before[2][64], after[2][64], any = 0;
	int fd = counting();

	let_perf_use(0);
	let_perf_use(1);
	/* The kernel itself clears what perf_event has left, for a thread that can use RDPMC. */
	load_and_start(fd, SELF);
	pin(0, 1);
	must(pm_unload(fd));

	read_registers(before);
	use_everything();
	read_registers(after);
	for (int i = 0; i < 128; i++) {
		EXPECT_IS(after[i / 64][i % 64], before[i / 64][i % 64]);
		any |= before[i / 64][i % 64];
	}
	EXPECT_NE(0, any);
}

TEST_F(owner, touches_only_what_cpuid_promises)
{
	__u32 strays[2], writes = peek(0).edx;

	for (int cpu = 0; cpu < 2; cpu++) {
		pin(0, cpu);
		strays[cpu] = peek(0).ecx;
	}
	use_everything();
	EXPECT_NE(writes, peek(0).edx);
	for (int cpu = 0; cpu < 2; cpu++) {
		pin(0, cpu);
		EXPECT_IS(peek(0).ecx, strays[cpu]);
	}
}

TEST_F(owner, select_bits_are_allow_listed)
{
	/* Event, unit mask, levels, edge, interrupt, enable, invert and count mask */
	__u64 allowed = 0xffd7ffff, upper = 0x30fULL << 32;
	int fd = context();

	if (!(pm_features(fd).counters >> FIRST_FIXED))
		allowed |= upper;
	for (int bit = 0; bit < 64; bit++)
		EXPECT_IS(pm_write_pmc(fd, 0, FIRST, REG(bit)), allowed & REG(bit) ? 0 : -EINVAL);
	for (int bit = 0; bit < 64 && !(allowed & upper); bit++)
		EXPECT_IS(pm_write_pmc(fd, 0, FIRST_FIXED, REG(bit)), 0xbbb & REG(bit) ? 0 : -EINVAL);
}

TEST_F(owner, follows_a_thread_off_a_cpu_and_back)
{
	int fd = counting();

	sample_every(fd, 2);
	load_and_start(fd, SELF);
	for (int round = 0; round < 3; round++) {
		pin(0, 1);
		work(2);
		must(write_file(CPU1_ONLINE, "0"));
		work(2);
		must(write_file(CPU1_ONLINE, "1"));
	}
	must(pm_stop(fd));
	EXPECT_WORK(pm_value(fd, SECOND), 12);
	EXPECT_OVERFLOWS(pm_status(fd).overflows, 12, 2);
}

PMU_FIXTURE_RESTORING(watchdog, is_model("x86") && !access(WATCHDOG, F_OK), restore());

TEST_F(watchdog, and_the_engine_refuse_each_other)
{
	int fd = counting();

	must(write_file(WATCHDOG, "1"));
	EXPECT_REFUSED(pm_load(fd, SELF, 0), PMU_BUSY);
	must(write_file(WATCHDOG, "0"));
	load_and_start(fd, SELF);
	write_file(WATCHDOG, "1");
	work(5);
	EXPECT_WORK(pm_value(fd, FIRST), 5);
}

PMU_FIXTURE(asleep, is_model("x86") && !access("/sys/power/mem_sleep", F_OK));

/* The machine is reset, and the firmware wakes the kernel. */
static void suspend_to_ram(void)
{
	must(write_file("/sys/power/mem_sleep", "deep"));
	must(write_file("/sys/class/rtc/rtc0/wakealarm", "+3"));
	must(write_file("/sys/power/state", "mem"));
	pin(0, 0);
}

TEST_F(asleep, a_thread_and_a_cpu_count_on)
{
	for (int system_wide = 0; system_wide < 2; system_wide++) {
		int fd = counting(.flags = system_wide ? PERFMON_CTX_SYSTEM_WIDE : 0);

		sample_every(fd, 2);
		load_and_start(fd, SELF);
		work(4);
		suspend_to_ram();
		work(6);
		must(pm_stop(fd));
		EXPECT_WORK(pm_value(fd, SECOND), 10);
		EXPECT_OVERFLOWS(pm_status(fd).overflows, 10, 2);
		must(close(fd));
	}
}

PMU_FIXTURE(nmi, is_model("x86") && !access(SIM, F_OK));

TEST_F(nmi, of_another_source_is_passed_on)
{
	__u64 before = read_number(SIM "unclaimed");
	int fd = counting();

	sample_every(fd, 1);
	load_and_start(fd, SELF);
	/* For those that an earlier test may be owed */
	usleep(200000);
	for (int sent = 1; sent <= 5; sent++) {
		work(2);
		must(write_file(SIM "send", "1"));
		EXPECT_IS(read_number(SIM "unclaimed") - before, sent);
	}
	EXPECT_OVERFLOWS(pm_status(fd).overflows, 10, 1);
}

/* With --late-nmi, the interrupt then comes when the counter is gone, or has been reloaded. */
TEST_F(nmi, that_comes_late_is_claimed)
{
	__u64 before = read_number(SIM "unclaimed");
	int fd = counting();

	must(pm_load(fd, SELF, 0));
	for (int left = 1; left <= 300; left++) {
		must(write_pmd(fd, .num = FIRST, .value = -left, .short_reset = period(1)));
		must(pm_start(fd));
		spin(SPIN_STEP);
		must(left % 2 ? pm_stop(fd) : write_pmd(fd, .num = FIRST));
		spin(MSEC / 10);
		must(pm_stop(fd));
	}
	EXPECT_IS(pm_status(fd).overflows, 300);
	EXPECT_IS(read_number(SIM "unclaimed"), before);
}

PMU_FIXTURE(pair, is_model("x86") && (is_x86_pmu("zen") || is_x86_pmu("zen4")));

TEST_F(pair, takes_an_even_counter_and_the_next)
{
	const __u64 paired = 0xff03 | X86_SELECT_USER | X86_SELECT_ENABLE;
	int fd = context();

	must(pm_write_pmc(fd, 0, 2, paired));
	load_and_start(fd, SELF);
	work(3);
	EXPECT_WORK(pm_value(fd, 2), 3);
	EXPECT_IS(peek(0xc0010206).eax & 0xff, 0xff);
	EXPECT_IS(peek(0xc0010207).eax, 0xffff);
	EXPECT_REFUSED(pm_write_pmc(fd, 0, 3, x86_select(EVENT_TIME, LEVEL_USER)), NO_COUNTER);
	EXPECT_REFUSED(pm_write_pmc(fd, 0, 5, paired), NO_COUNTER);
}

TEST_HARNESS_MAIN
