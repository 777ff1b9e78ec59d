// SPDX-License-Identifier: GPL-2.0
/* What the shim does only for Itanium. Run on the simulated Montecito. */
#include "old.h"

#define COUNTER		4
#define CPU_OP_CYCLES	0x1208

static int create(void)
{
	return pfm(V28_CREATE_CONTEXT, &(struct v28_context){ .flags = OLD_CTX_INSECURE }, NULL,
		   NULL, 0UL);
}

static bool counter_is_in_use(int fd)
{
	return !pfm(V28_READ_PMDS, fd, &(struct v28_pmd){ { COUNTER } }, 1);
}

TEST(debug_registers_are_available)
{
	struct v28_set_info info = {};

	ASSERT_EQ(0, pfm(V28_GETINFO_EVTSETS, create(), &info, 1));
	EXPECT_EQ(0xffff, info.available.pmcs[4]);
	EXPECT_EQ(0xfff0, info.available.pmcs[0] & 0xfff0);
}

TEST(a_mixed_vector_is_applied_up_to_its_bad_element)
{
	struct v28_pmc pmcs[] = {
		{ { V28_FIRST_DBR + 7 } },
		{ { V28_FIRST_IBR, .set = 1 } },
		{ { COUNTER, .value = CPU_OP_CYCLES } },
		{ { V28_FIRST_DBR + 8 } },
	};
	int fd = create();

	EXPECT_ERRNO(EINVAL, pfm(V28_WRITE_PMCS, fd, pmcs, 4));
	EXPECT_FALSE(counter_is_in_use(fd));

	pmcs[1].reg.set = 0;
	EXPECT_ERRNO(EINVAL, pfm(V28_WRITE_PMCS, fd, pmcs, 4));
	EXPECT_TRUE(counter_is_in_use(fd));
	EXPECT_EQ(0, pfm(V28_WRITE_PMCS, fd, pmcs, 3));
}

TEST(only_a_counting_pmc_may_notify)
{
	struct v20_reg regs[] = { { COUNTER, .flags = OLD_REG_NOTIFY }, { 40, .flags = OLD_REG_NOTIFY } };
	struct v20_context context = {};

	ASSERT_EQ(0, syscall(V20_SYSCALL, 0, V20_CREATE_CONTEXT, &context, 1));
	EXPECT_ERRNO(EINVAL, syscall(V20_SYSCALL, context.fd, V20_WRITE_PMCS, regs, 2));
	EXPECT_EQ(OLD_REG_NOTIFY, regs[0].flags);
	EXPECT_EQ(OLD_REG_NOTIFY | V20_REG_INVALID, regs[1].flags);
}

TEST_HARNESS_MAIN
