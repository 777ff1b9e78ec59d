// SPDX-License-Identifier: GPL-2.0
/* An actor's steps: everything that a thread can do to a context, or around one */
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "fuzz.h"
#include "lib/oracle.h"
#include "lib/worker.h"

#define OPENING_SPAWNS	3
/* A handler that always restarted would never let its thread take a step. */
#define RESTARTS_PER_STEP 4

struct actor {
	__u64 seed;
	unsigned int steps;	/* left to take */
};

struct slot slots[NR_SLOTS];

static __thread struct actor self;
static __thread unsigned int restarts_left;

static void act(struct actor actor);

static void step_command(struct slot *slot)
{
	do
		call_any(slot);
	while (!one_in(16));
}

static void step_ask_for_signals(struct slot *slot)
{
	struct f_owner_ex owner = { ONE_OF(F_OWNER_TID, F_OWNER_PID), gettid() };

	fcntl(slot_fd(slot), F_SETOWN_EX, &owner);
	fcntl(slot_fd(slot), F_SETSIG, SIGIO);
	fcntl(slot_fd(slot), F_SETFL, O_NONBLOCK | (one_in(4) ? 0 : O_ASYNC));
}

/* All the way to a context that counts, unless a call is spoilt */
static void step_set_up(struct slot *slot)
{
	int fd = open(PERFMON_DEVICE, O_NONBLOCK | (one_in(4) ? O_RDONLY : O_RDWR));

	must(fd);
	must(dup3(fd, slot_fd(slot), one_in(4) ? O_CLOEXEC : 0));
	close(fd);

	for (int try = 0; try < 3 && call_command(slot, PERFMON_IOC_CREATE); try++)
		;
	if (one_in(2))
		call_command(slot, PERFMON_IOC_CREATE_SETS);
	for (unsigned int i = 0; i <= slot->nr_sets && i < 4; i++) {
		call_command(slot, PERFMON_IOC_WRITE_PMCS);
		call_command(slot, PERFMON_IOC_WRITE_PMDS);
	}
	if (one_in(3))
		step_ask_for_signals(slot);
	if (one_in(2))
		map_self_page(slot);
	call_command(slot, PERFMON_IOC_LOAD);
}

static void step_work(struct slot *slot)
{
	touch_pages(below(6));
	write_word(below(4));
	spin(below(one_in(20) ? MSEC : MSEC / 20));
}

static void step_pause(struct slot *slot)
{
	struct pollfd entry = { .fd = slot_fd(slot), .events = POLLIN };
	struct timespec wait = { .tv_nsec = one_in(2) * below(MSEC / 4) };

	if (one_in(2))
		sched_yield();
	else
		ppoll(&entry, 1, &wait, NULL);
}

static void read_message(int fd)
{
	size_t size = one_in(8) ? below(80) : sizeof(struct perfmon_msg);
	struct perfmon_status status;
	__u64 message[16];
	ssize_t got;

	memset(message, 0xa5, sizeof(message));
	got = read(fd, one_in(20) ? NULL : message, size);
	if (got < 0) {
		invariant(errno == EAGAIN || errno == EINVAL || errno == EFAULT || errno == EINTR);
		return;
	}
	must(call_checked(fd, PERFMON_IOC_STATUS, &status, 1, 0));
	check_message(message, got, status.dialect);
}

static void step_read(struct slot *slot)
{
	int fd = dup(slot_fd(slot));

	if (fd < 0)
		return;
	read_message(fd);
	close(fd);
}

/* The alarm ends the wait, if no message does. */
static void step_read_and_wait(struct slot *slot)
{
	struct sigevent event = { .sigev_notify = SIGEV_THREAD_ID, .sigev_signo = SIGUSR1 };
	struct itimerspec alarm = { { .tv_nsec = 20 * MSEC }, { .tv_nsec = MSEC } };
	timer_t timer;

	event._sigev_un._tid = gettid();
	must(timer_create(CLOCK_MONOTONIC, &event, &timer));
	must(timer_settime(timer, 0, &alarm, NULL));
	fcntl(slot_fd(slot), F_SETFL, 0);
	step_read(slot);
	fcntl(slot_fd(slot), F_SETFL, O_NONBLOCK);
	must(timer_delete(timer));
}

static void step_read_fdinfo(struct slot *slot)
{
	char path[40], text[1024];
	int fd;

	snprintf(path, sizeof(path), "/proc/thread-self/fdinfo/%d", slot_fd(slot));
	fd = open(path, O_RDONLY);
	if (fd < 0)
		return;
	invariant(read(fd, text, sizeof(text)) > 0 || errno == ENOENT);
	close(fd);
}

static void step_close(struct slot *slot)
{
	close(slot_fd(slot));
}

static void step_dup(struct slot *slot)
{
	struct slot *to = &slots[below(NR_SLOTS)];

	if (dup2(slot_fd(slot), slot_fd(to)) >= 0)
		*to = *slot;
}

static void step_move(struct slot *slot)
{
	unsigned long cpus = 1 + below(3);

	sched_setaffinity(shared->tids[below(NR_TIDS)], sizeof(cpus), (cpu_set_t *)&cpus);
}

static void step_signal(struct slot *slot)
{
	pid_t tid = shared->tids[below(NR_TIDS)];

	if (!one_in(10)) {
		syscall(SYS_tkill, tid, SIGUSR1);
	} else if (tid && !kill(tid, SIGSTOP)) {
		sched_yield();
		kill(tid, SIGCONT);
	}
}

/* The new actor gets a share of this one's steps. */
static struct actor offspring(void)
{
	struct actor child = { random_u64(), self.steps / (2 + below(3)) };

