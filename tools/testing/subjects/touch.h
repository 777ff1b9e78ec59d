/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SUBJECTS_TOUCH_H
#define SUBJECTS_TOUCH_H

#include <err.h>
#include <sys/mman.h>
#include <unistd.h>

#define KEPT	__attribute__((noipa))
#define CODE_SIZE	16

/* labels.S */
extern const char bare_label[], *const nameless_function, code_to_copy[CODE_SIZE];

/* plugin.c */
void call_back(void (*function)(long), long count);

/* Reading it takes exactly one page fault, until it is asked for again. */
static inline volatile char *fresh_page(void)
{
	static char *page;

	page = page ?: mmap(NULL, 1, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (madvise(page, 1, MADV_DONTNEED))
		err(1, "madvise");
	return page;
}

#endif
