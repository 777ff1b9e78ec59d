// SPDX-License-Identifier: GPL-2.0
/* Sum up the output of mont_dear, over which a guest's grep would take half a minute. */
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static bool begins(const char *line, const char *prefix)
{
	return !strncmp(line, prefix, strlen(prefix));
}

int main(void)
{
	unsigned long buffers = 0, samples = 0, valid = 0, pages = 0, null = 0, last_page = 0;
	char line[256];

	while (fgets(line, sizeof(line), stdin)) {
		if (begins(line, "Entry ")) {
			samples++;
			buffers += begins(line, "Entry 5 ");
		} else if (begins(line, "PMD36: ")) {
			valid += !!strstr(line, "valid Y");
		} else if (begins(line, "PMD32: ")) {
			unsigned long address = strtoul(line + strlen("PMD32: "), NULL, 16);

			null += !address;
			/* The example's array lies among the mappings, at the top. */
			if (begins(line, "PMD32: 0x00007")) {
				pages += address / getpagesize() != last_page;
				last_page = address / getpagesize();
			}
		}
	}
	printf("buffers %lu\nsamples %lu\nvalid %lu\npages %lu\nnull %lu\n",
	       buffers, samples, valid, pages, null);
	return 0;
}
