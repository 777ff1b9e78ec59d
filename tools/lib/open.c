// SPDX-License-Identifier: MIT
/* From events and options to a loaded context */
#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <unistd.h>

#include "holder.h"
#include "internal.h"

#define X86_ANY_THREAD		BIT(21)		/* in a raw code */
#define DEFAULT_BUFFER_SIZE	(512 * 1024)
#define MODEST_BUFFER_SIZE	(64 * 1024)
#define SMALLEST_RING		2048		/* that is worth having on each CPU */
#define RANDOM_BITS		0x7fffffff	/* the module's random numbers have 31 bits */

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
	if (command == PERFMON_IOC_CREATE && error->reason == PERFMON_E_UNKNOWN_FLAG)
		return perfmon_fail_about("the loaded module is older than this library");
	if (command == PERFMON_IOC_CREATE)
		return perfmon_fail_about("cannot make a context");
	if (command != PERFMON_IOC_LOAD)
		return -1;
	if (pm->scope == SCOPE_CPU)
		return perfmon_fail_about("CPU %d", target);
	if (pm->scope == SCOPE_CGROUP)
		return perfmon_fail_about("the cgroup");
	if (pm->scope == SCOPE_PROCESS)
		return perfmon_fail_about("process %d", target > 0 ? target : getpid());
	return perfmon_fail_about("thread %d", target > 0 ? target : gettid());
}

static int command(struct perfmon *pm, unsigned long request, void *args, unsigned int count)
{
	return perfmon_ioctl(pm, request, args, count) ? blame(pm, request, 0) : 0;
}

/* A few samples with their callers, and the list of a program's code */
static uint64_t least_for_callers(const struct perfmon_options *options)
{
	return options->flags & PERFMON_OPEN_CALLERS ? 3 * (options->stack_size + 4096) : 0;
}

/* Large buffers take at most half of what a process may lock, so that every thread can have one. */
static atomic_ulong large_buffers;

static bool claim_large_buffer(struct perfmon *pm)
{
	struct rlimit limit = { RLIM_INFINITY, RLIM_INFINITY };

	if (geteuid())
		getrlimit(RLIMIT_MEMLOCK, &limit);
	if (!pm->has_large_buffer && ++large_buffers > limit.rlim_cur / 2 / DEFAULT_BUFFER_SIZE) {
		large_buffers--;
		return false;
	}
	return pm->has_large_buffer = true;
}

void perfmon_forgo_large_buffer(struct perfmon *pm)
{
	large_buffers -= pm->has_large_buffer;
}

static uint64_t default_buffer(struct perfmon *pm, const struct perfmon_options *options)
{
	uint64_t size = claim_large_buffer(pm) ? DEFAULT_BUFFER_SIZE : MODEST_BUFFER_SIZE;

	return MAX(size, least_for_callers(options));
}

/* The size to try after the limits have refused @size, or 0 */
static uint64_t smaller_buffer(const struct perfmon *pm, const struct perfmon_options *options,
			       uint64_t size)
{
	uint64_t least = MAX(is_spread(pm) ? SMALLEST_RING : 1ULL * getpagesize(), least_for_callers(options));
	bool any = options->flags & PERFMON_OPEN_ANY_BUFFER;

	if (size <= least || (options->buffer_size && !any))
		return 0;
	return any && !is_spread(pm) ? least : MAX(size / 2, least);
}

static int create_within_limits(struct perfmon *pm, struct perfmon_create *args,
				const struct perfmon_options *options)
{
	while (command(pm, PERFMON_IOC_CREATE, args, 1)) {
		const struct perfmon_error *error = perfmon_last_error();

		/* A module of the first release serves all the same, alone on its target. */
		if (error->reason == PERFMON_E_UNKNOWN_FLAG && error->value == PERFMON_CTX_SHARE) {
			args->flags &= ~PERFMON_CTX_SHARE;
			continue;
		}
		args->buffer_size = smaller_buffer(pm, options, args->buffer_size);
		if (!args->buffer_size ||
		    (error->reason != PERFMON_E_MEMLOCK && error->reason != PERFMON_E_BUFFER_TOTAL))
			return -1;
	}
	return 0;
}

/* @to if @flags has @from */
static uint32_t translate(uint32_t flags, uint32_t from, uint32_t to)
{
	return flags & from ? to : 0;
}

