// SPDX-License-Identifier: GPL-2.0
/* The operations, each for either side */
#include <sched.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "bench.h"

#define ROUNDS		32
/* Long enough to stay under either side's limit on the interrupt rate */
#define PERIOD		20000

struct trial {
	const struct side *side;
	struct setup setup;
	struct counters counters;
	double bare;		/* the work's cost with nothing counting */
};

static double read_batch(void *arg)
{
	struct trial *trial = arg;
	__u64 values[NR_EVENTS], begin = now();
	int i;

	for (i = 0; i < 8 * ROUNDS; i++)
		trial->side->read(&trial->counters, values);
	return (now() - begin) / (8.0 * ROUNDS);
}

static double start_stop_batch(void *arg)
{
	struct trial *trial = arg;
	__u64 begin;
	int i;

	trial->side->stop(&trial->counters);
	begin = now();
	for (i = 0; i < 2 * ROUNDS; i++) {
		trial->side->start(&trial->counters);
		trial->side->stop(&trial->counters);
	}
	return (now() - begin) / (2.0 * ROUNDS);
}

/* Measure with the four events counting, and check before and after that they do. */
static double while_counting(const struct side *side, struct setup setup, batch_fn *batch)
{
	struct trial trial = { .side = side };
	double cost;

	side->open(&trial.counters, &setup);
	require_counting(side, &trial.counters);
	cost = median_of(batch, &trial);
	require_counting(side, &trial.counters);
	close_counters(&trial.counters);
	return cost;
}

double cost_of_read(const struct side *side, struct setup setup)
{
	return while_counting(side, setup, read_batch);
}

double cost_of_start_stop(const struct side *side, struct setup setup)
{
	return while_counting(side, setup, start_stop_batch);
}

static double empty_ioctl_batch(void *fd)
{
	__u64 begin = now();
	int i;

	for (i = 0; i < 8 * ROUNDS; i++)
		ioctl(*(int *)fd, _IO(0xbf, 0xff), NULL);
	return (now() - begin) / (8.0 * ROUNDS);
}

double cost_of_empty_ioctl(void)
{
	int fd = pm_open();
	double cost = median_of(empty_ioctl_batch, &fd);

	close(fd);
	return cost;
}

/* About ROUNDS periods' worth of the first event */
static double work_batch(void *unused)
{
	__u64 begin = now();

	spin(ROUNDS * PERIOD);
	return now() - begin;
}

static double per_overflow(struct trial *trial, double elapsed, unsigned int overflows)
{
	require(overflows >= ROUNDS - 1);
	return (elapsed - trial->bare) / overflows;
}

static double sample_batch(void *arg)
{
	struct trial *trial = arg;
	double elapsed;

	trial->side->start(&trial->counters);
	elapsed = work_batch(NULL);
	trial->side->stop(&trial->counters);
	return per_overflow(trial, elapsed, trial->side->drain(&trial->counters));
}

static double while_overflowing(struct trial *trial, batch_fn *batch, void (*begin)(struct trial *))
{
	double cost;

	trial->setup.period = PERIOD;
	trial->bare = median_of(work_batch, NULL);
	trial->side->open(&trial->counters, &trial->setup);
	if (begin)
		begin(trial);
	cost = median_of(batch, trial);
	trial->side->stop(&trial->counters);
	close_counters(&trial->counters);
	return cost;
}

double cost_of_sample(const struct side *side, struct setup setup)
{
	struct trial trial = { .side = side, .setup = setup };

	trial.setup.mode = SAMPLE;
	trial.setup.ring_size = setup.ring_size ?: MEGABYTE;
	return while_overflowing(&trial, sample_batch, NULL);
}

static struct trial *notified;
static unsigned int signals;

static void on_overflow(int signal)
{
	if (!notified)
		return;
	signals++;
	notified->side->restart(&notified->counters);
}

static double notify_batch(void *arg)
{
	unsigned int before = __atomic_load_n(&signals, __ATOMIC_RELAXED);
	double elapsed = work_batch(NULL);

	return per_overflow(arg, elapsed, __atomic_load_n(&signals, __ATOMIC_RELAXED) - before);
}

static void begin_notifying(struct trial *trial)
{
	notified = trial;
	signal(SIGIO, on_overflow);
	pm_signal_me(trial->counters.fd[0], SIGIO);
	if (trial->side == &perf_side)
		trial->side->restart(&trial->counters);
	else
		trial->side->start(&trial->counters);
}

double cost_of_notify(const struct side *side, struct setup setup)
{
	struct trial trial = { .side = side, .setup = setup };
	double cost;

	trial.setup.mode = NOTIFY;
	cost = while_overflowing(&trial, notify_batch, begin_notifying);
	notified = NULL;
	return cost;
}

static __u64 total_runs(struct trial *trial)
{
	unsigned int set;
	__u64 runs = 0;

	for (set = 0; set < trial->setup.sets; set++)
		runs += pm_set_info(trial->counters.fd[0], set).runs;
	return runs;
}

static double set_switch_batch(void *arg)
{
	struct trial *trial = arg;
	__u64 before = total_runs(trial);
	double elapsed;

	trial->side->start(&trial->counters);
	elapsed = work_batch(NULL);
	trial->side->stop(&trial->counters);
	trial->side->drain(&trial->counters);
	return per_overflow(trial, elapsed, total_runs(trial) - before);
}

/* A sample that also switches sets; perf_event has nothing like it. */
double cost_of_set_switch(const struct side *side, struct setup setup)
{
	struct trial trial = { .side = side, .setup = setup };

	trial.setup.mode = SAMPLE;
	trial.setup.ring_size = MEGABYTE;
	trial.setup.switch_count = 1;
	return while_overflowing(&trial, set_switch_batch, NULL);
}

/* Two real-time processes hand the CPU to and fro; one round is out and in. */
static double yield_batch(void *unused)
{
	struct sched_param param = { .sched_priority = 1 };
	__u64 begin, elapsed;
	pid_t partner;
	int i;

	must(sched_setscheduler(0, SCHED_FIFO, &param));
	partner = fork();
	must(partner);
	while (!partner)
		sched_yield();

	for (i = 0; i < 4; i++)
		sched_yield();
	now();
	begin = now();
	for (i = 0; i < ROUNDS; i++)
		sched_yield();
	elapsed = now() - begin;

	kill(partner, SIGKILL);
	must(waitpid(partner, NULL, 0));
	param.sched_priority = 0;
	must(sched_setscheduler(0, SCHED_OTHER, &param));
	settle();
	return (double)elapsed / ROUNDS;
}

double cost_of_bare_switch(void)
{
	return median_of(yield_batch, NULL);
}

/* The whole round: the caller subtracts a bare one. */
double cost_of_switch(const struct side *side, struct setup setup)
{
	return while_counting(side, setup, yield_batch);
}

static double setup_batch(void *arg)
{
	struct trial *trial = arg;
	__u64 begin = now();
	int i;

	for (i = 0; i < 8; i++) {
		trial->side->open(&trial->counters, &trial->setup);
		close_counters(&trial->counters);
	}
	return (now() - begin) / 8.0;
}

double cost_of_setup(const struct side *side, struct setup setup)
{
	struct trial trial = { .side = side, .setup = setup };
	double cost = median_of(setup_batch, &trial);

	side->open(&trial.counters, &setup);
	require_counting(side, &trial.counters);
	close_counters(&trial.counters);
	return cost;
}
