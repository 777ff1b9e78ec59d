/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The raw ioctl, one wrapper a command. Those that return int give 0 or a
 * negative errno, and leave the kernel's account of a refusal in pm_error.
 * Those that return what they made or read abort if they cannot.
 */
#ifndef SELFTEST_DEVICE_H
#define SELFTEST_DEVICE_H

#include <linux/perfmon.h>
#include <stdbool.h>
#include <stddef.h>

#define PERFMON_SYSFS	"/sys/kernel/perfmon/"
#define REG(num)	(1ULL << (num))

extern __thread struct perfmon_error pm_error;

/* For steps that are not what is being tested */
#define must(call)	((call) < 0 ? give_up(__FILE__, __LINE__, #call) : (void)0)
#define require(truth)	(!(truth) ? give_up(__FILE__, __LINE__, #truth) : (void)0)
void give_up(const char *file, int line, const char *what) __attribute__((noreturn));

/* The negative errno that the header promises for a reason */
int pm_errno(enum perfmon_reason reason);

int pm_call_flags(int fd, unsigned long command, void *args, __u32 count, __u32 flags);

static inline int pm_call(int fd, unsigned long command, void *args, __u32 count)
{
	return pm_call_flags(fd, command, args, count, 0);
}

int pm_open(void);
int pm_create(struct perfmon_create *create);
struct perfmon_features pm_features(int fd);
struct perfmon_status pm_status(int fd);
struct perfmon_set_info pm_set_info(int fd, __u16 set);
struct perfmon_stall_info pm_stall_info(int fd, __u16 set, __u16 num);
struct perfmon_reading pm_reading(int fd, __u16 set, __u16 num);

/* Of a PMD in set 0 */
static inline __u64 pm_value(int fd, __u16 num)
{
	return pm_reading(fd, 0, num).value;
}

int pm_write_pmc(int fd, __u16 set, __u16 num, __u64 value);
int pm_write_pmd(int fd, struct perfmon_pmd pmd);
int pm_load(int fd, int target, __u32 flags);
int pm_unload(int fd);
int pm_start(int fd);
int pm_start_set(int fd, __u16 set);
int pm_stop(int fd);
int pm_restart(int fd);
int pm_consume(int fd, __u64 tail);
int pm_create_set(int fd, __u16 set, __u16 flags, __u64 timeout_ns);
int pm_delete_set(int fd, __u16 set);

/* Whether a message is there, or comes within the time */
bool pm_poll(int fd, int timeout_ms);
/* Waits for a native message */
struct perfmon_msg pm_message(int fd);
/* Have @signal sent to the calling thread for each notification. */
void pm_signal_me(int fd, int signal);

/* The whole buffer, with every page present */
const void *pm_map(int fd);

/*
 * The first sample at or after *@position, which moves past it; or NULL at the
 * head. Aborts at a malformed record.
 */
const struct perfmon_ring_sample *pm_ring_next(const struct perfmon_ring_header *ring,
					       __u64 *position);

/* Small files such as those of sysfs. The text lasts until the next call. */
const char *read_file(const char *path);
__u64 read_number(const char *path);
int write_file(const char *path, const char *format, ...) __attribute__((format(printf, 2, 3)));

#endif
