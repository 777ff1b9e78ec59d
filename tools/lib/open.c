// SPDX-License-Identifier: MIT
/* From events and options to a loaded context */
#include <errno.h>
#include <fcntl.h>
#include <linux/perf_event.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <unistd.h>

#include "internal.h"

#define SAMPLING_FLAGS	\
	(PERFMON_OPEN_SAMPLE | PERFMON_OPEN_RANDOM | PERFMON_OPEN_ADDRESS | PERFMON_OPEN_LOSSLESS)
#define KNOWN_FLAGS	(PERFMON_OPEN_CPU | PERFMON_OPEN_START | PERFMON_OPEN_ON_EXEC | \
			 PERFMON_OPEN_MULTIPLEX | PERFMON_OPEN_ANY_BUFFER | SAMPLING_FLAGS)
#define FIRST_OPTIONS_SIZE	40
#define MAX_OPTIONS_SIZE	4096

#define X86_ANY_THREAD		BIT(21)		/* in a raw code */
#define DEFAULT_BUFFER_SIZE	(512 * 1024)
#define RANDOM_BITS		0x7fffffff	/* the module's random numbers have 31 bits */
#define DEFAULT_TURN_NS		4000000
/* Primes, so that samples do not always hit the same place in a loop */
#define FREQUENT_PERIOD		1000003
#define RARE_PERIOD		10007

static int take_options(struct perfmon_options *options, const struct perfmon_options *given)
{
	*options = (struct perfmon_options){};
	if (given) {
		if (given->size < FIRST_OPTIONS_SIZE || given->size > MAX_OPTIONS_SIZE)
			return perfmon_fail(EINVAL, "options.size is %u; use PERFMON_OPTIONS()",
					    given->size);
		for (size_t i = sizeof(*options); i < given->size; i++)
			if (((const char *)given)[i])
				return perfmon_fail(E2BIG, "an option is newer than this library");
		memcpy(options, given, MIN(given->size, sizeof(*options)));
	}

	if (options->flags & ~KNOWN_FLAGS)
		return perfmon_fail(EINVAL, "options.flags has the unknown bits %#x",
				    options->flags & ~KNOWN_FLAGS);
	if (options->engine > PERFMON_ENGINE_PERF)
		return perfmon_fail(EINVAL, "there is no engine %u", options->engine);
	if (options->period > INT64_MAX)
		return perfmon_fail(EINVAL, "the period must be below 2^63");
	if (options->flags & PERFMON_OPEN_CPU && options->flags & PERFMON_OPEN_LOSSLESS)
		return perfmon_fail(EINVAL, "lossless sampling makes a thread wait; a CPU cannot");
	if (options->flags & PERFMON_OPEN_CPU && options->flags & PERFMON_OPEN_ON_EXEC)
		return perfmon_fail(EINVAL, "only a thread can start at its exec, not a CPU");
	if (options->period || options->flags & SAMPLING_FLAGS)
		options->flags |= PERFMON_OPEN_SAMPLE;
	options->turn_ns = options->turn_ns ?: DEFAULT_TURN_NS;
	return 0;
}

static uint64_t default_period(const struct perfmon_event *event)
{
	if (event->flags & PERFMON_EVENT_TIME)
		return FREQUENT_PERIOD;
	switch (event_type(event)) {
	case PERFMON_GENERIC_SOFTWARE:
	case PERFMON_GENERIC_BREAKPOINT:
		return 1;
	case PERFMON_GENERIC_HARDWARE:
		if (event->config == PERF_COUNT_HW_CACHE_MISSES ||
		    event->config == PERF_COUNT_HW_BRANCH_MISSES)
			return RARE_PERIOD;
		return FREQUENT_PERIOD;
	default:
		return strcasestr(event->name, "miss") ? RARE_PERIOD : FREQUENT_PERIOD;
	}
}

static bool gives_address(const struct perfmon_event *event)
{
	if (event_type(event) == PERFMON_GENERIC_SOFTWARE)
		return event->config == PERF_COUNT_SW_PAGE_FAULTS ||
		       event->config == PERF_COUNT_SW_PAGE_FAULTS_MIN ||
		       event->config == PERF_COUNT_SW_PAGE_FAULTS_MAJ ||
		       event->config == PERF_COUNT_SW_ALIGNMENT_FAULTS;
	if (event_type(event) == PERFMON_GENERIC_HARDWARE &&
	    (event->config == PERF_COUNT_HW_CPU_CYCLES ||
	     event->config == PERF_COUNT_HW_INSTRUCTIONS))
		return false;
	return true;
}

