// SPDX-License-Identifier: GPL-2.0
/*
 * A monitor, its busy target and the target's CPU go away in every order. rmmod
 * is tried after each step, so it follows the last reference as closely as it can.
 */
#include <sys/syscall.h>

#include "lib/cgroup.h"
#include "stride.h"
#include "test.h"

#define TARGET_CPU	1
#define ONLINE		"/sys/devices/system/cpu/cpu1/online"
#define BUFFER_SIZE	4096
#define SHORT_NS	(MSEC / 5)

enum step { CLOSE, UNMAP, KILL_TARGET, KILL_MONITOR, OFFLINE, NR_STEPS };
enum scene { IN_FLIGHT, BLOCKED, SYSTEM_WIDE, TREE, BLOCKED_TREE, IN_CGROUP };

#define RECORDS		(PERFMON_CTX_MAPPINGS | PERFMON_CTX_TASKS)
#define DONE(step)	(1U << (step))

static const char * const step_names[] = { "close", "munmap", "exit", "death", "offline" };

static const __u32 scene_flags[] = {
	[BLOCKED]	= PERFMON_CTX_BLOCK,
	[SYSTEM_WIDE]	= PERFMON_CTX_SYSTEM_WIDE,
	[TREE]		= PERFMON_CTX_TREE | RECORDS,
	[BLOCKED_TREE]	= PERFMON_CTX_TREE | RECORDS | PERFMON_CTX_BLOCK,
	[IN_CGROUP]	= PERFMON_CTX_CGROUP | RECORDS,
};

static enum scene scene;
static struct worker monitor, target;

static volatile struct {
	unsigned long progress;
	bool may_rest;		/* an emulator would crawl through rmmod beside it */
} *board;

/* The monitor's */
static int fd;
static const void *map;
static size_t map_size;

static bool module_is_loaded(void)
{
	return !access(PERFMON_SYSFS, F_OK);
}

static bool remove_module(void)
{
	return !syscall(SYS_delete_module, "perfmon", O_NONBLOCK);
}

static void restore(void)
{
	must(write_file(ONLINE, "1"));
	if (module_is_loaded())
		require(eventually(remove_module()));
	require(eventually(cgroup_remove(CGROUP)));
	require(!system("load-perfmon"));
}

PMU_FIXTURE_RESTORING(teardown, true, restore());

static long work_for_ever(long unused)
{
	for (;; board->progress++) {
		if (board->may_rest)
			usleep(10000);
		touch_pages(1);
		spin(SHORT_NS / 4);
	}
	return 0;
}

/* Two sets take turns, so that timers and deferred switches are under way too. */
static long start_monitoring(long unused)
{
	__u64 periods[] = { is_exact() ? 1 : SHORT_NS, SHORT_NS };

	fd = context(.flags = scene_flags[scene], .format = PERFMON_FORMAT_RING,
		     .buffer_size = BUFFER_SIZE);
	map = pm_map(fd);
	map_size = pm_status(fd).map_size;
	for (__u16 set = 0; set < 2; set++) {
		must(pm_create_set(fd, set, PERFMON_SET_SWITCH_TIME, 5 * SHORT_NS));
		must(pmu_program(pmu, fd, (struct pmu_request){ set ? EVENT_TIME : pmu->event, 1,
								LEVEL_USER, set }));
		must(write_pmd(fd, .num = FIRST, .set = set, .value = -periods[set],
			       .short_reset = -periods[set]));
	}
	if (scene_flags[scene] & PERFMON_CTX_TREE)
		must(pm_load(fd, target.pid, PERFMON_LOAD_START | PERFMON_LOAD_CHILDREN | PERFMON_LOAD_TALLY));
	else if (scene == IN_CGROUP)
		load_and_start(fd, cgroup_open(CGROUP));
	else
		load_and_start(fd, scene == SYSTEM_WIDE ? TARGET_CPU : target.pid);
	if (scene == BLOCKED)
		return eventually(pm_status(fd).state == PERFMON_STATE_MASKED);
	if (scene == BLOCKED_TREE)
		return eventually(pm_status(fd).samples && process_state(target.pid) == 'S');
	return eventually(pm_status(fd).samples);
}

static long close_context(long unused)
{
	return close(fd);
}

static long unmap_buffer(long unused)
{
	return munmap((void *)map, map_size);
}

static long what_ended_it(long unused)
{
	struct perfmon_status status = pm_status(fd);

	require(status.samples + status.lost == status.overflows);
	return status.end;
}

