// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <grp.h>
#include <linux/capability.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "device.h"
#include "oracle.h"
#include "worker.h"

#define WORKER_SOCKET	3

struct order {
	worker_fn *fn;
	long arg;
};

pid_t fork_settled(void)
{
	pid_t pid = fork();

	must(pid);
	if (!pid)
		must(prctl(PR_SET_PDEATHSIG, SIGKILL));
	settle();
	return pid;
}

int reap(pid_t pid)
{
	int status;

	must(TEMP_FAILURE_RETRY(waitpid(pid, &status, 0)));
	return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

static void reply(long result)
{
	require(write(WORKER_SOCKET, &result, sizeof(result)) == sizeof(result));
}

static void serve(void)
{
	struct order order;

	while (TEMP_FAILURE_RETRY(read(WORKER_SOCKET, &order, sizeof(order))) == sizeof(order))
		reply(order.fn(order.arg));
	_exit(0);
}

void worker_resume(void)
{
	reply(0);
	serve();
}

static long idle(long arg)
{
	return arg;
}

struct worker worker_spawn(void)
{
	struct worker worker;
	int ends[2];

	must(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends));
	worker.pid = fork_settled();
	if (!worker.pid) {
		must(dup2(ends[1], WORKER_SOCKET));
		closefrom(WORKER_SOCKET + 1);
		serve();
	}
	close(ends[1]);
	worker.socket = ends[0];
	worker_call(worker, idle, 0);
	return worker;
}

void worker_begin(struct worker worker, worker_fn *fn, long arg)
{
	struct order order = { fn, arg };

	require(write(worker.socket, &order, sizeof(order)) == sizeof(order));
}

bool worker_is_done(struct worker worker)
{
	return pm_poll(worker.socket, 0);
}

long worker_result(struct worker worker)
{
	long result;

	require(TEMP_FAILURE_RETRY(read(worker.socket, &result, sizeof(result))) == sizeof(result));
	return result;
}

long worker_call(struct worker worker, worker_fn *fn, long arg)
{
	worker_begin(worker, fn, arg);
	return worker_result(worker);
}

int worker_exit(struct worker worker)
{
	int status;

	must(shutdown(worker.socket, SHUT_WR));
	status = reap(worker.pid);
	close(worker.socket);
	return status;
}

int worker_kill(struct worker worker)
{
	must(kill(worker.pid, SIGKILL));
	return worker_exit(worker);
}

static long hog(long arg)
{
	for (;;)
		spin(MSEC);
	return arg;
}

struct worker hog_spawn(int cpu)
{
	struct worker worker = worker_spawn();

	pin(worker.pid, cpu);
	worker_begin(worker, hog, 0);
	return worker;
}

char process_state(pid_t pid)
{
	char path[32];

	snprintf(path, sizeof(path), "/proc/%d/stat", pid);
	return strrchr(read_file(path), ')')[2];
}

gid_t device_group(void)
{
	struct stat device;

	must(stat(PERFMON_DEVICE, &device));
	return device.st_gid;
}

void become(uid_t uid, unsigned long long capabilities)
{
	struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct data[2] = {};
	gid_t group = device_group();

	data[0].effective = data[0].permitted = capabilities;
	data[1].effective = data[1].permitted = capabilities >> 32;
	must(prctl(PR_SET_KEEPCAPS, 1));
	must(setgroups(1, &group));
	must(setresgid(uid, uid, uid));
	must(setresuid(uid, uid, uid));
	must(syscall(SYS_capset, &header, data));
	/* A change of user clears both. */
	must(prctl(PR_SET_DUMPABLE, 1));
	must(prctl(PR_SET_PDEATHSIG, SIGKILL));
}
