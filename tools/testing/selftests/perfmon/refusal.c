// SPDX-License-Identifier: GPL-2.0
/* Bad input gets an errno, an element, a field and a reason, and changes nothing. */
#include <sys/ioctl.h>

#include "test.h"

#define ABSENT		31	/* neither a PMC nor a PMD of any model */

PMU_FIXTURE(refusal, true);

union element {
	struct perfmon_features features;
	struct perfmon_create create;
	struct perfmon_pmc pmc;
	struct perfmon_pmd pmd;
	struct perfmon_load load;
	struct perfmon_start start;
	struct perfmon_consume consume;
	struct perfmon_set_desc set_desc;
	struct perfmon_status status;
	unsigned char bytes[512];
};

static int try_create(int fd, struct perfmon_create create)
{
	pmu_name(pmu, &create);
	return pm_call(fd, PERFMON_IOC_CREATE, &create, 1);
}

#define CREATE(...) try_create(fd, (struct perfmon_create){ __VA_ARGS__ })

TEST_F(refusal, unknown_ioctl)
{
	struct perfmon_call call = {};
	int fd = context();

	EXPECT_IS(pm_call(fd, PERFMON_IOC(200), NULL, 0), -ENOTTY);
	EXPECT_IS(pm_call(fd, _IOWR(0xbf, 10, int), NULL, 0), -ENOTTY);
	EXPECT_IS(pm_call(fd, _IOWR(0xbe, 10, struct perfmon_call), NULL, 0), -ENOTTY);
	EXPECT_IS(ioctl(fd, PERFMON_IOC_STATUS, (void *)8) ? errno : 0, EFAULT);
	EXPECT_OK(ioctl(fd, PERFMON_IOC_UNLOAD, &call));
	EXPECT_OK(ioctl(fd, PERFMON_IOC_UNLOAD, NULL));
}

TEST_F(refusal, create_comes_first_and_once)
{
	int fd = pm_open();

	for (unsigned long command = PERFMON_IOC_WRITE_PMCS; command <= PERFMON_IOC_SNAPSHOT;
	     command++) {
		bool bare = command == PERFMON_IOC_UNLOAD || command == PERFMON_IOC_STOP ||
			    command == PERFMON_IOC_RESTART || command == PERFMON_IOC_SNAPSHOT;

		EXPECT_REFUSED(pm_call(fd, command, &(union element){}, !bare), NOT_CREATED);
	}
	EXPECT_OK(CREATE());
	EXPECT_REFUSED(CREATE(.flags = PERFMON_CTX_NO_MSG), CREATED);
	EXPECT_IS(pm_status(fd).flags, 0);
}

TEST_F(refusal, create)
{
	struct perfmon_create unknown = { .model = "abacus" };
	int fd = pm_open();

	EXPECT_REFUSED(pm_call(fd, PERFMON_IOC_CREATE, &unknown, 1), NO_MODEL);
	EXPECT_IS(pm_error.field, PERFMON_F_MODEL);
	memset(unknown.model, 'x', sizeof(unknown.model));
	EXPECT_REFUSED(pm_call(fd, PERFMON_IOC_CREATE, &unknown, 1), NO_MODEL);

	EXPECT_REFUSED(CREATE(.flags = 0x500 | PERFMON_CTX_NO_MSG), UNKNOWN_FLAG);
	EXPECT_BLAMED(FLAGS, NO_INDEX, 0x500);
	EXPECT_REFUSED(CREATE(.flags = PERFMON_CTX_BLOCK | PERFMON_CTX_SYSTEM_WIDE), FLAG_CONFLICT);
	EXPECT_BLAMED(FLAGS, NO_INDEX, PERFMON_CTX_BLOCK | PERFMON_CTX_SYSTEM_WIDE);
	EXPECT_REFUSED(CREATE(.dialect = 9), BAD_VALUE);
	EXPECT_BLAMED(DIALECT, NO_INDEX, 9);
	EXPECT_REFUSED(CREATE(.format = 8), BAD_VALUE);
	EXPECT_BLAMED(FORMAT, NO_INDEX, 8);
	EXPECT_REFUSED(CREATE(.reserved[6] = 1), RESERVED);
	EXPECT_IS(pm_error.field, PERFMON_F_RESERVED);
	EXPECT_OK(CREATE());
}

