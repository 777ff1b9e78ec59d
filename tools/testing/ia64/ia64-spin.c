// SPDX-License-Identifier: GPL-2.0
/* Read standard input to its end, then use so much CPU time at user level. */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

int main(int argc, char **argv)
{
	clock_t end;

	if (argc != 2) {
		fprintf(stderr, "usage: ia64-spin MILLISECONDS\n");
		return 2;
	}
	while (getchar() != EOF)
		;
	end = clock() + atol(argv[1]) * (CLOCKS_PER_SEC / 1000);
	while (clock() < end)
		for (int i = 0; i < 100000; i++)
			__asm__ __volatile__("");
	return 0;
}