static void take(enum step step)
{
	if (step == CLOSE)
		must(worker_call(monitor, close_context, 0));
	else if (step == UNMAP)
		must(worker_call(monitor, unmap_buffer, 0));
	else if (step == OFFLINE)
		must(write_file(ONLINE, "0"));
	else
		require(worker_kill(step == KILL_TARGET ? target : monitor) == 128 + SIGKILL);
}

static void check(struct __test_metadata *_metadata, unsigned int done)
{
	bool held = !(done & DONE(KILL_MONITOR)) && (~done & (DONE(CLOSE) | DONE(UNMAP)));
	bool ended = scene != IN_CGROUP && done & DONE(scene == SYSTEM_WIDE ? OFFLINE : KILL_TARGET);
	int end = scene == SYSTEM_WIDE ? PERFMON_END_CPU_OFFLINE : PERFMON_END_EXIT;
	unsigned long before;

	if (held) {
		EXPECT_FALSE(remove_module());
		EXPECT_IS(loaded_contexts(), !ended);
		if (!(done & DONE(CLOSE)))
			EXPECT_IS(worker_call(monitor, what_ended_it, 0), ended ? end : 0);
	} else if (module_is_loaded()) {
		EXPECT_IS(read_number(PERFMON_SYSFS "smpl_buffer_mem_cur"), 0);
		board->may_rest = true;
		EXPECT_TRUE(eventually(remove_module()));
	}

	before = board->progress;
	if (!(done & DONE(KILL_TARGET)) && !(held && scene_flags[scene] & PERFMON_CTX_BLOCK))
		EXPECT_TRUE(eventually(board->progress != before));
}

static void tear_down(struct __test_metadata *_metadata, const enum step *order, int length)
{
	int module = open("/lib/modules/perfmon.ko", O_RDONLY);
	unsigned int done = 0;

	board->may_rest = false;
	target = worker_spawn();
	monitor = worker_spawn();
	pin(target.pid, TARGET_CPU);
	close(cgroup_open(CGROUP));
	cgroup_move(CGROUP, target.pid);
	worker_begin(target, work_for_ever, 0);
	require(worker_call(monitor, start_monitoring, 0));

	for (int i = 0; i < length; i++) {
		take(order[i]);
		done |= DONE(order[i]);
		check(_metadata, done);
		if (!__test_passed(_metadata)) {
			for (int j = 0; j <= i; j++)
				TH_LOG("after %s", step_names[order[j]]);
			abort();
		}
	}

	must(write_file(ONLINE, "1"));
	must(syscall(SYS_finit_module, module, "", 0));
	close(module);
}

/* Returns how many orders begin with the @length steps in @order. */
static unsigned int visit(struct __test_metadata *_metadata, enum step *order, int length,
			  unsigned int left, unsigned int earlier)
{
	unsigned int found = 0;

	if (!left) {
		if (earlier % stride() == scene % stride())
			tear_down(_metadata, order, length);
		return 1;
	}
	for (enum step step = 0; step < NR_STEPS; step++) {
		/* A monitor's death closes and unmaps. */
		unsigned int gone = DONE(step) | (step == KILL_MONITOR) * (DONE(CLOSE) | DONE(UNMAP));

		if (!(left & DONE(step)))
			continue;
		order[length] = step;
		found += visit(_metadata, order, length + 1, left & ~gone, earlier + found);
	}
	return found;
}

static void in_every_order(struct __test_metadata *_metadata, enum scene wanted)
{
	enum step order[NR_STEPS];

	scene = wanted;
	board = mmap(NULL, sizeof(*board), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	require(board != MAP_FAILED);
	EXPECT_IS(visit(_metadata, order, 0, DONE(NR_STEPS) - 1, 0), 70);
}

#undef TEST_TIMEOUT_DEFAULT
#define TEST_TIMEOUT_DEFAULT	3600

TEST_F(teardown, with_overflows_in_flight)
{
	in_every_order(_metadata, IN_FLIGHT);
}

TEST_F(teardown, with_the_thread_blocked)
{
	in_every_order(_metadata, BLOCKED);
}

TEST_F(teardown, system_wide)
{
	in_every_order(_metadata, SYSTEM_WIDE);
}

TEST_F(teardown, of_a_tree)
{
	in_every_order(_metadata, TREE);
}

TEST_F(teardown, of_a_tree_that_is_blocked)
{
	in_every_order(_metadata, BLOCKED_TREE);
}

TEST_F(teardown, of_a_cgroup)
{
	in_every_order(_metadata, IN_CGROUP);
}

TEST_HARNESS_MAIN
