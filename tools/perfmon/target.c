// SPDX-License-Identifier: GPL-2.0
/* The options that stat and record share */
#include <fcntl.h>
#include <limits.h>
#include <linux/magic.h>
#include <mntent.h>
#include <stdlib.h>
#include <string.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "session.h"

#define MAX_CPU		65535

struct target target = { .options = PERFMON_OPTIONS() };

enum { OPTION_NO_FOLLOW = 0x100, OPTION_ENGINE, OPTION_STRICT };

static const struct argp_option options[] = {
	{ "event", 'e', "EVENT,...", 0, "Events, by name: see 'perfmon list'. :u and :k choose user and kernel level", 0 },
	{ "pid", 'p', "PID,...", 0, "Watch running processes, with all their threads", 0 },
	{ "tid", 't', "TID,...", 0, "Watch these threads alone", 0 },
	{ "cgroup", 'G', "CGROUP", 0, "Watch all that runs in a cgroup, such as system.slice/ssh.service", 0 },
	{ "all-cpus", 'a', NULL, 0, "Watch every CPU", 0 },
	{ "cpu", 'C', "LIST", 0, "Watch some CPUs, such as 0,2-3", 0 },
	{ "no-follow", OPTION_NO_FOLLOW, NULL, 0, "Leave new threads and processes alone", 0 },
	{ "no-inherit", 'i', NULL, OPTION_ALIAS, NULL, 0 },
	{ "engine", OPTION_ENGINE, "direct|perf", 0, "Insist on an engine", 0 },
	{ "strict", OPTION_STRICT, NULL, 0, "Exit with 123 instead of 0 if the result is incomplete", 0 },
	{ "help", 'h', NULL, OPTION_HIDDEN, NULL, 0 },
	{}
};

static void add_number(struct numbers *numbers, int number)
{
	numbers->items = must(reallocarray(numbers->items, numbers->count + 1, sizeof(int)));
	numbers->items[numbers->count++] = number;
}

static int compare_ints(const void *a, const void *b)
{
	return compare(*(const int *)a, *(const int *)b);
}

static void sort_and_deduplicate(struct numbers *numbers)
{
	size_t kept = 0;

	qsort(numbers->items, numbers->count, sizeof(int), compare_ints);
	for (size_t i = 0; i < numbers->count; i++)
		if (!kept || numbers->items[kept - 1] != numbers->items[i])
			numbers->items[kept++] = numbers->items[i];
	numbers->count = kept;
}

/* Space separates too, for -p "$(pidof name)". */
static void parse_ids(struct numbers *ids, const char *option, const char *noun, const char *text)
{
	char *copy = must(strdup(text)), *rest = copy, *word;

	while ((word = strsep(&rest, ", \t\r\n")))
		if (*word)
			add_number(ids, parse_quantity(option, word, 0, 1, INT_MAX));
	free(copy);
	if (!ids->count)
		die("%s needs a %s id", option, noun);
	sort_and_deduplicate(ids);
}

/* Frees @path. Returns -1 unless it is a cgroup of version 2. */
static int open_if_cgroup(char *path)
{
	int fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	struct statfs status;

	free(path);
	if (fd < 0 || (!fstatfs(fd, &status) && status.f_type == CGROUP2_SUPER_MAGIC))
		return fd;
	close(fd);
	return -1;
}

/* Its name as /proc/PID/cgroup has it, or the path of its directory */
int target_open_cgroup(void)
{
	FILE *mounts = setmntent("/proc/self/mounts", "re");
	const struct mntent *mount;
	int fd = -1;

	while (fd < 0 && mounts && (mount = getmntent(mounts)))
		if (!strcmp(mount->mnt_type, "cgroup2"))
			fd = open_if_cgroup(format_text("%s/%s", mount->mnt_dir, target.cgroup));
	if (mounts)
		endmntent(mounts);
	if (fd < 0)
		fd = open_if_cgroup(must(strdup(target.cgroup)));
	if (fd < 0)
		die("there is no cgroup '%s' of version 2; /proc/PID/cgroup names a process's",
		    target.cgroup);
	return fd;
}

static void parse_cpus(const char *text)
{
	char *copy = must(strdup(text)), *rest = copy, *range;

	while ((range = strsep(&rest, ","))) {
		char *dash = strchr(range, '-');
		int first, last;

		if (!*trim(range))
			continue;
		if (dash == range)
			die("-C takes CPUs such as 0,2-3, not '%s'", text);
		if (dash)
			*dash = '\0';
		first = parse_quantity("-C", range, 0, 0, MAX_CPU);
		last = dash ? (int)parse_quantity("the end of a range in -C", dash + 1, 0, first,
						  MAX_CPU) : first;
		while (first <= last)
			add_number(&target.cpus, first++);
		sort_and_deduplicate(&target.cpus);
	}
	free(copy);
	if (!target.cpus.count)
		die("-C needs a CPU");
}

void target_add_events(const char *events)
{
	char *old = target.events;

	target.events = format_text("%s,%s", old ?: "", events);
	free(old);
}

void target_choose_engine(const char *name)
{
	target.options.engine = PERFMON_ENGINE_DIRECT + parse_choice("--engine", name, "direct, perf");
}

