// SPDX-License-Identifier: GPL-2.0
/* /sys/kernel/perfmon, and the ioctls that describe a model */
#include <regex.h>
#include <sys/stat.h>

#include "test.h"

#define RATE	PERFMON_SYSFS "max_interrupt_rate"

static struct perfmon_features features_of(const char *model)
{
	struct perfmon_features features = {};
	int fd = pm_open();

	snprintf(features.model, sizeof(features.model), "%s", model);
	must(pm_call(fd, PERFMON_IOC_FEATURES, &features, 1));
	close(fd);
	return features;
}

TEST(files_that_old_programs_read)
{
	EXPECT_STREQ("2.82\n", read_file(PERFMON_SYSFS "version"));
	EXPECT_IS(read_number(PERFMON_SYSFS "syscall"), PERFMON_SYSCALL_BASE);
	EXPECT_GE(read_number(PERFMON_SYSFS "arg_mem_max"), 4096);
	EXPECT_STREQ("18446744073709551615\n", read_file(PERFMON_SYSFS "smpl_buffer_mem_max"));
	EXPECT_STREQ("1.0\n", read_file(PERFMON_SYSFS "formats/default/version"));
	EXPECT_STREQ("1.0\n", read_file(PERFMON_SYSFS "formats/ring/version"));
	EXPECT_GT(strlen(read_file(PERFMON_SYSFS "pmu_desc/model")), 1);
}

TEST(no_debug_switch_and_no_way_to_lift_masks)
{
	EXPECT_IS(access(PERFMON_SYSFS "debug", F_OK), -1);
	EXPECT_IS(access(PERFMON_SYSFS "mode", F_OK), -1);
	EXPECT_IS(access("/proc/sys/kernel/perfmon", F_OK), -1);
}

PMU_FIXTURE(proc, is_direct() && !access("/proc/perfmon", F_OK));

TEST_F(proc, prints_no_kernel_pointer)
{
	regex_t pointer;

	/* Sixteen digits that start as a kernel address does, and are not a mask of ones */
	require(!regcomp(&pointer, "ffff([0-9a-e][0-9a-f]{11}|ffff[0-9a-e][0-9a-f]{7})",
			 REG_EXTENDED | REG_NOSUB));
	load_and_start(counting(), SELF);
	EXPECT_IS(regexec(&pointer, read_file("/proc/perfmon"), 0, NULL, 0), REG_NOMATCH);
	regfree(&pointer);
}

TEST(settings_refuse_bad_input_and_users)
{
	static const char *const names[] = {
		"smpl_buffer_mem_max", "sys_group", "max_interrupt_rate", "max_user_events",
	};
	static const char *const bad[] = { "many", "12 13", "-7", "99999999999999999999999" };

	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		char path[64], *before;
		struct stat file;

		snprintf(path, sizeof(path), PERFMON_SYSFS "%s", names[i]);
		before = strdupa(read_file(path));
		for (size_t j = 0; j < ARRAY_SIZE(bad); j++)
			EXPECT_LT(write_file(path, "%s", bad[j]), 0);
		EXPECT_STREQ(before, read_file(path));
		EXPECT_OK(write_file(path, "%s", before));
		must(stat(path, &file));
		EXPECT_IS(file.st_mode & 0777, 0644);
	}
}

TEST(models_lists_the_default_first)
{
	char *list = strdupa(read_file(PERFMON_SYSFS "models")), *line;
	struct perfmon_features standard = features_of("");

	EXPECT_EQ(0, strncmp(list, standard.model, strlen(standard.model)));
	EXPECT_NE(NULL, strstr(list, "generic perf\n"));
	while ((line = strsep(&list, "\n")) && *line) {
		const char *name = strsep(&line, " ");

		EXPECT_STREQ(features_of(name).engine == PERFMON_ENGINE_PERF ? "perf" : "direct",
			     line ?: "");
	}
}

static const char *register_file(int kind, int num, const char *name)
{
	static char path[96];

	snprintf(path, sizeof(path), PERFMON_SYSFS "pmu_desc/%s%d/%s",
		 kind == PERFMON_REG_PMC ? "pmc" : "pmd", num, name);
	return path;
}

