// SPDX-License-Identifier: GPL-2.0
/*
 * From an address to the record of its mapping, and from an address space to that of its code.
 */
#include <linux/file.h>
#include <linux/mm.h>
#include <linux/mman.h>
#include <linux/slab.h>

#include "mapping.h"

static enum perfmon_mapping_kind kind_of(struct vm_area_struct *vma)
{
	const char *name = vma->vm_ops && vma->vm_ops->name ? vma->vm_ops->name(vma) : NULL;
	const struct mm_struct *mm = vma->vm_mm;

	if (vma->vm_file)
		return PERFMON_MAPPING_FILE;
	if (name && !strcmp(name, "[vdso]"))
		return PERFMON_MAPPING_VDSO;
	if (vma->vm_start < mm->brk && vma->vm_end > mm->start_brk)
		return PERFMON_MAPPING_HEAP;
	if (vma->vm_start <= mm->start_stack && vma->vm_end >= mm->start_stack)
		return PERFMON_MAPPING_STACK;
	return PERFMON_MAPPING_ANONYMOUS;
}

/* @vma, or the mapping of a file whose .bss it may be, or NULL */
static struct vm_area_struct *with_file(struct vm_area_struct *vma)
{
	struct vm_area_struct *before;

	if (vma->vm_file)
		return vma;
	before = vma->vm_start ? find_vma(vma->vm_mm, vma->vm_start - 1) : vma;
	if (before->vm_end == vma->vm_start && before->vm_file &&
	    (before->vm_flags & (VM_WRITE | VM_SHARED)) == VM_WRITE)
		return before;
	return NULL;
}

/* Returns the file, with a reference, or NULL. */
static struct file *describe_vma(struct vm_area_struct *vma, struct perfmon_ring_mapping *record)
{
	struct vm_area_struct *backed = with_file(vma);

	record->start = vma->vm_start;
	record->end = vma->vm_end;
	record->kind = kind_of(vma);
	record->prot = (vma->vm_flags & VM_READ ? PROT_READ : 0) |
		       (vma->vm_flags & VM_WRITE ? PROT_WRITE : 0) |
		       (vma->vm_flags & VM_EXEC ? PROT_EXEC : 0);
	if (!backed)
		return NULL;
	record->offset = ((u64)backed->vm_pgoff << PAGE_SHIFT) + vma->vm_start - backed->vm_start;
	return get_file(backed->vm_file);
}

void perfmon_mapping_describe(struct mm_struct *mm, unsigned long address, const void *file_pages,
			      struct perfmon_files *files, struct perfmon_ring_mapping *record)
{
	struct vm_area_struct *vma;
	struct file *file = NULL;
	bool written = false;

	/* A thread that is being killed still answers, if it need not wait. */
	if (!mmap_read_trylock(mm) && mmap_read_lock_killable(mm))
		return;
	vma = find_vma(mm, address);
	if (vma && vma->vm_start <= address &&
	    (!file_pages || (vma->vm_file && vma->vm_file->f_mapping == file_pages))) {
		file = describe_vma(vma, record);
		written = vma->vm_flags & VM_SHARED;
	}
	mmap_read_unlock(mm);

	if (file) {
		record->file = perfmon_files_add(files, file, written);
		fput(file);
	}
}

/* The first executable mapping that ends above @address, or NULL */
static struct vm_area_struct *code_above(struct mm_struct *mm, unsigned long address)
{
	struct vm_area_struct *vma = find_vma(mm, address);

	while (vma && !(vma->vm_flags & VM_EXEC))
		vma = find_vma(mm, vma->vm_end);
	return vma;
}

#define for_each_code_vma(vma, mm) for (vma = code_above(mm, 0); vma; vma = code_above(mm, vma->vm_end))

static struct perfmon_ring_code *list_code(struct mm_struct *mm, struct perfmon_files *files)
{
	struct perfmon_ring_code *code;
	struct vm_area_struct *vma;
	unsigned int count = 0;

	/* Under CONFIG_DEBUG_VM, mmap_assert_locked() may call a function that is not exported. */
	lockdep_assert_held(&mm->mmap_lock);

	for_each_code_vma(vma, mm)
		if (++count == PERFMON_MAX_CODE_MAPPINGS)
			break;
	code = kvzalloc(struct_size(code, mappings, count), GFP_KERNEL_ACCOUNT);
	if (!code)
		return NULL;
	code->record = (struct perfmon_record) { PERFMON_RECORD_CODE, 0, struct_size(code, mappings, count) };

	for_each_code_vma(vma, mm) {
		struct perfmon_ring_mapping *mapping = &code->mappings[code->count];
		struct file *file;

		if (code->count == count)
			break;
		code->count++;
		file = describe_vma(vma, mapping);
		if (file) {
			mapping->file = perfmon_files_add(files, file, vma->vm_flags & VM_SHARED);
			fput(file);
		}
	}
	return code;
}

struct perfmon_ring_code *perfmon_mapping_list_code(struct mm_struct *mm, struct perfmon_files *files,
						    struct perfmon_code_stamp *stamp)
{
	struct perfmon_ring_code *code = NULL;

	perfmon_stamp_begin(stamp, mm);
	if (mmap_read_trylock(mm) || !mmap_read_lock_killable(mm)) {
		code = list_code(mm, files);
		if (code)
			perfmon_stamp_finish(stamp, code);
		mmap_read_unlock(mm);
	}
	if (!code)
		perfmon_stamp_drop(stamp);
	return code;
}
