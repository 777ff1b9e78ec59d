// SPDX-License-Identifier: GPL-2.0
/*
 * The scheduler's tracepoints are not exported, but a module may look them up by name.
 */
#include <linux/string.h>

#include "tracepoints.h"

struct search {
	const char *name;
	struct tracepoint *found;
};

static void match(struct tracepoint *tracepoint, void *arg)
{
	struct search *search = arg;

	if (!strcmp(tracepoint->name, search->name))
		search->found = tracepoint;
}

int perfmon_probe_register(struct perfmon_probe *probe)
{
	struct search search = { .name = probe->name, .found = probe->tracepoint };

	if (!search.found)
		for_each_kernel_tracepoint(match, &search);
	if (!search.found) {
		pr_err_once("perfmon: this kernel has no %s tracepoint\n", probe->name);
		return -ENOENT;
	}
	probe->tracepoint = search.found;
	return tracepoint_probe_register(probe->tracepoint, probe->function, NULL);
}

void perfmon_probe_unregister(struct perfmon_probe *probe)
{
	tracepoint_probe_unregister(probe->tracepoint, probe->function, NULL);
}
