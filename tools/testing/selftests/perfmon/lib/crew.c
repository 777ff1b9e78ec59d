// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "crew.h"
#include "device.h"
#include "oracle.h"

#define MAX_HANDS	64
#define STACK_SIZE	(512 * 1024)

static struct hand *hands;
static bool gone[MAX_HANDS];
static unsigned int nr_hands;

static void *serve(void *arg)
{
	struct hand *hand = arg;

	hand->pid = getpid();
	hand->tid = gettid();
	for (;;) {
		must(sem_post(&hand->done));
		must(TEMP_FAILURE_RETRY(sem_wait(&hand->ordered)));
		hand->result = hand->fn(hand->arg);
	}
	return NULL;
}

static long start_thread(long hand)
{
	pthread_attr_t attr;
	pthread_t thread;

	pthread_attr_init(&attr);
	pthread_attr_setstacksize(&attr, STACK_SIZE);
	return -pthread_create(&thread, &attr, serve, (void *)hand);
}

static long start_child(long hand)
{
	pid_t pid = fork_settled();

	if (!pid) {
		closefrom(STDERR_FILENO + 1);
		serve((void *)hand);
	}
	return pid;
}

static long settle_hand(long unused)
{
	settle();
	return unused;
}

static struct hand *add_hand(struct hand *parent, worker_fn *start)
{
	struct hand *hand;

	if (!hands)
		hands = mmap(NULL, MAX_HANDS * sizeof(*hands), PROT_READ | PROT_WRITE,
			     MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	require(hands != MAP_FAILED && nr_hands < MAX_HANDS);
	hand = &hands[nr_hands++];
	must(sem_init(&hand->ordered, 1, 0));
	must(sem_init(&hand->done, 1, 0));
	must(parent ? hand_call(parent, start, (long)hand) : start((long)hand));
	hand_result(hand);
	hand_call(hand, settle_hand, 0);
	return hand;
}

struct hand *crew_spawn(void)
{
	return add_hand(NULL, start_child);
}

struct hand *hand_thread(struct hand *parent)
{
	return add_hand(parent, start_thread);
}

struct hand *hand_child(struct hand *parent)
{
	return add_hand(parent, start_child);
}

void hand_begin(struct hand *hand, worker_fn *fn, long arg)
{
	hand->fn = fn;
	hand->arg = arg;
	must(sem_post(&hand->ordered));
}

bool hand_is_done(struct hand *hand)
{
	int value;

	must(sem_getvalue(&hand->done, &value));
	return value;
}

long hand_result(struct hand *hand)
{
	must(TEMP_FAILURE_RETRY(sem_wait(&hand->done)));
	return hand->result;
}

long hand_call(struct hand *hand, worker_fn *fn, long arg)
{
	hand_begin(hand, fn, arg);
	return hand_result(hand);
}

void crew_settle(void)
{
	for (unsigned int i = 0; i < nr_hands; i++)
		if (!gone[i])
			hand_call(&hands[i], settle_hand, 0);
}

static long exit_thread(long unused)
{
	return syscall(SYS_exit, unused);
}

void hand_exit(struct hand *hand)
{
	hand_begin(hand, exit_thread, 0);
	gone[hand - hands] = true;
	while (hand->tid == hand->pid ? process_state(hand->pid) != 'Z' :
					!tgkill(hand->pid, hand->tid, 0))
		usleep(1000);
}

void crew_kill(void)
{
	for (unsigned int i = 0; i < nr_hands; i++) {
		if (!gone[i])
			kill(hands[i].pid, SIGKILL);
		gone[i] = true;
	}
}
