// SPDX-License-Identifier: GPL-2.0
/* The calls of v3. Run with "--model generic --abi 3". */
#include "old.h"

static int create(void)
{
	const struct old_reg pmcs[] = {
		{ CONTROL(0), .value = FAULT_CONTROL }, { CONFIG(0), .value = FAULT_CONFIG },
	};
	int fd = pfm(V3_CREATE, 0, NULL);

	return pfm(V3_WRITE, fd, 0, V3_PMC, pmcs, sizeof(pmcs)) ?: fd;
}

static int start_on_self(int fd)
{
	return pfm(V3_ATTACH, fd, 0, gettid()) ?: pfm(V3_SET_STATE, fd, 0, V3_START);
}

TEST(the_version_shown)
{
	FILE *file = fopen("/sys/kernel/perfmon/version", "r");
	char version[8];

	ASSERT_NE(NULL, file);
	EXPECT_STREQ("3.0\n", fgets(version, sizeof(version), file) ?: "");
	fclose(file);
}

TEST(counts)
{
	struct old_reg pmds[] = { { .value = 5000 }, { .num = 1, .value = 77 } };
	int fd = create();

	ASSERT_EQ(0, pfm(V3_WRITE, fd, 0, V3_PMD, pmds, sizeof(pmds)) ?: start_on_self(fd));
	touch(1000);
	EXPECT_EQ(0, pfm(V3_SET_STATE, fd, 0, V3_STOP));
	touch(1000);
	EXPECT_EQ(0, pfm(V3_ATTACH, fd, 0, V3_NO_TARGET));
	EXPECT_ERRNO(EINVAL, pfm(V3_SET_STATE, fd, 0, V3_START));
	EXPECT_EQ(0, pfm(V3_READ, fd, 0, V3_PMD, pmds, sizeof(pmds)));
	EXPECT_FAULTS(6000, pmds[0].value);
	EXPECT_EQ(77, pmds[1].value);
}

/* The two masks are in the opposite order to v2.8's. */
TEST(samples)
{
	struct v3_pmd pmds[] = {
		{ { 0, .flags = OLD_REG_NOTIFY, .value = -100 }, .long_reset = -300,
		  .short_reset = -200, .smpl_pmds = { 0x2 }, .reset_pmds = { 0x4 } },
		{ { 1, .value = 11 } },
		{ { 2, .value = 22 }, .short_reset = 33 },
	};
	struct old_reg pmcs[] = {
		{ CONTROL(0), .value = FAULT_CONTROL }, { CONFIG(0), .value = FAULT_CONFIG },
	};
	struct v28_format format = { .size = 4096 };
	const struct perfmon_linear_entry *entry;
	const struct perfmon_v28_header *header;
	struct v3_session_info info = {};
	int fd = pfm(V3_CREATE, OLD_CTX_FORMAT, &info, "default", &format, sizeof(format));

	EXPECT_EQ(0x1ff, info.available.pmds[0]);
	header = mmap(NULL, format.size, PROT_READ, MAP_PRIVATE, fd, 0);
	ASSERT_NE(MAP_FAILED, header);
	ASSERT_EQ(0, pfm(V3_WRITE, fd, 0, V3_PMC, pmcs, sizeof(pmcs)));
	ASSERT_EQ(0, pfm(V3_WRITE, fd, 0, V3_PMD_ATTR, pmds, sizeof(pmds)) ?: start_on_self(fd));
	touch(500);
	ASSERT_EQ(3, header->count);
	entry = (const void *)(header + 1);
	EXPECT_EQ(11, entry->values[0]);
	EXPECT_EQ(0, pfm(V3_READ, fd, 0, V3_PMD_ATTR, pmds, sizeof(pmds)));
	EXPECT_EQ(-200ULL, pmds[0].last_reset);
	EXPECT_EQ(33, pmds[2].reg.value);
	EXPECT_ERRNO(EBUSY, pfm(V3_SET_STATE, fd, 0, V3_RESTART));
	EXPECT_EQ(3, header->count);
	while (!has_message(fd, 0))
		touch(200);
	EXPECT_EQ(0, pfm(V3_SET_STATE, fd, 0, V3_RESTART));
	EXPECT_EQ(0, header->count);
}

TEST(sets)
{
	struct old_set_desc set = { 1, .flags = PERFMON_SET_SWITCH_TIME, .timeout = 1000000 };
	struct v3_set_info info[] = { { { .set = 0 } }, { { .set = 1, .runs = 9 } } };
	int fd = create();

	ASSERT_EQ(0, pfm(V3_CREATE_SETS, fd, 0, &set, sizeof(set)) ?: start_on_self(fd));
	ASSERT_EQ(0, pfm(V3_GETINFO_SETS, fd, 0, info, sizeof(info)));
	EXPECT_EQ(1, info[0].info.runs);
	EXPECT_LT(0, info[0].info.duration);
	EXPECT_EQ(0, info[1].info.runs);
}

TEST(bad_calls)
{
	int fd = create(), free_fd = next_descriptor();
	struct old_reg reg = {};

	EXPECT_ERRNO(EINVAL, pfm(V3_CREATE, 0x8, NULL));
	EXPECT_ERRNO(EFAULT, pfm(V3_CREATE, 0, edge_of_memory(PROT_READ)));
	EXPECT_EQ(free_fd, next_descriptor());
	EXPECT_ERRNO(EINVAL, pfm(V3_WRITE, fd, 1, V3_PMD, &reg, sizeof(reg)));
	EXPECT_ERRNO(EINVAL, pfm(V3_WRITE, fd, 0, 4, &reg, sizeof(reg)));
	EXPECT_ERRNO(EINVAL, pfm(V3_WRITE, fd, 0, V3_PMD, &reg, 0UL));
	EXPECT_ERRNO(EINVAL, pfm(V3_WRITE, fd, 0, V3_PMD, &reg, sizeof(reg) - 1));
	EXPECT_ERRNO(E2BIG, pfm(V3_WRITE, fd, 0, V3_PMD, &reg, -sizeof(reg)));
	EXPECT_ERRNO(EINVAL, pfm(V3_READ, fd, 0, V3_PMC, &reg, sizeof(reg)));
	EXPECT_ERRNO(EINVAL, pfm(V3_SET_STATE, fd, 0, 4));
	EXPECT_ERRNO(EBADF, pfm(V3_SET_STATE, STDIN_FILENO, 0, V3_STOP));
	EXPECT_ERRNO(ENOSYS, pfm(V3_NR_CALLS, fd));
}

TEST_HARNESS_MAIN
