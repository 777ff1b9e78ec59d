/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The newest kernel's names, for kernels that lack them. Kbuild includes this in
 * every file, so that callers need know of no other kernel.
 */
#ifndef PERFMON_KCOMPAT_BACKPORTS_H
#define PERFMON_KCOMPAT_BACKPORTS_H

#ifndef HAVE_UNINITIALIZED
#if __has_attribute(__uninitialized__)
#define __uninitialized __attribute__((__uninitialized__))
#else
#define __uninitialized
#endif
#endif

#ifndef HAVE_CONST_KOBJ_TYPE
#include <linux/kobject.h>

#define kobject_init_and_add(kobj, type, ...) \
	kobject_init_and_add(kobj, (void *)(type), __VA_ARGS__)
#endif

#ifndef HAVE_FAULT_IN_WRITEABLE
#include <linux/pagemap.h>

/* The older call does not say how far it came. */
static inline size_t fault_in_writeable(char __user *address, size_t size)
{
	return fault_in_pages_writeable(address, size) ? size : 0;
}
#endif

#ifndef HAVE_FILE_OPEN_ROOT_PATH
#include <linux/fs.h>

static inline struct file *perfmon_file_open_root(const struct path *root, const char *name,
						  int flags, umode_t mode)
{
	return file_open_root(root->dentry, root->mnt, name, flags, mode);
}

#define file_open_root perfmon_file_open_root
#endif

#ifndef HAVE_FILE_USER_PATH
#define file_user_path(file) (&(file)->f_path)
#endif

#ifndef HAVE_INODE_GET_CTIME
#define inode_get_ctime(inode) ((inode)->i_ctime)
#endif

#ifndef HAVE_INODE_GET_MTIME
#define inode_get_mtime(inode) ((inode)->i_mtime)
#endif

#ifndef HAVE_HRTIMER_SETUP
#include <linux/hrtimer.h>

static inline void hrtimer_setup(struct hrtimer *timer,
				 enum hrtimer_restart (*function)(struct hrtimer *),
				 clockid_t clock, enum hrtimer_mode mode)
{
	hrtimer_init(timer, clock, mode);
	timer->function = function;
}
#endif

#ifndef HAVE_IRQ_WORK_INIT_HARD
#include <linux/irq_work.h>

#define IRQ_WORK_INIT_HARD(function) \
	((struct irq_work) { .flags = ATOMIC_INIT(IRQ_WORK_HARD_IRQ), .func = (function) })
#endif

#ifndef HAVE_TIMER_DELETE_SYNC
#include <linux/timer.h>

#define timer_delete_sync(timer) del_timer_sync(timer)
#endif

#ifndef HAVE_VM_FLAGS_MOD
#include <linux/mm.h>

static inline void vm_flags_mod(struct vm_area_struct *vma, unsigned long set, unsigned long clear)
{
	vma->vm_flags = (vma->vm_flags | set) & ~clear;
}
#endif

#if !defined(HAVE_TASK_FREEZABLE) || !defined(HAVE_WAIT_EVENT_STATE)
#include "wait.h"
#endif

#endif
