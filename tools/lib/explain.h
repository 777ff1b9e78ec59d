/* SPDX-License-Identifier: MIT */
/* For whoever builds explain.c without the rest of the library */
#ifndef PERFMON_EXPLAIN_H
#define PERFMON_EXPLAIN_H

#include <linux/perfmon.h>
#include <stddef.h>

size_t perfmon_explain(char *text, size_t size, unsigned long command,
		       const struct perfmon_error *error);

#endif
