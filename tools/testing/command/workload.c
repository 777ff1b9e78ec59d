// SPDX-License-Identifier: GPL-2.0
/*
 * tools-workload ACTION ARGUMENT...: does known work for the command to watch.
 *
 *	faults N	touch a fresh page at REGION N times
 *	table N		touch N pages of the array "table"
 *	writes N	write to the word at WORD N times
 *	spin N		run N million instructions, a quarter of them in a library
 *	calls N		make N system calls
 *	cpu N		move to that CPU
 *	hold N		take N counters on every CPU; 0 gives all back
 *	seize N		the same, even from the events that watch this thread
 *	name TEXT	name the thread
 *	tell FILE	create it
 *	await FILE	wait until it exists
 *	pass FIFO	wait until it has a writer, at no cost
 *	signals N	raise SIGUSR1 N times, and fail unless each arrives
 *	epoll N		wait for N ms while a child exits, and fail if that is interrupted
 *	debug N		trace a child through N stops
 *	euid N		fail unless that is the effective user
 *	plugin FILE	load a copy of the library, run 10 million instructions in it, unload it
 *	exit N
 *
 * and, taking all the words that follow as what to do:
 *
 *	threads N	in N threads that are all alive at once
 *	orphans N	in N threads, while the first one exits
 *	relay N		in N threads, one after another
 *	forks N		in N children, one after another
 *	time N		N times, and print the mean in nanoseconds
 *	exec PROGRAM
 */
#include <dlfcn.h>
#include <err.h>
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "../library/hold.h"
#include "workload.h"

#define REGION		((volatile char *)0x200000000)
#define WORD		((volatile long *)0x300000000)
#define REGION_PAGES	16384
#define TABLE_PAGES	64
#define LARGEST_PAGE	65536
#define STACK_SIZE	(256 * 1024)

static volatile char table[(TABLE_PAGES + 1) * LARGEST_PAGE];
static __thread volatile sig_atomic_t signals_seen;
static pthread_barrier_t all_alive;
static size_t page_size;

static void map_at(volatile void *address, size_t size)
{
	if (mmap((void *)address, size, PROT_READ | PROT_WRITE,
		 MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED_NOREPLACE, -1, 0) == MAP_FAILED)
		err(1, "mmap");
	madvise((void *)address, size, MADV_NOHUGEPAGE);
}

/* It touches nothing else, not even a stack, so that its samples can be told exactly. */
static __attribute__((noipa)) void take_fault(volatile char *page)
{
	(void)*page;
}

static void take_faults(long count)
{
	static unsigned int threads;
	unsigned int index = __atomic_fetch_add(&threads, 1, __ATOMIC_RELAXED) % REGION_PAGES;
	volatile char *page = REGION + index * page_size;

	(void)*(volatile const char *)take_fault;
	while (count--) {
		take_fault(page);
		madvise((void *)page, page_size, MADV_DONTNEED);
	}
}

static __attribute__((noipa)) void touch_table(long pages)
{
	madvise((void *)((size_t)table & -page_size), sizeof(table), MADV_NOHUGEPAGE);
	while (pages)
		table[pages-- * page_size] = 1;
}

static __attribute__((noipa)) void write_word(long count)
{
	while (count--)
		*WORD = count;
}

static __attribute__((noipa)) void spin_in_program(unsigned long millions)
{
	spin_millions(millions);
}

static void count_signal(int number)
{
	signals_seen++;
}

static void raise_signals(long count)
{
	signals_seen = 0;
	signal(SIGUSR1, count_signal);
	for (long i = 0; i < count; i++)
		raise(SIGUSR1);
	if (signals_seen != count)
		errx(1, "%d signals of %ld arrived", signals_seen, count);
}

/* One thread at a time, as each has a descriptor while it waits */
static void pass_gate(const char *fifo)
{
	static pthread_mutex_t queue = PTHREAD_MUTEX_INITIALIZER;

	pthread_mutex_lock(&queue);
	close(open(fifo, O_RDONLY));
	pthread_mutex_unlock(&queue);
}

static void wait_in_epoll(int ms)
{
	struct epoll_event event;

	if (!fork())
		_exit(usleep(1000 * ms / 4));
	if (epoll_wait(epoll_create1(0), &event, 1, ms))
		err(1, "epoll_wait");
}

static void debug_child(long stops)
{
	pid_t child = fork();
	int status;

	if (!child) {
		if (ptrace(PTRACE_TRACEME, 0, NULL, NULL))
			err(1, "ptrace");
		while (stops--)
			raise(SIGTRAP);
		_exit(0);
	}
	for (; waitpid(child, &status, 0) > 0 && WIFSTOPPED(status); stops--)
		ptrace(PTRACE_CONT, child, NULL, NULL);
	if (stops || status)
		errx(1, "the child could not be traced");
}

