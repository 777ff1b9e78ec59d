// SPDX-License-Identifier: GPL-2.0
/* An old program that reads its own counter with RDPMC. Run with "--engine direct". */
#include "old.h"

#define SELECT_INSTRUCTIONS	0x5100c0	/* at user level, as libpfm has it for either vendor */
#define ROUNDS			500000
#define LOW_BITS		0x7fffffff

static uint32_t rdpmc(void)
{
	uint32_t low, high;

	asm volatile("rdpmc" : "=a" (low), "=d" (high) : "c" (0));
	return low & LOW_BITS;
}

TEST(counts_a_loop_and_agrees_with_the_pmd)
{
	int fd = pfm(V28_CREATE_CONTEXT, &(struct v28_context){}, NULL, NULL, 0UL);
	struct v28_pmc pmc = { { .value = SELECT_INSTRUCTIONS } };
	struct v28_pmd pmd = { { .value = 7 } };
	uint32_t before, counted, rounds = ROUNDS;

	ASSERT_EQ(0, pfm(V28_WRITE_PMCS, fd, &pmc, 1) ?: pfm(V28_WRITE_PMDS, fd, &pmd, 1));
	ASSERT_EQ(0, pfm(V28_LOAD_CONTEXT, fd, &(struct old_load){ .target = gettid() }));
	EXPECT_EQ(7, rdpmc());
	ASSERT_EQ(0, pfm(V28_START, fd, NULL));
	before = rdpmc();
	asm volatile("1: dec %0; jnz 1b" : "+r" (rounds) : : "cc");
	counted = rdpmc() - before;
	EXPECT_BETWEEN(2 * ROUNDS, 2 * ROUNDS + 100, counted);
	ASSERT_EQ(0, pfm(V28_STOP, fd) ?: pfm(V28_READ_PMDS, fd, &pmd, 1));
	EXPECT_EQ(pmd.reg.value, rdpmc());
}

TEST_HARNESS_MAIN
