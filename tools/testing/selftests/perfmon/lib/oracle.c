// SPDX-License-Identifier: GPL-2.0
#include <link.h>
#include <linux/futex.h>
#include <pthread.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "device.h"
#include "oracle.h"

#define STACK_RESERVE	(64 * 1024)

/* The linker marks the ends of a section whose name is an identifier. */
#define ORACLE __attribute__((section("oracle"), noipa))
extern const char __start_oracle[], __stop_oracle[];

volatile __u64 watched_word;

static __thread char *fresh;
static __thread unsigned int next_fresh;
static size_t page_size;

/*
 * A long body of no-ops costs an emulator next to nothing. It is aligned since
 * QEMU's instruction counter misses branches that cross a page.
 */
ORACLE void spin(__u64 instructions)
{
	unsigned long rounds = instructions / SPIN_STEP;

	if (!rounds)
		return;
#ifdef __powerpc__
	asm volatile("mtctr %0; b 1f; .balign 2048; 1: .rept %1; nop; .endr; bdnz 1b"
		     : : "r" (rounds), "n" (SPIN_STEP - 1) : "ctr");
#else
	asm volatile("jmp 1f; .balign 512; 1: .rept %c1; nop; .endr; dec %0; jnz 1b"
		     : "+r" (rounds) : "n" (SPIN_STEP - 2) : "cc");
#endif
}

/* Reading maps the zero page, which is one fault and needs no memory. */
ORACLE void touch_pages(__u64 pages)
{
	while (pages--) {
		(void)*(volatile char *)(fresh + next_fresh * page_size);
		if (++next_fresh == FRESH_PAGES) {
			must(madvise(fresh, FRESH_PAGES * page_size, MADV_DONTNEED));
			next_fresh = 0;
		}
	}
}

unsigned long fresh_page(unsigned int skip)
{
	return (unsigned long)fresh + (next_fresh + skip) % FRESH_PAGES * page_size;
}

ORACLE void write_word(__u64 times)
{
	while (times--)
		watched_word = times;
}

bool is_oracle_ip(__u64 ip)
{
	return ip >= (unsigned long)__start_oracle && ip < (unsigned long)__stop_oracle;
}

/*
 * Have the kernel add 0 to a word of each page. It passes over a page that is absent or
 * read-only, such as a neighbour's fresh ones. Linux 5.10 has no MADV_POPULATE_WRITE.
 */
static void populate_writable(unsigned long start, unsigned long end)
{
	for (start &= -page_size; start < end; start += page_size)
		syscall(SYS_futex, &(int){ 0 }, FUTEX_WAKE_OP_PRIVATE, 0, 0, start,
			FUTEX_OP(FUTEX_OP_ADD, 0, FUTEX_OP_CMP_LT, 0));
}

static __attribute__((no_sanitize_address)) void populate_readable(unsigned long start,
								   unsigned long end)
{
	for (start &= -page_size; start < end; start += page_size)
		(void)*(volatile char *)start;
}

static int populate_object(struct dl_phdr_info *object, size_t size __attribute__((unused)),
			   void *whole_process)
{
	for (int i = 0; i < object->dlpi_phnum; i++) {
		ElfW(Phdr) segment = object->dlpi_phdr[i];
		unsigned long start = object->dlpi_addr + segment.p_vaddr;
		unsigned long end = start + segment.p_memsz;

		if (segment.p_type == PT_TLS && object->dlpi_tls_data) {
			start = (unsigned long)object->dlpi_tls_data;
			populate_writable(start, start + segment.p_memsz);
		} else if (segment.p_type == PT_LOAD && *(bool *)whole_process) {
			populate_readable(start, end);
			if (segment.p_flags & PF_W)
				populate_writable(start, end);
		}
	}
	return 0;
}

static __attribute__((noinline)) void populate_stack(void)
{
	volatile char reserve[STACK_RESERVE];
	unsigned long frame = (unsigned long)reserve + sizeof(reserve);

	for (size_t i = sizeof(reserve); i; i -= 4096)
		reserve[i - 1] = 0;
	populate_writable(frame, frame + STACK_RESERVE / 2);
}

static void take_page_faults(bool whole_process)
{
	unsigned long thread = pthread_self();

	page_size = getpagesize();
	if (!fresh) {
		fresh = mmap(NULL, FRESH_PAGES * page_size, PROT_READ,
			     MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
		require(fresh != MAP_FAILED);
		madvise(fresh, FRESH_PAGES * page_size, MADV_NOHUGEPAGE);
	}
	must(madvise(fresh, FRESH_PAGES * page_size, MADV_DONTNEED));
	next_fresh = 0;

	dl_iterate_phdr(populate_object, &whole_process);
	populate_stack();
	populate_writable(thread, thread + 2048);	/* libc's own state */
	clock_ns(CLOCK_MONOTONIC);	/* the vDSO's data */
}

void settle(void)
{
	take_page_faults(true);
}

void settle_thread(void)
{
	take_page_faults(false);
}

__u64 clock_ns(clockid_t clock)
{
	struct timespec now;

	must(clock_gettime(clock, &now));
	return now.tv_sec * 1000 * MSEC + now.tv_nsec;
}

void burn(__u64 ns)
{
	__u64 end = clock_ns(CLOCK_THREAD_CPUTIME_ID) + ns;

	while (clock_ns(CLOCK_THREAD_CPUTIME_ID) < end)
		spin(MSEC / 4);
}

/* The least of several tries, since other threads can only add to it */
static double time_per_instruction(__u64 instructions)
{
	__u64 best = -1;

	for (int try = 0; try < 5; try++) {
		__u64 took, start = clock_ns(CLOCK_MONOTONIC);

		spin(instructions);
		took = clock_ns(CLOCK_MONOTONIC) - start;
		if (took < best)
			best = took;
	}
	return (double)best / instructions;
}

bool time_is_exact(void)
{
	double pace = time_per_instruction(MSEC / 2);

	return pace >= 1 && pace < 1.01;
}

double tick_share(void)
{
	return time_per_instruction(12 * MSEC) - 1;
}

void pin(int tid, int cpu)
{
	cpu_set_t cpus;

	CPU_ZERO(&cpus);
	CPU_SET(cpu, &cpus);
	must(sched_setaffinity(tid, sizeof(cpus), &cpus));
}
