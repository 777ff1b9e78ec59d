// SPDX-License-Identifier: MIT
/*
 * Whether some events fit the PMU together. Only the kernel's driver knows which
 * counters each event can use, and which ones the watchdog and other users hold.
 * So the events are loaded into a context that is never started, and the module
 * refuses that if one finds no counter.
 *
 * The refusal comes only for a CPU or a running thread. Another thread may be
 * asleep, or may move to another kind of core, so a short-lived thread of our own
 * also makes the trial, once on each kind.
 */
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "internal.h"

struct trial {
	const struct perfmon_event *by_pmd[MAX_PMDS];
	uint32_t context_flags;
	int target;
	bool refused;
};

/* This bypasses perfmon_ioctl(), as a trial's refusal is not the caller's latest failure. */
static uint32_t call(int fd, unsigned long command, void *args, unsigned int count)
{
	struct perfmon_call call = { .args = (uintptr_t)args, .count = count };

	return ioctl(fd, command, &call) ? call.error.reason : PERFMON_E_NONE;
}

/* Any other failure passes for a fit: the real load meets it again, and reports it. */
static void *run_trial(void *data)
{
	const struct model *model = &perfmon_generic_model;
	struct trial *trial = data;
	struct perfmon_create create = { .flags = trial->context_flags | PERFMON_CTX_SHARE };
	struct perfmon_load load = { .target = trial->target };
	struct perfmon_pmc pmcs[MAX_SET_PMCS] = {};
	unsigned int nr_pmcs = model->program(model, trial->by_pmd, pmcs);
	int fd = open(PERFMON_DEVICE, O_RDWR | O_CLOEXEC);

	if (fd < 0)
		return NULL;
	strcpy(create.model, model->name);
	if (!call(fd, PERFMON_IOC_CREATE, &create, 1) &&
	    !call(fd, PERFMON_IOC_WRITE_PMCS, pmcs, nr_pmcs)) {
		trial->refused |= call(fd, PERFMON_IOC_LOAD, &load, 1) == PERFMON_E_NO_COUNTER;
		/* close() would not free the counters if another thread had forked meanwhile. */
		call(fd, PERFMON_IOC_UNLOAD, NULL, 0);
	}
	close(fd);
	return NULL;
}

static void run_trial_on(struct trial *trial, const cpu_set_t *cpus)
{
	pthread_attr_t attr;
	pthread_t thread;
	sigset_t all, old;

	/* The program's signals must not be delivered to our thread, which inherits the mask. */
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &old);
	pthread_attr_init(&attr);
	pthread_attr_setaffinity_np(&attr, sizeof(*cpus), cpus);
	/* The target's CPUs may all lie outside our cpuset. */
	if (!pthread_create(&thread, &attr, run_trial, trial) ||
	    !pthread_create(&thread, NULL, run_trial, trial))
		pthread_join(thread, NULL);
	pthread_attr_destroy(&attr);
	pthread_sigmask(SIG_SETMASK, &old, NULL);
}

static void get_cpus(pid_t tid, cpu_set_t *cpus)
{
	if (sched_getaffinity(tid > 0 ? tid : 0, sizeof(*cpus), cpus))
		memset(cpus, 0xff, sizeof(*cpus));
}

/* The kinds of core on which the thread may run, by their place in perfmon_core_kinds() */
unsigned int perfmon_thread_core_kinds(pid_t tid)
{
	unsigned int mask = 0;
	cpu_set_t cpus;

	for_each_core_kind(kind) {
		get_cpus(tid, &cpus);
		if (perfmon_keep_cpus_of_kind(kind, &cpus))
			mask |= BIT(kind - perfmon_core_kinds());
	}
	return mask;
}

/* Whether a load on the target itself shows if events fit wherever it may run */
bool perfmon_load_is_trial(const struct perfmon *pm)
{
	return pm->scope == SCOPE_CPU ||
	       (pm->scope == SCOPE_THREAD && (pm->target <= 0 || pm->target == gettid()) &&
		__builtin_popcount(pm->core_kinds) <= 1);
}

bool perfmon_trial_fits(const struct perfmon *pm, const struct perfmon_event *const *by_pmd)
{
	struct trial trial = {
		.context_flags = pm->scope == SCOPE_CPU ? PERFMON_CTX_SYSTEM_WIDE : 0,
		.target = pm->target,
	};
	unsigned int nr_events = 0;
	cpu_set_t cpus;

	for (int pmd = 0; pmd < MAX_PMDS; pmd++) {
		if (by_pmd[pmd] && event_needs_pmu(by_pmd[pmd])) {
			trial.by_pmd[pmd] = by_pmd[pmd];
			nr_events++;
		}
	}
	/* A set of its own is the best that any event can get. */
	if (nr_events <= 1)
		return true;

	run_trial(&trial);
	if (trial.refused || perfmon_load_is_trial(pm))
		return !trial.refused;

	trial.target = PERFMON_TARGET_SELF;
	if (!pm->core_kinds) {
		get_cpus(pm->target, &cpus);
		run_trial_on(&trial, &cpus);
	}
	for_each_core_kind(kind) {
		get_cpus(pm->target, &cpus);
		if (!trial.refused && perfmon_keep_cpus_of_kind(kind, &cpus))
			run_trial_on(&trial, &cpus);
	}
	return !trial.refused;
}