static void run_plugin(const char *path)
{
	void *plugin = dlopen(path, RTLD_NOW);

	if (!plugin)
		errx(1, "%s", dlerror());
	((typeof(spin_in_library) *)dlsym(plugin, "spin_in_library"))(10);
	dlclose(plugin);
}

static void move_to_cpu(int cpu)
{
	cpu_set_t cpus;

	CPU_ZERO(&cpus);
	CPU_SET(cpu, &cpus);
	if (sched_setaffinity(0, sizeof(cpus), &cpus))
		err(1, "CPU %d", cpu);
}

static void act(char **words);

static void *act_in_thread(void *words)
{
	pthread_barrier_wait(&all_alive);
	act(words);
	return NULL;
}

static void run_threads(long count, char **words, int orphaned)
{
	pthread_t threads[count];
	pthread_attr_t attr;

	pthread_attr_init(&attr);
	pthread_attr_setstacksize(&attr, STACK_SIZE);
	pthread_barrier_init(&all_alive, NULL, count);
	for (long i = 0; i < count; i++)
		if (pthread_create(&threads[i], &attr, act_in_thread, words))
			errx(1, "cannot start thread %ld", i);
	if (orphaned)
		pthread_exit(NULL);
	for (long i = 0; i < count; i++)
		pthread_join(threads[i], NULL);
}

static void run_children(long count, char **words)
{
	int status;

	while (count--) {
		if (!fork()) {
			act(words);
			exit(0);
		}
		if (wait(&status) < 0 || status)
			errx(1, "a child failed");
	}
}

static void print_mean_time(long rounds, char **words)
{
	struct timespec start, end;

	/* The environment moves the arguments, and strcmp() is slower near the end of a page. */
	for (char **word = words; *word; word++) {
		*word = strdup(*word);
		if (!*word)
			err(1, "strdup");
	}
	clock_gettime(CLOCK_MONOTONIC, &start);
	for (long i = 0; i < rounds; i++)
		act(words);
	clock_gettime(CLOCK_MONOTONIC, &end);
	printf("%ld\n", ((end.tv_sec - start.tv_sec) * 1000000000 + end.tv_nsec - start.tv_nsec) / rounds);
}

static void act(char **words)
{
	for (; words[0] && words[1]; words += 2) {
		const char *action = words[0], *text = words[1];
		long count = atol(text);

		if (!strcmp(action, "faults")) {
			take_faults(count);
		} else if (!strcmp(action, "table") && count <= TABLE_PAGES) {
			touch_table(count);
		} else if (!strcmp(action, "writes")) {
			write_word(count);
		} else if (!strcmp(action, "spin") && count >= 4) {
			spin_in_program(count - count / 4);
			spin_in_library(count / 4);
		} else if (!strcmp(action, "calls")) {
			while (count--)
				getppid();
		} else if (!strcmp(action, "cpu")) {
			move_to_cpu(count);
		} else if (!strcmp(action, "hold")) {
			if (!count)
				release_counters();
			else if (!hold_counters(count))
				err(1, "cannot hold counters");
		} else if (!strcmp(action, "seize")) {
			if (!seize_counters(count))
				err(1, "cannot seize counters");
		} else if (!strcmp(action, "name")) {
			prctl(PR_SET_NAME, text);
		} else if (!strcmp(action, "tell")) {
			close(creat(text, 0644));
		} else if (!strcmp(action, "await")) {
			while (access(text, F_OK))
				usleep(20000);
		} else if (!strcmp(action, "pass")) {
			pass_gate(text);
		} else if (!strcmp(action, "signals")) {
			raise_signals(count);
		} else if (!strcmp(action, "epoll")) {
			wait_in_epoll(count);
		} else if (!strcmp(action, "debug")) {
			debug_child(count);
		} else if (!strcmp(action, "euid")) {
			if (geteuid() != count)
				errx(1, "the effective user is %u", geteuid());
		} else if (!strcmp(action, "plugin")) {
			run_plugin(text);
		} else if (!strcmp(action, "exit")) {
			exit(count);
		} else if (!strcmp(action, "threads") || !strcmp(action, "orphans")) {
			return run_threads(count, words + 2, *action == 'o');
		} else if (!strcmp(action, "relay")) {
			while (count--)
				run_threads(1, words + 2, 0);
			return;
		} else if (!strcmp(action, "forks")) {
			return run_children(count, words + 2);
		} else if (!strcmp(action, "time") && count > 0) {
			return print_mean_time(count, words + 2);
		} else if (!strcmp(action, "exec")) {
			execvp(text, words + 1);
			err(1, "%s", text);
		} else {
			break;
		}
	}
	if (*words)
		errx(2, "cannot do '%s'", *words);
}

int main(int argc, char **argv)
{
	page_size = getpagesize();
	map_at(REGION, REGION_PAGES * page_size);
	map_at(WORD, page_size);
	act(argv + 1);
	return 0;
}
