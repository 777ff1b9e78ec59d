// SPDX-License-Identifier: GPL-2.0
/* The supervisor: starts rounds, ends them, and sees that nothing is left */
#include <errno.h>
#include <fcntl.h>
#include <getopt.h>
#include <linux/perf_event.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "fuzz.h"
#include "kselftest.h"
#include "lib/cgroup.h"
#include "lib/oracle.h"
#include "lib/worker.h"

#define ROUND_STEPS	3000
#define DEEP_ROUNDS	20
#define TICK_MS		20
/* Actors can all block each other. After so long with no step, the round is over. */
#define STANDSTILL_TICKS 25
#define PATIENCE_MS	120000

#define CPU1_ONLINE	"/sys/devices/system/cpu/cpu1/online"
#define RATE		PERFMON_SYSFS "max_interrupt_rate"

__thread unsigned short random_state[3];
struct shared *shared;

static const char * const sight_names[NR_SIGHTS] = {
	"steps", "messages", "signals", "mappings", "samples", "kernel-samples", "masked",
	"displaced", "with-loss", "throttled", "set-switched", "ended-by-exit", "ended-by-exec",
	"ended-by-offline", "forks", "threads", "execs", "hotplugs", "rounds", "standstills",
	"grown-trees", "escapes", "cgroups", "records",
};

static void __attribute__((noreturn)) usage(int status)
{
	fputs("Usage: perfmon-fuzz [OPTION]...\n\n"
	      "Fuzz /dev/perfmon, as root in a guest of tools/testing/vm/run.\n\n"
	      "  --seed N    default 1\n"
	      "  --calls N   stop after the round that brings the ioctls to N; default 100000\n"
	      "  --round N   replay this round and no other\n"
	      "  --alone     one thread and no hotplug\n"
	      "  --verbose   print each ioctl\n", status ? stderr : stdout);
	exit(status);
}

static __u64 number(const char *text)
{
	char *end;
	__u64 value = strtoull(text, &end, 0);

	if (end == text || *end || *text == '-') {
		fprintf(stderr, "perfmon-fuzz: '%s' is not an integer from 0 up\n", text);
		exit(2);
	}
	return value;
}

static void map_shared(void)
{
	shared = mmap(NULL, sizeof(*shared), PROT_READ | PROT_WRITE, MAP_SHARED, SHARED_FD, 0);
	require(shared != MAP_FAILED);
}

static void create_shared(void)
{
	int fd = memfd_create("perfmon-fuzz", MFD_CLOEXEC);

	must(ftruncate(fd, sizeof(*shared)));
	must(dup2(fd, SHARED_FD));
	close(fd);
	map_shared();
}

static void make_setgid_copy(void)
{
	int from = open("/proc/self/exe", O_RDONLY), to = creat(SETGID_COPY, 0);

	must(sendfile(to, from, NULL, 1 << 30));
	must(fchown(to, 0, device_group()));
	must(fchmod(to, S_ISGID | 0755));
	close(from);
	close(to);
}

/*
 * The first user of a software event makes the kernel patch its code, which
 * takes an emulator as long as a thousand calls. So one of each stays open.
 */
static void hold_software_events(void)
{
	struct perf_event_attr attr = { .type = PERF_TYPE_SOFTWARE, .disabled = 1 };

	for (attr.config = 0; attr.config <= PERF_COUNT_SW_EMULATION_FAULTS; attr.config++)
		must(syscall(SYS_perf_event_open, &attr, 0, -1, -1, PERF_FLAG_FD_CLOEXEC));
}

/* The namespace's first process. An actor may exit or be killed, but not crash. */
static void __attribute__((noreturn)) be_init(__u64 seed)
{
	pid_t first = fork();
	int status;

	must(first);
	if (!first) {
		if (shared->role == ROLE_MEMBER || shared->role == ROLE_SYS_GROUP)
			become(UID_MEMBER, 0);
		actor_main(seed, ROUND_STEPS);
	}
	while (wait(&status) > 0) {
		bool crashed = status && !(WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL);

		if (crashed)
			dprintf(STDOUT_FILENO, "# an actor ended with wait status %#x\n", status);
		invariant(!crashed);
	}
	_exit(0);
}

