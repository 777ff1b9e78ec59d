// SPDX-License-Identifier: GPL-2.0
/* Address ranges, opcode matching, and sharing the debug registers with ptrace */
#include <sys/ptrace.h>
#include <sys/user.h>
#include <sys/wait.h>

#include "itanium.h"

#define PMC32_ANY_OPCODE	0xf01ffffffffffULL
#define PMC32_INVERT		(1ULL << 56)
#define PMC32_IGNORE_RANGE	(1ULL << 57)
#define PMC38_PAIR_0		0xdb4

PMU_FIXTURE(ranges, is_model("montecito"));

TEST_F(ranges, loads_and_stores_of_one_word)
{
	static volatile __u64 words[2] __attribute__((aligned(16)));
	int fd = context();

	set_pmc(fd, 4, STORES_RETIRED | USER);
	set_pmc(fd, 5, LOADS_RETIRED | USER);
	restrict_data(fd, words, sizeof(words[0]));
	load_and_start(fd, SELF);
	for (int i = 0; i < 300; i++) {
		words[1] = i;
		if (i % 3 == 0)
			(void)words[0];
		words[0] = i;
	}
	EXPECT_IS(pm_value(fd, 4), 300);
	EXPECT_IS(pm_value(fd, 5), 100);
}

TEST_F(ranges, all_four_pairs)
{
	volatile char *pages = data_pages(64);
	int fd = counting();

	for (int pair = 0; pair < 4; pair++)
		must(write_range(fd, PERFMON_IOC_WRITE_DBRS, pair,
				 (unsigned long)pages + 16 * pair * PAGE, PAGE << pair));
	set_pmc(fd, 41, 0x1e078f6f6f6f6);
	load_and_start(fd, SELF);
	store_to_pages(pages, 64);
	EXPECT_IS(pm_value(fd, FIRST), 1 + 2 + 4 + 8);
}

TEST_F(ranges, moved_while_counting)
{
	volatile char *pages = data_pages(32);
	int fd = counting();

	load_and_start(fd, SELF);
	restrict_data(fd, pages, 2 * PAGE);
	store_to_pages(pages, 16);
	restrict_data(fd, pages + 16 * PAGE, 8 * PAGE);
	store_to_pages(pages, 32);
	EXPECT_IS(pm_value(fd, FIRST), 2 + 8);
}

TEST_F(ranges, not_left_for_the_next_context)
{
	struct worker other = worker_spawn();
	volatile char *pages = data_pages(8);
	int fd = counting(), others = counting();

	restrict_data(fd, pages, 4 * PAGE);
	load_and_start(others, other.pid);
	load_and_start(fd, SELF);
	worker_call(other, work, 20);
	store_to_pages(pages, 8);
	EXPECT_IS(pm_value(fd, FIRST), 4);
	EXPECT_IS(pm_value(others, FIRST), 20);
	worker_exit(other);
}

static __attribute__((noipa, aligned(256))) void store_from_afar(volatile char *pages, int count)
{
	store_to_pages(pages, count);
}

static __u64 faults_by_code(__u64 invert)
{
	volatile char *pages = data_pages(8);
	int fd = counting();
	__u64 faults;

	must(write_range(fd, PERFMON_IOC_WRITE_IBRS, 0, (unsigned long)store_from_afar, 256));
	set_pmc(fd, 41, BY_CODE);
	set_pmc(fd, 38, PMC38_PAIR_0);
	set_pmc(fd, 32, PMC32_ANY_OPCODE | invert);
	load_and_start(fd, SELF);
	store_from_afar(pages, 7);
	work(20);
	faults = pm_value(fd, FIRST);
	close(fd);
	return faults;
}

TEST_F(ranges, of_code)
{
	EXPECT_IS(faults_by_code(0), 7);
	EXPECT_IS(faults_by_code(PMC32_INVERT), 20);
}

TEST_F(ranges, opcode_match_picks_the_stores)
{
	const __u64 unit_m = 1ULL << 51, st8 = 4ULL << 37 | 0x33ULL << 30;
	volatile char *pages = data_pages(8);
	int fd = counting();

	set_pmc(fd, 32, PMC32_IGNORE_RANGE | unit_m | ((1 << 30) - 1));
	set_pmc(fd, 33, st8);
	set_pmc(fd, 36, 0xfffffffe);
	set_pmc(fd, 41, BY_CODE);
	load_and_start(fd, SELF);
	store_to_pages(pages, 8);
	work(20);
	EXPECT_IS(pm_value(fd, FIRST), 8);
}