TEST_F(refusal, buffer_sizes)
{
	__u64 largest = pm_features(context()).max_buffer;

	for (int format = PERFMON_FORMAT_RING; format <= PERFMON_FORMAT_V28; format++) {
		int fd = pm_open();
		__u64 smallest;

		EXPECT_REFUSED(CREATE(.format = format, .buffer_size = largest + 1), BUFFER_LARGE);
		EXPECT_BLAMED(BUFFER_SIZE, NO_INDEX, largest);
		EXPECT_REFUSED(CREATE(.format = format, .buffer_size = -1), BUFFER_LARGE);
		EXPECT_REFUSED(CREATE(.format = format), BUFFER_SMALL);
		smallest = pm_error.value;
		EXPECT_REFUSED(CREATE(.format = format, .buffer_size = smallest - 1), BUFFER_SMALL);
		EXPECT_BLAMED(BUFFER_SIZE, NO_INDEX, smallest);
		EXPECT_REFUSED(CREATE(.format = format, .buffer_size = 4096, .watermark = 4096),
			       WATERMARK);
		EXPECT_IS(pm_error.field, PERFMON_F_WATERMARK);
		EXPECT_IS(pm_error.value > 0, format == PERFMON_FORMAT_RING);
		EXPECT_OK(CREATE(.format = format, .buffer_size = smallest));
		EXPECT_GE(pm_status(fd).capacity, 1);
	}
}

TEST_F(refusal, counts_and_call_flags)
{
	int fd = counting();
	__u32 longest = pm_features(fd).max_vector;
	struct perfmon_reading *readings = calloc(longest + 1, sizeof(*readings));

	EXPECT_REFUSED(pm_call(fd, PERFMON_IOC_STATUS, readings, 2), COUNT);
	EXPECT_BLAMED(COUNT, NO_INDEX, 1);
	EXPECT_REFUSED(pm_call(fd, PERFMON_IOC_LOAD, NULL, 0), COUNT);
	EXPECT_REFUSED(pm_call(fd, PERFMON_IOC_UNLOAD, readings, 1), COUNT);
	EXPECT_BLAMED(COUNT, NO_INDEX, 0);
	EXPECT_REFUSED(pm_call_flags(fd, PERFMON_IOC_UNLOAD, NULL, 0, PERFMON_CALL_DRY_RUN),
		       UNKNOWN_FLAG);
	EXPECT_BLAMED(FLAGS, NO_INDEX, PERFMON_CALL_DRY_RUN);

	for (__u32 i = 0; i <= longest; i++)
		readings[i].num = FIRST;
	EXPECT_OK(pm_call(fd, PERFMON_IOC_READ_PMDS, readings, longest));
	EXPECT_REFUSED(pm_call(fd, PERFMON_IOC_READ_PMDS, readings, longest + 1), TOO_LONG);
	EXPECT_BLAMED(COUNT, NO_INDEX, longest);
	EXPECT_REFUSED(pm_call(fd, PERFMON_IOC_READ_PMDS, readings, -1), TOO_LONG);
	free(readings);
}