/* Give each event its levels and its period, where the name and the options do not. */
static int complete_events(struct perfmon *pm, const struct perfmon_options *options)
{
	for (unsigned int i = 0; i < pm->head.nr_events; i++) {
		struct perfmon_event *event = &pm->events[i].public;
		bool both = pm->system_wide && event_type(event) != PERFMON_GENERIC_BREAKPOINT;

		event->levels = pm->events[i].asked_levels ?: both ? BOTH_LEVELS : PERFMON_LEVEL_USER;
		event->control &= ~(uint64_t)(PERFMON_GENERIC_USER | PERFMON_GENERIC_KERNEL);
		if (event->levels & PERFMON_LEVEL_USER)
			event->control |= PERFMON_GENERIC_USER;
		if (event->levels & PERFMON_LEVEL_KERNEL)
			event->control |= PERFMON_GENERIC_KERNEL;

		event->period = 0;
		if (options->flags & PERFMON_OPEN_SAMPLE)
			event->period = options->period ?: default_period(event);
		if (options->flags & PERFMON_OPEN_ADDRESS && !gives_address(event))
			return perfmon_fail(EINVAL, "event '%s' has no data address; %s", event->name,
					    "page faults, breakpoints and precise memory events do");
	}
	return 0;
}

static const char *event_at(const struct perfmon *pm, unsigned int set, unsigned int pmd)
{
	for (const struct slot *slot = pm->slots; slot < pm->slots + pm->nr_slots; slot++)
		if (slot->set == set && slot->pmd == pmd)
			return pm->events[slot->event].public.name;
	return NULL;
}

static const char *first_kernel_event(const struct perfmon *pm)
{
	for (unsigned int i = 0; i < pm->head.nr_events; i++)
		if (pm->events[i].public.levels & PERFMON_LEVEL_KERNEL)
			return pm->events[i].public.name;
	return NULL;
}

/* Put the module's refusal of @command in terms of the event or the target. */
static int blame(const struct perfmon *pm, unsigned long command, int target)
{
	const struct perfmon_error *error = perfmon_last_error();
	const char *event = NULL;

	if (error->reason == PERFMON_E_KERNEL_ACCESS || error->reason == PERFMON_E_LOCKDOWN)
		event = first_kernel_event(pm);
	else if (command != PERFMON_IOC_WRITE_PMCS)
		event = event_at(pm, error->set, error->reg);
	else if (pm->model == &perfmon_generic_model)
		event = event_at(pm, error->set, error->reg / PERFMON_GENERIC_CONTROL(1));

	if (event && error->reason == PERFMON_E_PMC_BITS && error->value == X86_ANY_THREAD)
		return perfmon_fail_about("event '%s' also counts the core's other threads %s",
					  event, "(AnyThread), which needs CAP_PERFMON");
	if (event)
		return perfmon_fail_about("event '%s'", event);
	if (error->reason == PERFMON_E_NO_MODEL)
		return perfmon_fail_about("these events need the model %s", pm->model->name);
	if (command == PERFMON_IOC_CREATE)
		return perfmon_fail_about("cannot make a context");
	if (command != PERFMON_IOC_LOAD)
		return -1;
	if (pm->system_wide)
		return perfmon_fail_about("CPU %d", target);
	return perfmon_fail_about("thread %d", target > 0 ? target : gettid());
}

static int command(struct perfmon *pm, unsigned long request, void *args, unsigned int count)
{
	return perfmon_ioctl(pm, request, args, count) ? blame(pm, request, 0) : 0;
}

/* The size to try after the limits have refused @size, or 0 */
static uint64_t smaller_buffer(const struct perfmon_options *options, uint64_t size)
{
	uint64_t page = getpagesize();

	if (size <= page)
		return 0;
	if (options->flags & PERFMON_OPEN_ANY_BUFFER)
		return page;
	return options->buffer_size ? 0 : size / 2;
}

static int create_within_limits(struct perfmon *pm, struct perfmon_create *args,
				const struct perfmon_options *options)
{
	while (command(pm, PERFMON_IOC_CREATE, args, 1)) {
		uint32_t reason = perfmon_last_error()->reason;

		args->buffer_size = smaller_buffer(options, args->buffer_size);
		if (!args->buffer_size ||
		    (reason != PERFMON_E_MEMLOCK && reason != PERFMON_E_BUFFER_TOTAL))
			return -1;
	}
	return 0;
}

static int create(struct perfmon *pm, const struct perfmon_options *options)
{
	struct perfmon_create args = {};
	void *ring;

	strcpy(args.model, pm->model->name);
	if (pm->system_wide)
		args.flags |= PERFMON_CTX_SYSTEM_WIDE;
	if (options->flags & PERFMON_OPEN_LOSSLESS)
		args.flags |= PERFMON_CTX_BLOCK;
	if (options->flags & PERFMON_OPEN_SAMPLE) {
		args.format = PERFMON_FORMAT_RING;
		args.buffer_size = options->buffer_size ?: DEFAULT_BUFFER_SIZE;
	}
	if (create_within_limits(pm, &args, options))
		return -1;
	if (!args.format)
		return 0;

	ring = mmap(NULL, args.map_size, PROT_READ, MAP_SHARED, pm->fd, PERFMON_MMAP_BUFFER);
	if (ring == MAP_FAILED)
		return perfmon_fail_errno("cannot map the sample buffer");
	pm->ring = ring;
	pm->ring_size = args.map_size;
	return 0;
}

