/* SPDX-License-Identifier: GPL-2.0 */
/* Montecito's registers and events, for the tests that only it can run */
#ifndef SELFTEST_ITANIUM_H
#define SELFTEST_ITANIUM_H

#include "test.h"

#define USER			0x8ULL
#define KERNEL			0x1ULL
#define PM			0x40ULL

#define ETB_EVENT		0x1100
#define CYCLES			0x1200
#define L1I_EAR_EVENTS		0x4300
#define L2DTLB_MISSES		0xc100
#define DATA_EAR_EVENTS		0xc800
#define LOADS_RETIRED		0xcd00
#define STORES_RETIRED		0xd100

#define D_EAR			(REG(32) | REG(33) | REG(36))
#define PMD36_VALID		0x8

/* Values of PMC41: channel 0 follows the data range, or the code range and opcode. */
#define BY_DATA			0x2078fefefef6ULL
#define BY_CODE			0x2078fefefeeeULL

#define PAGE			4096UL

static inline void set_pmc(int fd, __u16 num, __u64 value)
{
	must(pm_write_pmc(fd, 0, num, value));
}

/* Pair @pair covers the aligned block of @size bytes at @start, at user level. */
static inline int write_range(int fd, unsigned long command, __u16 pair, __u64 start, __u64 size)
{
	struct perfmon_pmc regs[] = {
		{ .num = 2 * pair, .value = start },
		{ .num = 2 * pair + 1, .value = USER << 56 | (-size << 8 >> 8) },
	};

	return pm_call(fd, command, regs, 2);
}

static inline void restrict_data(int fd, const volatile void *start, __u64 size)
{
	must(write_range(fd, PERFMON_IOC_WRITE_DBRS, 0, (unsigned long)start, size));
	set_pmc(fd, 41, BY_DATA);
}

/* Untouched pages, aligned to their size, which is a power of two */
static inline volatile char *aligned_pages(size_t count, int protection)
{
	size_t size = count * PAGE;
	char *map = mmap(NULL, 2 * size, protection, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	require(map != MAP_FAILED);
	madvise(map, 2 * size, MADV_NOHUGEPAGE);
	return map + (-(unsigned long)map & (size - 1));
}

static inline volatile char *data_pages(size_t count)
{
	return aligned_pages(count, PROT_READ | PROT_WRITE);
}

/* Events that each interrupt must leave time between them, or they are throttled. */
static inline void pace(void)
{
	spin(MSEC);
}

static inline void store_to_pages(volatile char *pages, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		pages[i * PAGE] = 1;
		pace();
	}
}

/* The value of "label : value" in /proc/perfmon */
static inline __u64 proc_number(const char *label)
{
	const char *line = strstr(read_file("/proc/perfmon"), label);

	require(line);
	return strtoull(strchr(line, ':') + 1, NULL, 0);
}

#endif
