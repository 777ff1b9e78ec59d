// SPDX-License-Identifier: GPL-2.0
/*
 * /proc/kallsyms has no sizes, and leaves out some code, such as seccomp's filters. A
 * symbol must not swallow that, so the last one of each piece ends with its page.
 */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "symbols.h"

/* A longer way to the next symbol of a module, or to the next BPF program, is taken for a gap. */
#define LONGEST_FUNCTION	65536

static struct symbols symbols;

/* "ADDRESS TYPE NAME", then perhaps a tab and "[MODULE]" */
static void add_line(char *line)
{
	char *rest, *name, *owner;
	uint64_t start = strtoull(line, &rest, 16);
	char type;

	if (!start || strlen(rest) < 4 || tolower(rest[1]) == 'a')
		return;
	type = rest[1];
	/* Big-endian POWER puts a dot before the name of a function's code. */
	rest += rest[3] == '.' ? 4 : 3;
	name = strsep(&rest, "\t\n");
	owner = rest ? strsep(&rest, "\n") : "";
	symbols_add(&symbols, (struct symbol){
		.start = start,
		/* Data, and the marks at the end of code, only limit what comes before. */
		.end = strchr("tTwW", type) && strcmp(name, "_etext") && strcmp(name, "_einittext") ? UINT64_MAX : 0,
		.name = must(strdup(name)),
		.module = *owner ? intern(owner) : NULL,
		.global = isupper(type),
	});
}

static void limit_symbols(void)
{
	for (size_t i = 0; i < symbols.count; i++) {
		struct symbol *symbol = &symbols.items[i];
		const struct symbol *next = symbols_after(&symbols, symbol->start);

		if (!next || next->module != symbol->module ||
		    (symbol->module && next->start - symbol->start > LONGEST_FUNCTION))
			symbol->end = MIN(symbol->end, (symbol->start | (getpagesize() - 1)) + 1);
	}
}

const struct symbols *kernel_symbols(void)
{
	static bool is_read;
	char *line = NULL;
	size_t size = 0;
	FILE *file;

	if (is_read)
		return &symbols;
	is_read = true;
	file = fopen("/proc/kallsyms", "re");
	while (file && getline(&line, &size, file) > 0)
		add_line(line);
	free(line);
	if (file)
		fclose(file);
	if (!symbols.count)
		note("/proc/kallsyms shows no addresses to this user, so kernel functions have no names");
	symbols_sort(&symbols);
	limit_symbols();
	return &symbols;
}

/* 0 if it is not known */
uint64_t kernel_symbol_address(const char *name)
{
	for (size_t i = 0; i < kernel_symbols()->count; i++)
		if (!strcmp(symbols.items[i].name, name))
			return symbols.items[i].start;
	return 0;
}
