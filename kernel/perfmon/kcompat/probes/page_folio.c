// SPDX-License-Identifier: GPL-2.0
/* Linux 5.16 */
#include <linux/mm.h>

struct folio *probe(struct page *page)
{
	return page_folio(page) + sizeof(struct folio);
}
