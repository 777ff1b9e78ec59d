// SPDX-License-Identifier: MIT
/*
 * The kernel's reservation of the PMU has no owner's name on it. Every perf event on a hardware
 * counter holds it, so we look for those who make them.
 */
#include <glob.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "holder.h"
#include "internal.h"

/* The first line that begins with @prefix, less that; or "" */
static void read_line(const char *path, const char *prefix, char *text, size_t size)
{
	FILE *file = fopen(path, "re");
	char line[128];

	*text = '\0';
	while (file && !*text && fgets(line, sizeof(line), file))
		if (!strncmp(line, prefix, strlen(prefix)))
			snprintf(text, size, "%.*s", (int)strcspn(line + strlen(prefix), "\n"), line + strlen(prefix));
	if (file)
		fclose(file);
}

/* POWER's watchdog needs no counter. */
static bool watchdog_has_counter(void)
{
	char setting[8] = "";

#if defined(__x86_64__) || defined(__i386__)
	read_line("/proc/sys/kernel/nmi_watchdog", "", setting, sizeof(setting));
#endif
	return *setting == '1';
}

static bool is_perf_engine_context(int pid, const char *link)
{
	char path[64], engine[16], state[16];

	snprintf(path, sizeof(path), "/proc/%d/fdinfo%s", pid, strrchr(link, '/'));
	read_line(path, "perfmon-engine:\t", engine, sizeof(engine));
	read_line(path, "perfmon-state:\t", state, sizeof(state));
	return !strcmp(engine, "perf") && strcmp(state, "unloaded");
}

static const struct suspect {
	const char *file, *has, *advice;
	bool (*confirm)(int pid, const char *link);
} suspects[] = {
	{ "anon_inode:[perf_event]", "has perf events", "end it, or use the perf engine", NULL },
	{ "/dev/perfmon", "counts on the perf engine", "end it, or use the perf engine too",
	  is_perf_engine_context },
	{ "anon_inode:kvm-vcpu", "runs a KVM guest, which may use counters",
	  "give the guest no PMU (QEMU: -cpu host,pmu=off), or use the perf engine", NULL },
};

/* Sets *@pid, and returns the likeliest suspect that a process has open, or else their number */
static size_t search_processes(int *pid)
{
	size_t best = ARRAY_SIZE(suspects);
	glob_t links;

	if (glob("/proc/[0-9]*/fd/*", GLOB_NOSORT, NULL, &links))
		return best;
	for (char **link = links.gl_pathv; *link && best; link++) {
		int owner = atoi(*link + strlen("/proc/"));
		char file[32] = "";

		if (readlink(*link, file, sizeof(file) - 1) < 0)
			continue;
		for (size_t i = 0; i < best; i++) {
			if (!strncmp(file, suspects[i].file, strlen(suspects[i].file)) &&
			    (!suspects[i].confirm || suspects[i].confirm(owner, *link))) {
				best = i;
				*pid = owner;
			}
		}
	}
	globfree(&links);
	return best;
}

void perfmon_find_pmu_holder(struct pmu_holder *holder)
{
	char path[32], name[20];
	size_t found;
	int pid = 0;

	if (watchdog_has_counter()) {
		*holder = (struct pmu_holder){ "the NMI watchdog has a counter",
					       "turn it off: sudo sysctl kernel.nmi_watchdog=0" };
		return;
	}
	found = search_processes(&pid);
	if (found == ARRAY_SIZE(suspects)) {
		*holder = (struct pmu_holder){ "perf_event has it, for the kernel or for another user",
					       "'sudo perfmon doctor' can see more; or use the perf engine" };
		return;
	}

	snprintf(path, sizeof(path), "/proc/%d/comm", pid);
	read_line(path, "", name, sizeof(name));
	/* The name is another user's text, and goes to a terminal. */
	for (char *letter = name; *letter; letter++)
		if (*letter < ' ' || *letter > '~')
			*letter = '?';
	snprintf(holder->who, sizeof(holder->who), "process %d (%s) %s", pid, name, suspects[found].has);
	holder->advice = suspects[found].advice;
}
