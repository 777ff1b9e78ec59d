// SPDX-License-Identifier: GPL-2.0
/*
 * The perfmon2 way of self-monitoring, at the register level of a POWER PMU: a
 * counter overflows, the context is masked and sends SIGIO, and the handler
 * restarts it.
 */

#include <err.h>
#include <fcntl.h>
#include <libperfmon.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#define ROUNDS		10000
#define PERIOD		50000ULL
#define PMC_MMCR1	1
#define PMD_FIRST	1
#define COUNT_CYCLES	(0x1eULL << 24)		/* MMCR1's selector for the first counter */

static struct perfmon *context;
static int signals;

static void call(unsigned long command, void *element)
{
	if (perfmon_ioctl(context, command, element, element ? 1 : 0))
		errx(1, "%s", perfmon_errmsg());
}

static int signals_so_far(void)
{
	return __atomic_load_n(&signals, __ATOMIC_RELAXED);
}

/* It only ever interrupts main()'s empty loop, so it may call anything. */
static void on_overflow(int signal __attribute__((unused)))
{
	struct perfmon_msg message;

	if (read(perfmon_fd(context), &message, sizeof(message)) < 0)
		err(1, "read");
	signals++;
	if (signals % (ROUNDS / 5) == 0)
		printf("SIGIO %5d: PMD%d overflowed at %#llx\n", signals,
		       __builtin_ctzll(message.pmds), (unsigned long long)message.ip);
	if (signals < ROUNDS)
		call(PERFMON_IOC_RESTART, NULL);
}

int main(void)
{
	struct perfmon_pmc event = { .num = PMC_MMCR1, .value = COUNT_CYCLES };
	struct perfmon_pmd counter = {
		.num = PMD_FIRST,
		.flags = PERFMON_PMD_NOTIFY,
		.value = -PERIOD,
		.long_reset = -PERIOD,
	};
	struct perfmon_load load = { .target = PERFMON_TARGET_SELF, .flags = PERFMON_LOAD_START };
	struct perfmon_create create = {};
	struct perfmon_status status = {};

	context = perfmon_create(&create);
	if (!context)
		errx(1, "%s", perfmon_errmsg());
	signal(SIGIO, on_overflow);
	if (fcntl(perfmon_fd(context), F_SETOWN, getpid()) ||
	    fcntl(perfmon_fd(context), F_SETFL, O_ASYNC))
		err(1, "fcntl");
	call(PERFMON_IOC_WRITE_PMCS, &event);
	call(PERFMON_IOC_WRITE_PMDS, &counter);
	call(PERFMON_IOC_LOAD, &load);

	while (signals_so_far() < ROUNDS)
		;

	call(PERFMON_IOC_STATUS, &status);
	printf("%s, %s engine: %llu overflows of %llu cycles, %d signals\n", status.model,
	       status.engine == PERFMON_ENGINE_DIRECT ? "direct" : "perf",
	       (unsigned long long)status.overflows, PERIOD, signals);
	perfmon_close(context);
	return status.overflows != ROUNDS;
}
