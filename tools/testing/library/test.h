/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LIBRARY_TEST_H
#define LIBRARY_TEST_H

#include <libperfmon.h>
#include <pthread.h>
#include <sys/mman.h>

#include "kselftest_harness.h"
#include "oracle.h"

/* Guest seconds. They only end a test that hangs. */
#undef TEST_TIMEOUT_DEFAULT
#define TEST_TIMEOUT_DEFAULT	240

/* A sanitizer's own memory adds page faults to those that a test makes. */
#ifdef __SANITIZE_ADDRESS__
#define STRAY_FAULTS	64
#else
#define STRAY_FAULTS	0
#endif

#define WITH(...)	(&(struct perfmon_options)PERFMON_OPTIONS(__VA_ARGS__))

#define ASSERT_OK(result)	({ ASSERT_EQ(0, result) TH_LOG("%s", perfmon_errmsg()); })

#define ASSERT_OPEN(pm)		ASSERT_OK(!(pm))

#define EXPECT_BETWEEN(low, value, high) do {		\
	EXPECT_GE((uint64_t)(value), (uint64_t)(low));	\
	EXPECT_LE((uint64_t)(value), (uint64_t)(high));	\
} while (0)

#define EXPECT_FAULTS(expected, value)	EXPECT_BETWEEN(expected, value, (expected) + STRAY_FAULTS)

#define EXPECT_SAYS(words) ({						\
	EXPECT_NE(NULL, strstr(perfmon_errmsg(), words))		\
		TH_LOG("'%s' is not in: %s", words, perfmon_errmsg());	\
})

/* Whether @event can be counted on @engine */
static inline bool machine_has(const char *event, unsigned int engine)
{
	struct perfmon *pm = perfmon_open(event, WITH(.engine = engine));

	perfmon_close(pm);
	return pm;
}

static inline bool lacks_direct_engine(void)
{
	return !machine_has("cycles", PERFMON_ENGINE_DIRECT);
}

#endif
