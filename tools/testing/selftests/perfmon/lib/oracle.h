/* SPDX-License-Identifier: GPL-2.0 */
/* Work whose number of events is known beforehand */
#ifndef SELFTEST_ORACLE_H
#define SELFTEST_ORACLE_H

#include <linux/types.h>
#include <stdbool.h>
#include <time.h>

#define MSEC		1000000ULL
#define SPIN_STEP	500
#define FRESH_PAGES	64

/* Run this many instructions, rounded down to SPIN_STEP, and a handful more. */
void spin(__u64 instructions);

/* Take one page fault for each, going round FRESH_PAGES pages. */
void touch_pages(__u64 pages);
/* The address at which this thread's next fault will be, after @skip others */
unsigned long fresh_page(unsigned int skip);

extern volatile __u64 watched_word;
void write_word(__u64 times);

/* Whether @ip is inside one of the three functions above */
bool is_oracle_ip(__u64 ip);

/*
 * Take now the page faults that code, data and stack would take later. Each
 * thread calls this before touch_pages(), and both sides do after a fork().
 */
void settle(void);
/* Enough for a new thread of a process that has settled */
void settle_thread(void);

__u64 clock_ns(clockid_t clock);
/* Use up this much of the thread's CPU time, nearly all at user level. */
void burn(__u64 ns);

/*
 * Whether an instruction takes one nanosecond, as under QEMU's -icount; and if
 * so, the share that timer ticks add to a loop.
 */
bool time_is_exact(void);
double tick_share(void);

/* Keep a thread (0: the caller) on one CPU. */
void pin(int tid, int cpu);

#endif
