/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PERFMON_TARGET_H
#define PERFMON_TARGET_H

#include <argp.h>
#include <libperfmon.h>

#include "util.h"

struct numbers {
	int *items;
	size_t count;
};

/* What stat and record have in common: what to watch, and for which events */
struct target {
	char *events;			/* NULL for the subcommand's default */
	struct perfmon_options options;
	char **command;			/* with any of the next four, it only sets the duration */
	struct numbers pids;
	struct numbers tids;
	const char *cgroup;
	struct numbers cpus;
	bool all_cpus;
	bool no_follow;
	bool by_member;			/* keep the counts of each thread and process */
	bool strict;
	bool quiet_command;		/* it gets no input, and its output is dropped */
};

extern struct target target;
extern const struct argp target_argp;

/* Subcommands number their long options from here. */
#define FIRST_OWN_OPTION	0x200

void target_add_events(const char *events);
void target_choose_engine(const char *name);
int target_open_cgroup(void);
bool is_itanium(void);
bool perf_lacks_the_pmu(void);
struct perfmon *target_open_on_best_engine(const char *events, struct perfmon_options *options);
void target_print(FILE *out);
const char *levels_name(uint32_t levels);
const char *levels_suffix(uint32_t levels);
const char *engine_name(uint32_t engine);

static inline bool target_is_command(void)
{
	return !target.pids.count && !target.tids.count && !target.cgroup && !target.cpus.count;
}

#endif