static void set_online(bool online)
{
	if (read_number(CPU1_ONLINE) == online)
		return;
	must(write_file(CPU1_ONLINE, "%d", online));
	tally(sights[SEEN_HOTPLUG]);
}

static void watch(int pidfd, bool hotplug)
{
	unsigned long seen = shared->sights[SEEN_STEP], next_hotplug = seen + below(ROUND_STEPS / 3);

	for (int idle = 0; !pm_poll(pidfd, TICK_MS); seen = shared->sights[SEEN_STEP]) {
		idle = seen == shared->sights[SEEN_STEP] ? idle + 1 : 0;
		if (idle == STANDSTILL_TICKS) {
			tally(sights[SEEN_STANDSTILL]);
			return;
		}
		if (hotplug && seen >= next_hotplug) {
			set_online(!read_number(CPU1_ONLINE));
			next_hotplug = shared->sights[SEEN_STEP] + below(ROUND_STEPS / 3);
		}
	}
}

static bool all_is_returned(void)
{
	for (int waited = 0; waited < PATIENCE_MS; waited += TICK_MS) {
		if (!read_number(PERFMON_SYSFS "task_sessions_count") &&
		    !read_number(PERFMON_SYSFS "sys_sessions_count") &&
		    !read_number(PERFMON_SYSFS "smpl_buffer_mem_cur") &&
		    !read_number("/sys/module/perfmon/refcnt"))
			return true;
		usleep(TICK_MS * 1000);
	}
	return false;
}

static void run_round(__u64 round, __u64 usual_rate)
{
	__u64 seed;
	pid_t init;
	int pidfd;

	random_seed(shared->seed, round);
	seed = random_u64();
	shared->round = round;
	shared->role = round % NR_ROLES;
	for (int i = 0; i < NR_TIDS; i++)
		shared->tids[i] = 2 + i % 4;
	must(write_file(RATE, "%llu", ONE_OF(100, 1000, 1000, 10000, 10000, usual_rate)));
	must(write_file(PERFMON_SYSFS "sys_group", "%d",
			shared->role == ROLE_SYS_GROUP ? (int)device_group() : -1));

	/* In there, no id that an actor makes up can be anyone's but the fuzzer's. */
	init = syscall(SYS_clone, CLONE_NEWPID | SIGCHLD, 0, 0, 0, 0);
	must(init);
	if (!init)
		be_init(seed);
	pidfd = syscall(SYS_pidfd_open, init, 0);
	must(pidfd);

	watch(pidfd, !shared->alone && one_in(5));
	must(kill(init, SIGKILL));
	invariant(pm_poll(pidfd, PATIENCE_MS) && reap(init) >= 0);
	close(pidfd);
	set_online(true);
	invariant(all_is_returned());
	tally(sights[SEEN_ROUND]);
}

static __u64 sum(const unsigned long *counts)
{
	__u64 total = 0;

	for (unsigned int nr = 0; nr <= NR_COMMANDS; nr++)
		total += counts[nr];
	return total;
}

/* After a crash, the kernel's log says which round to replay. */
static void announce(__u64 round)
{
	int length, log = open("/dev/kmsg", O_WRONLY);
	char line[128];

	length = snprintf(line, sizeof(line), "<6>perfmon-fuzz --seed %llu --round %llu # %llu calls\n",
			  shared->seed, round, sum(shared->calls));
	must(write(log, line, length));
	close(log);
}

static void report(void)
{
	unsigned int reasons = 0;

	for (unsigned int nr = 0; nr < NR_COMMANDS; nr++)
		ksft_print_msg("%-12s %9lu calls %9lu succeeded\n", commands[nr].name,
			       shared->calls[nr], shared->successes[nr]);
	for (unsigned int i = 0; i < shared->nr_models; i++)
		ksft_print_msg("%-12s %9lu loads\n", shared->models[i].features.model,
			       shared->loads[i]);
	printf("# seen:");
	for (int i = 0; i < NR_SIGHTS; i++)
		printf("%s %lu %s", i && i % 5 == 0 ? "\n#      " : "", shared->sights[i],
		       sight_names[i]);
	for (int i = 0; i < PERFMON_NR_REASONS; i++)
		reasons += !!shared->reasons[i];
	printf("\n# total: %llu ioctls, %llu succeeded, %u different refusals\n",
	       sum(shared->calls), sum(shared->successes), reasons);
}

