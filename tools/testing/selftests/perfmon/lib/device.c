// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "device.h"

__thread struct perfmon_error pm_error;

void give_up(const char *file, int line, const char *what)
{
	fprintf(stderr, "# %s:%d: %s failed (%m)\n", file, line, what);
	if (pm_error.reason)
		fprintf(stderr, "# reason %u, field %u, index %d, register %u, value %#llx\n",
			pm_error.reason, pm_error.field, (int)pm_error.index, pm_error.reg,
			(unsigned long long)pm_error.value);
	abort();
}

int pm_errno(enum perfmon_reason reason)
{
	switch (reason) {
	case PERFMON_E_NONE:
		return 0;
	case PERFMON_E_FAULT:
		return -EFAULT;
	case PERFMON_E_NO_MEMORY:
	case PERFMON_E_MEMLOCK:
	case PERFMON_E_BUFFER_TOTAL:
		return -ENOMEM;
	case PERFMON_E_INTERRUPTED:
		return -EINTR;
	case PERFMON_E_TOO_LONG:
	case PERFMON_E_BUFFER_LARGE:
		return -E2BIG;
	case PERFMON_E_CREATED:
		return -EEXIST;
	case PERFMON_E_NO_MODEL:
		return -ENODEV;
	case PERFMON_E_TOO_MANY_SETS:
	case PERFMON_E_TOO_MANY_EVENTS:
	case PERFMON_E_USER_EVENTS:
		return -ENOSPC;
	case PERFMON_E_LOADED:
	case PERFMON_E_NOT_MASKED:
	case PERFMON_E_THREAD_BUSY:
	case PERFMON_E_CPU_BUSY:
	case PERFMON_E_PMU_BUSY:
	case PERFMON_E_DEBUG_BUSY:
	case PERFMON_E_NO_COUNTER:
		return -EBUSY;
	case PERFMON_E_NO_THREAD:
		return -ESRCH;
	case PERFMON_E_KERNEL_THREAD:
	case PERFMON_E_THREAD_ACCESS:
	case PERFMON_E_BLOCK_ACCESS:
	case PERFMON_E_CPU_ACCESS:
	case PERFMON_E_KERNEL_ACCESS:
	case PERFMON_E_LOCKDOWN:
		return -EPERM;
	case PERFMON_E_NO_EVENT:
	case PERFMON_E_FOREIGN_EVENT:
	case PERFMON_E_NO_FILE:
		return -ENOENT;
	case PERFMON_E_NO_CGROUP:
		return -EBADF;
	case PERFMON_E_NO_CALLERS:
	case PERFMON_E_NO_INTERRUPT:
	case PERFMON_E_KERNEL_SUPPORT:
		return -EOPNOTSUPP;
	default:
		return -EINVAL;
	}
}

int pm_call_flags(int fd, unsigned long command, void *args, __u32 count, __u32 flags)
{
	struct perfmon_call call = { .args = (unsigned long)args, .count = count, .flags = flags };
	int ret = ioctl(fd, command, &call);

	pm_error = call.error;
	return ret < 0 ? -errno : ret;
}

int pm_open(void)
{
	int fd = open(PERFMON_DEVICE, O_RDWR | O_CLOEXEC);

	must(fd);
	return fd;
}

int pm_create(struct perfmon_create *create)
{
	int fd = pm_open();

	must(pm_call(fd, PERFMON_IOC_CREATE, create, 1));
	return fd;
}

struct perfmon_features pm_features(int fd)
{
	struct perfmon_features features = {};

	must(pm_call(fd, PERFMON_IOC_FEATURES, &features, 1));
	return features;
}

struct perfmon_status pm_status(int fd)
{
	struct perfmon_status status = {};

	must(pm_call(fd, PERFMON_IOC_STATUS, &status, 1));
	return status;
}

struct perfmon_set_info pm_set_info(int fd, __u16 set)
{
	struct perfmon_set_info info = { .set = set };

	must(pm_call(fd, PERFMON_IOC_SET_INFO, &info, 1));
	return info;
}

struct perfmon_stall_info pm_stall_info(int fd, __u16 set, __u16 num)
{
	struct perfmon_stall_info info = { .num = num, .set = set };

	must(pm_call(fd, PERFMON_IOC_STALL_INFO, &info, 1));
	return info;
}

struct perfmon_reading pm_reading(int fd, __u16 set, __u16 num)
{
	struct perfmon_reading reading = { .num = num, .set = set };

	must(pm_call(fd, PERFMON_IOC_READ_PMDS, &reading, 1));
	return reading;
}

