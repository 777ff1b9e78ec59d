// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <string.h>

#include "profile.h"

void recording_init(struct recording *recording, size_t nr_profiles)
{
	struct profile *profile;

	recording->owners = (struct table)TABLE(struct owner, name);
	recording->profiles = must(calloc(nr_profiles, sizeof(*recording->profiles)));
	recording->nr_profiles = nr_profiles;
	for_each_profile(profile, recording)
		profile->nodes = (struct table)TABLE(struct node, samples);
}

/* A process goes by the latest name of its first thread. */
void recording_name_process(struct recording *recording, uint32_t pid, const char *name)
{
	if (view.key == BY_PROCESS)
		((struct owner *)table_get(&recording->owners, &(struct owner){ .id = pid }))->name = intern(name);
}

static const struct owner *owner_of(struct recording *recording, const struct perfmon_sample *sample)
{
	const char *name = intern(sample->name && *sample->name ? sample->name : "[unknown]");
	struct owner *owner = table_get(&recording->owners, &(struct owner){
		.id = view.key == BY_PROCESS ? sample->pid : view.key == BY_THREAD ? sample->tid : 0,
		.thread_name = view.key == BY_PROCESS ? NULL : name,
	});

	if (!owner->name || (sample->name && sample->tid == sample->pid))
		owner->name = name;
	return owner;
}

void recording_add(struct recording *recording, const struct perfmon_sample *sample, const struct chain *chain)
{
	struct profile *profile = &recording->profiles[sample->event];
	const struct owner *owner = owner_of(recording, sample);
	struct node *node = NULL;
	size_t left = chain->count;

	do {
		node = table_get(&profile->nodes, &(struct node){ node, owner, chain->places[--left], 0, 0, 0 });
	} while (left);
	node->samples++;
	node->events += sample->period;
	node->latency += sample->latency;
	profile->has_latency |= sample->latency;
	profile->samples++;
	profile->events += sample->period;
	profile->unplaced += node->place == unknown_place();
}

static const struct function *real_function(const struct place *place)
{
	return place->locations[place->nr_locations - 1].function;
}

/* On POWER the kernel's first caller is the link register, which may be left from an earlier call. */
static bool is_stale_link(const struct node *node)
{
	return node->caller && node->place->object == kernel_object() && real_function(node->place)->name &&
	       real_function(node->place) == real_function(node->caller->place);
}

/* The C library has no frame pointers, but nobody misses the callers of these. */
static bool begins_a_thread(const struct function *function, bool is_caller)
{
	const char *name = function->name ?: "";

	return !strcmp(name, "main") || !strcmp(name, "start_thread") ||
	       (is_caller && !strcmp(name, "clone")) ||
	       !strncmp(name, "runtime.goexit", strlen("runtime.goexit"));
}

/* The result lasts until the next call. */
const struct unfolded *unfold(const struct node *node)
{
	static struct unfolded chain;
	bool has_beginning = false;

	chain.count = 0;
	chain.is_cut = false;
	for (const struct node *leaf = node; node; node = node->caller) {
		const struct place *place = node->place;

		if ((node == leaf->caller && is_stale_link(leaf)) || (place == cut_place() && has_beginning))
			continue;
		/* If both levels lack all their callers, one mark says it. */
		if (place == cut_place() && node->caller && node->caller->place == place)
			continue;
		chain.is_cut |= place == cut_place();
		has_beginning |= begins_a_thread(real_function(place), node != leaf);
		for (size_t i = view_needs_lines() ? 0 : place->nr_locations - 1;
		     i < place->nr_locations && chain.count < MAX_LOCATIONS; i++)
			chain.locations[chain.count++] = &place->locations[i];
	}
	return &chain;
}