TEST(pmu_desc_agrees_with_reg_info)
{
	int fd = pm_create(&(struct perfmon_create){});
	struct perfmon_features features = pm_features(fd);

	for (int i = 0; i < 2 * PERFMON_MAX_REGS; i++) {
		struct perfmon_reg_info info = { .num = i / 2, .kind = i % 2 };
		bool is_pmc = info.kind == PERFMON_REG_PMC;
		char name[PERFMON_NAME_SIZE + 1];

		if (!((is_pmc ? features.pmcs : features.pmds) & REG(info.num))) {
			EXPECT_IS(access(register_file(info.kind, info.num, ""), F_OK), -1);
			continue;
		}
		EXPECT_OK(pm_call(fd, PERFMON_IOC_REG_INFO, &info, 1));
		snprintf(name, sizeof(name), "%s\n", info.name);
		EXPECT_STREQ(name, read_file(register_file(info.kind, info.num, "name")));
		EXPECT_IS(read_number(register_file(info.kind, info.num, "dfl_val")), info.initial);
		EXPECT_IS(read_number(register_file(info.kind, info.num, "width")), info.width);
		EXPECT_EQ(0, strncmp(read_file(register_file(info.kind, info.num, "addr")), "0x", 2));
		if (is_pmc)
			EXPECT_IS(read_number(register_file(info.kind, info.num, "rsvd_msk")),
				  ~info.writable);
	}
}

PMU_FIXTURE_RESTORING(model, true, must(write_file(RATE, "100000")));

TEST_F(model, features)
{
	struct perfmon_features features = pm_features(context());
	char shouted[PERFMON_NAME_SIZE];

	EXPECT_IS(features.abi_version, PERFMON_ABI_VERSION);
	EXPECT_IS(features.engine, pmu->engine);
	EXPECT_RANGE(features.counter_width, 31, 64);
	EXPECT_IS(features.counters & ~features.pmds, 0);
	EXPECT_IS(~features.counters & (REG(FIRST) | REG(SECOND) | REG(THIRD)), 0);
	EXPECT_TRUE(features.pmcs & REG(pmu->control_pmc));

	for (size_t i = 0; i < sizeof(shouted); i++)
		shouted[i] = toupper(features.model[i]);
	EXPECT_STREQ(features.model, strdupa(features_of(shouted).model));
}

TEST_F(model, sessions_are_counted)
{
	int thread = counting(), cpu = counting(.flags = PERFMON_CTX_SYSTEM_WIDE);

	EXPECT_IS(loaded_contexts(), 0);
	must(pm_load(thread, SELF, 0));
	EXPECT_STREQ("1\n", read_file(PERFMON_SYSFS "task_sessions_count"));
	EXPECT_STREQ("0\n", read_file(PERFMON_SYSFS "sys_sessions_count"));
	must(pm_load(cpu, 1, 0));
	must(pm_unload(thread));
	EXPECT_STREQ("0\n", read_file(PERFMON_SYSFS "task_sessions_count"));
	EXPECT_STREQ("1\n", read_file(PERFMON_SYSFS "sys_sessions_count"));
}

TEST_F(model, interrupt_rate_is_heeded)
{
	int fd = context(.format = PERFMON_FORMAT_RING, .buffer_size = 1 << 18);
	struct perfmon_status before, after;
	__u64 elapsed;

	must(write_file(RATE, "1000"));
	must(pmu_program(pmu, fd, (struct pmu_request){
		EVENT_TIME, 1, LEVEL_USER | LEVEL_KERNEL }));
	must(write_pmd(fd, .num = FIRST, .value = -100000, .short_reset = -100000));
	load_and_start(fd, SELF);
	before = pm_status(fd);
	elapsed = -clock_ns(CLOCK_MONOTONIC);
	burn(200 * MSEC);
	must(pm_stop(fd));
	elapsed += clock_ns(CLOCK_MONOTONIC);
	after = pm_status(fd);
	EXPECT_RANGE(after.samples - before.samples, 1, elapsed / MSEC * 3 / 2);
	EXPECT_GT(after.throttles, before.throttles);
	EXPECT_NEAR(after.overflows, after.active_ns / 100000, 0.1);
}

TEST_HARNESS_MAIN
