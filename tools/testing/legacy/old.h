/* SPDX-License-Identifier: GPL-2.0 */
/*
 * For tests that are old programs themselves: they call through syscall(), as
 * libpfm does, and run under perfmon-compat.
 */
#ifndef LEGACY_OLD_H
#define LEGACY_OLD_H

#include <errno.h>
#include <fcntl.h>
#include <linux/perf_event.h>
#include <linux/perfmon.h>
#include <poll.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "abi.h"
#include "kselftest_harness.h"

/* Guest seconds. They only end a test that hangs. */
#undef TEST_TIMEOUT_DEFAULT
#define TEST_TIMEOUT_DEFAULT	240
#define PATIENCE_MS		100000

#define pfm(call, ...)		({ (int)syscall(PERFMON_SYSCALL_BASE + (call), __VA_ARGS__); })

/* With "--model generic", PMD n counts page faults once these two PMCs are written. */
#define CONTROL(n)		PERFMON_GENERIC_CONTROL(n)
#define CONFIG(n)		PERFMON_GENERIC_CONFIG(n)
#define FAULT_CONTROL		(PERFMON_GENERIC_SOFTWARE | PERFMON_GENERIC_USER)
#define FAULT_CONFIG		PERF_COUNT_SW_PAGE_FAULTS
/* What a test's own code, stack and sanitizer may add to the pages that it touches */
#define STRAY_FAULTS		60
#define NO_SUCH_REG		63

#define EXPECT_ERRNO(expected, call) do {		\
	int __result = (call), __error = errno;		\
							\
	EXPECT_EQ(-1, __result);			\
	EXPECT_EQ(expected, __error);			\
} while (0)

#define EXPECT_BETWEEN(low, high, seen) do {		\
	EXPECT_GE((long long)(seen), (long long)(low));	\
	EXPECT_LE((long long)(seen), (long long)(high));	\
} while (0)

#define EXPECT_FAULTS(pages, seen)	EXPECT_BETWEEN(pages, (pages) + STRAY_FAULTS, seen)

/* Take a page fault for each. */
static inline __attribute__((no_sanitize_address)) void touch(size_t pages)
{
	size_t size = getpagesize();
	volatile char *page = mmap(NULL, size, PROT_READ | PROT_WRITE,
				   MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	while (pages--) {
		*page = 1;
		madvise((void *)page, size, MADV_DONTNEED);
	}
	munmap((void *)page, size);
}

/* The start of a page that cannot be touched, right after one with these rights */
static inline char *edge_of_memory(int protection)
{
	size_t size = getpagesize();
	char *pages = mmap(NULL, 2 * size, protection, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	mprotect(pages + size, size, PROT_NONE);
	return pages + size;
}

static inline bool has_message(int fd, int timeout_ms)
{
	return poll(&(struct pollfd){ .fd = fd, .events = POLLIN }, 1, timeout_ms) == 1;
}

static inline void handle(int signal, void (*handler)(int, siginfo_t *, void *), int flags)
{
	struct sigaction action = { .sa_sigaction = handler, .sa_flags = SA_SIGINFO | flags };

	sigaction(signal, &action, NULL);
}

/* Have SIGIO sent in the way that old programs ask for it. */
static inline int signal_to(int fd, pid_t owner)
{
	return fcntl(fd, F_SETFL, O_ASYNC) ?: fcntl(fd, F_SETSIG, SIGIO) ?: fcntl(fd, F_SETOWN, owner);
}

/* The lowest free descriptor, which a leak would change */
static inline int next_descriptor(void)
{
	int fd = dup(STDIN_FILENO);

	close(fd);
	return fd;
}

#endif