	self.steps -= child.steps;
	return child;
}

static void step_fork(struct slot *slot)
{
	struct actor child = offspring();
	pid_t pid = fork();

	must(pid);
	if (pid)
		return;
	tally(sights[SEEN_FORK]);
	if (shared->role == ROLE_MIXED && !getuid() && one_in(2)) {
		become(one_in(4) ? UID_OUTSIDER : UID_MEMBER, 0);
		must(prctl(PR_SET_PDEATHSIG, 0));
	}
	self = child;
	random_seed(self.seed, -1);
	shared->tids[below(NR_TIDS)] = gettid();
}

static void *run_thread(void *arg)
{
	struct actor actor = *(struct actor *)arg;

	free(arg);
	tally(sights[SEEN_THREAD]);
	act(actor);
	return NULL;
}

static void step_thread(struct slot *slot)
{
	struct actor *child = malloc(sizeof(*child));
	pthread_t thread;

	require(child);
	*child = offspring();
	/* It fails while another thread is in an exec. */
	if (pthread_create(&thread, NULL, run_thread, child))
		free(child);
	else
		pthread_detach(thread);
}

static void step_exec(struct slot *slot)
{
	const char *program = one_in(2) ? SETGID_COPY : "/proc/thread-self/exe";
	char resume[64];
	sigset_t all;

	/* They would be fatal until the handlers are back. */
	sigfillset(&all);
	must(sigprocmask(SIG_SETMASK, &all, NULL));
	snprintf(resume, sizeof(resume), "--resume=%llu,%u", random_u64(), self.steps);
	tally(sights[SEEN_EXEC]);
	must(execl(program, "perfmon-fuzz", resume, NULL));
}

static void step_exit(struct slot *slot)
{
	if (one_in(2))
		_exit(0);
	if (one_in(2))
		kill(shared->tids[below(NR_TIDS)] ?: getpid(), SIGKILL);
	else
		self.steps = 0;
}

static const struct step {
	void (*take)(struct slot *slot);
	unsigned int weight;
	bool needs_company;
} steps[] = {
	{ step_command, 12000 },
	{ step_work, 3000 },
	{ step_read, 900 },
	{ step_pause, 400 },
	{ step_inspect_buffer, 400 },
	{ step_set_up, 400 },
	{ step_map_anyhow, 120 },
	{ step_move, 100 },
	{ step_ask_for_signals, 80 },
	{ step_signal, 60, true },
	{ step_read_fdinfo, 20 },
	{ step_dup, 20 },
	{ step_close, 20 },
	{ step_read_and_wait, 10 },
	{ step_thread, 16, true },
	{ step_fork, 8, true },
	{ step_exit, 4, true },
	{ step_exec, 6 },
};

static void take_any_step(struct slot *slot)
{
	const struct step *step;
	unsigned int total = 0, pick;

	for (step = steps; step < steps + COUNT_OF(steps); step++)
		total += step->weight;
	pick = below(total);
	for (step = steps; pick >= step->weight; step++)
		pick -= step->weight;
	if (!step->needs_company || !shared->alone)
		step->take(slot);
}

static void arrive(struct actor actor)
{
	self = actor;
	random_seed(self.seed, -1);
	call_init();
	settle();
	shared->tids[below(NR_TIDS)] = gettid();
}

/* There are more contexts than targets, and those that have one matter most. */
static struct slot *any_slot(void)
{
	struct slot *slot = &slots[below(NR_SLOTS)];

	for (int try = 0; try < NR_SLOTS; try++) {
		struct slot *other = &slots[below(NR_SLOTS)];

		if (!slot->loaded)
			slot = other;
	}
	return slot;
}

/* Each step has a stream of its own, so a race in one does not change the next. */
static void take_steps(void)
{
	while (self.steps) {
		random_seed(self.seed, self.steps--);
		restarts_left = RESTARTS_PER_STEP;
		take_any_step(any_slot());
		tally(sights[SEEN_STEP]);
	}
}

static void act(struct actor actor)
{
	arrive(actor);
	take_steps();
}

static void on_signal(int signal, siginfo_t *info, void *unused)
{
	int saved = errno;

	if (signal == SIGIO) {
		tally(sights[SEEN_SIGNAL]);
		if (restarts_left && info->si_fd >= FIRST_SLOT && restarts_left--)
			call_checked(info->si_fd, PERFMON_IOC_RESTART, NULL, 0, 0);
	}
	errno = saved;
}

/* The first thread of a round's first process, or of one that has done an exec */
void actor_main(__u64 seed, unsigned int nr_steps)
{
	struct sigaction action = { .sa_sigaction = on_signal, .sa_flags = SA_SIGINFO };
	sigset_t none;

	must(sigaction(SIGIO, &action, NULL));
	must(sigaction(SIGUSR1, &action, NULL));
	sigemptyset(&none);
	must(sigprocmask(SIG_SETMASK, &none, NULL));
	must(setegid(getgid()));
	must(prctl(PR_SET_DUMPABLE, 1));

	arrive((struct actor){ seed, nr_steps });
	for (int i = 0; i < NR_SLOTS; i++)
		if (fcntl(slot_fd(&slots[i]), F_GETFD) < 0)
			step_set_up(&slots[i]);
	for (int i = 0; i < OPENING_SPAWNS && !shared->alone && self.steps > 500; i++)
		(one_in(3) ? step_fork : step_thread)(NULL);
	take_steps();
	/* The other threads go on. */
	syscall(SYS_exit, 0);
	abort();
}
