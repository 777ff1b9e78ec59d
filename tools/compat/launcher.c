// SPDX-License-Identifier: MIT
/* perfmon-compat: run an old perfmon program */
#include <err.h>
#include <errno.h>
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "context.h"
#include "holder.h"
#include "program.h"
#include "settings.h"
#include "supervisor.h"

static const char usage[] =
	"Usage: perfmon-compat [OPTION]... PROGRAM [ARG]...\n"
	"\n"
	"Run a program that was written for perfmonctl() or for libpfm 3.\n"
	"\n"
	"  --abi 2.0|2.8|3  the version that the program is shown; default 2.8\n"
	"  --explain        say why each refused call was refused, and name contexts\n"
	"                   that were never started, never read or left masked\n"
	"  --quiet          do not warn of counts that are not what they seem\n"
	"  --model NAME     one of " SYSFS "models; default libpfm's\n"
	"  --engine NAME    on x86, perf (the default) or direct, which allows RDPMC\n"
	"  --static         serve static programs that PROGRAM runs\n"
	"  --help           show this text\n"
	"  --version        show the release\n";

static void export(const char *variable, const char *value)
{
	if (setenv(variable, value, 1))
		err(EXIT_LAUNCHER, "cannot set %s", variable);
}

/* Returns whether --static was given. */
static bool parse_options(int argc, char *argv[])
{
	static const struct option options[] = {
		{ "abi", required_argument, NULL, 'a' },
		{ "explain", no_argument, NULL, 'e' },
		{ "e", no_argument, NULL, 'e' },	/* as before there was --engine */
		{ "quiet", no_argument, NULL, 'q' },
		{ "model", required_argument, NULL, 'm' },
		{ "engine", required_argument, NULL, 'E' },
		{ "static", no_argument, NULL, 's' },
		{ "help", no_argument, NULL, 'h' },
		{ "version", no_argument, NULL, 'V' },
		{ }
	};
	bool supervise = false;

	for (;;) {
		switch (getopt_long(argc, argv, "+hV", options, NULL)) {
		case -1:
			return supervise;
		case 'a':
			export(ENV_ABI, optarg);
			break;
		case 'e':
			export(ENV_EXPLAIN, "1");
			break;
		case 'q':
			export(ENV_QUIET, "1");
			break;
		case 'm':
			export(ENV_MODEL, optarg);
			break;
		case 'E':
			export(ENV_ENGINE, optarg);
			break;
		case 's':
			supervise = true;
			break;
		case 'h':
			fputs(usage, stdout);
			exit(EXIT_SUCCESS);
		case 'V':
			puts("perfmon-compat " VERSION);
			exit(EXIT_SUCCESS);
		default:
			errx(EXIT_LAUNCHER, "try --help");
		}
	}
}

/* An old program would only say "device busy". */
static void check_pmu_is_free(struct call *call, const char *program)
{
	struct perfmon_create create = { .flags = PERFMON_CTX_SHARE };
	struct perfmon_load load = { .target = PERFMON_TARGET_SELF };
	struct pmu_holder holder;

	if (context_name_model(call, create.model) || call_issue(call, PERFMON_IOC_CREATE, &create, 1) ||
	    call_issue(call, PERFMON_IOC_LOAD, &load, 1) != -EBUSY ||
	    call->error.reason != PERFMON_E_PMU_BUSY)
		return;
	perfmon_find_pmu_holder(&holder);
	errx(EXIT_LAUNCHER, "not running %s: the direct engine cannot have the PMU: %s; %s", program,
	     holder.who, holder.advice);
}

/* Without the module libpfm takes system calls 0 to 6 for its own, so run nothing. */
static void check_module(const char *program)
{
	struct perfmon_features features = {};
	struct call call = {};

	if (call_open(&call)) {
		if (call.failure == -ENOSYS || call.failure == -EPERM)
			errx(EXIT_LAUNCHER, "not running %s: %s (%s)", program, call.rule,
			     call.failure == -ENOSYS ? "try \"modprobe perfmon\"" :
						       "join it and log in again");
		errx(EXIT_LAUNCHER, "not running %s: %s: %s", program, call.rule,
		     strerror(-call.failure));
	}
	if (context_name_model(&call, features.model))
		errx(EXIT_LAUNCHER, "not running %s: %s", program, call.rule);
	if (call_issue(&call, PERFMON_IOC_FEATURES, &features, 1))
		errx(EXIT_LAUNCHER, "not running %s: " SYSFS "models does not list \"%s\"", program,
		     settings.model);
	if (settings.engine == PERFMON_ENGINE_DIRECT)
		check_pmu_is_free(&call, program);
	plain_close(call.fd);

	if (access(SYSFS "syscall", R_OK))
		err(EXIT_LAUNCHER, "not running %s: libpfm needs " SYSFS "syscall", program);
}

int main(int argc, char *argv[])
{
	bool supervise = parse_options(argc, argv);
	struct program program;

	argv += optind;
	if (!argv[0])
		errx(EXIT_LAUNCHER, "no program given; try --help");
	if (!settings_load())
		errx(EXIT_LAUNCHER, "the ABI is 2.0, 2.8 or 3, not \"%s\"", getenv(ENV_ABI));
	check_module(argv[0]);

	program = program_inspect(argv[0]);
	if (program.is_static) {
		/* No preload: the shim would load in, and be counted to, the children it monitors. */
		supervise = true;
	} else if (!program_preload(program)) {
		if (!program.is_foreign)
			errx(EXIT_LAUNCHER, "cannot find " SHIM_NAME);
		/* The supervisor can stand in for a 32-bit shim that is not installed. */
		supervise = true;
	}
	if (!supervise)
		program_exec(argv);

	/* That file is there on Itanium alone. */
	if (settings.abi != ABI_V3 && tracer_is_available() && !program.is_foreign &&
	    (settings.abi == ABI_V20 || !access("/proc/perfmon", F_OK)))
		supervisor_run(argv, true);
	if (settings.abi != ABI_V28)
		errx(EXIT_LAUNCHER, "not running %s: --abi %s needs the shim, and %s", argv[0],
		     getenv(ENV_ABI), program.is_foreign && !program.is_static ?
		     "there is no 32-bit one" : "a static program cannot load it");
	supervisor_run(argv, false);
}
