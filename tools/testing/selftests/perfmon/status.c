// SPDX-License-Identifier: GPL-2.0
/* A context accounts for itself: STATUS, fdinfo and the tracepoints. */
#include "test.h"

#define TRACING		"/sys/kernel/tracing/"

PMU_FIXTURE(status, true);

/* The value of a line of fdinfo */
static const char *shown(int fd, const char *name)
{
	static char value[128];
	char path[64], key[64];
	const char *line;

	snprintf(path, sizeof(path), "/proc/self/fdinfo/%d", fd);
	snprintf(key, sizeof(key), "\nperfmon-%s:\t", name);
	line = strstr(read_file(path), key);
	if (!line || sscanf(line + strlen(key), "%127[^\n]", value) != 1)
		return "(missing)";
	return value;
}

#define EXPECT_WHY(fd, bits, words) do {		\
	EXPECT_IS(pm_status(fd).why, bits);		\
	EXPECT_STREQ(words, shown(fd, "why"));		\
} while (0)

TEST_F(status, describes_the_context)
{
	int fd = context(.flags = PERFMON_CTX_NO_MSG, .dialect = PERFMON_DIALECT_V28,
			 .format = PERFMON_FORMAT_V20, .buffer_size = 4000);
	struct perfmon_status status = pm_status(fd);

	EXPECT_EQ(0, strncmp(status.model, pmu->model, strlen(pmu->model)));
	EXPECT_STREQ(status.model, shown(fd, "model"));
	EXPECT_IS(status.engine, pmu->engine);
	EXPECT_STREQ(is_direct() ? "direct" : "perf", shown(fd, "engine"));
	EXPECT_IS(status.flags, PERFMON_CTX_NO_MSG);
	EXPECT_IS(status.dialect, PERFMON_DIALECT_V28);
	EXPECT_IS(status.format, PERFMON_FORMAT_V20);
	EXPECT_IS(status.target, -1);
	EXPECT_IS(status.end, PERFMON_END_NONE);
	EXPECT_IS(status.nr_sets, 1);
}

TEST_F(status, says_why_it_does_not_count)
{
	int fd = context();

	EXPECT_TRUE(pm_status(fd).why & PERFMON_WHY_UNLOADED);
	EXPECT_STREQ("unloaded", shown(fd, "state"));
	load_and_start(fd, SELF);
	EXPECT_IS(pm_status(fd).target, gettid());
	EXPECT_STREQ("loaded", shown(fd, "state"));
	EXPECT_WHY(fd, PERFMON_WHY_NO_EVENT, "no-event");
	must(program(fd, 0, 1));
	EXPECT_IS(pm_status(fd).why, 0);
	must(pm_stop(fd));
	EXPECT_WHY(fd, PERFMON_WHY_STOPPED, "stopped");

	sample_every(fd, 1, .flags = PERFMON_PMD_NOTIFY);
	must(pm_start(fd));
	work(2);
	EXPECT_STREQ("masked", shown(fd, "state"));
	EXPECT_WHY(fd, PERFMON_WHY_MASKED, "masked");
	must(pm_unload(fd));
	EXPECT_IS(pm_status(fd).end, PERFMON_END_UNLOAD);
	EXPECT_IS(pm_status(fd).target, -1);
}

TEST_F(status, counter_with_no_event_is_flagged)
{
	int fd = counting();

	must(write_pmd(fd, .num = THIRD));
	must(pm_load(fd, SELF, 0));
	measure(fd, 3);
	EXPECT_IS(pm_reading(fd, 0, THIRD).flags, PERFMON_READ_NO_EVENT);
}

#define EXPECT_SHOWN(member) EXPECT_IS(strtoull(shown(fd, #member), NULL, 0), status.member)

TEST_F(status, fdinfo_shows_the_same)
{
	int fd = counting(.format = PERFMON_FORMAT_RING, .buffer_size = 2048);
	struct perfmon_status status;

	sample_every(fd, 1);
	must(pm_load(fd, SELF, 0));
	measure(fd, 50);
	status = pm_status(fd);
	EXPECT_GT(status.lost, 0);
	EXPECT_SHOWN(target);
	EXPECT_SHOWN(nr_sets);
	EXPECT_SHOWN(overflows);
	EXPECT_SHOWN(samples);
	EXPECT_SHOWN(lost);
	EXPECT_SHOWN(notifications);
	EXPECT_SHOWN(active_ns);
	EXPECT_SHOWN(buffer_size);
	EXPECT_SHOWN(map_size);
	EXPECT_SHOWN(capacity);
	EXPECT_STREQ("0", shown(fd, "skipped"));
	EXPECT_STREQ("0", shown(fd, "throttles"));
	EXPECT_STREQ("0", shown(fd, "merged"));
	EXPECT_STREQ("0", shown(fd, "uncounted_ns"));
	EXPECT_STREQ("(missing)", shown(pm_open(), "overflows"));
}

PMU_FIXTURE_RESTORING(trace, true, must(write_file(TRACING "events/perfmon/enable", "0")));

static int occurrences(const char *text, const char *word)
{
	int count = 0;

	while ((text = strstr(text, word))) {
		text++;
		count++;
	}
	return count;
}

TEST_F(trace, records_each_step)
{
	int fd = counting();
	const char *trace;

	must(pm_create_set(fd, 1, 0, 0));
	sample_every(fd, 1, .flags = PERFMON_PMD_NOTIFY);
	close(open(TRACING "trace", O_WRONLY | O_TRUNC));
	must(write_file(TRACING "events/perfmon/enable", "1"));

	load_and_start(fd, SELF);
	for (int round = 0; round < 3; round++) {
		work(2);
		must(pm_restart(fd));
	}
	must(pm_start_set(fd, 1));
	must(pm_unload(fd));

	trace = read_file(TRACING "trace");
	EXPECT_IS(occurrences(trace, " perfmon_load: "), 1);
	EXPECT_IS(occurrences(trace, " perfmon_overflow: "), 3);
	EXPECT_IS(occurrences(trace, " perfmon_restart: "), 3);
	EXPECT_IS(occurrences(trace, " perfmon_set_switch: "), 1);
	EXPECT_IS(occurrences(trace, " perfmon_unload: "), 1);
}

TEST_HARNESS_MAIN
