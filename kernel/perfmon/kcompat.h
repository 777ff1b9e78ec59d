/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Every difference between kernel versions. Distributions backport, so each is
 * told by something that came with it, not by a number.
 */
#ifndef PERFMON_KCOMPAT_H
#define PERFMON_KCOMPAT_H

#include <linux/mm.h>
#include <linux/slab.h>

#ifndef __uninitialized	/* 6.10 */
#if __has_attribute(__uninitialized__)
#define __uninitialized __attribute__((__uninitialized__))
#else
#define __uninitialized
#endif
#endif

static inline void perfmon_vma_change_flags(struct vm_area_struct *vma, unsigned long set,
					    unsigned long clear)
{
#ifdef VM_LOCKED_MASK	/* 6.3 */
	vm_flags_mod(vma, set, clear);
#else
	vma->vm_flags = (vma->vm_flags | set) & ~clear;
#endif
}

/* Charge a slab object that was allocated for nobody to our memory cgroup, if that can be done. */
static inline bool perfmon_slab_charge(void *object)
{
#ifdef kmem_cache_create	/* 6.12 */
	return kmem_cache_charge(object, GFP_KERNEL);
#else
	return false;
#endif
}

#endif
