// SPDX-License-Identifier: GPL-2.0
/* mutate-recording SEED <GOOD >BAD: damages a perf.data in a few places, the same for each seed */
#include <err.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define LARGEST		(16 << 20)
#define HEADERS		512

static unsigned char bytes[LARGEST];
static size_t size;

/* The header and the sections at the end are a small part of a file, and most of its reader. */
static size_t any_place(size_t room)
{
	size_t last = size - room;

	switch (random() % 4) {
	case 0:
		return random() % HEADERS % last;
	case 1:
		return last - random() % (last / 4);
	default:
		return random() % last;
	}
}

static void mutate(void)
{
	const uint64_t edges[] = {
		0, 1, 7, 8, 255, 256, UINT16_MAX, INT32_MAX, UINT32_MAX, INT64_MAX, UINT64_MAX, -32, -128, -512,
		size - 1, size, size + 1,
	};
	size_t width = 2 << random() % 3, length = 1 + random() % 200;

	switch (random() % 8) {
	case 0:
	case 1:
		bytes[any_place(1)] ^= 1 << random() % 8;
		break;
	case 2:
		memmove(bytes + (any_place(length) & -8), bytes + (any_place(length) & -8), length);
		break;
	case 3:
		memset(bytes + any_place(length), random() % 2 ? 0 : random(), length);
		break;
	default:
		memcpy(bytes + (any_place(width) & -width), &edges[random() % (sizeof(edges) / sizeof(*edges))], width);
	}
}

int main(int argc, char **argv)
{
	size = fread(bytes, 1, sizeof(bytes), stdin);
	if (argc != 2 || size < HEADERS)
		errx(2, "usage: mutate-recording SEED <GOOD >BAD");
	srandom(atoi(argv[1]));
	for (int count = 1 + random() % 4; count; count--)
		mutate();
	fwrite(bytes, 1, random() % 8 ? size : any_place(0), stdout);
	return 0;
}
