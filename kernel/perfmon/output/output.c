// SPDX-License-Identifier: GPL-2.0
/*
 * An output's life, and mapping its memory so that it can never become writable.
 */
#include <linux/mm.h>
#include <linux/personality.h>
#include <linux/sched.h>
#include <linux/vmalloc.h>

#include "output.h"

#define SELF_PGOFF	(PERFMON_MMAP_SELF >> PAGE_SHIFT)

/* poll() and fcntl() may come before CREATE. */
void perfmon_output_init(struct perfmon_output *output)
{
	perfmon_messages_init(&output->messages);
}

int perfmon_output_create(struct perfmon_output *output, const struct perfmon_model *model,
			  const struct perfmon_create *args, unsigned int rings,
			  struct perfmon_error *err)
{
	output->messages.rules = perfmon_dialect_find(args->dialect);
	output->messages.cookie = args->cookie;
	return perfmon_buffer_create(&output->buffer, model, args, rings, err);
}

void perfmon_output_destroy(struct perfmon_output *output)
{
	perfmon_buffer_destroy(&output->buffer);
	free_page((unsigned long)output->self);
}

static struct page *page_at(struct perfmon_output *output, pgoff_t pgoff)
{
	if (pgoff == SELF_PGOFF)
		return virt_to_page(output->self);
	return vmalloc_to_page(output->buffer.memory + (pgoff << PAGE_SHIFT));
}

/* mmap() maps every page, so this is only for those dropped by madvise(). */
static vm_fault_t fault(struct vm_fault *vmf)
{
	vmf->page = page_at(vmf->vma->vm_private_data, vmf->pgoff);
	get_page(vmf->page);
	return 0;
}

static const struct vm_operations_struct mapping_ops = {
	.fault = fault,
};

static int make_self_page(struct perfmon_output *output, bool *made)
{
	struct perfmon_self *self;

	if (READ_ONCE(output->self))
		return 0;
	self = (struct perfmon_self *)get_zeroed_page(GFP_KERNEL_ACCOUNT);
	if (!self)
		return -ENOMEM;
	*made = !cmpxchg(&output->self, NULL, self);
	if (!*made)
		free_page((unsigned long)self);
	return 0;
}

/* Sets *@new_self_page if that page was made, even if the mapping then failed. */
int perfmon_output_mmap(struct perfmon_output *output, struct vm_area_struct *vma,
			bool *new_self_page)
{
	unsigned long pages = vma_pages(vma), i;
	int ret;

	/* For an old program, the kernel itself adds VM_EXEC to whatever is readable. */
	if ((vma->vm_flags & VM_WRITE) ||
	    ((vma->vm_flags & VM_EXEC) && !(current->personality & READ_IMPLIES_EXEC)))
		return -EINVAL;

	if (vma->vm_pgoff == SELF_PGOFF && pages == 1)
		ret = make_self_page(output, new_self_page);
	else if (vma->vm_pgoff || pages > output->buffer.map_size >> PAGE_SHIFT)
		ret = -EINVAL;
	else
		ret = 0;
	if (ret)
		return ret;

	/* With no right to write, a private mapping is never copied and stays live. */
	vm_flags_mod(vma, VM_DONTEXPAND | VM_DONTDUMP | VM_MIXEDMAP,
		     VM_MAYWRITE | VM_MAYEXEC | VM_EXEC);
	vma->vm_page_prot = vm_get_page_prot(vma->vm_flags);
	vma->vm_ops = &mapping_ops;
	vma->vm_private_data = output;

	/* A thread that counts its own page faults must not take any here. */
	for (i = 0; i < pages && !ret; i++) {
		ret = vm_insert_page(vma, vma->vm_start + (i << PAGE_SHIFT),
				     page_at(output, vma->vm_pgoff + i));
		cond_resched();
	}
	return ret;
}
