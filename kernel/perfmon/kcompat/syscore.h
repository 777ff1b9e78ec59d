/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Calls on the last CPU as the machine suspends, and as it resumes, with interrupts off.
 * Newer kernels pass them a pointer, and register them through another structure.
 */
#ifndef PERFMON_KCOMPAT_SYSCORE_H
#define PERFMON_KCOMPAT_SYSCORE_H

#include <linux/syscore_ops.h>

#ifdef HAVE_REGISTER_SYSCORE
#define SYSCORE_PARAMS		void *unused
#define DEFINE_PERFMON_SYSCORE(name, on_suspend, on_resume)					\
	static const struct syscore_ops name##_ops = { .suspend = on_suspend, .resume = on_resume };	\
	static struct syscore name = { .ops = &name##_ops }
#else
#define SYSCORE_PARAMS		void
#define DEFINE_PERFMON_SYSCORE(name, on_suspend, on_resume) \
	static struct syscore_ops name = { .suspend = on_suspend, .resume = on_resume }
#define register_syscore	register_syscore_ops
#define unregister_syscore	unregister_syscore_ops
#endif

#endif
