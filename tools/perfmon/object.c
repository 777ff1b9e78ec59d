// SPDX-License-Identifier: GPL-2.0
/* The tables of objects, places and functions */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "object.h"

struct table objects = TABLE(struct object, exported);
static struct table places = TABLE(struct place, locations);
static struct table functions = TABLE(struct function, label);
static struct object *kernel;
static struct place *cut;

/* An address in one recording's kernel, or in its process 1234, is not that in another's. */
void objects_forget(void)
{
	struct object *object;
	struct place *place;

	for_each_entry(place, &places)
		free(place->locations);
	for_each_entry(object, &objects)
		free(object->places);
	table_free(&functions);
	table_free(&places);
	table_free(&objects);
	kernel = NULL;
	cut = NULL;
}

struct object *object_get(const char *path, const struct stamp *stamp)
{
	return table_get(&objects, &(struct object){ .path = intern(path), .stamp = *stamp });
}

struct object *object_named(const char *name)
{
	return object_get(name, &(struct stamp){});
}

struct object *kernel_object(void)
{
	kernel = kernel ?: object_named("[kernel]");
	return kernel;
}

/* Code that is made at run time has other names in each process. Data has 0 for that. */
struct object *anonymous_object(uint64_t start, uint64_t end, uint32_t pid_of_code)
{
	char name[64];

	sprintf(name, "[anonymous %#" PRIx64 "-%#" PRIx64 "]", start, end);
	return object_get(name, &(struct stamp){ .inode = pid_of_code });
}

struct place *place_in(struct object *object, uint64_t offset, bool is_data)
{
	size_t known = places.count;
	struct place *place = table_get(&places, &(struct place){
		.object = object,
		.offset = offset,
		.is_data = is_data,
	});

	if (places.count > known)
		append(object->places, object->nr_places, place);
	return place;
}

/* The same, but all that can have no name is one place. */
struct place *place_of(struct object *object, uint64_t offset, bool is_data)
{
	bool may_have_name = object == kernel_object() ? offset :
			     *object->path != '[' || (!is_data && (object->stamp.inode || object->stamp.has_build_id));

	return place_in(object, may_have_name ? offset : NO_OFFSET, may_have_name && is_data);
}

struct place *unknown_place(void)
{
	return place_in(object_named("[unknown]"), NO_OFFSET, false);
}

/* It stands in a chain for the callers that are missing. */
struct place *cut_place(void)
{
	cut = cut ?: place_in(object_named("[cut short]"), NO_OFFSET, false);
	return cut;
}

/* All that has no name in objects of one path is one function. */
struct function *function_get(struct object *object, const char *name, const char *module, uint64_t start)
{
	return table_get(&functions, &(struct function){
		.object = name || start ? object : object_named(object->path),
		.name = name,
		.module = module,
		.start = start,
	});
}

/* For a table, which shows the object beside it */
const char *function_name(const struct function *function)
{
	if (function->name || !function->start)
		return function->name ?: intern("-");
	return intern_and_free(format_text("function at %#" PRIx64, function->start));
}

/* For where it stands alone */
const char *function_label(struct function *function)
{
	const char *object = function_object(function);

	if (function->label || function->name)
		return function->label ?: function->name;
	if (function->start)
		function->label = intern_and_free(format_text("%s+%#" PRIx64, object, function->start));
	else
		function->label = *object == '[' ? object : intern_and_free(format_text("[%s]", object));
	return function->label;
}

const char *function_object(const struct function *function)
{
	return function->module ?: intern(object_short_name(function->object));
}

const char *object_short_name(const struct object *object)
{
	return object->path[0] == '/' ? strrchr(object->path, '/') + 1 : object->path;
}