TEST_F(refusal, faults)
{
	size_t page = getpagesize();
	char *area = mmap(NULL, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	struct perfmon_pmd *last = (struct perfmon_pmd *)(area + page) - 1;
	int fd = counting();

	*last = (struct perfmon_pmd){ .num = FIRST, .value = 5 };
	must(mprotect(area + page, page, PROT_NONE));
	EXPECT_REFUSED(pm_call(fd, PERFMON_IOC_WRITE_PMDS, last, 2), FAULT);
	EXPECT_IS(pm_error.field, PERFMON_F_ARGS);
	EXPECT_IS(pm_value(fd, FIRST), 0);
	EXPECT_REFUSED(pm_call(fd, PERFMON_IOC_WRITE_PMDS, NULL, 1), FAULT);
	must(mprotect(area, page, PROT_READ));
	EXPECT_REFUSED(pm_call(fd, PERFMON_IOC_STATUS, area, 1), FAULT);

	/* A CREATE that cannot give its answer has not happened. */
	fd = pm_open();
	EXPECT_REFUSED(pm_call(fd, PERFMON_IOC_CREATE, area, 1), FAULT);
	EXPECT_OK(CREATE());
}

#define RESERVED(command, type, member)	\
	{ PERFMON_IOC_##command, offsetof(struct type, member), sizeof(((struct type *)0)->member) }

TEST_F(refusal, every_reserved_byte)
{
	static const struct {
		unsigned long command;
		size_t offset, size;
	} fields[] = {
		RESERVED(FEATURES, perfmon_features, reserved),
		RESERVED(WRITE_PMDS, perfmon_pmd, reserved),
		RESERVED(CONSUME, perfmon_consume, reserved),
		RESERVED(CREATE_SETS, perfmon_set_desc, reserved0),
		RESERVED(CREATE_SETS, perfmon_set_desc, reserved),
		RESERVED(LOAD, perfmon_load, reserved),
		RESERVED(START, perfmon_start, reserved),
	};
	int fd = counting(.format = PERFMON_FORMAT_RING, .buffer_size = 4096);

	for (size_t i = 0; i < ARRAY_SIZE(fields); i++) {
		if (fields[i].command == PERFMON_IOC_START)
			must(pm_load(fd, SELF, 0));
		for (size_t byte = 0; byte < fields[i].size; byte++) {
			union element element = { .bytes = {} };

			if (fields[i].command == PERFMON_IOC_WRITE_PMDS)
				element.pmd.num = FIRST;
			element.bytes[fields[i].offset + byte] = 0x80;
			EXPECT_REFUSED(pm_call(fd, fields[i].command, &element, 1), RESERVED);
			EXPECT_IS(pm_error.field, PERFMON_F_RESERVED);
		}
	}
}

TEST_F(refusal, load_and_set_flags)
{
	int fd = counting();

	EXPECT_REFUSED(pm_load(fd, SELF, 0x40), UNKNOWN_FLAG);
	EXPECT_BLAMED(FLAGS, NO_INDEX, 0x40);
	EXPECT_REFUSED(pm_load(fd, SELF, PERFMON_LOAD_START | PERFMON_LOAD_START_ON_EXEC),
		       FLAG_CONFLICT);
	EXPECT_BLAMED(FLAGS, NO_INDEX, PERFMON_LOAD_START | PERFMON_LOAD_START_ON_EXEC);
	EXPECT_REFUSED(pm_create_set(fd, 1, 0x80, 0), UNKNOWN_FLAG);
	EXPECT_BLAMED(FLAGS, 0, 0x80);
}

/* @bad comes after good elements that would give THIRD an event. */
static int write_pmcs_then(int fd, struct perfmon_pmc bad, __u32 *index)
{
	struct pmu_request request = { pmu->event, 3, LEVEL_USER };
	struct perfmon_pmc pmcs[PMU_MAX_PMCS + 1];

	*index = pmu->encode(&request, pmcs);
	pmcs[*index] = bad;
	return pm_call(fd, PERFMON_IOC_WRITE_PMCS, pmcs, *index + 1);
}

#define BAD_PMC(...) write_pmcs_then(fd, (struct perfmon_pmc){ __VA_ARGS__ }, &index)

static void check_pmc_vectors(struct __test_metadata *_metadata, int fd)
{
	struct perfmon_reg_info info = { .num = pmu->control_pmc };
	__u32 index;

	must(pm_call(fd, PERFMON_IOC_REG_INFO, &info, 1));
	EXPECT_REFUSED(BAD_PMC(.num = ABSENT), NO_PMC);
	EXPECT_BLAMED(NUM, index, ABSENT);
	EXPECT_REFUSED(BAD_PMC(.num = 0xfff0), NO_PMC);
	EXPECT_REFUSED(BAD_PMC(.num = info.num, .set = 3), NO_SET);
	EXPECT_BLAMED(SET, index, 3);
	EXPECT_REFUSED(BAD_PMC(.num = info.num, .flags = 2), UNKNOWN_FLAG);
	EXPECT_BLAMED(FLAGS, index, 2);
	EXPECT_REFUSED(BAD_PMC(.num = info.num, .value = info.initial | pmu->forbidden_bit),
		       PMC_BITS);
	EXPECT_BLAMED(VALUE, index, pmu->forbidden_bit);
	EXPECT_IS(pm_error.reg, info.num);
	EXPECT_REFUSED(pm_call(fd, PERFMON_IOC_READ_PMDS, &(struct perfmon_reading){ THIRD }, 1),
		       NOT_IN_USE);
}

TEST_F(refusal, pmc_vector_applies_whole_or_not_at_all)
{
	int fd = counting();

	check_pmc_vectors(_metadata, fd);
	must(pm_load(fd, SELF, 0));
	check_pmc_vectors(_metadata, fd);
	must(write_pmd(fd, .num = THIRD));
	measure(fd, 4);
	EXPECT_WORK(pm_value(fd, FIRST), 4);
	EXPECT_IS(pm_value(fd, THIRD), 0);
}

static int write_pmds_then(int fd, struct perfmon_pmd bad)
{
	struct perfmon_pmd pmds[] = { { .num = FIRST, .value = 77 }, bad };

	return pm_call(fd, PERFMON_IOC_WRITE_PMDS, pmds, 2);
}

#define BAD_PMD(...) write_pmds_then(fd, (struct perfmon_pmd){ __VA_ARGS__ })

TEST_F(refusal, pmd_vector_applies_whole_or_not_at_all)
{
	int fd = counting();

	EXPECT_REFUSED(BAD_PMD(.num = ABSENT), NO_PMD);
	EXPECT_BLAMED(NUM, 1, ABSENT);
	EXPECT_REFUSED(BAD_PMD(.num = SECOND, .set = 3), NO_SET);
	EXPECT_BLAMED(SET, 1, 3);
	EXPECT_REFUSED(BAD_PMD(.num = SECOND, .flags = 0x100), UNKNOWN_FLAG);
	EXPECT_BLAMED(FLAGS, 1, 0x100);
	EXPECT_REFUSED(BAD_PMD(.num = SECOND, .smpl_pmds = REG(FIRST) | REG(ABSENT)), NO_PMD);
	EXPECT_BLAMED(SMPL_PMDS, 1, ABSENT);
	EXPECT_IS(pm_value(fd, FIRST), 0);
}

TEST_F(refusal, reset_pmds_names_the_register)
{
	int fd = counting();

	EXPECT_REFUSED(BAD_PMD(.num = SECOND, .reset_pmds = REG(FIRST) | REG(41)), NO_PMD);
	EXPECT_BLAMED(RESET_PMDS, 1, 41);
	EXPECT_IS(pm_error.reg, SECOND);
	EXPECT_IS(pm_error.set, 0);
}

TEST_F(refusal, reading)
{
	struct perfmon_reading readings[] = { { .num = FIRST }, { .num = THIRD } };
	int fd = counting();

	EXPECT_REFUSED(pm_call(fd, PERFMON_IOC_READ_PMDS, readings, 2), NOT_IN_USE);
	EXPECT_BLAMED(NUM, 1, THIRD);
	must(write_pmd(fd, .num = FIRST, .smpl_pmds = REG(THIRD)));
	EXPECT_OK(pm_call(fd, PERFMON_IOC_READ_PMDS, readings, 2));
	readings[1].set = 2;
	EXPECT_REFUSED(pm_call(fd, PERFMON_IOC_READ_PMDS, readings, 2), NO_SET);
	EXPECT_BLAMED(SET, 1, 2);
	readings[1] = (struct perfmon_reading){ .num = 64 + FIRST };
	EXPECT_REFUSED(pm_call(fd, PERFMON_IOC_READ_PMDS, readings, 2), NO_PMD);
	EXPECT_BLAMED(NUM, 1, 64 + FIRST);
}

TEST_F(refusal, reg_info)
{
	struct perfmon_reg_info info[] = { { .num = pmu->control_pmc }, { .num = ABSENT } };
	int fd = context();

	EXPECT_REFUSED(pm_call(fd, PERFMON_IOC_REG_INFO, info, 2), NO_PMC);
	EXPECT_BLAMED(NUM, 1, ABSENT);
	info[1].kind = PERFMON_REG_PMD;
	EXPECT_REFUSED(pm_call(fd, PERFMON_IOC_REG_INFO, info, 2), NO_PMD);
	info[1].kind = 2;
	EXPECT_REFUSED(pm_call(fd, PERFMON_IOC_REG_INFO, info, 2), BAD_VALUE);
	EXPECT_BLAMED(KIND, 1, 2);
}

TEST_F(refusal, dry_run_changes_nothing)
{
	struct pmu_request request = { pmu->event, 3, LEVEL_USER };
	struct perfmon_pmd pmd = { .num = FIRST, .value = 77 };
	struct perfmon_pmc pmcs[PMU_MAX_PMCS];
	__u32 count = pmu->encode(&request, pmcs);
	int fd = counting();

	EXPECT_OK(pm_call_flags(fd, PERFMON_IOC_WRITE_PMDS, &pmd, 1, PERFMON_CALL_DRY_RUN));
	EXPECT_OK(pm_call_flags(fd, PERFMON_IOC_WRITE_PMCS, pmcs, count, PERFMON_CALL_DRY_RUN));
	EXPECT_IS(pm_value(fd, FIRST), 0);
	EXPECT_REFUSED(pm_call(fd, PERFMON_IOC_READ_PMDS, &(struct perfmon_reading){ THIRD }, 1),
		       NOT_IN_USE);
	pmd.num = ABSENT;
	EXPECT_REFUSED(pm_call_flags(fd, PERFMON_IOC_WRITE_PMDS, &pmd, 1, PERFMON_CALL_DRY_RUN),
		       NO_PMD);
}

TEST_HARNESS_MAIN
