// SPDX-License-Identifier: MIT
#include <errno.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>

#include "call.h"
#include "report.h"

/* Enough for most calls, and little enough for a signal handler's stack */
#define STACK_SCRATCH_SIZE	1024
#define MAPPED_SCRATCH_SIZE	(256 * 1024)

size_t call_elements(struct call *call, size_t count)
{
	if (!call->elements || count < call->elements)
		call->elements = count;
	return call->elements;
}

static long serve_and_flush(struct call *call, serve_fn serve, int number,
			    const unsigned long args[])
{
	long result = serve(call, number, args);

	if (caller_flush(call) && result >= 0)
		result = call_refuse(call, EFAULT, "the argument cannot be written");
	return result;
}

/*
 * The module applies a vector whole or not at all. The original stopped at the first
 * bad element and kept those before it, so serve the call again with only those.
 */
static long serve_up_to_bad_element(struct call *call, serve_fn serve, int number,
				    const unsigned long args[])
{
	while (call->error.index && call->error.index < call->elements) {
		call->elements = call->error.index;
		call->scratch_used = 0;
		/* A failure replaces the first one, as it concerns an earlier element. */
		if (serve_and_flush(call, serve, number, args) >= 0)
			break;
	}
	return call->failure;
}

long call_run(struct caller *caller, serve_fn serve, int number, const unsigned long args[])
{
	uint64_t scratch[STACK_SCRATCH_SIZE / sizeof(uint64_t)];
	struct call call = { .caller = caller, .stack_scratch = (char *)scratch };
	long result = serve_and_flush(&call, serve, number, args);

	if (result < 0) {
		result = serve_up_to_bad_element(&call, serve, number, args);
		report_refusal(&call);
	}
	if (call.mapped_scratch)
		munmap(call.mapped_scratch, MAPPED_SCRATCH_SIZE);
	return result;
}

int call_refuse(struct call *call, int error, const char *rule)
{
	call->rule = rule;
	call->error = (struct perfmon_error){ .index = PERFMON_NO_INDEX };
	call->failure = -error;
	return call->failure;
}

/* For an element that cannot even be translated: refuse it as the module would. */
int call_refuse_element(struct call *call, unsigned long command, struct perfmon_error error)
{
	call_refuse(call, EINVAL, NULL);
	call->command = command;
	call->error = error;
	return call->failure;
}

/* Zeroed memory that lasts as long as the call */
void *call_alloc(struct call *call, size_t count, size_t size)
{
	size_t bytes = (count * size + 7) & ~7UL;
	char *memory;

	if (!call->mapped_scratch && call->scratch_used + bytes > STACK_SCRATCH_SIZE) {
		memory = mmap(NULL, MAPPED_SCRATCH_SIZE, PROT_READ | PROT_WRITE,
			      MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
		if (memory == MAP_FAILED) {
			call_refuse(call, ENOMEM, "there is no memory to translate the vector in");
			return NULL;
		}
		call->mapped_scratch = memory;
		call->scratch_used = 0;
	}
	if (call->scratch_used + bytes > MAPPED_SCRATCH_SIZE) {
		call_refuse(call, E2BIG, "the vector is too long to translate");
		return NULL;
	}
	memory = (call->mapped_scratch ?: call->stack_scratch) + call->scratch_used;
	call->scratch_used += bytes;
	return memset(memory, 0, bytes);
}

void *call_memory(struct call *call, unsigned long address, size_t size, bool writable)
{
	void *memory = size ? caller_memory(call, address, size, writable) : call->stack_scratch;

	if (!memory)
		call_refuse(call, EFAULT, writable ? "the argument cannot be read and written" :
						     "the argument cannot be read");
	return memory;
}

static int refuse_descriptor(struct call *call)
{
	return call_refuse(call, EBADF, "the descriptor is not that of a context");
}

/* This does not check that it is a context: the first ioctl will, at no extra cost. */
int call_use(struct call *call, int their_fd)
{
	call->their_fd = their_fd;
	call->fd = caller_borrow(call, their_fd);
	if (call->fd == -EPERM)
		return call_refuse(call, EPERM, "the launcher may not reach into this process");
	return call->fd < 0 ? refuse_descriptor(call) : 0;
}

/* The descriptor is the caller's to close or to give away. */
int call_open(struct call *call)
{
	call->fd = caller_open(call);
	if (call->fd >= 0)
		return 0;

	switch (errno) {
	case ENOENT:
	case ENODEV:
	case ENXIO:
		return call_refuse(call, ENOSYS, "the perfmon module is not loaded");
	case EACCES:
	case EPERM:
		return call_refuse(call, EPERM, PERFMON_DEVICE " is for the group perfmon");
	default:
		return call_refuse(call, errno, PERFMON_DEVICE " cannot be opened");
	}
}

static int issue(struct call *call, unsigned long command, void *args, size_t count, __u32 flags)
{
	struct perfmon_call request = { .args = (uintptr_t)args, .count = count, .flags = flags };

	if (!caller_ioctl(call, command, &request))
		return 0;
	if (request.error.reason == PERFMON_E_NONE || request.error.reason == PERFMON_E_NOT_CREATED)
		return refuse_descriptor(call);

	call_refuse(call, errno, NULL);
	call->command = command;
	call->error = request.error;
	return call->failure;
}

int call_issue(struct call *call, unsigned long command, void *args, size_t count)
{
	struct perfmon_status status;

	/* The module refuses an empty vector. The original only checked the descriptor. */
	if (args && !count)
		return context_status(call->fd, &status) ? 0 : refuse_descriptor(call);
	return issue(call, command, args, count, 0);
}

/* Would this write be accepted? */
int call_try(struct call *call, unsigned long command, void *args, size_t count)
{
	return count ? issue(call, command, args, count, PERFMON_CALL_DRY_RUN) : 0;
}

bool context_status(int fd, struct perfmon_status *status)
{
	struct perfmon_call request = { .args = (uintptr_t)status, .count = 1 };

	*status = (struct perfmon_status){};
	return !ioctl(fd, PERFMON_IOC_STATUS, &request) && status->engine;
}