/* The simulator would warn if one of these bits reached a register. */
TEST_F(ranges, never_arm_a_breakpoint)
{
	struct perfmon_pmc all_ones[] = { { .num = 0 }, { .num = 1, .value = -1 } };
	int fd = counting();

	EXPECT_REFUSED(pm_call(fd, PERFMON_IOC_WRITE_IBRS, all_ones, 2), PMC_BITS);
	EXPECT_BLAMED(VALUE, 1, 0xfULL << 60);
	EXPECT_REFUSED(pm_call(fd, PERFMON_IOC_WRITE_DBRS, all_ones, 2), PMC_BITS);

	fd = counting(.dialect = PERFMON_DIALECT_V20);
	EXPECT_OK(pm_call(fd, PERFMON_IOC_WRITE_IBRS, all_ones, 2));
	EXPECT_OK(pm_call(fd, PERFMON_IOC_WRITE_DBRS, all_ones, 2));
	set_pmc(fd, 41, BY_DATA);
	load_and_start(fd, SELF);
	work(5);
	EXPECT_IS(pm_value(fd, FIRST), 0);
}

TEST_F(ranges, only_eight_of_each)
{
	int fd = context();

	EXPECT_REFUSED(write_range(fd, PERFMON_IOC_WRITE_IBRS, 4, 0, PAGE), NO_DEBUG_REG);
	EXPECT_REFUSED(write_range(fd, PERFMON_IOC_WRITE_DBRS, 4, 0, PAGE), NO_DEBUG_REG);
	for (int num = 43; num < PERFMON_MAX_REGS; num++)
		EXPECT_REFUSED(pm_write_pmc(fd, 0, num, 0), NO_PMC);
}

static struct worker traced_worker(void)
{
	struct worker worker = worker_spawn();

	must(ptrace(PTRACE_ATTACH, worker.pid, 0, 0));
	must(waitpid(worker.pid, NULL, 0));
	return worker;
}

static int set_breakpoint(pid_t pid)
{
#ifdef __x86_64__
	if (ptrace(PTRACE_POKEUSER, pid, offsetof(struct user, u_debugreg[0]), PAGE) ||
	    ptrace(PTRACE_POKEUSER, pid, offsetof(struct user, u_debugreg[7]), 1))
		return -errno;
#endif
	return 0;
}

TEST_F(ranges, ptrace_is_refused_while_a_context_has_the_registers)
{
	for (int system_wide = 0; system_wide < 2; system_wide++) {
		int fd = counting(.flags = system_wide ? PERFMON_CTX_SYSTEM_WIDE : 0);
		struct worker worker = traced_worker();

		restrict_data(fd, &watched_word, 8);
		must(pm_load(fd, system_wide ? 1 : worker.pid, 0));
		EXPECT_IS(set_breakpoint(worker.pid), -EIO);
		must(pm_unload(fd));
		EXPECT_OK(set_breakpoint(worker.pid));
		worker_kill(worker);
	}
}

TEST_F(ranges, refused_where_ptrace_has_the_registers)
{
	struct worker worker = traced_worker();
	int fd = counting(), system = counting(.flags = PERFMON_CTX_SYSTEM_WIDE);

	must(set_breakpoint(worker.pid));
	EXPECT_IS(proc_number("ptrace_use_dbregs"), 1);
	must(pm_load(fd, worker.pid, 0));
	EXPECT_REFUSED(write_range(fd, PERFMON_IOC_WRITE_IBRS, 0, PAGE, PAGE), DEBUG_BUSY);
	EXPECT_REFUSED(pm_write_pmc(fd, 0, 41, BY_DATA), DEBUG_BUSY);
	EXPECT_REFUSED(pm_write_pmc(fd, 0, 38, PMC38_PAIR_0), DEBUG_BUSY);
	must(pm_unload(fd));

	restrict_data(fd, &watched_word, 8);
	EXPECT_REFUSED(pm_load(fd, worker.pid, 0), DEBUG_BUSY);
	restrict_data(system, &watched_word, 8);
	EXPECT_REFUSED(pm_load(system, 1, 0), DEBUG_BUSY);
	EXPECT_IS(proc_number("sys_use_dbregs"), 0);

	worker_kill(worker);
	EXPECT_OK(pm_load(system, 1, 0));
	EXPECT_IS(proc_number("sys_use_dbregs"), 1);
	must(pm_unload(system));
	EXPECT_IS(proc_number("sys_use_dbregs"), 0);
}

TEST_HARNESS_MAIN