static void check_target(struct argp_state *state)
{
	char online[4096];

	/* perf wants -a with -G. */
	if (target.all_cpus && !target.cpus.count && !target.cgroup) {
		if (!read_small_file(online, sizeof(online), "/sys/devices/system/cpu/online"))
			die("cannot read /sys/devices/system/cpu/online: %m");
		parse_cpus(online);
	} else {
		target.all_cpus = false;
	}
	if (target.pids.count && target.cpus.count)
		argp_error(state, "watch either processes (-p) or CPUs (-a, -C), not both");
	if (!!target.pids.count + !!target.tids.count + !!target.cgroup + !!target.cpus.count > 1)
		argp_error(state, "watch only one of processes (-p), threads (-t), a cgroup (-G) and CPUs");
	if (target_is_command() && !target.command)
		argp_error(state, "name something to watch: a command, -p PID, -t TID, -G CGROUP, -a or -C LIST");
}

static error_t parse_option(int key, char *arg, struct argp_state *state)
{
	switch (key) {
	case 'e':
		target_add_events(arg);
		break;
	case 'p':
		parse_ids(&target.pids, "-p", "process", arg);
		break;
	case 't':
		parse_ids(&target.tids, "-t", "thread", arg);
		break;
	case 'G':
		if (target.cgroup)
			argp_error(state, "-G takes one cgroup; those below it are watched with it");
		target.cgroup = trim(arg);
		if (!*target.cgroup)
			argp_error(state, "-G needs a cgroup; the root is /");
		break;
	case OPTION_STRICT:
		target.strict = true;
		break;
	case 'a':
		target.all_cpus = true;
		break;
	case 'C':
		parse_cpus(arg);
		break;
	case 'i':
	case OPTION_NO_FOLLOW:
		target.no_follow = true;
		break;
	case OPTION_ENGINE:
		target_choose_engine(arg);
		break;
	case 'h':
		argp_state_help(state, stdout, ARGP_HELP_STD_HELP);
		break;
	case ARGP_KEY_ARGS:
		target.command = state->argv + state->next;
		break;
	case ARGP_KEY_END:
		check_target(state);
		break;
	default:
		return ARGP_ERR_UNKNOWN;
	}
	return 0;
}

static const struct argp_child children[] = { { .argp = &region_argp }, {} };

const struct argp target_argp = {
	.options = options,
	.parser = parse_option,
	.children = children,
	.args_doc = "[--] COMMAND [ARG...]\n{-p PID | -t TID | -G CGROUP | -a | -C LIST} [[--] COMMAND [ARG...]]",
};

static void print_numbers(FILE *out, const char *one, const char *many,
			  const struct numbers *numbers)
{
	fputs(numbers->count == 1 ? one : many, out);
	for (size_t i = 0; i < numbers->count; i++)
		fprintf(out, "%c%d", i ? ',' : ' ', numbers->items[i]);
}

void target_print(FILE *out)
{
	if (target.all_cpus) {
		fputs("all CPUs", out);
	} else if (target.cpus.count) {
		print_numbers(out, "CPU", "CPUs", &target.cpus);
	} else if (target.pids.count) {
		print_numbers(out, "process", "processes", &target.pids);
	} else if (target.tids.count) {
		print_numbers(out, "thread", "threads", &target.tids);
	} else if (target.cgroup) {
		fputs("cgroup ", out);
		print_for_terminal(out, target.cgroup);
	} else {
		for (char **word = target.command; *word; word++) {
			fputs(word == target.command ? "" : " ", out);
			print_for_terminal(out, *word);
		}
	}
}

/* "" if the device does not open */
static const char *default_model(void)
{
	static struct perfmon_features features;
	struct perfmon *pm = *features.model ? NULL : perfmon_create(NULL);

	if (pm)
		perfmon_ioctl(pm, PERFMON_IOC_FEATURES, &features, 1);
	perfmon_close(pm);
	return features.model;
}

bool is_itanium(void)
{
	return !strncmp(default_model(), "itanium", strlen("itanium")) || !strcmp(default_model(), "montecito");
}

/* There the perf engine would put the clock in the place of cycles. */
bool perf_lacks_the_pmu(void)
{
	return is_itanium() || !strcmp(default_model(), "cell");
}

/* The direct engine shuts perf out of the machine, so it runs only where the other cannot. */
struct perfmon *target_open_on_best_engine(const char *events, struct perfmon_options *options)
{
	struct perfmon *pm;
	uint32_t reason;

	if (options->engine || perf_lacks_the_pmu())
		return perfmon_open(events, options);
	options->engine = PERFMON_ENGINE_PERF;
	pm = perfmon_open(events, options);
	reason = pm ? PERFMON_E_NONE : perfmon_last_error()->reason;
	if (reason != PERFMON_E_PMU_BUSY && reason != PERFMON_E_NO_MODEL && reason != PERFMON_E_NO_EVENT)
		return pm;

	options->engine = PERFMON_ENGINE_DIRECT;
	pm = perfmon_open(events, options);
	if (pm || reason == PERFMON_E_NO_MODEL)
		return pm;
	/* Once more, for the reason that applies */
	options->engine = PERFMON_ENGINE_PERF;
	return perfmon_open(events, options);
}

const char *levels_name(uint32_t levels)
{
	if (levels == PERFMON_LEVEL_USER)
		return "user";
	return levels == PERFMON_LEVEL_KERNEL ? "kernel" : "user+kernel";
}

/* As it follows an event's name */
const char *levels_suffix(uint32_t levels)
{
	return levels == PERFMON_LEVEL_USER ? ":u" : levels == PERFMON_LEVEL_KERNEL ? ":k" : "";
}

const char *engine_name(uint32_t engine)
{
	return engine == PERFMON_ENGINE_DIRECT ? "direct" : "perf";
}
