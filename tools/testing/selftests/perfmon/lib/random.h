/* SPDX-License-Identifier: GPL-2.0 */
/* Choices that a seed decides. Each thread has its own stream. */
#ifndef SELFTEST_RANDOM_H
#define SELFTEST_RANDOM_H

#include <linux/types.h>
#include <stdbool.h>
#include <stdlib.h>

extern __thread unsigned short random_state[3];

static inline __u64 random_u64(void)
{
	__u64 high = (__u32)jrand48(random_state);

	return high << 32 | (__u32)jrand48(random_state);
}

/* Neighbouring values of @index give unrelated streams. */
static inline void random_seed(__u64 seed, __u64 index)
{
	__u64 mixed = (seed * 0x9e3779b97f4a7c15 + index) * 0xd1342543de82ef95;

	mixed = (mixed ^ mixed >> 32) * 0x9e3779b97f4a7c15;
	for (int i = 0; i < 3; i++)
		random_state[i] = mixed >> (16 + 16 * i);
}

static inline unsigned int below(unsigned int limit)
{
	return (__u64)nrand48(random_state) * limit >> 31;
}

static inline bool one_in(unsigned int n)
{
	return !below(n);
}

/* Evaluates every argument. */
#define ONE_OF(...) ({						\
	const __u64 __choices[] = { __VA_ARGS__ };		\
								\
	__choices[below(sizeof(__choices) / sizeof(__u64))];	\
})

#endif
