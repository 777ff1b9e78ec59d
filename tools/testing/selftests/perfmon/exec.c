// SPDX-License-Identifier: GPL-2.0
/*
 * Contexts across exec. A worker runs this same program again and carries on as
 * a worker; the program is not relocated, so addresses keep their meaning.
 */
#include <linux/capability.h>
#include <pthread.h>
#include <semaphore.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/xattr.h>

#include "test.h"

#define COPY	"/tmp/perfmon-selftest-copy"

PMU_FIXTURE_RESTORING(exec, true, unlink(COPY));

static void __attribute__((constructor(101))) carry_on_as_worker(void)
{
	if (getenv("PERFMON_WORKER")) {
		settle();
		worker_resume();
	}
}

static long execute(long path)
{
	execle((char *)path, "worker", NULL, (char *[]){ "PERFMON_WORKER=1", NULL });
	give_up(__FILE__, __LINE__, (char *)path);
}

static long adopt_model(long model)
{
	pmu = (const struct pmu *)model;
	return 0;
}

static void worker_exec(struct worker worker, const char *path)
{
	worker_call(worker, execute, (long)path);
	worker_call(worker, adopt_model, (long)pmu);
}

static void copy_self(mode_t mode)
{
	int from = open("/proc/self/exe", O_RDONLY), to = creat(COPY, 0700);

	while (sendfile(to, from, NULL, 1 << 20) > 0)
		;
	must(fchmod(to, mode));
	close(from);
	close(to);
}

TEST_F(exec, counting_starts_there)
{
	struct worker other = worker_spawn();
	int fd = counting();
	__u64 start_up;

	must(pm_load(fd, other.pid, PERFMON_LOAD_START_ON_EXEC));
	worker_call(other, work, 20);
	EXPECT_IS(pm_value(fd, FIRST), 0);
	EXPECT_TRUE(pm_status(fd).why & PERFMON_WHY_BEFORE_EXEC);

	worker_exec(other, "/proc/self/exe");
	start_up = pm_value(fd, FIRST);
	EXPECT_GT(start_up, 0);
	worker_call(other, work, 30);
	EXPECT_WORK(pm_value(fd, FIRST) - start_up, 30);

	/* Only the first exec starts it. */
	must(pm_stop(fd));
	worker_exec(other, "/proc/self/exe");
	EXPECT_IS(pm_status(fd).why, PERFMON_WHY_STOPPED);
}

TEST_F(exec, context_survives)
{
	struct worker other;
	__u64 before;
	int fd;

	become(UID_MEMBER, 0);
	other = worker_spawn();
	fd = counting();
	load_and_start(fd, other.pid);
	worker_exec(other, "/proc/self/exe");
	before = pm_value(fd, FIRST);
	worker_call(other, work, 30);
	EXPECT_WORK(pm_value(fd, FIRST) - before, 30);
	EXPECT_FALSE(pm_poll(fd, 0));
}

static volatile pid_t second_thread;
static sem_t cue;

static void *exec_on_cue(void *unused)
{
	second_thread = gettid();
	sem_wait(&cue);
	execute((long)"/proc/self/exe");
	return NULL;
}

static long start_second_thread(long unused)
{
	pthread_t thread;

	must(sem_init(&cue, 0, 0));
	require(!pthread_create(&thread, NULL, exec_on_cue, NULL));
	require(eventually(second_thread));
	return second_thread;
}

static long give_cue(long unused)
{
	must(sem_post(&cue));
	return pause();
}

TEST_F(exec, second_thread_takes_its_context_and_the_leaders_id)
{
	struct worker other = worker_spawn();
	int leader = counting(), fd = counting();

	load_and_start(fd, worker_call(other, start_second_thread, 0));
	load_and_start(leader, other.pid);
	worker_call(other, give_cue, 0);
	worker_call(other, adopt_model, (long)pmu);

	EXPECT_IS(pm_status(leader).end, PERFMON_END_EXIT);
	EXPECT_IS(pm_status(fd).target, other.pid);
	sample_every(fd, 3, .flags = PERFMON_PMD_NOTIFY);
	worker_call(other, work, 4);
	ASSERT_TRUE(pm_poll(fd, PATIENCE_MS));
	EXPECT_IS(pm_message(fd).tid, other.pid);
}

static long sample_self(long units)
{
	int fd = counting(.format = PERFMON_FORMAT_V20, .buffer_size = 4096);

	sample_every(fd, units, .flags = PERFMON_PMD_NOTIFY);
	pm_map(fd);
	pm_signal_me(fd, SIGIO);
	load_and_start(fd, SELF);
	return pm_status(fd).capacity;
}

TEST_F(exec, close_on_exec_spares_the_new_program_sigio)
{
	struct worker other = worker_spawn();
	long capacity = worker_call(other, sample_self, 3);

	worker_exec(other, "/proc/self/exe");
	EXPECT_TRUE(eventually(!loaded_contexts()));
	worker_call(other, work, 4 * capacity);
	EXPECT_IS(worker_exit(other), 0);
}

static volatile int signals;

static void restart(int signal, siginfo_t *info, void *context)
{
	signals++;
	pm_restart(info->si_fd);
}

/* Any exec takes longer than this period, so the counter overflows in the middle of it. */
static int time_self_by_signal(void)
{
	const __u64 period_ns = 50000;
	int fd = context();

	must(pmu_program(pmu, fd, (struct pmu_request){ EVENT_TIME, 1 }));
	must(write_pmd(fd, .num = FIRST, .value = -period_ns, .long_reset = -period_ns,
		       .flags = PERFMON_PMD_NOTIFY));
	on_signal(SIGIO, restart);
	pm_signal_me(fd, SIGIO);
	load_and_start(fd, SELF);
	return fd;
}

