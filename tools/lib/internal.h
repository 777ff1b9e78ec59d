/* SPDX-License-Identifier: MIT */
/*
 * Names become events (names.c, tables.c). A planner gives each event a slot,
 * which is a PMD in a set, or several (plan.c), and a model says what to write
 * to the PMCs for that (generic.c and others). open.c makes a context of it.
 */
#ifndef LIBPERFMON_INTERNAL_H
#define LIBPERFMON_INTERNAL_H

#include <libperfmon.h>
#include <stdbool.h>

#define ARRAY_SIZE(array)	(sizeof(array) / sizeof((array)[0]))
#define BIT(n)			(1ULL << (n))

#define MAX_EVENTS		256
#define MAX_NAME		255
#define MAX_SLOTS		1024	/* one vector */
#define MAX_SET_PMCS		(3 * PERFMON_GENERIC_COUNTERS)
#define BOTH_LEVELS		(PERFMON_LEVEL_USER | PERFMON_LEVEL_KERNEL)

struct event {
	struct perfmon_event public;
	uint32_t asked_levels;	/* 0 if the name gave none */
	uint64_t drained;	/* the periods of the samples handed out */
};

struct slot {
	uint16_t set;
	uint16_t pmd;
	uint32_t event;
};

/**
 * struct model - how events go into the registers of a PMU model
 * @name: the module's
 * @counters: the PMDs that can count @event; none if the model cannot
 * @free_counters: those of them that no other kind of event could use
 * @fits: optional. Whether the PMU can count @event along with @others.
 * @program: fill in the PMCs, and return their number. @by_pmd has the set's events.
 */
struct model {
	const char *name;
	uint64_t (*counters)(const struct model *model, const struct perfmon_event *event);
	uint64_t (*free_counters)(const struct model *model, const struct perfmon_event *event);
	bool (*fits)(const struct perfmon_event *event, const struct perfmon_event *const *others);
	unsigned int (*program)(const struct model *model,
				const struct perfmon_event *const *by_pmd, struct perfmon_pmc *pmcs);
};

#define MAX_PMDS		PERFMON_GENERIC_COUNTERS

struct perfmon {
	struct perfmon_inline head;
	int fd;
	bool system_wide;
	bool ended;
	bool flagged;			/* the latest read was; a snapshot would not do */
	const struct model *model;	/* NULL at the register level */
	struct event *events;
	struct slot *slots;
	unsigned int nr_slots;
	unsigned int nr_sets;
	const struct perfmon_ring_header *ring;
	size_t ring_size;
};

static inline enum perfmon_generic_type event_type(const struct perfmon_event *event)
{
	return event->control & PERFMON_GENERIC_TYPE_MASK;
}

#pragma GCC visibility push(hidden)

/* error.c: the first four return -1 */
int perfmon_fail(int code, const char *format, ...) __attribute__((format(printf, 2, 3)));
int perfmon_fail_errno(const char *what);
int perfmon_fail_refused(unsigned long command, const struct perfmon_error *error);
int perfmon_fail_about(const char *format, ...) __attribute__((format(printf, 1, 2)));
int perfmon_remark(int count_flags);

/* context.c */
struct perfmon *perfmon_alloc(void);
int perfmon_open_device(struct perfmon *pm, int flags);

/* names.c */
int perfmon_parse_events(struct perfmon *pm, const char *list);

/* tables.c */
const char *perfmon_find_common(const char *name, struct perfmon_event *event);
int perfmon_find_in_libpfm(const char *name, struct perfmon_event *event);
unsigned int perfmon_hardware_counters(void);

/* suggest.c */
int perfmon_fail_unknown(const char *name);
int perfmon_fail_unit_mask(const char *name, const char *fault);

/* plan.c */
int perfmon_plan(struct perfmon *pm);
unsigned int perfmon_plan_pmcs(const struct perfmon *pm, unsigned int set,
			       struct perfmon_pmc *pmcs);

/* generic.c, itanium.c, power.c */
extern const struct model perfmon_generic_model;
const struct model *perfmon_itanium_model(const char *name);
const struct model *perfmon_power_model(const char *name);
bool perfmon_power_clash(const struct perfmon_event *a, const struct perfmon_event *b);

/* sample.c */
void perfmon_sum_periods(const struct perfmon *pm, uint64_t *sums);

#pragma GCC visibility pop

#endif
