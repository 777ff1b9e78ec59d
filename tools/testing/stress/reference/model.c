// SPDX-License-Identifier: GPL-2.0
#include "model.h"

#define each_counter(n)	for (unsigned int n = 0; n < MODEL_COUNTERS; n++)

static bool is_linear(const struct model *model)
{
	return model->format == PERFMON_FORMAT_V20 || model->format == PERFMON_FORMAT_V28;
}

static void reload(struct model *model, unsigned int which, bool by_long_reset)
{
	each_counter(n) {
		struct model_counter *counter = &model->sets[model->active].counters[n];

		if (!(which >> n & 1))
			continue;
		counter->value = by_long_reset ? counter->written.long_reset :
						 counter->written.short_reset;
		counter->last_reset = counter->value;
	}
}

static void finish_overflow(struct model *model)
{
	reload(model, model->to_reload, true);
	model->to_reload = 0;
}

static void activate(struct model *model, unsigned int id)
{
	struct model_set *set = &model->sets[id];

	finish_overflow(model);
	model->active = id;
	model->switch_wanted = false;
	set->runs++;
	each_counter(n)
		set->counters[n].switch_left = set->counters[n].written.switch_count;
}

static void switch_if_wanted(struct model *model)
{
	unsigned int next = model->active;

	if (!model->switch_wanted || model->masked)
		return;
	do
		next = (next + 1) % MODEL_SETS;
	while (!model->sets[next].exists);
	activate(model, next);
}

static unsigned int messages_kept(const struct model *model)
{
	return model->dialect == PERFMON_DIALECT_NATIVE ? 7 : 31;
}

static void notify(struct model *model)
{
	model->notifications++;
	if (model->unread++ >= messages_kept(model))
		model->merged++;
}

static void call_reader(struct model *model)
{
	if (model->format != PERFMON_FORMAT_RING || model->reader_called ||
	    2 * model->stored < model->capacity)
		return;
	model->reader_called = true;
	notify(model);
}

static void overflow(struct model *model, struct model_set *set, struct model_counter *counter)
{
	model->overflows++;
	if (set->switches && counter->switch_left && !--counter->switch_left)
		model->switch_wanted = true;
	if (model->format == PERFMON_FORMAT_NONE)
		return;
	if (model->stored == model->capacity) {
		model->lost++;
		return;
	}
	model->stored++;
	model->samples++;
}

void model_event(struct model *model, int event)
{
	struct model_set *set = &model->sets[model->active];
	unsigned int to_reload = 0;
	bool asked = false;

	if (!model->loaded || !model->started || model->masked)
		return;
	each_counter(n) {
		struct model_counter *counter = &set->counters[n];

		if (counter->event != event || ++counter->value)
			continue;
		overflow(model, set, counter);
		to_reload |= 1 << n | counter->written.reset_pmds;
		asked |= counter->written.flags & PERFMON_PMD_NOTIFY;
	}
	if (!to_reload)
		return;

	if (is_linear(model))
		model->masked = model->stored == model->capacity;
	else if (model->format == PERFMON_FORMAT_NONE)
		model->masked = asked ||
				(model->dialect == PERFMON_DIALECT_V28 && !model->switch_wanted);

	if (!model->masked)
		reload(model, to_reload, false);
	else
		model->to_reload = to_reload;
	model->notified = model->masked && asked;
	if (model->notified)
		notify(model);
	call_reader(model);
	switch_if_wanted(model);
}

int model_create_set(struct model *model, unsigned int id, bool switches)
{
	struct model_set *set = &model->sets[id];

	if (model->loaded)
		return PERFMON_E_LOADED;
	set->exists = true;
	set->switches = switches;
	set->runs = 0;
	each_counter(n)
		set->counters[n].event = -1;
	return 0;
}