/* Where only user-level cycles count, the delay brings the overflow just before the call. */
static long time_self_and_exec(long delay)
{
	time_self_by_signal();
	for (volatile long i = 0; i < delay; i++)
		;
	return execute((long)"/proc/self/exe");
}

TEST_F(exec, overflow_during_exec_spares_the_new_program)
{
	for (int round = 0; round < 10; round++) {
		struct worker other = worker_spawn();

		worker_call(other, time_self_and_exec, round * 997);
		EXPECT_IS(worker_exit(other), 0);
	}
}

TEST_F(exec, failed_exec_loses_no_signal)
{
	int fd;

	copy_self(0755);
	must(truncate(COPY, 3));
	fd = time_self_by_signal();
	for (int try = 0; try < 100; try++) {
		execl(COPY, "broken", NULL);
		spin(10000);
	}
	must(pm_stop(fd));
	EXPECT_TRUE(eventually(pm_status(fd).notifications == (__u64)signals));
	EXPECT_GE(signals, 10);
}

static long become_member(long unused)
{
	become(UID_MEMBER, 0);
	return 0;
}

static long keep_descriptor_and_exec(long unused)
{
	int fd = counting();

	must(fcntl(fd, F_SETFD, 0));
	pm_signal_me(fd, SIGIO);
	load_and_start(fd, SELF);
	return execute((long)COPY);
}

TEST_F(exec, end_message_spares_a_set_uid_program)
{
	struct worker other = worker_spawn();

	copy_self(04755);
	worker_call(other, become_member, 0);
	worker_call(other, keep_descriptor_and_exec, 0);
	EXPECT_TRUE(eventually(!loaded_contexts()));
	EXPECT_IS(worker_exit(other), 0);
}

static void check_detached(struct __test_metadata *_metadata, __u32 load_flags, bool as_root)
{
	struct worker other = worker_spawn();
	struct perfmon_msg msg;
	int fd = counting();
	__u64 at_exec;

	worker_call(other, become_member, 0);
	if (!as_root)
		become(UID_MEMBER, 0);
	must(pm_load(fd, other.pid, load_flags));
	worker_exec(other, COPY);

	EXPECT_IS(pm_status(fd).state, PERFMON_STATE_UNLOADED);
	EXPECT_IS(pm_status(fd).end, PERFMON_END_EXEC);
	ASSERT_TRUE(pm_poll(fd, 0));
	msg = pm_message(fd);
	EXPECT_IS(msg.type, PERFMON_MSG_END);
	EXPECT_IS(msg.end, PERFMON_END_EXEC);

	/* Not one event of the new program */
	at_exec = pm_value(fd, FIRST);
	if (is_exact() || load_flags == PERFMON_LOAD_START_ON_EXEC)
		EXPECT_IS(at_exec, 0);
	worker_call(other, work, 10);
	EXPECT_IS(pm_value(fd, FIRST), at_exec);
	if (!as_root)
		EXPECT_REFUSED(pm_load(fd, other.pid, 0), THREAD_ACCESS);
	worker_exit(other);
}

TEST_F(exec, set_uid_detaches)
{
	copy_self(04755);
	check_detached(_metadata, PERFMON_LOAD_START, false);
}

TEST_F(exec, set_uid_detaches_root_too)
{
	copy_self(04755);
	check_detached(_metadata, PERFMON_LOAD_START, true);
}

TEST_F(exec, set_uid_never_starts)
{
	copy_self(04755);
	check_detached(_metadata, PERFMON_LOAD_START_ON_EXEC, false);
}

TEST_F(exec, set_gid_detaches)
{
	copy_self(02755);
	check_detached(_metadata, PERFMON_LOAD_START, false);
}

TEST_F(exec, file_capability_detaches)
{
	struct vfs_cap_data capabilities = {
		.magic_etc = htole32(VFS_CAP_REVISION_2 | VFS_CAP_FLAGS_EFFECTIVE),
		.data[0].permitted = htole32(1 << CAP_NET_RAW),
	};

	copy_self(0755);
	must(setxattr(COPY, "security.capability", &capabilities, XATTR_CAPS_SZ_2, 0));
	check_detached(_metadata, PERFMON_LOAD_START, false);
}

TEST_F(exec, unreadable_program_detaches)
{
	copy_self(0711);
	check_detached(_metadata, PERFMON_LOAD_START, false);
}

/* Whether a load comes before, during or after the exec, it must not outlast it. */
TEST_F(exec, load_cannot_race_set_uid)
{
	int fd;

	copy_self(04755);
	become(UID_MEMBER, 0);
	fd = counting();
	for (int round = 0; round < 8; round++) {
		struct worker other = worker_spawn();

		pin(other.pid, round % 2);
		worker_begin(other, execute, (long)COPY);
		while (!worker_is_done(other)) {
			must(pm_unload(fd));
			if (pm_load(fd, other.pid, PERFMON_LOAD_START))
				break;
			usleep(20 * round);
			if (pm_status(fd).state == PERFMON_STATE_UNLOADED)
				break;
		}
		worker_result(other);
		EXPECT_IS(pm_status(fd).state, PERFMON_STATE_UNLOADED);
		EXPECT_REFUSED(pm_load(fd, other.pid, 0), THREAD_ACCESS);
		worker_exit(other);
	}
}

TEST_HARNESS_MAIN
