/* SPDX-License-Identifier: MIT */
/*
 * Names become events (names.c, tables.c). The planner gives each event one or
 * more slots, a slot being a PMD in a set (plan.c); on the perf engine it asks
 * the kernel what fits (trial.c). A model says what to write to the PMCs for a
 * set (cell.c, generic.c, itanium.c, power*.c, x86.c). open.c makes a context of all that.
 */
#ifndef LIBPERFMON_INTERNAL_H
#define LIBPERFMON_INTERNAL_H

#include "event.h"
#include "sysfs.h"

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
	uint32_t group;		/* those of one group are always in one set; or 0 */
	uint64_t drained;	/* the periods of the samples handed out */
};

struct slot {
	uint16_t set;
	uint16_t pmd;
	uint32_t event;
};

/**
 * struct capture - how a model's samples get a data address
 * @pmds: those that each sample must have
 * @decode: fill in the address and the latency from their values
 * @write_range: optional. Have @set count only accesses near the range of @options.
 */
struct capture {
	uint64_t pmds;
	void (*decode)(const __u64 *values, struct perfmon_sample *sample);
	int (*write_range)(struct perfmon *pm, unsigned int set, const struct perfmon_options *options);
};

/**
 * struct model - how events go into the registers of a PMU model
 * @name: the module's
 * @counters: the PMDs that can count @event; none if the model cannot
 * @spare_counters: those of them that it can take at no cost to other kinds of event
 * @threads_only: optional. Whether @event would count wrongly on a whole CPU.
 * @takes_pair: optional. Whether @event needs the next counter too.
 * @program: fill in the PMCs, and return their number. @by_pmd has the set's events.
 * @has_one_level: the events of a set must agree on their levels
 * @capturing: optional. The variant of this model whose samples have data addresses.
 * @capture: how this one gets them, if it does
 */
struct model {
	const char *name;
	uint64_t (*counters)(const struct model *model, const struct perfmon_event *event);
	uint64_t (*spare_counters)(const struct model *model, const struct perfmon_event *event);
	bool (*threads_only)(const struct model *model, const struct perfmon_event *event);
	bool (*takes_pair)(const struct perfmon_event *event);
	unsigned int (*program)(const struct model *model,
				const struct perfmon_event *const *by_pmd, struct perfmon_pmc *pmcs);
	bool has_one_level;
	const struct model *capturing;
	const struct capture *capture;
};

/* The counters of every model have lower numbers than this. */
#define MAX_PMDS		19

enum scope { SCOPE_THREAD, SCOPE_CPU, SCOPE_PROCESS, SCOPE_CGROUP };

/* A file is opened for the library's user, and for its own unwinder. */
#define OPENED_FOR_USER		0x1
#define OPENED_FOR_UNWINDER	0x2

struct mapped_file {
	struct perfmon_mapped_file public;
	uint32_t number;
	unsigned int opened_for;
	struct tables *tables;		/* see unwind.c */
	char path[];
};

/* The executable mappings of a process, lowest first */
struct code {
	uint64_t position;		/* of its record */
	struct Dwfl *dwfl;		/* see unwind.c */
	unsigned int count;
	struct perfmon_mapping mappings[];
};

/* Reached by pointers alone, so that a static program needs libdw only if it asks for callers */
struct unwinder {
	void (*forget)(struct code *code);
	void (*free)(struct perfmon *pm);
};

/* The sample that the callback of perfmon_drain() has been given */
struct delivery {
	const struct perfmon_sample *sample;
	const struct perfmon_sample_callers *callers;
	struct code *code;		/* or NULL */
};

struct ring;
struct process_sums;

struct perfmon {
	struct perfmon_inline head;
	int fd;
	pid_t opener;			/* the process that opened the device */
	enum scope scope;
	int target;			/* as in the options, but 0 for a cgroup */
	unsigned int core_kinds;	/* see perfmon_thread_core_kinds(); 0 for a CPU */
	bool task_pmds;			/* the module keeps the software events by itself */
	bool adapts;			/* the periods follow a frequency */
	bool has_callers;
	bool has_large_buffer;
	bool ended;
	bool flagged;			/* the latest read had flags, which a snapshot lacks */
	const struct model *model;	/* NULL at the register level */
	struct event *events;
	struct slot *slots;
	unsigned int nr_slots;
	unsigned int nr_sets;

	/* sample.c */
	const struct perfmon_ring_header *ring;		/* the first */
	size_t ring_size;				/* of the mapping */
	struct ring *rings;
	unsigned int nr_rings;
	perfmon_task_fn on_task;
	void *on_task_data;
	struct delivery delivery;

