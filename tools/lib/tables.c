// SPDX-License-Identifier: MIT
/* Where names come from: a table of the common ones, and libpfm4 for the rest */
#include <ctype.h>
#include <errno.h>
#include <perfmon/pfmlib_perf_event.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>

#include "internal.h"

#define HARDWARE(id)	{ PERFMON_GENERIC_HARDWARE, PERF_COUNT_HW_##id }
#define SOFTWARE(id)	{ PERFMON_GENERIC_SOFTWARE, PERF_COUNT_SW_##id }

/* libpfm4 knows these too, but takes milliseconds to start. */
static const struct common_event {
	const char *name, *alias;
	struct {
		enum perfmon_generic_type type;
		unsigned int config;
	} code;
	const char *description;
} common_events[] = {
	{ "cycles", "cpu-cycles", HARDWARE(CPU_CYCLES), "Processor cycles" },
	{ "instructions", NULL, HARDWARE(INSTRUCTIONS), "Instructions completed" },
	{ "branches", "branch-instructions", HARDWARE(BRANCH_INSTRUCTIONS), "Branches completed" },
	{ "branch-misses", NULL, HARDWARE(BRANCH_MISSES), "Branches mispredicted" },
	{ "cache-references", NULL, HARDWARE(CACHE_REFERENCES), "Cache accesses" },
	{ "cache-misses", NULL, HARDWARE(CACHE_MISSES), "Cache misses" },
	{ "bus-cycles", NULL, HARDWARE(BUS_CYCLES), "Bus cycles" },
	{ "ref-cycles", NULL, HARDWARE(REF_CPU_CYCLES), "Cycles at a constant frequency" },
	{ "stalled-cycles-frontend", "idle-cycles-frontend", HARDWARE(STALLED_CYCLES_FRONTEND),
	  "Cycles in which no instruction was issued" },
	{ "stalled-cycles-backend", "idle-cycles-backend", HARDWARE(STALLED_CYCLES_BACKEND),
	  "Cycles in which no instruction completed" },
	{ "task-clock", NULL, SOFTWARE(TASK_CLOCK), "Nanoseconds on a CPU" },
	{ "cpu-clock", NULL, SOFTWARE(CPU_CLOCK), "Nanoseconds, by the CPU's clock" },
	{ "page-faults", "faults", SOFTWARE(PAGE_FAULTS), "Page faults" },
	{ "minor-faults", NULL, SOFTWARE(PAGE_FAULTS_MIN), "Page faults that needed no I/O" },
	{ "major-faults", NULL, SOFTWARE(PAGE_FAULTS_MAJ), "Page faults that needed I/O" },
	{ "context-switches", "cs", SOFTWARE(CONTEXT_SWITCHES), "Context switches" },
	{ "cpu-migrations", "migrations", SOFTWARE(CPU_MIGRATIONS), "Moves to another CPU" },
	{ "alignment-faults", NULL, SOFTWARE(ALIGNMENT_FAULTS), "Unaligned accesses that trapped" },
	{ "emulation-faults", NULL, SOFTWARE(EMULATION_FAULTS), "Instructions emulated" },
};

static bool same_name(const char *typed, const char *name)
{
	while (*name && (*typed == '_' ? '-' : tolower((unsigned char)*typed)) == *name)
		typed++, name++;
	return !*typed && !*name;
}

/* Returns the event's usual name, or NULL. */
const char *perfmon_find_common(const char *name, struct perfmon_event *event)
{
	for (size_t i = 0; i < ARRAY_SIZE(common_events); i++) {
		const struct common_event *common = &common_events[i];

		if (same_name(name, common->name) ||
		    (common->alias && same_name(name, common->alias))) {
			event->control |= common->code.type;
			event->config = common->code.config;
			return common->name;
		}
	}
	return NULL;
}