static struct perfmon_pmd pmd_for(const struct perfmon *pm, const struct slot *slot, uint32_t flags)
{
	uint64_t period = pm->events[slot->event].public.period;
	struct perfmon_pmd pmd = { .num = slot->pmd, .set = slot->set };

	if (!period)
		return pmd;
	pmd.flags = PERFMON_PMD_NOTIFY;
	pmd.event_id = slot->event;
	pmd.value = -period;
	if (flags & PERFMON_OPEN_RANDOM && period >= 8) {
		/* The module only lengthens periods, so shorten the base to keep the mean. */
		pmd.flags |= PERFMON_PMD_RANDOM;
		pmd.random_mask = (BIT(63 - __builtin_clzll(period / 4)) - 1) & RANDOM_BITS;
		period -= pmd.random_mask / 2;
	}
	pmd.long_reset = -period;
	pmd.short_reset = -period;
	if (flags & PERFMON_OPEN_ADDRESS)
		pmd.smpl_pmds = BIT(PERFMON_GENERIC_ADDRESS);
	return pmd;
}

static int write_set(struct perfmon *pm, unsigned int set, const struct perfmon_options *options)
{
	struct perfmon_set_desc desc = {
		.set = set,
		.flags = PERFMON_SET_SWITCH_TIME,
		.timeout_ns = options->turn_ns,
	};
	struct perfmon_pmc pmcs[MAX_SET_PMCS] = {};
	struct perfmon_pmd pmds[MAX_PMDS];
	unsigned int nr_pmds = 0;

	if (pm->nr_sets > 1 && command(pm, PERFMON_IOC_CREATE_SETS, &desc, 1))
		return -1;
	for (const struct slot *slot = pm->slots; slot < pm->slots + pm->nr_slots; slot++)
		if (slot->set == set)
			pmds[nr_pmds++] = pmd_for(pm, slot, options->flags);
	return command(pm, PERFMON_IOC_WRITE_PMCS, pmcs, perfmon_plan_pmcs(pm, set, pmcs)) ?:
	       command(pm, PERFMON_IOC_WRITE_PMDS, pmds, nr_pmds);
}

static int load(struct perfmon *pm, const struct perfmon_options *options)
{
	struct perfmon_load args = { .target = options->target };

	/* If all began with set 0, many short threads would never get to the others. */
	args.set = (unsigned int)options->target % pm->nr_sets;
	if (options->flags & PERFMON_OPEN_START)
		args.flags |= PERFMON_LOAD_START;
	if (options->flags & PERFMON_OPEN_ON_EXEC)
		args.flags |= PERFMON_LOAD_START_ON_EXEC;
	if (perfmon_ioctl(pm, PERFMON_IOC_LOAD, &args, 1))
		return blame(pm, PERFMON_IOC_LOAD, options->target);

	if (pm->nr_sets == 1 && !pm->ring) {
		pm->head.pmds = 0;
		for (const struct slot *slot = pm->slots; slot < pm->slots + pm->nr_slots; slot++) {
			pm->head.pmds |= BIT(slot->pmd);
			pm->head.event_of[slot->pmd] = slot->event;
		}
	}
	return 0;
}

/* Carry out the plan, on a device that has just been opened. */
static int build(struct perfmon *pm, const struct perfmon_options *options)
{
	if (pm->nr_sets > 1 && !(options->flags & PERFMON_OPEN_MULTIPLEX))
		return perfmon_fail(ENOSPC, "the %u events do not fit the counters together; %s",
				    pm->head.nr_events, "with PERFMON_OPEN_MULTIPLEX they take turns");
	if (create(pm, options))
		return -1;
	for (unsigned int set = 0; set < pm->nr_sets; set++)
		if (write_set(pm, set, options))
			return -1;
	return load(pm, options);
}

static int set_up_direct(struct perfmon *pm, const struct model *model,
			 const struct perfmon_options *options)
{
	pm->model = model;
	if (options->flags & PERFMON_OPEN_ADDRESS)
		return perfmon_fail(ENOTSUP, "data addresses need the perf engine");
	return perfmon_plan(pm) ?: build(pm, options);
}

/* Threads on the same kinds of core can share a plan. Each CPU has its own other users. */
static bool can_share_plan(const struct perfmon *pm, const struct perfmon *other,
			   const struct perfmon_options *options)
{
	return other && !other->system_wide && !pm->system_wide &&
	       other->core_kinds == pm->core_kinds &&
	       (other->nr_sets == 1 || options->flags & PERFMON_OPEN_MULTIPLEX);
}

