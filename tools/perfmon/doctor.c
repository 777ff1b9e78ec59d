// SPDX-License-Identifier: GPL-2.0
/* perfmon doctor */
#include <errno.h>
#include <grp.h>
#include <pwd.h>
#include <sched.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "holder.h"
#include "sysfs.h"
#include "target.h"

#define SYSFS			"/sys/kernel/perfmon"
#define GROUP			"perfmon"
#define TEST_PAGES		256
#define LOOP_INSTRUCTIONS	4000000
#define TEST_SAMPLES		40
#define TOLERANCE_PERCENT	5
#define ROOMY_MEMLOCK		(1 << 20)

/* A limit leaves perfmon of use; a fault does not. */
enum finding { FINE, LIMIT, FAULT };

static unsigned int nr_faults;
/* For the tests: 0 for the library's choice */
static enum perfmon_engine_id engine;
static enum perfmon_engine_id default_engine;
/* One that can be sampled, and knows levels. Without the perf engine, page faults do neither. */
static const char *plain_event = "page-faults";

static __attribute__((format(printf, 3, 4)))
bool report(enum finding finding, const char *subject, const char *format, ...)
{
	static const char *const labels[] = { "ok", "limit", "FAULT" };
	va_list args;

	printf("%-6s %-11s ", labels[finding], subject);
	va_start(args, format);
	vprintf(format, args);
	va_end(args);
	putchar('\n');
	nr_faults += finding == FAULT;
	return finding == FINE;
}

static bool advise(const char *advice)
{
	printf("%19s-> %s\n", "", advice);
	return false;
}

static bool check_module(void)
{
	char lockdown[128] = "";

	if (!access(SYSFS, F_OK) || !access(PERFMON_DEVICE, R_OK | W_OK))
		return report(FINE, "module", "loaded");
	report(FAULT, "module", "not loaded");
	advise("sudo modprobe perfmon; if it is not found, 'dkms status' shows whether it was built");
	read_small_file(lockdown, sizeof(lockdown), "/sys/kernel/security/lockdown");
	if (*lockdown && !strstr(lockdown, "[none]"))
		advise("this kernel loads only signed modules: sudo mokutil --import /var/lib/dkms/mok.pub");
	return false;
}

static bool is_listed_in(const struct group *group)
{
	const struct passwd *user = getpwuid(geteuid());

	for (char **member = group->gr_mem; user && *member; member++)
		if (!strcmp(*member, user->pw_name))
			return true;
	return false;
}

static bool advise_on_rights(const struct stat *device)
{
	const struct group *group = getgrnam(GROUP);

	if (!group)
		advise("sudo groupadd --system " GROUP);
	if (!group || device->st_gid != group->gr_gid || (device->st_mode & 0060) != 0060)
		return advise("install the udev rule, or: sudo chgrp " GROUP " " PERFMON_DEVICE
			      " && sudo chmod 660 " PERFMON_DEVICE);
	if (group_member(group->gr_gid))
		return advise("a container's device list or a security module forbids it");
	if (is_listed_in(group))
		return advise("you joined the group " GROUP " after logging in: log in again");
	return advise("sudo usermod -aG " GROUP " $USER, then log in again");
}

static bool check_device(void)
{
	struct perfmon_features generic = { .model = "generic" };
	struct perfmon_features features = {};
	struct stat device;
	struct perfmon *pm;

	if (stat(PERFMON_DEVICE, &device)) {
		report(FAULT, "device", "%s: %m", PERFMON_DEVICE);
		return advise("mount devtmpfs; or give the container the device (--device " PERFMON_DEVICE ")");
	}
	pm = perfmon_create(NULL);
	if (!pm && (errno == EACCES || errno == EPERM)) {
		report(FAULT, "device", "%s: %m", PERFMON_DEVICE);
		return advise_on_rights(&device);
	}
	if (!pm || perfmon_ioctl(pm, PERFMON_IOC_FEATURES, &features, 1)) {
		report(FAULT, "device", "%s", perfmon_errmsg());
		perfmon_close(pm);
		return advise("load the module that came with this program");
	}
	if (perfmon_ioctl(pm, PERFMON_IOC_FEATURES, &generic, 1))
		plain_event = "cycles";
	perfmon_close(pm);
	default_engine = features.engine;
	return report(FINE, "device", "%s opens; the default model is %s, on the %s engine",
		      PERFMON_DEVICE, features.model, engine_name(features.engine));
}

