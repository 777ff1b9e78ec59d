/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PERFMON_KCOMPAT_PAGE_H
#define PERFMON_KCOMPAT_PAGE_H

#include <linux/mm.h>
#include <linux/uaccess.h>

/**
 * struct perfmon_page_origin - where the contents of a page come from
 * @owner: the same for all pages of a file, or of an anonymous mapping. Only to compare.
 * @inode: the file, or NULL. It is freed by RCU, so it lasts while interrupts are off.
 * @index: the page's place in @owner
 */
struct perfmon_page_origin {
	const void *owner;
	const struct inode *inode;
	pgoff_t index;
};

/*
 * The address space cannot be locked in an NMI, but its page tables can be read,
 * and a page knows its file. Returns false if no page is at @address just now.
 * This may drop the last reference to the page, so the CPU must be able to free one.
 */
static inline bool perfmon_page_origin(unsigned long address, struct perfmon_page_origin *origin)
{
	struct address_space *mapping;
	struct page *page;
	int found;

	/* Or its access_ok() warns of being in an interrupt. */
	pagefault_disable();
	found = get_user_pages_fast_only(address & PAGE_MASK, 1, 0, &page);
	pagefault_enable();
	if (found != 1)
		return false;
#ifdef HAVE_PAGE_FOLIO
	mapping = READ_ONCE(page_folio(page)->mapping);
	origin->index = page_folio(page)->index + folio_page_idx(page_folio(page), page);
#else
	mapping = READ_ONCE(compound_head(page)->mapping);
	origin->index = compound_head(page)->index + (page - compound_head(page));
#endif
	origin->owner = mapping;
	/* The low bits mark pointers to other things than a file's pages. */
	origin->inode = mapping && IS_ALIGNED((unsigned long)mapping, 4) ? mapping->host : NULL;
	put_page(page);
	return true;
}

#endif