static int create(struct perfmon *pm, const struct perfmon_options *options)
{
	static const uint32_t scope_flags[] = {
		[SCOPE_CPU] = PERFMON_CTX_SYSTEM_WIDE,
		[SCOPE_PROCESS] = PERFMON_CTX_TREE,
		[SCOPE_CGROUP] = PERFMON_CTX_CGROUP,
	};
	struct perfmon_create args = {
		.flags = PERFMON_CTX_SHARE | scope_flags[pm->scope] |
			 (pm->task_pmds ? PERFMON_CTX_TASK_PMDS : 0) |
			 translate(options->flags, PERFMON_OPEN_LOSSLESS, PERFMON_CTX_BLOCK) |
			 translate(options->flags, PERFMON_OPEN_MAPPINGS, PERFMON_CTX_MAPPINGS) |
			 translate(options->flags, PERFMON_OPEN_TASKS, PERFMON_CTX_TASKS) |
			 translate(options->flags, PERFMON_OPEN_CALLERS, PERFMON_CTX_CALLERS),
		.stack_size = options->stack_size,
	};

	strcpy(args.model, pm->model->name);
	if (!(options->flags & PERFMON_OPEN_SAMPLE))
		return create_within_limits(pm, &args, options);

	args.format = PERFMON_FORMAT_RING;
	args.buffer_size = options->buffer_size ?: default_buffer(pm, options);
	if (options->flags & PERFMON_OPEN_ANY_BUFFER)
		args.buffer_size = MAX(args.buffer_size, least_for_callers(options));
	return create_within_limits(pm, &args, options) ?:
	       perfmon_map_rings(pm, args.map_size, args.flags & PERFMON_CTX_MAPPINGS);
}

static struct perfmon_pmd pmd_for(const struct perfmon *pm, const struct slot *slot,
				  const struct perfmon_options *options)
{
	const struct perfmon_event *event = &pm->events[slot->event].public;
	uint32_t flags = options->flags;
	uint64_t period = event->period;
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
	if (options->frequency && !(event->flags & PERFMON_EVENT_TIME)) {
		pmd.flags |= PERFMON_PMD_ADAPT;
		pmd.frequency = options->frequency;
	}
	pmd.long_reset = -period;
	pmd.short_reset = -period;
	if (flags & PERFMON_OPEN_ADDRESS)
		pmd.smpl_pmds = pm->model->capture->pmds;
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
	struct perfmon_pmd pmds[pm->head.nr_events];
	unsigned int nr_pmds = 0;

	if (pm->nr_sets > 1 && command(pm, PERFMON_IOC_CREATE_SETS, &desc, 1))
		return -1;
	for (const struct slot *slot = pm->slots; slot < pm->slots + pm->nr_slots; slot++)
		if (slot->set == set)
			pmds[nr_pmds++] = pmd_for(pm, slot, options);
	if (command(pm, PERFMON_IOC_WRITE_PMCS, pmcs, perfmon_plan_pmcs(pm, set, pmcs)) ||
	    command(pm, PERFMON_IOC_WRITE_PMDS, pmds, nr_pmds))
		return -1;
	if (options->range_end && pm->model->capture->write_range)
		return pm->model->capture->write_range(pm, set, options);
	return 0;
}

