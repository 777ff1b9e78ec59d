/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Samples are tallied as they come, in a tree of their chains. So memory grows with
 * the distinct chains, and not with the samples.
 */
#ifndef PERFMON_PROFILE_H
#define PERFMON_PROFILE_H

#include "object.h"
#include "view.h"

#define MAX_PLACES	1028	/* a sample's own, the library's longest chain, and the marks of cuts */
#define MAX_LOCATIONS	(4 * MAX_PLACES)

/* The sample's own place first, then its callers' */
struct chain {
	struct place *places[MAX_PLACES];
	size_t count;
};

/* Whose samples they are, told apart only as far as the view needs */
struct owner {
	uint64_t id;
	const char *thread_name;

	const char *name;
};

struct node {
	const struct node *caller;	/* NULL for the outermost */
	const struct owner *owner;
	const struct place *place;

	uint64_t samples;		/* that were taken just here */
	double events;			/* under a frequency, samples differ in weight */
	double latency;			/* the sum of theirs */
};

/* The samples of one event */
struct profile {
	const char *event;
	struct table nodes;
	uint64_t samples;
	double events;			/* that they stand for */
	bool has_latency;
	uint64_t unplaced;		/* in no known mapping */
	struct table rows;		/* from rank(), in order */
	uint64_t cut;			/* from rank(): samples whose chains are cut short */
};

struct recording {
	struct profile *profiles;
	size_t nr_profiles;
	struct table owners;
	bool has_callers;
	bool by_frequency;
	const char *title;
};

#define for_each_profile(profile, recording) \
	for (profile = (recording)->profiles; profile < (recording)->profiles + (recording)->nr_profiles; profile++)

/* A chain with its names, the innermost function first */
struct unfolded {
	const struct location *locations[MAX_LOCATIONS];
	size_t count;
	bool is_cut;
};

/* A line of a table */
struct row {
	const void *subject;		/* the function, the object or the owner */
	const char *file;
	uint64_t line;

	const char *name, *beside;	/* its two columns of text */
	const char *same_as;		/* its name without what differs between two recordings */
	bool is_stripped;
	uint64_t samples;
	double events, total, latency;
	const struct node *counted;	/* the latest chain in @total */
};

/* Chains that are merged by their functions' names */
struct branch {
	struct branch *parent;
	const char *label;

	struct branch **children;
	size_t nr_children;
	uint64_t samples, total_samples;
	double events;			/* like @samples, of the chains that end here */
	double total;			/* in samples, each weighted by its period */
	bool in_kernel;
};

/* profile.c */
void recording_init(struct recording *recording, size_t nr_profiles);
void recording_name_process(struct recording *recording, uint32_t pid, const char *name);
void recording_add(struct recording *recording, const struct perfmon_sample *sample, const struct chain *chain);
const struct unfolded *unfold(const struct node *node);

/* ranking.c, branches.c. The places must have their names. */
void rank(struct recording *recording);
struct branch *branches_from_outside(const struct recording *recording);
struct branch *branches_of_callers(const struct profile *profile, const char *name, bool own_samples_only);

/* The text of flamegraph.js */
extern const char flamegraph_script[];

/* tables.c, flamegraph.c. The profiles must have samples, and be ranked. */
void print_profile(FILE *out, const struct recording *recording, const struct profile *profile);
void print_side_by_side(FILE *out, const struct profile *before, const struct profile *after);
void write_pictures(const struct recording *recording);

#endif