/* A fuzzer that is refused at the door finds nothing, and must not pass. */
static bool went_deep(void)
{
	static const enum sight needed[] = {
		SEEN_MESSAGE, SEEN_SIGNAL, SEEN_SAMPLE, SEEN_MASKED, SEEN_SET_SWITCH, SEEN_END_BY_EXIT,
		SEEN_GROWN_TREE, SEEN_CGROUP, SEEN_RECORD,
	};
	bool deep = true;

	for (unsigned int nr = 0; nr < NR_COMMANDS; nr++)
		if (PERFMON_IOC(nr) != PERFMON_IOC_WRITE_IBRS &&
		    PERFMON_IOC(nr) != PERFMON_IOC_WRITE_DBRS)
			deep &= !!shared->successes[nr];
	for (size_t i = 0; i < COUNT_OF(needed); i++)
		deep &= !!shared->sights[needed[i]];
	return deep;
}

/* A short run may miss a state by chance, so it gets some more rounds to find it. */
static bool is_enough(__u64 calls, __u64 rounds)
{
	return sum(shared->calls) >= calls && (shared->alone || went_deep() || rounds >= DEEP_ROUNDS);
}

static void __attribute__((noreturn)) resume(const char *text)
{
	unsigned int steps;
	__u64 seed;

	require(sscanf(text, "%llu,%u", &seed, &steps) == 2);
	map_shared();
	actor_main(seed, steps);
}

int main(int argc, char **argv)
{
	static const struct option options[] = {
		{ "seed", required_argument, NULL, 's' },
		{ "calls", required_argument, NULL, 'n' },
		{ "round", required_argument, NULL, 'r' },
		{ "alone", no_argument, NULL, 'a' },
		{ "verbose", no_argument, NULL, 'v' },
		{ "resume", required_argument, NULL, 'R' },	/* an actor, after its exec */
		{ "help", no_argument, NULL, 'h' },
		{}
	};
	__u64 seed = 1, calls = 100000, round = 0, usual_rate;
	bool replay = false, alone = false, verbose = false;
	int option;

	while ((option = getopt_long(argc, argv, "h", options, NULL)) != -1) {
		switch (option) {
		case 's':
			seed = number(optarg);
			break;
		case 'n':
			calls = number(optarg);
			break;
		case 'r':
			round = number(optarg);
			replay = true;
			break;
		case 'a':
			alone = true;
			break;
		case 'v':
			verbose = true;
			break;
		case 'R':
			resume(optarg);
		default:
			usage(option == 'h' ? 0 : 2);
		}
	}
	if (optind < argc || !getenv("PERFMON_VM_ARCH"))
		usage(2);

	create_shared();
	*shared = (struct shared){ .seed = seed, .verbose = verbose, .alone = alone };
	models_discover();
	must(dup2(open(CGROUPS, O_RDONLY | O_CLOEXEC), CGROUP_FD));
	make_setgid_copy();
	hold_software_events();
	usual_rate = read_number(RATE);

	ksft_print_header();
	ksft_set_plan(replay || alone ? 1 : 2);
	do {
		announce(round);
		run_round(round++, usual_rate);
	} while (!replay && !shared->violations && !is_enough(calls, round));

	must(write_file(RATE, "%llu", usual_rate));
	must(write_file(PERFMON_SYSFS "sys_group", "-1"));
	must(unlink(SETGID_COPY));
	report();
	ksft_test_result(!shared->violations, "fuzz.invariants_hold_for_seed_%llu\n", seed);
	if (!replay && !alone)
		ksft_test_result(went_deep(), "fuzz.reaches_deep_states\n");
	ksft_finished();
}