static void check_right(const char *subject, const char *level, uint32_t flags, const char *use)
{
	struct perfmon_options options = PERFMON_OPTIONS(.flags = flags);
	struct perfmon *pm;
	char event[32];

	sprintf(event, "%s:%s", plain_event, level);
	options.target = flags & PERFMON_OPEN_CPU ? sched_getcpu() : 0;
	pm = perfmon_open(event, &options);
	perfmon_close(pm);
	if (pm) {
		report(FINE, subject, "%s allowed", use);
		return;
	}
	report(LIMIT, subject, "%s refused: %s", use, perfmon_errmsg());
	if (perfmon_last_error()->reason == PERFMON_E_CPU_ACCESS ||
	    perfmon_last_error()->reason == PERFMON_E_KERNEL_ACCESS)
		advise("use sudo, or have root write the id of a group of yours to " SYSFS "/sys_group");
}

static void check_following(void)
{
	struct perfmon_options options = PERFMON_OPTIONS(.flags = PERFMON_OPEN_CHILDREN);
	struct perfmon *pm = perfmon_open("task-clock", &options);

	if (pm) {
		report(FINE, "following", "the module follows new threads and processes");
	} else {
		report(FAULT, "following", "%s", perfmon_errmsg());
		advise("load the module that came with this command; --no-follow and -t do without");
	}
	perfmon_close(pm);
}

static void check_memory(void)
{
	struct perfmon_options options = PERFMON_OPTIONS(.period = 1, .buffer_size = getpagesize());
	struct perfmon *pm = perfmon_open(plain_event, &options);
	uint32_t reason = pm ? PERFMON_E_NONE : perfmon_last_error()->reason;
	struct rlimit limit = {};

	perfmon_close(pm);
	getrlimit(RLIMIT_MEMLOCK, &limit);
	if (!pm)
		report(FAULT, "memory", "no buffer to be had: %s", perfmon_errmsg());
	else if (!geteuid() || limit.rlim_max == RLIM_INFINITY)
		report(FINE, "memory", "only " SYSFS "/smpl_buffer_mem_max limits the buffers");
	else
		report(limit.rlim_max < ROOMY_MEMLOCK ? LIMIT : FINE, "memory",
		       "RLIMIT_MEMLOCK is %s KiB, to be shared by a buffer for each CPU",
		       grouped(limit.rlim_max / 1024));

	if (reason == PERFMON_E_BUFFER_TOTAL)
		advise("have root raise " SYSFS "/smpl_buffer_mem_max");
	else if (reason == PERFMON_E_MEMLOCK || (geteuid() && limit.rlim_max < ROOMY_MEMLOCK))
		advise("raise memlock in /etc/security/limits.conf, then log in again");
}