static int load(struct perfmon *pm, const struct perfmon_options *options)
{
	uint32_t flags = options->flags;
	struct perfmon_load args = {
		.target = options->target,
		.flags = translate(flags, PERFMON_OPEN_START, PERFMON_LOAD_START) |
			 translate(flags, PERFMON_OPEN_ON_EXEC, PERFMON_LOAD_START_ON_EXEC) |
			 translate(flags, PERFMON_OPEN_CHILDREN, PERFMON_LOAD_CHILDREN) |
			 translate(flags, PERFMON_OPEN_PRESENT_ONLY, PERFMON_LOAD_PRESENT_ONLY) |
			 translate(flags, PERFMON_OPEN_MEMBERS, PERFMON_LOAD_TALLY),
		/* If all began with set 0, many short threads would never get to the others. */
		.set = is_spread(pm) ? 0 : (unsigned int)options->target % pm->nr_sets,
	};

	if (perfmon_ioctl(pm, PERFMON_IOC_LOAD, &args, 1))
		return blame(pm, PERFMON_IOC_LOAD, options->target);

	if (pm->nr_sets == 1 && !pm->ring && !pm->task_pmds) {
		pm->head.pmds = 0;
		for (const struct slot *slot = pm->slots; slot < pm->slots + pm->nr_slots; slot++) {
			pm->head.pmds |= BIT(slot->pmd);
			if (slot->pmd < ARRAY_SIZE(pm->head.event_of))
				pm->head.event_of[slot->pmd] = slot->event;
		}
		perfmon_x86_prepare_inline(pm);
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

/* The module cannot tell who has the PMU. */
static int name_holder(void)
{
	int saved_errno = errno;
	struct pmu_holder holder;

	if (perfmon_last_error()->reason == PERFMON_E_PMU_BUSY) {
		perfmon_find_pmu_holder(&holder);
		perfmon_fail_saying("the direct engine cannot have the PMU: %s; %s", holder.who, holder.advice);
	}
	errno = saved_errno;
	return -1;
}

static int set_up_direct(struct perfmon *pm, const struct model *model,
			 const struct perfmon_options *options)
{
	pm->model = options->flags & PERFMON_OPEN_ADDRESS ? model->capturing : model;
	if (!pm->model)
		return perfmon_fail(ENOTSUP, "data addresses need the perf engine");
	pm->task_pmds &= !pm->model->capture;
	if (perfmon_plan(pm) || build(pm, options))
		return options->engine ? name_holder() : -1;
	for (unsigned int i = 0; i < pm->head.nr_events; i++)
		if (perfmon_task_pmd(&pm->events[i].public))
			pm->events[i].public.flags |= PERFMON_EVENT_ANY_LEVEL;
	return 0;
}

/* Whether perf_event has no driver for this PMU */
bool perfmon_is_only_way_to_pmu(const struct model *model)
{
	return perfmon_itanium_model(model->name) || perfmon_cell_model(model->name);
}

/*
 * The task PMDs know no levels. So with no engine named, software events go to the perf
 * engine, if that could take the others too.
 */
static bool wants_task_pmds(const struct perfmon *pm, const struct model *model,
			    const struct perfmon_options *options)
{
	if (options->engine != PERFMON_ENGINE_DIRECT && !perfmon_is_only_way_to_pmu(model))
		return false;
	for (unsigned int i = 0; i < pm->head.nr_events; i++)
		if (perfmon_task_pmd(&pm->events[i].public))
			return true;
	return false;
}

/* Threads on the same kinds of core can share a plan. Each CPU has its own other users. */
static bool can_share_plan(const struct perfmon *pm, const struct perfmon *other,
			   const struct perfmon_options *options)
{
	return other && other->scope != SCOPE_CPU && pm->scope != SCOPE_CPU &&
	       other->core_kinds == pm->core_kinds &&
	       (other->nr_sets == 1 || options->flags & PERFMON_OPEN_MULTIPLEX);
}

/* Trials are dear, so a likely plan is loaded first where that is safe. @other may be NULL. */
static int set_up_generic(struct perfmon *pm, const struct perfmon *other,
			  const struct perfmon_options *options)
{
	int ret;

	pm->model = &perfmon_generic_model;
	pm->task_pmds = false;
	pm->core_kinds = pm->scope == SCOPE_CPU ? 0 : perfmon_thread_core_kinds(pm->target);
	if (can_share_plan(pm, other, options))
		ret = perfmon_plan_copy(pm, other);
	else if (pm->head.nr_events <= PERFMON_GENERIC_COUNTERS && perfmon_load_is_trial(pm))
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

/* This leaves the latest failure as it is. */
static bool has_perf_engine(const struct perfmon *pm)
{
	struct perfmon_features features = { .model = "generic" };
	struct perfmon_call call = { .args = (uintptr_t)&features, .count = 1 };
	int saved_errno = errno;
	bool found = !ioctl(pm->fd, PERFMON_IOC_FEATURES, &call);

	errno = saved_errno;
	return found;
}

static int set_up_on_best_engine(struct perfmon *pm, const struct perfmon_options *options)
{
	struct perfmon_features features = {};
	const struct model *direct = NULL;

	if (options->engine != PERFMON_ENGINE_PERF) {
		if (perfmon_ioctl(pm, PERFMON_IOC_FEATURES, &features, 1))
			return -1;
		direct = perfmon_power_model(features.model) ?: perfmon_older_power_model(features.model) ?:
			 perfmon_cell_model(features.model) ?: perfmon_itanium_model(features.model);
	}
	/* On x86 it runs only on request, as the NMI watchdog is usually in its way. */
	if (!direct && options->engine == PERFMON_ENGINE_DIRECT)
		direct = perfmon_x86_model(pm);
	if (direct) {
		pm->task_pmds = wants_task_pmds(pm, direct, options);
		if (!set_up_direct(pm, direct, options))
			return 0;
		if (options->engine || !worth_another_try() || !has_perf_engine(pm) ||
		    perfmon_open_device(pm, O_NONBLOCK))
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
	pm->task_pmds = other->task_pmds;
	return set_up_direct(pm, other->model->capture ? perfmon_itanium_model(other->model->name) : other->model,
			     options);
}

/* Load @pm, which has its events, or else free it. @other may be NULL. */
static struct perfmon *finish(struct perfmon *pm, const struct perfmon *other,
			      const struct perfmon_options *given)
{
	struct perfmon_options options;

	if (perfmon_take_options(pm, &options, given) || perfmon_open_device(pm, O_NONBLOCK))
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
		event->group = other->events[i].group;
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