int pm_write_pmc(int fd, __u16 set, __u16 num, __u64 value)
{
	struct perfmon_pmc pmc = { .num = num, .set = set, .value = value };

	return pm_call(fd, PERFMON_IOC_WRITE_PMCS, &pmc, 1);
}

int pm_write_pmd(int fd, struct perfmon_pmd pmd)
{
	return pm_call(fd, PERFMON_IOC_WRITE_PMDS, &pmd, 1);
}

int pm_load(int fd, int target, __u32 flags)
{
	struct perfmon_load load = { .target = target, .flags = flags };

	return pm_call(fd, PERFMON_IOC_LOAD, &load, 1);
}

int pm_unload(int fd)
{
	return pm_call(fd, PERFMON_IOC_UNLOAD, NULL, 0);
}

int pm_start(int fd)
{
	return pm_call(fd, PERFMON_IOC_START, NULL, 0);
}

int pm_start_set(int fd, __u16 set)
{
	struct perfmon_start start = { .set = set };

	return pm_call(fd, PERFMON_IOC_START, &start, 1);
}

int pm_stop(int fd)
{
	return pm_call(fd, PERFMON_IOC_STOP, NULL, 0);
}

int pm_restart(int fd)
{
	return pm_call(fd, PERFMON_IOC_RESTART, NULL, 0);
}

int pm_consume(int fd, __u64 tail)
{
	struct perfmon_consume consume = { .tail = tail };

	return pm_call(fd, PERFMON_IOC_CONSUME, &consume, 1);
}

int pm_create_set(int fd, __u16 set, __u16 flags, __u64 timeout_ns)
{
	struct perfmon_set_desc desc = { .set = set, .flags = flags, .timeout_ns = timeout_ns };

	return pm_call(fd, PERFMON_IOC_CREATE_SETS, &desc, 1);
}

int pm_delete_set(int fd, __u16 set)
{
	struct perfmon_set_desc desc = { .set = set };

	return pm_call(fd, PERFMON_IOC_DELETE_SETS, &desc, 1);
}

bool pm_poll(int fd, int timeout_ms)
{
	struct pollfd entry = { .fd = fd, .events = POLLIN };

	must(TEMP_FAILURE_RETRY(poll(&entry, 1, timeout_ms)));
	return entry.revents & POLLIN;
}

struct perfmon_msg pm_message(int fd)
{
	struct perfmon_msg msg;

	require(TEMP_FAILURE_RETRY(read(fd, &msg, sizeof(msg))) == sizeof(msg));
	return msg;
}

void pm_signal_me(int fd, int signal)
{
	struct f_owner_ex owner = { .type = F_OWNER_TID, .pid = gettid() };

	must(fcntl(fd, F_SETOWN_EX, &owner));
	must(fcntl(fd, F_SETSIG, signal));
	must(fcntl(fd, F_SETFL, fcntl(fd, F_GETFL) | O_ASYNC));
}

const void *pm_map(int fd)
{
	size_t size = pm_status(fd).map_size;
	const volatile char *map = mmap(NULL, size, PROT_READ, MAP_SHARED, fd, PERFMON_MMAP_BUFFER);

	require(map != MAP_FAILED);
	for (size_t offset = 0; offset < size; offset += getpagesize())
		(void)map[offset];
	return (const void *)map;
}

const struct perfmon_ring_sample *pm_ring_next(const struct perfmon_ring_header *ring,
					       __u64 *position)
{
	__u64 head = __atomic_load_n(&ring->head, __ATOMIC_ACQUIRE);

	while (*position < head) {
		__u64 offset = *position % ring->data_size;
		const void *start = (const char *)ring + ring->data_offset + offset;
		const struct perfmon_record *record = start;

		require(record->size && record->size % 8 == 0);
		require(offset + record->size <= ring->data_size);
		*position += record->size;
		require(*position <= head);
		if (record->type == PERFMON_RECORD_SAMPLE)
			return start;
	}
	return NULL;
}

const char *read_file(const char *path)
{
	static __thread char text[16384];
	int fd = open(path, O_RDONLY);
	size_t length = 0;
	ssize_t got;

	if (fd < 0)
		give_up(__FILE__, __LINE__, path);
	while ((got = read(fd, text + length, sizeof(text) - 1 - length)) > 0)
		length += got;
	must(got);
	close(fd);
	text[length] = '\0';
	return text;
}

__u64 read_number(const char *path)
{
	return strtoull(read_file(path), NULL, 0);
}

int write_file(const char *path, const char *format, ...)
{
	int ret, fd = open(path, O_WRONLY);
	va_list args;

	if (fd < 0)
		return -errno;
	va_start(args, format);
	ret = vdprintf(fd, format, args) < 0 ? -errno : 0;
	va_end(args);
	close(fd);
	return ret;
}