static __attribute__((no_sanitize_address)) void touch_pages(void)
{
	size_t page = getpagesize(), size = TEST_PAGES * page;
	volatile char *memory = mmap(NULL, size, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (memory == MAP_FAILED)
		die("cannot map memory: %m");
	madvise((void *)memory, size, MADV_NOHUGEPAGE);
	for (size_t offset = 0; offset < size; offset += page)
		memory[offset] = 1;
	munmap((void *)memory, size);
}

/* Each round runs LOOP_ROUND instructions. */
#if defined(__powerpc64__)
#define LOOP		".balign 16\n1: subic. %0,%0,1\n bne 1b"
#define LOOP_ROUND	2
#elif defined(__x86_64__) || defined(__i386__)
#define LOOP		".balign 16\n1: dec %0\n jnz 1b"
#define LOOP_ROUND	2
#elif defined(__ia64__)
#define LOOP		".align 32\n1: { .mib; cmp.ne p6,p0=1,%0; adds %0=-1,%0; (p6) br.cond.sptk 1b;; }"
#define LOOP_ROUND	3
#define LOOP_CLOBBERS	"p6"
#else
#define LOOP		""
#define LOOP_ROUND	1
#endif
#ifndef LOOP_CLOBBERS
#define LOOP_CLOBBERS	"cc"
#endif

static void run_loop(void)
{
	long rounds = LOOP_INSTRUCTIONS / LOOP_ROUND;

	__asm__ volatile(LOOP : "+r"(rounds) : : LOOP_CLOBBERS);
}

static void ignore_sample(const struct perfmon_sample *sample, void *unused)
{
	(void)sample;
	(void)unused;
}

/* Run @work, and compare its count, or with a @period its samples, with @expected. */
static bool measure(const char *subject, const char *event, uint64_t period, void (*work)(void),
		    uint64_t expected)
{
	struct perfmon_options options = PERFMON_OPTIONS(.period = period, .engine = engine);
	struct perfmon_status status = {};
	struct perfmon *pm;
	uint64_t found = 0;
	bool right;

	options.buffer_size = getpagesize();
	pm = perfmon_open(event, &options);
	right = pm && !perfmon_start(pm);
	if (right) {
		work();
		right = !perfmon_stop(pm) && !perfmon_read(pm, &found, 1) &&
			!perfmon_ioctl(pm, PERFMON_IOC_STATUS, &status, 1);
	}
	if (right && period)
		found = perfmon_drain(pm, ignore_sample, NULL);
	perfmon_close(pm);
	if (!right)
		return report(FAULT, subject, "%s", perfmon_errmsg());

	right = 100 * found >= (100 - TOLERANCE_PERCENT) * expected &&
		100 * found <= (100 + TOLERANCE_PERCENT) * expected;
	return report(right ? FINE : FAULT, subject, "%s %s%s where %s were due, on the %s engine",
		      grouped(found), period ? "samples of " : "", event, grouped(expected),
		      engine_name(status.engine));
}

static void test_counters(const char *subject)
{
	if (!measure(subject, "instructions", 0, run_loop, LOOP_INSTRUCTIONS))
		advise("a virtual PMU may only pretend to count; other programs may hold every counter");
	else if (!measure("interrupt", "instructions", LOOP_INSTRUCTIONS / TEST_SAMPLES, run_loop,
			  TEST_SAMPLES))
		advise("stat works, but record needs a clock: -e cpu-clock");
}

static void test_each_core_kind(void)
{
	cpu_set_t allowed, cpus;

	if (sched_getaffinity(0, sizeof(allowed), &allowed))
		die("cannot tell on which CPUs this program may run: %m");
	for_each_core_kind(kind) {
		cpus = allowed;
		if (perfmon_keep_cpus_of_kind(kind, &cpus) && !sched_setaffinity(0, sizeof(cpus), &cpus))
			test_counters(kind->name);
		else
			report(LIMIT, kind->name, "untested: this program may run on no such CPU");
	}
	sched_setaffinity(0, sizeof(allowed), &allowed);
}

static void check_pmu(void)
{
	struct perfmon *pm = perfmon_open("instructions", NULL);
	uint32_t reason = pm ? PERFMON_E_NONE : perfmon_last_error()->reason;

	perfmon_close(pm);
	if (reason == PERFMON_E_NO_EVENT) {
		report(LIMIT, "PMU", "none: software events work, and the clock stands in for cycles");
		advise("in a virtual machine, have the host expose the PMU (QEMU with KVM: -cpu host)");
	} else if (!pm) {
		report(FAULT, "PMU", "%s", perfmon_errmsg());
		advise("end the other programs that use the PMU, and see the kernel's log");
	} else if (!*LOOP) {
		report(LIMIT, "PMU", "present, but untested: there is no known loop for this CPU");
	} else if (perfmon_core_kinds()->name) {
		test_each_core_kind();
	} else {
		test_counters("PMU");
	}
}

/* Where it runs only on request, as on x86. Nothing else depends on it. */
static void check_direct_engine(void)
{
	struct perfmon_options options = PERFMON_OPTIONS(.engine = PERFMON_ENGINE_DIRECT);
	struct perfmon *pm = perfmon_open("instructions", &options);
	struct pmu_holder holder;
	struct utsname system;

	perfmon_close(pm);
	if (pm) {
		engine = PERFMON_ENGINE_DIRECT;
		test_counters("direct");
	} else if (perfmon_last_error()->reason == PERFMON_E_PMU_BUSY) {
		perfmon_find_pmu_holder(&holder);
		report(LIMIT, "direct", "--engine direct cannot have the PMU: %s", holder.who);
		advise(holder.advice);
	} else if (errno != ENODEV) {
		report(LIMIT, "direct", "--engine direct is refused: %s", perfmon_errmsg());
	} else if (!uname(&system) && !strcmp(system.machine, "ia64")) {
		report(LIMIT, "direct", "none, so no event address registers, no ranges and no old programs");
		advise("the kernel needs the hooks patch, and perf's driver ia64_pmu=module; see its log");
	}
}

static error_t parse_option(int key, char *arg, struct argp_state *state)
{
	(void)arg;
	if (key != 'h')
		return ARGP_ERR_UNKNOWN;
	argp_state_help(state, stdout, ARGP_HELP_STD_HELP);
	return 0;
}

int doctor_main(int argc, char **argv)
{
	static const struct argp_option options[] = { { "help", 'h', NULL, OPTION_HIDDEN, NULL, 0 }, {} };
	static const struct argp argp = {
		.options = options,
		.parser = parse_option,
		.doc = "Check the module, the device, your rights, the memory limits and the PMU, and say how to mend each fault.\vThe exit status is 1 if there is a fault.",
	};

	argp_parse(&argp, argc, argv, 0, NULL, NULL);
	if (check_module() && check_device()) {
		check_right("kernel", "k", 0, "counting at kernel level (:k) is");
		check_right("CPUs", "u", PERFMON_OPEN_CPU, "watching CPUs (-a, -C) is");
		check_following();
		check_memory();
		if (!measure("software", "page-faults", 0, touch_pages, TEST_PAGES))
			advise("the kernel needs CONFIG_PERF_EVENTS; see its log");
		check_pmu();
		if (default_engine != PERFMON_ENGINE_DIRECT)
			check_direct_engine();
	}
	close_report(stdout, NULL);
	return nr_faults > 0;
}