int model_delete_set(struct model *model, unsigned int id)
{
	if (model->loaded)
		return PERFMON_E_LOADED;
	if (!id)
		return PERFMON_E_SET_ZERO;
	if (!model->sets[id].exists)
		return PERFMON_E_NO_SET;
	model->sets[id] = (struct model_set){};
	if (model->active == id)
		model->active = 0;
	return 0;
}

int model_program(struct model *model, unsigned int id, unsigned int n, int event)
{
	if (!model->sets[id].exists)
		return PERFMON_E_NO_SET;
	model->sets[id].counters[n].event = event;
	model->sets[id].counters[n].in_use = true;
	return 0;
}

int model_write_pmd(struct model *model, const struct perfmon_pmd *pmd)
{
	struct model_set *set = &model->sets[pmd->set];
	struct model_counter *counter = &set->counters[pmd->num];

	if (!set->exists)
		return PERFMON_E_NO_SET;
	counter->in_use = true;

	if (!(pmd->flags & PERFMON_PMD_KEEP_VALUES)) {
		counter->value = pmd->value;
		counter->last_reset = pmd->value;
		counter->written.long_reset = pmd->long_reset;
		counter->written.short_reset = pmd->short_reset;
		if (pmd->set == model->active && model->dialect != PERFMON_DIALECT_V28)
			model->to_reload &= ~(1 << pmd->num);
	}
	if (!(pmd->flags & PERFMON_PMD_KEEP_ACTIONS)) {
		counter->written.flags = pmd->flags;
		counter->written.reset_pmds = pmd->reset_pmds;
		counter->written.switch_count = pmd->switch_count;
		counter->switch_left = pmd->switch_count;
		each_counter(n)
			set->counters[n].in_use |= pmd->reset_pmds >> n & 1;
	}
	return 0;
}

int model_load(struct model *model, unsigned int id, bool start)
{
	if (model->loaded)
		return PERFMON_E_LOADED;
	if (!model->sets[id].exists)
		return PERFMON_E_NO_SET;
	model->loaded = true;
	model->started = start;
	model->reader_called = false;
	model->unread = 0;
	activate(model, id);
	return 0;
}

int model_unload(struct model *model)
{
	model->loaded = false;
	model->started = false;
	model->masked = false;
	model->to_reload = 0;
	return 0;
}

int model_start(struct model *model, int id)
{
	if (!model->loaded)
		return PERFMON_E_NOT_LOADED;
	if (model->masked && model->dialect == PERFMON_DIALECT_V20)
		return PERFMON_E_MASKED;
	if (id >= 0 && !model->sets[id].exists)
		return PERFMON_E_NO_SET;
	if (id >= 0 && id != (int)model->active)
		activate(model, id);
	model->started = true;
	return 0;
}

int model_stop(struct model *model)
{
	if (!model->loaded)
		return PERFMON_E_NOT_LOADED;
	model->started = false;
	return 0;
}

int model_restart(struct model *model)
{
	if (model->format == PERFMON_FORMAT_RING)
		return PERFMON_E_IS_RING;
	if (model->dialect == PERFMON_DIALECT_V28 && !(model->masked && model->notified))
		return PERFMON_E_NOT_MASKED;
	if (!model->masked && !(model->loaded && is_linear(model)))
		return PERFMON_E_NOT_MASKED;
	model->stored = 0;
	model->masked = false;
	finish_overflow(model);
	switch_if_wanted(model);
	return 0;
}

int model_consume(struct model *model, __u64 samples)
{
	if (model->format != PERFMON_FORMAT_RING)
		return PERFMON_E_NOT_RING;
	if (samples > model->stored)
		return PERFMON_E_POSITION;
	model->stored -= samples;
	model->reader_called = false;
	if (model->loaded)
		call_reader(model);
	return 0;
}

__u64 model_read(struct model *model)
{
	__u64 kept = messages_kept(model);
	__u64 taken = model->unread > kept ? model->unread - kept + 1 : !!model->unread;

	model->unread -= taken;
	return taken;
}
