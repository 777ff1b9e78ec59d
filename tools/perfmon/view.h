/* SPDX-License-Identifier: GPL-2.0 */
/* How a profile is to be shown: the options that record and report share */
#ifndef PERFMON_VIEW_H
#define PERFMON_VIEW_H

#include <argp.h>

#include "util.h"

enum view_kind { VIEW_CODE, VIEW_DATA_SYMBOLS, VIEW_DATA_MAPPINGS };
enum view_key { BY_FUNCTION, BY_OBJECT, BY_PROCESS, BY_THREAD, BY_LINE };

struct view {
	enum view_kind kind;
	enum view_key key;
	bool inlined;			/* inlined functions count as functions */
	bool by_total;
	bool wide;
	size_t max_lines;
	const char *callers_of;
	const char *folded_path, *flamegraph_path;
	FILE *folded, *flamegraph;
};

extern struct view view;
extern const struct argp view_argp;

void view_protect(const char *recording, const char *report);
void view_open_files(void);

static inline bool view_needs_lines(void)
{
	return view.inlined || view.key == BY_LINE;
}

#endif