	/* callers.c, unwind.c */
	struct unwinder *unwinder;

	/* mapped_file.c: by number */
	struct mapped_file **files;
	uint32_t room_for_files;

	/* members.c */
	struct process_sums *processes;
};

/* Whether it has a part on each CPU, which the module adds up */
static inline bool is_spread(const struct perfmon *pm)
{
	return pm->scope == SCOPE_PROCESS || pm->scope == SCOPE_CGROUP;
}

#pragma GCC visibility push(hidden)

/* error.c: all but the last return -1 */
int perfmon_fail(int code, const char *format, ...) __attribute__((format(printf, 2, 3)));
int perfmon_fail_errno(const char *what);
int perfmon_fail_refused(unsigned long command, const struct perfmon_error *error);
int perfmon_fail_about(const char *format, ...) __attribute__((format(printf, 1, 2)));
int perfmon_fail_saying(const char *format, ...) __attribute__((format(printf, 1, 2)));
int perfmon_remark(int count_flags);

/* context.c */
struct perfmon *perfmon_alloc(void);
int perfmon_open_device(struct perfmon *pm, int flags);

/* names.c */
int perfmon_parse_events(struct perfmon *pm, const char *list);

/* terms.c */
int perfmon_parse_terms(const char *pmu, const char *terms, struct perfmon_event *event, char *label);

/* tables.c */
const char *perfmon_find_common(const char *name, struct perfmon_event *event);
bool perfmon_find_cache_event(const char *name, struct perfmon_event *event);
int perfmon_find_in_libpfm(const char *name, struct perfmon_event *event);

/* suggest.c */
int perfmon_fail_unknown(const char *name);
int perfmon_fail_unit_mask(const char *name, const char *fault);

/* open.c */
void perfmon_forgo_large_buffer(struct perfmon *pm);
bool perfmon_is_only_way_to_pmu(const struct model *model);

/* options.c */
int perfmon_take_options(struct perfmon *pm, struct perfmon_options *options,
			 const struct perfmon_options *given);

/* plan.c */
unsigned int perfmon_task_pmd(const struct perfmon_event *event);
int perfmon_plan(struct perfmon *pm);
int perfmon_plan_by_trial(struct perfmon *pm);
int perfmon_plan_copy(struct perfmon *pm, const struct perfmon *other);
unsigned int perfmon_plan_pmcs(const struct perfmon *pm, unsigned int set,
			       struct perfmon_pmc *pmcs);

/* trial.c */
unsigned int perfmon_thread_core_kinds(pid_t tid);
bool perfmon_load_is_trial(const struct perfmon *pm);
bool perfmon_trial_fits(const struct perfmon *pm, const struct perfmon_event *const *by_pmd);

/* cell.c, generic.c, itanium.c, power.c, power_older.c, x86.c */
extern const struct model perfmon_generic_model;
const struct model *perfmon_cell_model(const char *name);
const struct model *perfmon_older_power_model(const char *name);
const struct model *perfmon_itanium_model(const char *name);
const struct model *perfmon_power_model(const char *name);
const struct model *perfmon_x86_model(struct perfmon *pm);
void perfmon_x86_prepare_inline(struct perfmon *pm);

/* itanium_events.c */
enum itanium_member { MERCED, MCKINLEY, MONTECITO };
uint32_t perfmon_itanium_code(enum itanium_member member, const struct perfmon_event *event);
uint64_t perfmon_itanium_allowed_counters(enum itanium_member member, uint32_t code);

/* x86_counters.c */
uint64_t perfmon_x86_allowed_counters(uint64_t code);
bool perfmon_x86_takes_pair(uint64_t code);

/* mapped_file.c */
struct perfmon_mapped_file *perfmon_mapped_file(struct perfmon *pm, uint32_t number);
int perfmon_open_file_for(struct perfmon *pm, struct mapped_file *file, int pid, unsigned int whom);
void perfmon_free_mapped_files(struct perfmon *pm);

/* members.c */
void perfmon_free_members(struct perfmon *pm);

/* sample.c */
const struct perfmon_mapping *perfmon_code_at(const struct code *code, uint64_t address);
int perfmon_map_rings(struct perfmon *pm, size_t size, bool keyed);
void perfmon_unmap_rings(struct perfmon *pm);
void perfmon_sum_periods(const struct perfmon *pm, uint64_t *sums);

#pragma GCC visibility pop

#endif
