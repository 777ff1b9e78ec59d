// SPDX-License-Identifier: GPL-2.0
/* An index of symbols. elfutils searches linearly, and guesses where a symbol has no size. */
#include <libiberty/demangle.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "symbols.h"

void symbols_add(struct symbols *symbols, struct symbol symbol)
{
	append(symbols->items, symbols->count, symbol);
}

/* Of several names for one address the best comes last: malloc, not __GI___libc_malloc. */
static int compare_symbols(const void *left, const void *right)
{
	const struct symbol *a = left, *b = right;
	const char *name_a = a->name ?: "", *name_b = b->name ?: "";

	return compare(a->start, b->start) ?: compare(a->global, b->global) ?:
	       compare(strspn(name_b, "_"), strspn(name_a, "_")) ?: strcmp(name_b, name_a);
}

void symbols_sort(struct symbols *symbols)
{
	uint64_t reach = 0;

	sort(symbols->items, symbols->count, sizeof(struct symbol), compare_symbols);
	for (size_t i = 0; i < symbols->count; i++) {
		reach = MAX(reach, symbols->items[i].sized ? symbols->items[i].end : 0);
		symbols->items[i].reach = reach;
	}
}

static size_t count_up_to(const struct symbols *symbols, uint64_t address)
{
	size_t low = 0, high = symbols->count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (symbols->items[middle].start <= address)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

/* The first that starts above @address, or NULL */
const struct symbol *symbols_after(const struct symbols *symbols, uint64_t address)
{
	size_t index = count_up_to(symbols, address);

	return index < symbols->count ? &symbols->items[index] : NULL;
}

/* The innermost that has a size; or one without, which goes no further than the next symbol */
const struct symbol *symbols_at(const struct symbols *symbols, uint64_t address, bool sized)
{
	size_t count = count_up_to(symbols, address);

	for (size_t i = count; i--;) {
		const struct symbol *symbol = &symbols->items[i];

		if (sized ? symbol->reach <= address : symbol->start < symbols->items[count - 1].start)
			break;
		if (symbol->sized == sized && address < symbol->end)
			return symbol;
		/* A label at the start of a function says nothing of what follows that. */
		if (!sized && symbol->sized)
			break;
	}
	return NULL;
}

/* Without its version, if it has one. The result is interned. */
const char *demangle(const char *name)
{
	const char *suffix = strchrnul(name, '@');
	char *plain = must(strndup(name, suffix - name));
	int style = strncmp(plain, "_D", 2) ? DMGL_AUTO : DMGL_DLANG;
	char *readable = cplus_demangle(plain, style | DMGL_PARAMS | DMGL_ANSI);
	char *whole = format_text("%s%s", readable ?: plain, strcmp(suffix, "@plt") ? "" : suffix);

	free(readable);
	free(plain);
	return intern_and_free(whole);
}
