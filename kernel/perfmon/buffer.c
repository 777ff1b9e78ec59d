// SPDX-License-Identifier: GPL-2.0
/*
 * The memory that users map: allocating it, charging for it, and mapping it so
 * that it can never become writable. linear.c and ring.c fill it.
 */
#include <linux/mm.h>
#include <linux/personality.h>
#include <linux/sched/mm.h>
#include <linux/sched/signal.h>
#include <linux/vmalloc.h>

#include "hold.h"
#include "ring.h"

#define SELF_PGOFF	(PERFMON_MMAP_SELF >> PAGE_SHIFT)

atomic_long_t perfmon_buffer_memory;
unsigned long perfmon_buffer_memory_max = ULONG_MAX;

static int check_sizes(const struct perfmon_model *model, const struct perfmon_create *args,
		       struct perfmon_error *err)
{
	u64 size = args->buffer_size, least = PERFMON_HEADER_SIZE, most_watermark = 0;

	if (args->format == PERFMON_FORMAT_NONE) {
		if (size)
			return perfmon_refuse(err, PERFMON_E_BAD_VALUE, PERFMON_F_FORMAT, 0);
		least = 0;
	} else if (args->format == PERFMON_FORMAT_RING) {
		least += perfmon_ring_min_data(model);
		most_watermark = round_down(size, 8) - PERFMON_HEADER_SIZE;
	} else {
		least += perfmon_linear_margin(args->format, model);
	}

	if (size < least)
		return perfmon_refuse(err, PERFMON_E_BUFFER_SMALL, PERFMON_F_BUFFER_SIZE, least);
	if (size > PERFMON_MAX_BUFFER)
		return perfmon_refuse(err, PERFMON_E_BUFFER_LARGE, PERFMON_F_BUFFER_SIZE,
				      PERFMON_MAX_BUFFER);
	if (args->watermark > most_watermark)
		return perfmon_refuse(err, PERFMON_E_WATERMARK, PERFMON_F_WATERMARK,
				      most_watermark);
	return 0;
}

static int charge(unsigned long bytes, struct perfmon_error *err)
{
	unsigned long most = READ_ONCE(perfmon_buffer_memory_max);
	int ret = 0;

	if (atomic_long_add_return(bytes, &perfmon_buffer_memory) > most)
		ret = perfmon_refuse(err, PERFMON_E_BUFFER_TOTAL, PERFMON_F_BUFFER_SIZE, most);
	else if (account_locked_vm(current->mm, bytes >> PAGE_SHIFT, true))
		ret = perfmon_refuse(err, PERFMON_E_MEMLOCK, PERFMON_F_BUFFER_SIZE,
				     rlimit(RLIMIT_MEMLOCK));
	if (ret)
		atomic_long_sub(bytes, &perfmon_buffer_memory);
	return ret;
}

static void uncharge(struct mm_struct *mm, unsigned long bytes)
{
	account_locked_vm(mm, bytes >> PAGE_SHIFT, false);
	atomic_long_sub(bytes, &perfmon_buffer_memory);
}

int perfmon_buffer_create(struct perfmon_buffer *buffer, const struct perfmon_model *model,
			  const struct perfmon_create *args, struct perfmon_error *err)
{
	unsigned long bytes = PAGE_ALIGN(args->buffer_size);
	int ret = check_sizes(model, args, err);

	if (ret || args->format == PERFMON_FORMAT_NONE)
		return ret;
	ret = charge(bytes, err);
	if (ret)
		return ret;
	buffer->memory = __vmalloc(bytes, GFP_KERNEL_ACCOUNT | __GFP_ZERO | __GFP_NOWARN);
	if (!buffer->memory) {
		uncharge(current->mm, bytes);
		return perfmon_fail(err, PERFMON_E_NO_MEMORY);
	}

	/* Another process may be the last to close; the refund is this one's. */
	buffer->charged = current->mm;
	mmgrab(buffer->charged);
	buffer->format = args->format;
	buffer->size = args->buffer_size;
	buffer->offset = PERFMON_HEADER_SIZE;
	if (args->format == PERFMON_FORMAT_RING)
		perfmon_ring_init(buffer, args->watermark);
	else
		perfmon_linear_init(buffer, model, args->buffer_flags);
	return 0;
}

void perfmon_buffer_destroy(struct perfmon_buffer *buffer)
{
	if (!buffer->memory)
		return;
	vfree(buffer->memory);
	uncharge(buffer->charged, PAGE_ALIGN(buffer->size));
	mmdrop(buffer->charged);
}

static struct page *page_at(struct perfmon_context *ctx, pgoff_t pgoff)
{
	if (pgoff == SELF_PGOFF)
		return virt_to_page(ctx->self);
	return vmalloc_to_page(ctx->buffer.memory + (pgoff << PAGE_SHIFT));
}

/* mmap() maps every page, so this is only for those dropped by madvise(). */
static vm_fault_t fault(struct vm_fault *vmf)
{
	vmf->page = page_at(vmf->vma->vm_file->private_data, vmf->pgoff);
	get_page(vmf->page);
	return 0;
}

static const struct vm_operations_struct mapping_ops = {
	.fault = fault,
};

/* The engine fills the page in whenever it starts. */
static int publish_self(struct perfmon_context *ctx, void *unused)
{
	if (perfmon_is_loaded(ctx)) {
		perfmon_pause(ctx);
		perfmon_resume(ctx);
	}
	return 0;
}

static int make_self_page(struct perfmon_context *ctx)
{
	struct perfmon_self *self;

	if (READ_ONCE(ctx->self))
		return 0;
	self = (struct perfmon_self *)get_zeroed_page(GFP_KERNEL_ACCOUNT);
	if (!self)
		return -ENOMEM;
	if (cmpxchg(&ctx->self, NULL, self))
		free_page((unsigned long)self);
	else
		perfmon_run(ctx, publish_self, NULL);
	return 0;
}

int perfmon_buffer_mmap(struct perfmon_context *ctx, struct vm_area_struct *vma)
{
	unsigned long pages = vma_pages(vma), i;
	int ret;

	/* For an old program, the kernel itself adds VM_EXEC to whatever is readable. */
	if (!perfmon_context_model(ctx) || (vma->vm_flags & VM_WRITE) ||
	    ((vma->vm_flags & VM_EXEC) && !(current->personality & READ_IMPLIES_EXEC)))
		return -EINVAL;

	if (vma->vm_pgoff == SELF_PGOFF && pages == 1)
		ret = make_self_page(ctx);
	else if (vma->vm_pgoff || pages > PAGE_ALIGN(ctx->buffer.size) >> PAGE_SHIFT)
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

	/* A thread that counts its own page faults must not take any here. */
	for (i = 0; i < pages && !ret; i++) {
		ret = vm_insert_page(vma, vma->vm_start + (i << PAGE_SHIFT),
				     page_at(ctx, vma->vm_pgoff + i));
		cond_resched();
	}
	return ret;
}
