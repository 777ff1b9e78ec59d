/* SPDX-License-Identifier: GPL-2.0 */
/* What a test needs to know of a model, so that one test runs on them all */
#ifndef SELFTEST_PMU_H
#define SELFTEST_PMU_H

#include "device.h"

#define PMU_COUNTERS	3
#define PMU_MAX_PMCS	(3 * PMU_COUNTERS)

#define LEVEL_USER	0x1
#define LEVEL_KERNEL	0x2

enum pmu_event {
	EVENT_FAULTS,		/* touch_pages() */
	EVENT_ADDRESSES,	/* the same, with the address in address_pmd */
	EVENT_STORES,		/* write_word() */
	EVENT_INSTRUCTIONS,	/* spin() */
	EVENT_TIME,		/* one a nanosecond */
};

/* The first @counters of the model's counter[] count @event. */
struct pmu_request {
	enum pmu_event event;
	unsigned int counters;
	unsigned int levels;
	__u16 set;
};

/**
 * struct pmu - a model, and work that it can count
 * @name: of the tests' variant
 * @model: as sysfs lists it; a model whose name starts so will do
 * @exists: whether this machine has the PMU; NULL if all do. It must not ask the
 *	module, or a broken module would be spared the tests.
 * @engine: that runs it
 * @events: a bit for each enum pmu_event that it has
 * @event: the one that pmu_work() causes
 * @unit: events in one unit of work. If more than 1, counts are not exact,
 *	since the test's own instructions count too, and on POWER the kernel's.
 * @counter: PMDs that can count any event, in rising order
 * @address_pmd: see EVENT_ADDRESSES
 * @control_pmc: a PMC that users may write
 * @forbidden_bit: a bit of that PMC that they may not set
 * @encode: fill in the PMCs for a request, and return how many
 */
struct pmu {
	const char *name;
	const char *model;
	bool (*exists)(void);
	enum perfmon_engine_id engine;
	unsigned int events;
	enum pmu_event event;
	__u64 unit;
	__u16 counter[PMU_COUNTERS];
	__u16 address_pmd;
	__u16 control_pmc;
	__u64 forbidden_bit;
	unsigned int (*encode)(const struct pmu_request *request, struct perfmon_pmc *pmcs);
};

#define X86_SELECT_USER		(1ULL << 16)
#define X86_SELECT_KERNEL	(1ULL << 17)
#define X86_SELECT_PIN_CONTROL	(1ULL << 19)
#define X86_SELECT_ENABLE	(1ULL << 22)

#define CELL_CYCLES		0x42c00000		/* a control */
#define CELL_CONTROL(signal)	((__u64)(signal) % 100 << 26 | 0x01400000)
#define CELL_ERAT_MISS		2202			/* a signal; in the simulator, a page fault */

/* As the kernel names the CPU to programs */
bool is_platform(const char *name);

__u64 x86_select(enum pmu_event event, unsigned int levels);

/* Whether the runner has one of our emulated PMUs; x86's; whether the CPU has any counters */
bool has_exact_pmu(void);
bool has_x86_pmu(void);
bool has_core_pmu(void);

/* The models of this machine, one after another; start from NULL. */
const struct pmu *pmu_next(const struct pmu *previous);

static inline bool pmu_has(const struct pmu *pmu, enum pmu_event event)
{
	return pmu->events >> event & 1;
}

/* Put the model's name in @create. */
void pmu_name(const struct pmu *pmu, struct perfmon_create *create);
int pmu_create(const struct pmu *pmu, struct perfmon_create create);
/* Writes the PMCs. @request.levels may be 0 for the user level. */
int pmu_program(const struct pmu *pmu, int fd, struct pmu_request request);
void pmu_work(const struct pmu *pmu, __u64 units);

#endif