/* Such as LLC-loads. libpfm4 knows these only where the kernel has perf_event. */
bool perfmon_find_cache_event(const char *name, struct perfmon_event *event)
{
	/* In the order of perf_event's numbers */
	static const char *const caches[] = { "l1-dcache", "l1-icache", "llc", "dtlb", "itlb" };
	static const char *const results[] = { "loads", "load-misses" };
	char whole[32];

	for (size_t cache = 0; cache < ARRAY_SIZE(caches); cache++) {
		for (size_t result = 0; result < ARRAY_SIZE(results); result++) {
			sprintf(whole, "%s-%s", caches[cache], results[result]);
			if (!same_name(name, whole))
				continue;
			event->control |= PERFMON_GENERIC_CACHE;
			event->config = cache | PERF_COUNT_HW_CACHE_OP_READ << 8 | result << 16;
			return true;
		}
	}
	return false;
}

/* The program may use libpfm4 too. So we never end it, and start it anew in case it did. */
static int start_libpfm(void)
{
	static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
	int ret;

	pthread_mutex_lock(&lock);
	ret = pfm_initialize();
	pthread_mutex_unlock(&lock);
	if (ret != PFM_SUCCESS)
		return perfmon_fail(ENOTSUP, "libpfm4 cannot start: %s", pfm_strerror(ret));
	return 0;
}

/* For POWER, libpfm4 ties both of these to the first counter, though any can count them. */
static void free_from_counter(int index, struct perf_event_attr *attr)
{
	pfm_event_info_t event = { .size = sizeof(event) };

	if (pfm_get_event_info(index, PFM_OS_NONE, &event) != PFM_SUCCESS)
		return;
	if (!strcmp(event.name, "PM_CYC"))
		attr->config = PERF_COUNT_HW_CPU_CYCLES;
	else if (!strcmp(event.name, "PM_INST_CMPL"))
		attr->config = PERF_COUNT_HW_INSTRUCTIONS;
	else
		return;
	attr->type = PERF_TYPE_HARDWARE;
}

static bool describe_pmu(pfm_pmu_t id, pfm_pmu_info_t *pmu)
{
	*pmu = (pfm_pmu_info_t){ .size = sizeof(*pmu) };
	return pfm_get_pmu_info(id, pmu) == PFM_SUCCESS && pmu->is_present;
}

/* Only Intel's architectural events have the same code on every kind of core. */
static bool is_for_one_kind(const pfm_pmu_info_t *pmu)
{
	return perfmon_core_kinds()->name && pmu->type == PFM_PMU_TYPE_CORE &&
	       pmu->pmu != PFM_PMU_INTEL_X86_ARCH;
}

/*
 * On a hybrid CPU, libpfm4 gives an event the type of its own kind of core. That
 * of cpu_core is PERF_TYPE_RAW, which the module would take to mean every kind.
 */
static void tie_to_core_kind(int index, struct perf_event_attr *attr, struct perfmon_event *event)
{
	pfm_event_info_t info = { .size = sizeof(info) };
	pfm_pmu_info_t pmu;

	if (pfm_get_event_info(index, PFM_OS_NONE, &info) != PFM_SUCCESS ||
	    !describe_pmu(info.pmu, &pmu) || !is_for_one_kind(&pmu))
		return;
	for_each_core_kind(kind) {
		if (kind->type == attr->type) {
			event->control |= PERFMON_GENERIC_PMU(kind->type);
			attr->type = PERF_TYPE_RAW;
			return;
		}
	}
}

int perfmon_find_in_libpfm(const char *name, struct perfmon_event *event)
{
	struct perf_event_attr attr = { .size = sizeof(attr) };
	pfm_perf_encode_arg_t arg = { .attr = &attr, .size = sizeof(arg) };
	int ret;

	if (start_libpfm())
		return -1;
	/* libpfm4 would call a separator an invalid parameter. */
	if (strpbrk(name, " ;"))
		return perfmon_fail_unknown(name);
	ret = pfm_get_os_event_encoding(name, PFM_PLM3, PFM_OS_PERF_EVENT, &arg);
	if (ret == PFM_ERR_NOTFOUND)
		return perfmon_fail_unknown(name);
	if (ret != PFM_SUCCESS)
		return perfmon_fail_unit_mask(name, pfm_strerror(ret));
	free_from_counter(arg.idx, &attr);
	tie_to_core_kind(arg.idx, &attr, event);
	if (!perfmon_event_from_attr(event, &attr))
		return perfmon_fail(ENOTSUP, "event '%s' is %s, which perfmon does not count", name,
				    attr.type == PERF_TYPE_TRACEPOINT ? "a tracepoint" :
				    "from a PMU other than the main core's");
	return 0;
}