/* Trials are dear, so a likely plan is loaded first where that is safe. @other may be NULL. */
static int set_up_generic(struct perfmon *pm, const struct perfmon *other,
			  const struct perfmon_options *options)
{
	int ret;

	pm->model = &perfmon_generic_model;
	pm->core_kinds = pm->system_wide ? 0 : perfmon_thread_core_kinds(pm->target);
	if (can_share_plan(pm, other, options))
		ret = perfmon_plan_copy(pm, other);
	else if (pm->head.nr_events <= MAX_PMDS && perfmon_load_is_trial(pm))
		ret = perfmon_plan(pm);
	else
		ret = perfmon_plan_by_trial(pm);
	if (!ret && !build(pm, options))
		return 0;
	if (perfmon_last_error()->reason != PERFMON_E_NO_COUNTER)
		return -1;
	return perfmon_open_device(pm, O_NONBLOCK) ?: perfmon_plan_by_trial(pm) ?: build(pm, options);
}

/* Whether the perf engine might do what the direct engine has just declined */
static bool worth_another_try(void)
{
	switch (perfmon_last_error()->reason) {
	case PERFMON_E_NONE:
		return errno == ENOTSUP || errno == ENOSPC;
	case PERFMON_E_PMU_BUSY:
	case PERFMON_E_PMC_BITS:
	case PERFMON_E_NO_EVENT:
	case PERFMON_E_BAD_EVENT:
	case PERFMON_E_KERNEL_SUPPORT:
		return true;
	default:
		return false;
	}
}

static int set_up_on_best_engine(struct perfmon *pm, const struct perfmon_options *options)
{
	struct perfmon_features features = {};
	const struct model *direct = NULL;

	if (options->engine != PERFMON_ENGINE_PERF) {
		if (perfmon_ioctl(pm, PERFMON_IOC_FEATURES, &features, 1))
			return -1;
		direct = perfmon_power_model(features.model) ?:
			 perfmon_itanium_model(features.model);
	}
	if (direct) {
		if (!set_up_direct(pm, direct, options))
			return 0;
		if (options->engine || !worth_another_try() || perfmon_open_device(pm, O_NONBLOCK))
			return -1;
	} else if (options->engine == PERFMON_ENGINE_DIRECT) {
		return perfmon_fail(ENODEV, "the direct engine counts no named events on this machine");
	}
	return set_up_generic(pm, NULL, options);
}

static int set_up_like(struct perfmon *pm, const struct perfmon *other,
		       const struct perfmon_options *options)
{
	if (other->model == &perfmon_generic_model)
		return set_up_generic(pm, other, options);
	return set_up_direct(pm, other->model, options);
}

/* Load @pm, which has its events, or else free it. @other may be NULL. */
static struct perfmon *finish(struct perfmon *pm, const struct perfmon *other,
			      const struct perfmon_options *given)
{
	struct perfmon_options options;

	if (take_options(&options, given))
		goto fail;
	pm->system_wide = options.flags & PERFMON_OPEN_CPU;
	pm->target = options.target;
	if (complete_events(pm, &options) || perfmon_open_device(pm, O_NONBLOCK))
		goto fail;
	if (other ? set_up_like(pm, other, &options) : set_up_on_best_engine(pm, &options))
		goto fail;
	return pm;
fail:
	perfmon_close(pm);
	return NULL;
}

struct perfmon *perfmon_open(const char *events, const struct perfmon_options *options)
{
	struct perfmon *pm = perfmon_alloc();

	if (pm && !perfmon_parse_events(pm, events))
		return finish(pm, NULL, options);
	perfmon_close(pm);
	return NULL;
}

static int copy_events(struct perfmon *pm, const struct perfmon *other)
{
	if (!other->model)
		return perfmon_fail(EINVAL, "the context has no named events to copy");
	pm->events = calloc(other->head.nr_events, sizeof(*pm->events));
	if (!pm->events)
		return perfmon_fail_errno("cannot make a context");
	for (unsigned int i = 0; i < other->head.nr_events; i++) {
		struct event *event = &pm->events[pm->head.nr_events++];

		event->public = other->events[i].public;
		event->asked_levels = other->events[i].asked_levels;
		event->public.name = strdup(event->public.name);
		if (!event->public.name)
			return perfmon_fail_errno("cannot make a context");
	}
	return 0;
}

struct perfmon *perfmon_open_like(const struct perfmon *other, const struct perfmon_options *options)
{
	struct perfmon *pm = perfmon_alloc();

	if (pm && !copy_events(pm, other))
		return finish(pm, other, options);
	perfmon_close(pm);
	return NULL;
}
