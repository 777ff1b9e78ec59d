// SPDX-License-Identifier: GPL-2.0
/*
 * What pfmon 3.9 needs of the system, used as it uses it. Its source is in no
 * current Debian release, so this program stands in for it. It counts cycles on
 * an AMD CPU, with or without a PMU. A cycle must be a nanosecond, as under -icount.
 */
#include <dirent.h>
#include <linux/capability.h>
#include <pthread.h>
#include <sched.h>
#include <stddef.h>
#include <sys/auxv.h>
#include <sys/epoll.h>
#include <sys/ptrace.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/user.h>

#include "burn.h"
#include "old.h"

#define SYSFS		"/sys/kernel/perfmon/"
#define USER_CYCLES	0x510076
#define PERIOD		(10 * MSEC)
#define SMALL_BUFFER	1024
#define WORK_MS		1000
#define TRACED_EVENTS	(PTRACE_O_TRACEEXEC | PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK | \
			 PTRACE_O_TRACECLONE)

/* Starting and ending a process add a little. */
#define EXPECT_WORK(ms, cycles) \
	EXPECT_BETWEEN((ms) * MSEC * 0.95, ((ms) + WORK_MS / 5) * MSEC, cycles)

struct session {
	int fd;
	pid_t target;
	const struct perfmon_v28_header *header;
	uint64_t samples, foreign_samples;
	int64_t cycles;
	int error;
};

/* With a buffer it samples, and without one it counts. The target must be stopped. */
static int begin(struct session *session, uint32_t flags, size_t buffer, int target)
{
	struct v28_format format = { .size = buffer };
	struct v28_pmc pmc = { { .value = USER_CYCLES } };
	struct v28_set_info info = {};
	struct v28_pmd pmd = {};
	int fd = pfm(V28_CREATE_CONTEXT, &(struct v28_context){ .flags = flags },
		     buffer ? "default" : NULL, &format, sizeof(format));

	*session = (struct session){ .fd = fd, .target = target };
	if (fd < 0 || fcntl(fd, F_SETFD, FD_CLOEXEC) || pfm(V28_GETINFO_EVTSETS, fd, &info, 1) ||
	    !(info.available.pmcs[0] & 1))
		return -1;
	if (buffer) {
		pmd = (struct v28_pmd){ { 0, 0, OLD_REG_NOTIFY, -PERIOD }, -PERIOD, -PERIOD };
		session->header = mmap(NULL, buffer, PROT_READ, MAP_PRIVATE, fd, 0);
	}
	if (session->header == MAP_FAILED)
		return -1;
	return pfm(V28_WRITE_PMCS, fd, &pmc, 1) ?: pfm(V28_WRITE_PMDS, fd, &pmd, 1) ?:
	       pfm(V28_LOAD_CONTEXT, fd, &(struct old_load){ .target = target });
}

static int start(const struct session *session)
{
	return pfm(V28_START, session->fd, NULL);
}

static int64_t cycles(const struct session *session)
{
	struct v28_pmd pmd = {};

	return pfm(V28_READ_PMDS, session->fd, &pmd, 1) ?: (int64_t)pmd.reg.value;
}

static void collect(struct session *session)
{
	const struct perfmon_linear_entry *entries = (const void *)(session->header + 1);

	for (uint64_t i = 0; i < session->header->count; i++) {
		session->samples++;
		session->foreign_samples += (pid_t)entries[i].tid != session->target;
	}
}

static void *work(void *ms)
{
	burn((long)ms);
	return NULL;
}

/* Each of a family's threads works for a time that tells it from the others. */
static int be_a_target(char *argv[])
{
	pthread_t thread;

	if (!strcmp(argv[1], "family")) {
		if (!fork())
			_exit(!!work((void *)(2L * WORK_MS)));
		wait(NULL);
		if (!vfork())
			_exit(execl(argv[0], argv[0], "three-times", NULL));
		wait(NULL);
		pthread_create(&thread, NULL, work, (void *)(4L * WORK_MS));
		pthread_join(thread, NULL);
	}
	burn(strcmp(argv[1], "three-times") ? WORK_MS : 3 * WORK_MS);
	return 0;
}

/* Returns it stopped at its exec. */
static pid_t spawn(const char *role)
{
	pid_t pid = fork();

	if (!pid) {
		ptrace(PTRACE_TRACEME, 0, NULL, NULL);
		_exit(execl("/proc/self/exe", "/proc/self/exe", role, NULL));
	}
	waitpid(pid, NULL, 0);
	return pid;
}

static bool file_has(const char *path, const char *start_of_line)
{
	FILE *file = fopen(path, "r");
	bool found = false;
	char line[4096];

	while (file && !found && fgets(line, sizeof(line), file))
		found = !strncmp(line, start_of_line, strlen(start_of_line));
	if (file)
		fclose(file);
	return found;
}

