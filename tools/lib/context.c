// SPDX-License-Identifier: MIT
/* A handle's life, and the ioctl */
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "internal.h"

/*
 * Tells the inline read that it runs in a forked child. The word has a page of
 * its own, which the kernel zeroes at any kind of fork. NULL if there is none.
 */
static uint64_t *process_word;

static void map_process_word(void)
{
	void *page = mmap(NULL, sizeof(*process_word), PROT_READ | PROT_WRITE,
			  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (page != MAP_FAILED && !madvise(page, sizeof(*process_word), MADV_WIPEONFORK))
		process_word = page;
}

/* Give the word, if it is still 0, a value that it had in no ancestor. Returns its value. */
static uint64_t name_this_process(void)
{
	static uint64_t names;
	uint64_t name = __atomic_add_fetch(&names, 1, __ATOMIC_RELAXED), old = 0;

	return __atomic_compare_exchange_n(process_word, &old, name, false, __ATOMIC_RELAXED,
					   __ATOMIC_RELAXED) ? name : old;
}

/* For a thread that watches itself. Whatever fails here, it still has READ_PMDS. */
static void make_reads_cheap(struct perfmon *pm)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	struct perfmon_inline *head = &pm->head;

	if (!head->self) {
		void *page = mmap(NULL, sizeof(*head->self), PROT_READ, MAP_SHARED | MAP_POPULATE,
				  pm->fd, PERFMON_MMAP_SELF);

		if (page == MAP_FAILED)
			return;
		head->self = page;
	}
	if (!perfmon_inline_thread())
		return;
	pthread_once(&once, map_process_word);
	if (!process_word)
		return;
	head->process = process_word;
	head->opened_in = name_this_process();
	head->thread = perfmon_inline_thread();
}

static int load(struct perfmon *pm, struct perfmon_call *call)
{
	const struct perfmon_load *args = (void *)(uintptr_t)call->args;
	uintptr_t reader = pm->head.thread;

	/* The page goes live during the call, perhaps for another thread than before. */
	pm->head.thread = 0;
	if (ioctl(pm->fd, PERFMON_IOC_LOAD, call)) {
		pm->head.thread = reader;
		return -1;
	}
	pm->ended = false;
	if (pm->scope == SCOPE_THREAD && (args->target <= 0 || args->target == gettid()))
		make_reads_cheap(pm);
	return 0;
}

int perfmon_ioctl(struct perfmon *pm, unsigned long command, void *args, unsigned int count)
{
	struct perfmon_call call = { .args = (uintptr_t)args, .count = count };

	if (!(command == PERFMON_IOC_LOAD ? load(pm, &call) : ioctl(pm->fd, command, &call)))
		return 0;
	if (call.error.reason == PERFMON_E_NONE)
		return perfmon_fail_errno("ioctl on " PERFMON_DEVICE);
	return perfmon_fail_refused(command, &call.error);
}

struct perfmon *perfmon_alloc(void)
{
	struct perfmon *pm = calloc(1, sizeof(*pm));

	if (!pm) {
		perfmon_fail_errno("cannot make a context");
		return NULL;
	}
	pm->fd = -1;
	pm->head.pmds = ~0ULL;
	return pm;
}

/*
 * A forked child may keep the file open, and with it the target and the counters.
 * So the opener unloads. A child that closes its copy must not.
 */
static void close_device(struct perfmon *pm)
{
	perfmon_unmap_rings(pm);
	if (pm->fd < 0)
		return;
	if (pm->opener == getpid())
		ioctl(pm->fd, PERFMON_IOC_UNLOAD, NULL);
	close(pm->fd);
}

/* Drops the context that @pm had, if any. */
int perfmon_open_device(struct perfmon *pm, int flags)
{
	close_device(pm);
	pm->opener = getpid();
	pm->fd = open(PERFMON_DEVICE, O_RDWR | O_CLOEXEC | flags);
	if (pm->fd >= 0)
		return 0;
	switch (errno) {
	case ENOENT:
	case ENODEV:
	case ENXIO:
		return perfmon_fail(errno, "cannot open %s: %m; is the module loaded? %s",
				    PERFMON_DEVICE, "Try 'perfmon doctor'");
	case EACCES:
		return perfmon_fail(errno, "cannot open %s: %m; it is for the group perfmon. %s",
				    PERFMON_DEVICE, "Try 'perfmon doctor'");
	case EMFILE:
		return perfmon_fail(errno, "cannot open %s: %m; each context takes one (ulimit -n)",
				    PERFMON_DEVICE);
	default:
		return perfmon_fail_errno("cannot open " PERFMON_DEVICE);
	}
}

struct perfmon *perfmon_create(struct perfmon_create *create)
{
	struct perfmon_create defaults = {};
	struct perfmon *pm = perfmon_alloc();

	if (!create)
		create = &defaults;
	if (!pm || perfmon_open_device(pm, 0) || perfmon_ioctl(pm, PERFMON_IOC_CREATE, create, 1)) {
		perfmon_close(pm);
		return NULL;
	}
	if (create->flags & PERFMON_CTX_SYSTEM_WIDE)
		pm->scope = SCOPE_CPU;
	else if (create->flags & (PERFMON_CTX_TREE | PERFMON_CTX_CGROUP))
		pm->scope = create->flags & PERFMON_CTX_TREE ? SCOPE_PROCESS : SCOPE_CGROUP;
	return pm;
}

void perfmon_close(struct perfmon *pm)
{
	int saved_errno = errno;

	if (!pm)
		return;
	if (pm->head.self)
		munmap((void *)pm->head.self, sizeof(*pm->head.self));
	close_device(pm);
	perfmon_forgo_large_buffer(pm);
	if (pm->unwinder)
		pm->unwinder->free(pm);
	perfmon_free_mapped_files(pm);
	perfmon_free_members(pm);
	for (unsigned int i = 0; i < pm->head.nr_events; i++)
		free((void *)pm->events[i].public.name);
	free(pm->events);
	free(pm->slots);
	free(pm);
	errno = saved_errno;
}

int perfmon_start(struct perfmon *pm)
{
	return perfmon_ioctl(pm, PERFMON_IOC_START, NULL, 0);
}

int perfmon_stop(struct perfmon *pm)
{
	return perfmon_ioctl(pm, PERFMON_IOC_STOP, NULL, 0);
}

int perfmon_fd(const struct perfmon *pm)
{
	return pm->fd;
}

unsigned int perfmon_nr_events(const struct perfmon *pm)
{
	return pm->head.nr_events;
}

const struct perfmon_event *perfmon_event(const struct perfmon *pm, unsigned int index)
{
	if (index < pm->head.nr_events)
		return &pm->events[index].public;
	perfmon_fail(EINVAL, "there is no event %u: the context has %u", index, pm->head.nr_events);
	return NULL;
}
