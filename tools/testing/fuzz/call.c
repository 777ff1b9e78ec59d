// SPDX-License-Identifier: GPL-2.0
/* One ioctl: valid, nearly valid or wild, and checked either way */
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "fuzz.h"

/* Holds the longest vector, and is a whole number of pages of any size */
#define ARENA_SIZE	(128 * 1024)
#define KERNEL_ADDRESS	0xffffffff81000000

/* A thread's arguments. After them come a read-only page and one that cannot be read. */
static __thread char *arena;

void call_init(void)
{
	size_t page = getpagesize();

	arena = mmap(NULL, ARENA_SIZE + 2 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	require(arena != MAP_FAILED);
	must(mprotect(arena, ARENA_SIZE, PROT_READ | PROT_WRITE));
	must(mprotect(arena + ARENA_SIZE, page, PROT_READ));
}

static int issue(int fd, unsigned int command, struct perfmon_call *call)
{
	unsigned int nr = command - PERFMON_IOC(0) < NR_COMMANDS ? _IOC_NR(command) : NR_COMMANDS;
	int ret = ioctl(fd, command, call) ? -errno : 0;

	if (shared->verbose)
		dprintf(STDOUT_FILENO, "# thread %d, descriptor %d: %s = %d\n", gettid(), fd,
			nr < NR_COMMANDS ? commands[nr].name : "unknown", ret);
	/* Another actor has closed it, so the module saw nothing. */
	if (ret == -EBADF)
		return ret;

	invariant((ret == -ENOTTY) == (nr == NR_COMMANDS));
	tally(calls[nr]);
	if (!ret)
		tally(successes[nr]);
	return ret;
}

static int call_at(int fd, unsigned int command, __u64 args, __u32 count, __u32 flags)
{
	struct perfmon_call call = { .args = args, .count = count, .flags = flags };
	int ret = issue(fd, command, &call);

	if (!ret)
		invariant(is_zero(&call.error, sizeof(call.error)));
	else if (ret != -EBADF && ret != -ENOTTY)
		check_refusal(ret, &call);
	return ret;
}

int call_checked(int fd, unsigned int command, void *args, __u32 count, __u32 flags)
{
	int ret = call_at(fd, command, (unsigned long)args, count, flags);
	const struct perfmon_file *file = args;

	if (ret)
		return ret;
	check_result(command, args, count);
	if (command == PERFMON_IOC_FILE && file->flags && file->fd >= 0)
		must(close(file->fd));
	return 0;
}

static void learn(struct slot *slot, unsigned int command, const void *args, __u32 count)
{
	const struct perfmon_create *create = args;
	const struct perfmon_status *status = args;

	if (command == PERFMON_IOC_CREATE) {
		*slot = (struct slot){ model_number(create->model), 1, create->flags, create->format };
	} else if (command == PERFMON_IOC_STATUS) {
		*slot = (struct slot){ model_number(status->model), status->nr_sets, status->flags,
				       status->format, status->state, slot->head };
	} else if (command == PERFMON_IOC_CREATE_SETS && count > slot->nr_sets) {
		slot->nr_sets = count;
	} else if (command == PERFMON_IOC_UNLOAD) {
		slot->loaded = false;
	} else if (command == PERFMON_IOC_LOAD) {
		slot->loaded = true;
		tally(loads[slot->model]);
	}
}

/* Put an awkward number into one field, or into what would be one. */
static void spoil(char *args, size_t size)
{
	size_t width = 1 << below(4);
	__u64 value = any_number();

	if (size)
		memcpy(args + below(size / width) * width, &value, width);
}

/* None of these is memory that the fuzzer itself relies on. */
static __u64 bad_address(void)
{
	unsigned long end = (unsigned long)arena + ARENA_SIZE;

	return ONE_OF(0, 1, -8, KERNEL_ADDRESS, 1ULL << 63, end - 8, end, end + getpagesize() - 8);
}

static int call_wildly(int fd, unsigned int command, __u32 count)
{
	int ret;

	switch (below(7)) {
	case 0:
		return call_at(fd, command, bad_address(), count, 0);
	case 1:
		return call_checked(fd, command, arena, any_number(), 0);
	case 2:
		return call_checked(fd, command, arena, count, any_number());
	case 3:
		for (int i = 0; i < 32; i++)
			((__u64 *)arena)[i] = any_number();
		return call_checked(fd, command, arena, count, 0);
	case 4:
		/* The type stays ours: commands of other types may be the VFS's. */
		return call_at(fd, command ^ 1U << ONE_OF(5, 6, 7, 16, 21, 29, 30, 31), 0, 0, 0);
	case 5:
		return issue(fd, command, NULL);
	default:
		ret = issue(fd, command, (void *)(arena + ARENA_SIZE + getpagesize() - 8));
		invariant(ret == -EFAULT || ret == -EBADF);
		return ret;
	}
}

int call_command(struct slot *slot, unsigned int command)
{
	const struct command *how = &commands[_IOC_NR(command)];
	__u32 count = how->make(slot, arena), flags = 0;
	int ret;

	if (one_in(25))
		return call_wildly(slot_fd(slot), command, count);
	if (!count && one_in(2))
		return issue(slot_fd(slot), command, NULL);
	if (one_in(10))
		spoil(arena, count * how->size);
	if (one_in(40))
		flags = PERFMON_CALL_DRY_RUN;

	ret = call_checked(slot_fd(slot), command, arena, count, flags);
	if (!ret)
		learn(slot, command, arena, count);
	return ret;
}

int call_any(struct slot *slot)
{
	unsigned int nr, total = 0, pick;

	for (nr = 0; nr < NR_COMMANDS; nr++)
		total += commands[nr].weight;
	pick = below(total);
	for (nr = 0; pick >= commands[nr].weight; nr++)
		pick -= commands[nr].weight;
	return call_command(slot, PERFMON_IOC(nr));
}
