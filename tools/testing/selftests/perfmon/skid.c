// SPDX-License-Identifier: GPL-2.0
/*
 * On x86 an overflow is an NMI, and a late one can strike the kernel's entry code. Until
 * that has saved the thread's registers, their place holds those of the entry before.
 */
#include <sys/syscall.h>

#include "spread.h"

#define NOPS		1024
#define BUFFER_SIZE	(1 << 20)

struct stretch {
	unsigned long start, end;
};

/* START the context, then run NOPS instructions, @entry, and as many again. */
#define ENTER_AFTER_START(fd, entry) ({								\
	long result = SYS_ioctl;								\
	struct stretch code;									\
												\
	asm volatile("syscall\n"								\
		     "1: mov %[getpid], %%eax; .rept %c[nops] - 1; nop; .endr\n"		\
		     entry "; .rept %c[nops]; nop; .endr\n"					\
		     "2: lea 1b(%%rip), %[start]; lea 2b(%%rip), %[end]"			\
		     : "+a" (result), [start] "=r" (code.start), [end] "=r" (code.end)		\
		     : "D" (fd), "S" ((long)PERFMON_IOC_START), "d" (0L), "b" (absent_page()),	\
		       [getpid] "i" (SYS_getpid), [nops] "i" (NOPS)				\
		     : "rcx", "r11", "cc", "memory");						\
	code;											\
})

static inline unsigned long absent_page(void)
{
	must(madvise((void *)fresh_page(0), getpagesize(), MADV_DONTNEED));
	return fresh_page(0);
}

static struct stretch enter_kernel(int fd, bool by_fault)
{
#ifdef __x86_64__
	return by_fault ? ENTER_AFTER_START(fd, "mov (%%rbx), %%al") : ENTER_AFTER_START(fd, "syscall");
#else
	return (struct stretch){};
#endif
}

PMU_FIXTURE(skid, is_x86_hardware() && x86_skid() && x86_skid() < NOPS);

/* Have FIRST wrap at each distance before the entry from which the NMI can reach the kernel. */
static void sweep(struct __test_metadata *_metadata, int fd, bool by_fault, bool shows_kernel)
{
	const struct perfmon_ring_header *ring = pm_map(fd);
	const struct perfmon_ring_sample *sample;
	int in_kernel = 0;
	__u64 position = 0;

	must(pm_load(fd, SELF, 0));
	for (int distance = 0; distance < x86_skid(); distance++) {
		const struct perfmon_sample_callers *callers;
		struct stretch code;

		must(write_pmd(fd, .num = FIRST, .value = distance - NOPS));
		code = enter_kernel(fd, by_fault);
		must(pm_stop(fd));

		sample = pm_ring_next(ring, &position);
		ASSERT_NE(sample, NULL);
		callers = (const void *)(keys_of(sample) + 1);
		in_kernel += !!(sample->record.flags & (PERFMON_SAMPLE_INEXACT | PERFMON_SAMPLE_KERNEL));
		if (!shows_kernel)
			EXPECT_IS(sample->ip, callers->user_ip);
		/* The entry before this one was START, which returned to code.start. */
		if (!shows_kernel || callers->user_ip)
			EXPECT_RANGE(callers->user_ip, code.start + NOPS - distance, code.end);
		else
			EXPECT_TRUE(callers->flags & PERFMON_CALLERS_USER_CUT);
		/* Stay clear of the throttle. */
		usleep(1000);
	}
	EXPECT_GT(in_kernel, 0);
	must(pm_unload(fd));
}

/* FIRST counts the user level, and SECOND these. */
static int counting_levels(unsigned int levels)
{
	int fd = context(.flags = PERFMON_CTX_CALLERS, .format = PERFMON_FORMAT_RING, .buffer_size = BUFFER_SIZE);

	must(pmu_program(pmu, fd, (struct pmu_request){ pmu->event, 2, levels }));
	must(program(fd, 0, 1));
	return fd;
}

TEST_F(skid, into_a_system_call_names_that_call)
{
	sweep(_metadata, counting_levels(LEVEL_USER), false, false);
}

TEST_F(skid, into_an_exception_names_its_instruction)
{
	sweep(_metadata, counting_levels(LEVEL_USER), true, false);
}

TEST_F(skid, in_the_kernel_has_the_right_user_level_or_none)
{
	sweep(_metadata, counting_levels(LEVEL_USER | LEVEL_KERNEL), false, true);
	sweep(_metadata, counting_levels(LEVEL_USER | LEVEL_KERNEL), true, true);
}

TEST_HARNESS_MAIN