TEST(files)
{
	struct dirent **formats;
	int count = scandir(SYSFS "formats", &formats, NULL, alphasort), defaults = 0;

	/* It would be believed before sysfs. */
	EXPECT_FALSE(file_has("/proc/perfmon", ""));
	EXPECT_TRUE(file_has(SYSFS "version", "2.82\n"));
	EXPECT_TRUE(file_has(SYSFS "syscall", "9000\n"));
	EXPECT_TRUE(file_has(SYSFS "arg_mem_max", "4096\n"));
	EXPECT_TRUE(file_has(SYSFS "smpl_buffer_mem_max", ""));
	EXPECT_TRUE(file_has(SYSFS "smpl_buffer_mem_cur", "0\n"));
	EXPECT_TRUE(file_has(SYSFS "formats/default/version", "1.0\n"));
	EXPECT_TRUE(file_has(SYSFS "pmu_desc/model", "AMD64\n"));
	EXPECT_TRUE(file_has("/proc/cpuinfo", "processor"));
	EXPECT_TRUE(file_has("/proc/cpuinfo", "cpu MHz"));
	EXPECT_TRUE(file_has("/proc/kallsyms", ""));
	for (int i = 0; i < count; i++) {
		defaults += !strcmp(formats[i]->d_name, "default");
		free(formats[i]);
	}
	ASSERT_EQ(1, defaults);
	free(formats);
}

TEST(follows_fork_vfork_clone_and_exec)
{
	struct session sessions[4];
	int count = 0, ended = 0, execs = 0, status;
	pid_t pid = spawn("family");

	ASSERT_EQ(0, ptrace(PTRACE_SETOPTIONS, pid, NULL, (long)TRACED_EVENTS));
	status = W_STOPCODE(SIGTRAP);
	do {
		int i = 0;

		while (i < count && sessions[i].target != pid)
			i++;
		if (!WIFSTOPPED(status)) {
			/* The count is final by the time that the exit is reported. */
			ASSERT_GT(count, i);
			EXPECT_WORK((i + 1) * WORK_MS, cycles(&sessions[i]));
			ended++;
			continue;
		}
		if (i == count) {
			ASSERT_GT(4, count++);
			ASSERT_EQ(0, begin(&sessions[i], 0, 0, pid) ?: start(&sessions[i]));
		}
		execs += status >> 16 == PTRACE_EVENT_EXEC;
		ptrace(PTRACE_CONT, pid, NULL, NULL);
	} while ((pid = wait4(-1, &status, __WALL, NULL)) > 0);
	EXPECT_EQ(4, ended);
	EXPECT_EQ(1, execs);
}

TEST(attaches_to_a_running_process)
{
	struct session session;
	int go[2];
	pid_t pid;

	ASSERT_EQ(0, pipe(go));
	pid = fork();
	if (!pid)
		_exit(read(go[0], &pid, 1) != 1 || work((void *)WORK_MS));
	ASSERT_EQ(0, ptrace(PTRACE_ATTACH, pid, NULL, NULL));
	waitpid(pid, NULL, 0);
	ASSERT_EQ(0, begin(&session, 0, 0, pid) ?: start(&session));
	ASSERT_EQ(0, ptrace(PTRACE_DETACH, pid, NULL, NULL));
	ASSERT_EQ(1, write(go[1], "", 1));
	waitpid(pid, NULL, 0);
	EXPECT_WORK(WORK_MS, cycles(&session));
}

/* Not the tracer, yet it reads, restarts and closes. Results come only at the END message. */
static void *task_worker(void *arg)
{
	struct epoll_event event = { .events = EPOLLIN };
	int epoll = epoll_create1(EPOLL_CLOEXEC);
	struct session *session = arg;
	struct perfmon_v28_msg message;

	epoll_ctl(epoll, EPOLL_CTL_ADD, session->fd, &event);
	do {
		if (epoll_wait(epoll, &event, 1, PATIENCE_MS) != 1 ||
		    read(session->fd, &message, 64) != 64) {
			session->error = errno ?: ETIMEDOUT;
			return NULL;
		}
		collect(session);
	} while (message.type == PERFMON_MSG_OVERFLOW && !pfm(V28_RESTART, session->fd));

	session->cycles = cycles(session);
	session->error = message.type != PERFMON_MSG_END || close(session->fd);
	return NULL;
}

TEST(samples_a_task)
{
	pid_t pid = spawn("once");
	struct session session;
	pthread_t worker;

	ASSERT_EQ(0, begin(&session, OLD_CTX_BLOCK, SMALL_BUFFER, pid) ?: start(&session));
	pthread_create(&worker, NULL, task_worker, &session);
	ptrace(PTRACE_CONT, pid, NULL, NULL);
	waitpid(pid, NULL, 0);
	pthread_join(worker, NULL);

	EXPECT_EQ(0, session.error);
	EXPECT_WORK(WORK_MS, session.samples * PERIOD);
	EXPECT_EQ(0, session.foreign_samples);
	EXPECT_LE(4, session.header->overflows);
	EXPECT_BETWEEN(-PERIOD, -1, session.cycles);
}

