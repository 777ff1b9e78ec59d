// SPDX-License-Identifier: GPL-2.0
/* libperfmon on a process, and beside other contexts */
#include <sys/ioctl.h>
#include <sys/stat.h>

#include "test.h"

#define MAX_SHARERS	32
/* That a thread or a process takes to start, settle and end, at most */
#define STARTUP_FAULTS	(600 + 30 * STRAY_FAULTS)

TEST(handles_on_one_thread_each_count_exactly)
{
	struct perfmon *pms[MAX_SHARERS];
	uint64_t count;

	for (int i = 0; i < MAX_SHARERS; i++) {
		pms[i] = perfmon_open("faults", NULL);
		ASSERT_OPEN(pms[i]);
	}
	EXPECT_EQ(NULL, perfmon_open_like(pms[0], NULL));
	EXPECT_EQ(EBUSY, errno);
	EXPECT_SAYS("is monitoring this thread already");

	settle();
	for (int i = 0; i < MAX_SHARERS; i++) {
		perfmon_start(pms[i]);
		touch_pages(10);
	}
	for (int i = 0; i < MAX_SHARERS; i++)
		perfmon_stop(pms[i]);
	for (int i = 0; i < MAX_SHARERS; i++) {
		ASSERT_OK(perfmon_read(pms[i], &count, 1));
		EXPECT_FAULTS(10 * (MAX_SHARERS - i), count);
		perfmon_close(pms[i]);
	}
}

static bool is_loaded(int fd)
{
	struct perfmon_status status = {};
	struct perfmon_call call = { .args = (unsigned long)&status, .count = 1 };

	return !ioctl(fd, PERFMON_IOC_STATUS, &call) && status.state != PERFMON_STATE_UNLOADED;
}

/* A copy of the descriptor keeps the context alive, as a forked child's does. */
TEST(the_openers_close_unloads_and_a_childs_does_not)
{
	for (uint32_t flags = 0; flags <= PERFMON_OPEN_PROCESS; flags += PERFMON_OPEN_PROCESS) {
		struct perfmon *pm = perfmon_open("faults", WITH(.flags = flags));
		int copy, status;

		ASSERT_OPEN(pm);
		copy = dup(perfmon_fd(pm));
		if (!fork()) {
			perfmon_close(pm);
			_exit(0);
		}
		wait(&status);
		EXPECT_TRUE(is_loaded(copy));
		perfmon_close(pm);
		EXPECT_FALSE(is_loaded(copy));
	}
}

static void *fault(void *pages)
{
	settle();
	touch_pages((unsigned long)pages);
	return NULL;
}

static pid_t fault_in_a_child(void)
{
	pid_t child = fork();
	pthread_t thread;

	if (child)
		return waitpid(child, NULL, 0);
	pthread_create(&thread, NULL, fault, (void *)20000);
	pthread_join(thread, NULL);
	fault((void *)10000);
	_exit(0);
}

struct family {
	uint32_t pid;
	uint64_t first_thread, other_threads, process, all_threads;
	unsigned int gone, records[PERFMON_RECORD_EXIT + 1];
};

static void see_member(const struct perfmon_member *member, void *data)
{
	struct family *family = data;
	uint64_t count = member->counts[0].value;

	family->all_threads += member->tid ? count : 0;
	family->gone += !!(member->flags & PERFMON_MEMBER_GONE);
	if (member->pid != family->pid)
		return;
	if (member->flags & PERFMON_MEMBER_PROCESS)
		family->process = count;
	else if (member->tid == member->pid)
		family->first_thread = count;
	else
		family->other_threads += count;
}

TEST(members_are_counted_after_they_have_gone)
{
	struct perfmon *pm = perfmon_open("faults", WITH(.flags = PERFMON_OPEN_CHILDREN |
							  PERFMON_OPEN_MEMBERS | PERFMON_OPEN_START));
	struct family family = {}, later = {};
	uint64_t whole;

	ASSERT_OPEN(pm);
	family.pid = later.pid = fault_in_a_child();
	perfmon_stop(pm);
	ASSERT_OK(perfmon_read(pm, &whole, 1));
	ASSERT_OK(perfmon_read_members(pm, see_member, &family));
	EXPECT_BETWEEN(10000, family.first_thread, 10000 + STARTUP_FAULTS);
	EXPECT_BETWEEN(20000, family.other_threads, 20000 + STARTUP_FAULTS);
	EXPECT_EQ(family.first_thread + family.other_threads, family.process);
	EXPECT_EQ(whole, family.all_threads);
	EXPECT_EQ(3, family.gone);

	ASSERT_OK(perfmon_read_members(pm, see_member, &later));
	EXPECT_EQ(0, later.gone + later.process);
	perfmon_close(pm);
}

static void see_task(const struct perfmon_ring_task *record, void *data)
{
	struct family *family = data;

	family->records[record->record.type] += record->pid == family->pid;
}

static struct perfmon_mapped_file *program;
static unsigned int in_program;

static void see_sample(const struct perfmon_sample *sample, void *unused)
{
	if (!is_oracle_ip(sample->ip) || !sample->mapping || strncmp(sample->name, "library-test", 12))
		return;
	program = program ?: sample->mapping->file;
	in_program += sample->mapping->file == program;
}

TEST(samples_name_their_thread_and_their_file)
{
	struct perfmon *pm = perfmon_open("faults", WITH(.period = 1000, .flags = PERFMON_OPEN_CHILDREN |
							  PERFMON_OPEN_MAPPINGS | PERFMON_OPEN_TASKS));
	struct stat own, opened = {};
	struct family family = {};

	ASSERT_OPEN(pm);
	pin(0, 0);
	perfmon_on_task(pm, see_task, &family);
	perfmon_start(pm);
	family.pid = fault_in_a_child();
	perfmon_stop(pm);
	ASSERT_GT(perfmon_drain(pm, see_sample, NULL), 0);
	EXPECT_BETWEEN(29, in_program, 31);
	EXPECT_EQ(2, family.records[PERFMON_RECORD_FORK]);
	EXPECT_EQ(2, family.records[PERFMON_RECORD_EXIT]);

	ASSERT_NE(NULL, program);
	stat("/proc/self/exe", &own);
	fstat(perfmon_open_mapped_file(pm, program, family.pid), &opened);
	EXPECT_EQ(own.st_ino, opened.st_ino);
	EXPECT_STREQ("/usr/local/bin/library-test-scopes", program->path);
	perfmon_close(pm);
}

TEST_HARNESS_MAIN