/* An event once for each unit mask, or by itself if it has none */
static int list_unit_masks(const pfm_event_info_t *event, const pfm_pmu_info_t *pmu,
			   perfmon_name_fn callback, void *data)
{
	char bare[MAX_NAME / 2 + 1];
	bool listed = false;
	int ret = 0;

	/* The kinds of core have names in common, and libpfm4 would take the first kind's. */
	if (is_for_one_kind(pmu))
		snprintf(bare, sizeof(bare), "%s::%s", pmu->name, event->name);
	else
		snprintf(bare, sizeof(bare), "%s", event->name);

	for (int i = 0; i < event->nattrs && !ret; i++) {
		pfm_event_attr_info_t mask = { .size = sizeof(mask) };
		char name[MAX_NAME + 1];

		if (pfm_get_event_attr_info(event->idx, i, PFM_OS_NONE, &mask) != PFM_SUCCESS ||
		    mask.type != PFM_ATTR_UMASK)
			continue;
		snprintf(name, sizeof(name), "%s:%s", bare, mask.name);
		ret = callback(name, pmu->name, mask.desc ?: "", data);
		listed = true;
	}
	return listed ? ret : callback(bare, pmu->name, event->desc ?: "", data);
}

/* Of libpfm4's names for perf_event's own events, those like L1-DCACHE-LOADS are wanted. */
static int list_cache_event(const pfm_event_info_t *event, perfmon_name_fn callback, void *data)
{
	static const char prefix[] = "PERF_COUNT_HW_CACHE_";
	char name[MAX_NAME + 1] = "";

	if (!event->equiv || strncmp(event->equiv, prefix, strlen(prefix)) ||
	    !strchr(event->equiv, ':'))
		return 0;
	for (size_t i = 0; event->name[i] && i < MAX_NAME; i++)
		name[i] = tolower((unsigned char)event->name[i]);
	return callback(name, "cache", event->desc ?: "", data);
}

static int list_pmu(const pfm_pmu_info_t *pmu, perfmon_name_fn callback, void *data)
{
	int ret = 0;

	for (int i = pmu->first_event; i != -1 && !ret; i = pfm_get_event_next(i)) {
		pfm_event_info_t event = { .size = sizeof(event) };

		if (pfm_get_event_info(i, PFM_OS_NONE, &event) != PFM_SUCCESS)
			continue;
		if (pmu->type == PFM_PMU_TYPE_CORE)
			ret = list_unit_masks(&event, pmu, callback, data);
		else
			ret = list_cache_event(&event, callback, data);
	}
	return ret;
}

/* The libpfm4 that runs may know more PMUs than the PFM_PMU_MAX of its header here. */
static bool is_pmu_id(pfm_pmu_t id)
{
	pfm_pmu_info_t pmu = { .size = sizeof(pmu) };

	return id < PFM_PMU_MAX || pfm_get_pmu_info(id, &pmu) != PFM_ERR_INVAL;
}

static int list_pmus(pfm_pmu_type_t type, perfmon_name_fn callback, void *data)
{
	pfm_pmu_info_t pmu;
	int ret = 0;

	for (pfm_pmu_t id = 0; is_pmu_id(id) && !ret; id++)
		if (describe_pmu(id, &pmu) && pmu.type == type)
			ret = list_pmu(&pmu, callback, data);
	return ret;
}

int perfmon_list_events(perfmon_name_fn callback, void *data)
{
	for (size_t i = 0; i < ARRAY_SIZE(common_events); i++) {
		const struct common_event *common = &common_events[i];
		bool software = common->code.type == PERFMON_GENERIC_SOFTWARE;
		int ret = callback(common->name, software ? "software" : "hardware",
				   common->description, data);

		if (ret)
			return ret;
	}
	return start_libpfm() ?: list_pmus(PFM_PMU_TYPE_OS_GENERIC, callback, data) ?:
	       list_pmus(PFM_PMU_TYPE_CORE, callback, data);
}