/*
 * At each exec and dlopen, pfmon reads the entries that there are and restarts. Next
 * time it skips as many, unless the buffer has fewer by then.
 */
TEST(loses_no_sample_at_a_dlopen)
{
	uint64_t seen = 0, samples = 0;
	struct session session;

	ASSERT_EQ(0, begin(&session, 0, 8 * SMALL_BUFFER, gettid()) ?: start(&session));
	for (int dlopens = 0; dlopens < 2; dlopens++) {
		uint64_t count;

		burn(dlopens ? WORK_MS * 6 / 10 : WORK_MS * 4 / 10);
		count = session.header->count;
		samples += seen <= count ? count - seen : count;
		seen = count;
		pfm(V28_RESTART, session.fd);
	}
	EXPECT_WORK(WORK_MS, samples * PERIOD);
}

static void *cpu_worker(void *arg)
{
	struct session *session = arg;
	struct perfmon_v28_msg message;

	while (read(session->fd, &message, 64) == 64) {
		collect(session);
		pfm(V28_RESTART, session->fd);
	}
	session->error = errno;
	pfm(V28_STOP, session->fd);
	collect(session);
	return NULL;
}

static void do_nothing(int signal, siginfo_t *info, void *state)
{
}

static int move_to(int cpu)
{
	cpu_set_t only = {};

	CPU_SET(cpu, &only);
	return sched_setaffinity(0, sizeof(only), &only);
}

TEST(samples_system_wide_until_interrupted)
{
	struct session sampler, counter;
	pthread_t worker;

	ASSERT_EQ(0, move_to(0));
	ASSERT_EQ(0, begin(&sampler, OLD_CTX_SYSTEM_WIDE, SMALL_BUFFER, 0));
	ASSERT_EQ(0, begin(&counter, OLD_CTX_SYSTEM_WIDE, 0, 1));
	sampler.target = gettid();
	handle(SIGUSR1, do_nothing, 0);
	pthread_create(&worker, NULL, cpu_worker, &sampler);
	ASSERT_EQ(0, start(&sampler) ?: start(&counter));
	burn(WORK_MS);
	do {
		pthread_kill(worker, SIGUSR1);
		usleep(1000);
	} while (pthread_tryjoin_np(worker, NULL));

	EXPECT_EQ(EINTR, sampler.error);
	EXPECT_BETWEEN(WORK_MS * MSEC / 2, WORK_MS * MSEC * 1.2,
		       (sampler.samples - sampler.foreign_samples) * PERIOD);
	EXPECT_LE(2, sampler.header->overflows);

	/* An idle CPU counts no cycles, unless the clock stands in for them. */
	ASSERT_EQ(0, move_to(1));
	burn(WORK_MS);
	EXPECT_LE(WORK_MS * MSEC * 0.95, cycles(&counter));
}

static long set_debug_register(pid_t pid, int number, unsigned long value)
{
	return ptrace(PTRACE_POKEUSER, pid, offsetof(struct user, u_debugreg[number]), value);
}

/* This program is not position-independent, so its entry address is the same in the child. */
TEST(starts_at_a_breakpoint_on_the_entry_address)
{
	pid_t pid = spawn("once");
	struct user_regs_struct regs;
	struct session session;
	int status;

	ASSERT_EQ(0, begin(&session, 0, 0, pid));
	ASSERT_EQ(0, set_debug_register(pid, 0, getauxval(AT_ENTRY)) ?: set_debug_register(pid, 7, 1));
	ptrace(PTRACE_CONT, pid, NULL, NULL);
	waitpid(pid, &status, 0);
	ASSERT_EQ(W_STOPCODE(SIGTRAP), status);
	ASSERT_EQ(0, ptrace(PTRACE_GETREGS, pid, NULL, &regs));
	EXPECT_EQ(getauxval(AT_ENTRY), regs.rip);
	EXPECT_EQ(0, cycles(&session));

	ASSERT_EQ(0, set_debug_register(pid, 7, 0) ?: start(&session));
	ptrace(PTRACE_CONT, pid, NULL, NULL);
	waitpid(pid, NULL, 0);
	EXPECT_WORK(WORK_MS, cycles(&session));
}

TEST(a_buffer_as_large_as_the_locked_memory_limit)
{
	struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct none[2] = {};
	struct session session;
	struct rlimit limit;

	ASSERT_EQ(0, getrlimit(RLIMIT_MEMLOCK, &limit) ?: syscall(SYS_capset, &header, none));
	EXPECT_EQ(0, begin(&session, 0, limit.rlim_cur, gettid()));
}

int main(int argc, char *argv[])
{
	if (argc == 2 && argv[1][0] != '-')
		return be_a_target(argv);
	return test_harness_run(argc, argv);
}
