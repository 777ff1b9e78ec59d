// SPDX-License-Identifier: GPL-2.0
/* Chains as a tree of names: from the outside in for a picture, or from one function outwards */
#include <stdlib.h>
#include <string.h>

#include "profile.h"

static struct table branches = TABLE(struct branch, children);

static struct branch *pass(struct branch *branch, const struct profile *profile, const struct node *node)
{
	branch->total_samples += node->samples;
	branch->total += profile->events ? node->events / profile->events * profile->samples : node->samples;
	return branch;
}

static struct branch *child_of(struct branch *parent, const char *label)
{
	size_t known = branches.count;
	struct branch *child = table_get(&branches, &(struct branch){ .parent = parent, .label = label });

	if (branches.count > known)
		append(parent->children, parent->nr_children, child);
	return child;
}

static struct branch *new_root(const char *label)
{
	static struct branch **roots;
	static size_t nr_roots;

	append(roots, nr_roots, must(calloc(1, sizeof(struct branch))));
	roots[nr_roots - 1]->label = label;
	return roots[nr_roots - 1];
}

static void add_from_outside(struct branch *branch, const struct profile *profile, const struct node *node)
{
	const struct unfolded *chain = unfold(node);

	branch = pass(child_of(branch, node->owner->name), profile, node);
	for (size_t i = chain->count; i--;) {
		struct function *function = chain->locations[i]->function;

		branch = pass(child_of(branch, function_label(function)), profile, node);
		branch->in_kernel = function->object == kernel_object();
	}
	branch->samples += node->samples;
	branch->events += node->events;
}

/* Below the root come the events, if there are several, and then the threads' names. */
struct branch *branches_from_outside(const struct recording *recording)
{
	struct branch *root = new_root(intern("all"));
	const struct profile *profile;
	const struct node *node;

	for_each_profile(profile, recording) {
		for_each_entry(node, &profile->nodes) {
			struct branch *branch = root;

			if (!node->samples)
				continue;
			pass(root, profile, node);
			if (recording->nr_profiles > 1)
				branch = pass(child_of(root, profile->event), profile, node);
			add_from_outside(branch, profile, node);
		}
	}
	return root;
}

/* A C++ function may be named without its parameters. */
static bool is_called(struct function *function, const char *name)
{
	const char *label = function_label(function);
	size_t length = strlen(name);

	if (!function->name && !strcmp(function_name(function), name))
		return true;
	return !strncmp(label, name, length) && (!label[length] || label[length] == '(');
}

/* With @own_samples_only, what the function calls is left out. */
struct branch *branches_of_callers(const struct profile *profile, const char *name, bool own_samples_only)
{
	struct branch *root = new_root(intern(name));
	const struct node *node;

	for_each_entry(node, &profile->nodes) {
		const struct unfolded *chain = node->samples ? unfold(node) : NULL;
		struct branch *branch = NULL;

		for (size_t i = 0; chain && i < chain->count && (branch || !i || !own_samples_only); i++) {
			struct function *function = chain->locations[i]->function;

			if (!branch && is_called(function, name))
				branch = pass(root, profile, node);
			/* Recursion is shown as one call. */
			else if (branch && function != chain->locations[i - 1]->function)
				branch = pass(child_of(branch, function_label(function)), profile, node);
		}
	}
	return root;
}
