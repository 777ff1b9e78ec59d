// SPDX-License-Identifier: GPL-2.0
/*
 * subject-callers ACTION N...: does work under known callers.
 *
 *	faults N	take N page faults in main, act, outer, inner, take_faults
 *	leaf N		the same in a function that needs no frame, called from take_leaf_faults
 *	inline N	the same in inlined_touch, within with_inline
 *	thread N	the same in a thread
 *	signal N	the same in a handler of a signal
 *	deep N		take 100 in a function that has called itself N times
 *	large N		take 100 below a frame of N KiB
 *	plugin FILE	take 100, called back from a copy of the library
 *	sort N		N rounds of qsort(): three times from sort_often, once from sort_seldom
 *	clock N		read the clock N times, in the vDSO
 *	calls N		make N system calls
 *	spin N		run N million instructions under 10 callers, and print the thread's nanoseconds
 *	hide 0		stop being dumpable
 *	nap N		sleep for N milliseconds
 */
#include <alloca.h>
#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <time.h>

#include "../command/workload.h"
#include "touch.h"

#define FEW	100

static KEPT void take_faults(long count)
{
	while (count--)
		(void)*fresh_page();
}

static KEPT void inner(long count)
{
	take_faults(count);
}

static KEPT void outer(long count)
{
	inner(count);
}

static KEPT void leaf(volatile char *page)
{
	(void)*page;
}

static KEPT void take_leaf_faults(long count)
{
	while (count--)
		leaf(fresh_page());
}

static inline __attribute__((always_inline)) void inlined_touch(volatile char *page)
{
	(void)*page;	/* the tests know this line as 64 */
}

static KEPT void with_inline(long count)
{
	while (count--)
		inlined_touch(fresh_page());
}

static KEPT void *in_thread(void *count)
{
	outer((long)count);
	return NULL;
}

static KEPT void run_thread(long count)
{
	pthread_t thread;

	if (pthread_create(&thread, NULL, in_thread, (void *)count) || pthread_join(thread, NULL))
		errx(1, "cannot run a thread");
}

static long faults_for_handler;

static KEPT void handler(int number)
{
	take_faults(faults_for_handler);
}

static KEPT void raise_signal(long count)
{
	faults_for_handler = count;
	signal(SIGUSR1, handler);
	raise(SIGUSR1);
}

static KEPT void descend(long depth, void (*work)(long), long count)
{
	if (depth > 1)
		descend(depth - 1, work, count);
	else
		work(count);
}

static KEPT void with_large_frame(long kib)
{
	volatile char *unused = alloca(kib << 10);

	take_faults(FEW);
	*unused = 0;
}

static KEPT void through_plugin(const char *path)
{
	void *plugin = dlopen(path, RTLD_NOW);

	if (!plugin)
		errx(1, "%s", dlerror());
	((void (*)(void (*)(long), long))dlsym(plugin, "call_back"))(take_faults, FEW);
	dlclose(plugin);
}

static KEPT int compare_slowly(const void *a, const void *b)
{
	for (volatile int i = 0; i < 20; i++)
		;
	return *(const int *)a - *(const int *)b;
}

static inline __attribute__((always_inline)) void sort_numbers(void)
{
	int numbers[200];

	for (size_t i = 0; i < sizeof(numbers) / sizeof(*numbers); i++)
		numbers[i] = i * 7919 % 1009;
	qsort(numbers, sizeof(numbers) / sizeof(*numbers), sizeof(*numbers), compare_slowly);
}

static KEPT void sort_often(void)
{
	for (int i = 0; i < 3; i++)
		sort_numbers();
}

static KEPT void sort_seldom(void)
{
	sort_numbers();
}

static KEPT long long read_clock(clockid_t clock, long count)
{
	struct timespec now = {};

	while (count--)
		clock_gettime(clock, &now);
	return now.tv_sec * 1000000000LL + now.tv_nsec;
}

static KEPT void make_calls(long count)
{
	while (count--)
		getppid();
}

/* The calls give it a frame. */
static KEPT void spin(long millions)
{
	long long start = read_clock(CLOCK_THREAD_CPUTIME_ID, 1);

	spin_millions(millions);
	printf("%lld\n", read_clock(CLOCK_THREAD_CPUTIME_ID, 1) - start);
}

static KEPT void act(const char *action, const char *text)
{
	long count = atol(text);

	if (!strcmp(action, "faults")) {
		outer(count);
	} else if (!strcmp(action, "leaf")) {
		take_leaf_faults(count);
	} else if (!strcmp(action, "inline")) {
		with_inline(count);
	} else if (!strcmp(action, "thread")) {
		run_thread(count);
	} else if (!strcmp(action, "signal")) {
		raise_signal(count);
	} else if (!strcmp(action, "deep")) {
		descend(count, take_faults, FEW);
	} else if (!strcmp(action, "large")) {
		with_large_frame(count);
	} else if (!strcmp(action, "plugin")) {
		through_plugin(text);
	} else if (!strcmp(action, "sort")) {
		while (count--) {
			sort_often();
			sort_seldom();
		}
	} else if (!strcmp(action, "clock")) {
		read_clock(CLOCK_MONOTONIC, count);
	} else if (!strcmp(action, "calls")) {
		make_calls(count);
	} else if (!strcmp(action, "spin")) {
		/* Then act, main, and the C library's, which is the last that has a frame pointer */
		descend(7, spin, count);
	} else if (!strcmp(action, "nap")) {
		usleep(1000 * count);
	} else if (!strcmp(action, "hide")) {
		prctl(PR_SET_DUMPABLE, 0);
	} else {
		errx(2, "cannot do '%s'", action);
	}
}

int main(int argc, char **argv)
{
	for (int i = 1; i + 1 < argc; i += 2)
		act(argv[i], argv[i + 1]);
	return 0;
}
