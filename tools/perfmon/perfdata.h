/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PERFMON_PERFDATA_H
#define PERFMON_PERFDATA_H

#include "perfdata_format.h"
#include "profile.h"
#include "session.h"

/* An address, with the mapping and the object that it is in */
struct mapped {
	uint64_t address;
	uint64_t start, end, offset;
	uint32_t prot;
	struct object *object;
};

/* perfdata.c, in this order. The file takes its name only when it is complete. */
void perfdata_open(const char *path);
void perfdata_begin(const struct perfmon_count *counts);
/* @code has the sample's own address first, and NULL for an object where a chain is cut. */
void perfdata_add_sample(const struct perfmon_sample *sample, const struct mapped *code, size_t count,
			 const struct mapped *data);
void perfdata_add_task(const struct perfmon_ring_task *task);
void perfdata_end_round(void);
bool perfdata_close(const struct perfmon_count *counts, uint64_t lost, char *const *argv);

/* Also there, for perfdata_features.c */
void put(const void *data, size_t size);
void put32(uint32_t value);
void put64(uint64_t value);
void put_padded(const char *text);
size_t padded_size(const char *text);
void put_record_header(uint32_t type, uint16_t misc, size_t body_size);
void put_attr(unsigned int event, const struct perfmon_count *count);
const char *perfdata_event_name(unsigned int event, const struct perfmon_count *count);
const struct stamp *exported_stamp(struct object *object);

/* perf takes the id 0 for none. */
static inline uint64_t id_of(unsigned int event)
{
	return event + 1;
}

/* perfdata_features.c */
void put_feature(enum feature feature, const struct perfmon_count *counts, char *const *argv);

/*
 * perfdata_state.c: what perf will believe as it reads the file. The first two return
 * whether it has to be told, at @sample's time, and assume that it then is.
 */
bool perf_lacks_mapping(const struct perfmon_sample *sample, const struct mapped *mapping);
bool perf_lacks_name(const struct perfmon_sample *sample);
void perf_starts_afresh(uint32_t tid, uint64_t time);
void perf_may_forget(uint32_t tid);

#endif
