// SPDX-License-Identifier: GPL-2.0
/* Read standard input to its end, then use so much CPU time at user level. */
#include <stdio.h>
#include <stdlib.h>

#include "../legacy/burn.h"

int main(int argc, char **argv)
{
	if (argc != 2) {
		fprintf(stderr, "usage: ia64-spin MILLISECONDS\n");
		return 2;
	}
	while (getchar() != EOF)
		;
	burn(atol(argv[1]));
	return 0;
}
