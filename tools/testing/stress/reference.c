// SPDX-License-Identifier: GPL-2.0
/*
 * Random commands and exactly known events go to the module and to the model in
 * reference/. After each, all that can be seen of the two must agree.
 */
#include "lib/random.h"
#include "reference/model.h"
#include "test.h"

#define SEQUENCES	100
#define STEPS		300
#define RING_SAMPLE	sizeof(struct perfmon_ring_sample)

__thread unsigned short random_state[3];

static struct model model;
static const void *buffer;
static bool reads_messages;
static int fd;

/* What the sequences have been through, lest they pass by doing nothing */
static __u64 seen_masked, seen_switches, seen_lost, seen_merged;

PMU_FIXTURE(reference, is_exact());

static __u64 any_value(void)
{
	__u64 edge = 1ULL << ONE_OF(31, 32, 47, 48, 63);

	return one_in(6) ? ONE_OF(0, edge - below(4), -edge) : -(1ULL + below(one_in(2) ? 3 : 9));
}

static __u16 any_set(void)
{
	return one_in(2) ? model.active : below(MODEL_SETS);
}

static void agree(struct __test_metadata *_metadata, int ret, int reason)
{
	EXPECT_IS(ret, pm_errno(reason));
	if (ret)
		EXPECT_IS(pm_error.reason, reason);
}

static void give_event(struct __test_metadata *_metadata, __u16 set, enum pmu_event event,
		       unsigned int counters)
{
	int reason = 0;

	for (unsigned int n = 0; n < counters; n++)
		reason = model_program(&model, set, n, event);
	agree(_metadata, pmu_program(pmu, fd, (struct pmu_request){ event, counters, 0, set }),
	      reason);
}

static void step_program(struct __test_metadata *_metadata, __u16 set)
{
	/* On Itanium the watched range would filter the faults too. */
	if (!is_direct() && pmu_has(pmu, EVENT_STORES) && one_in(2))
		give_event(_metadata, set, EVENT_STORES, MODEL_COUNTERS);
	give_event(_metadata, set, EVENT_FAULTS, 1 + below(MODEL_COUNTERS));
}

static void step_write_pmd(struct __test_metadata *_metadata, __u16 set)
{
	struct perfmon_pmd pmd = { .set = set, .num = one_in(2) * below(MODEL_COUNTERS) };
	int reason;

	pmd.value = any_value();
	pmd.long_reset = any_value();
	pmd.short_reset = any_value();
	pmd.switch_count = below(4);
	pmd.reset_pmds = one_in(2) ? 0 : below(1 << MODEL_COUNTERS);
	pmd.flags = one_in(2) ? PERFMON_PMD_NOTIFY : 0;
	pmd.flags |= ONE_OF(0, 0, 0, 0, PERFMON_PMD_KEEP_VALUES, PERFMON_PMD_KEEP_ACTIONS);
	reason = model_write_pmd(&model, &pmd);

	pmd.num += FIRST;
	pmd.reset_pmds <<= FIRST;
	agree(_metadata, pm_write_pmd(fd, pmd), reason);
}

static void step_create_set(struct __test_metadata *_metadata, __u16 set)
{
	bool switches = !one_in(4);

	agree(_metadata, pm_create_set(fd, set, switches ? PERFMON_SET_SWITCH_OVERFLOW : 0, 0),
	      model_create_set(&model, set, switches));
	step_program(_metadata, set);
	step_write_pmd(_metadata, set);
}

static void step_load(struct __test_metadata *_metadata, __u16 set)
{
	struct perfmon_load load = { SELF, one_in(3) ? 0 : PERFMON_LOAD_START, set };

	agree(_metadata, pm_call(fd, PERFMON_IOC_LOAD, &load, 1),
	      model_load(&model, set, load.flags));
}

static void step_consume(struct __test_metadata *_metadata)
{
	__u64 samples = below(model.stored + 2);
	__u64 tail = (model.samples - model.stored + samples) * RING_SAMPLE;

	agree(_metadata, pm_consume(fd, tail), model_consume(&model, samples));
}

static void step_read(struct __test_metadata *_metadata)
{
	__u64 stands_for = model_read(&model);
	struct perfmon_msg msg;

	EXPECT_IS(read(fd, &msg, sizeof(msg)) > 0, stands_for > 0);
	if (stands_for && model.dialect == PERFMON_DIALECT_NATIVE)
		EXPECT_IS(msg.merged, stands_for - 1);
}

static void step_work(void)
{
	enum pmu_event event = one_in(4) ? EVENT_STORES : EVENT_FAULTS;
	unsigned int events = 1 + below(12);

	if (event == EVENT_STORES)
		write_word(events);
	else
		work(events);
	while (events--)
		model_event(&model, event);
}

static void take_any_step(struct __test_metadata *_metadata)
{
	__u16 set = any_set();

	switch (below(50)) {
	case 0:
		return agree(_metadata, pm_unload(fd), model_unload(&model));
	case 1:
		return agree(_metadata, pm_delete_set(fd, set), model_delete_set(&model, set));
	case 2:
		return step_program(_metadata, set);
	case 3 ... 4:
		return step_create_set(_metadata, set);
	case 5 ... 9:
		return step_load(_metadata, set);
	case 10 ... 11:
		return agree(_metadata, pm_stop(fd), model_stop(&model));
	case 12 ... 15:
		return agree(_metadata, pm_start(fd), model_start(&model, -1));
	case 16 ... 17:
		return agree(_metadata, pm_start_set(fd, set), model_start(&model, set));
	case 18 ... 25:
		return agree(_metadata, pm_restart(fd), model_restart(&model));
	case 26 ... 27:
		return step_consume(_metadata);
	case 28:
		return reads_messages ? step_read(_metadata) : step_work();
	case 29 ... 33:
		return step_write_pmd(_metadata, set);
	default:
		return step_work();
	}
}

static void compare_set(struct __test_metadata *_metadata, __u16 id)
{
	const struct model_set *set = &model.sets[id];

	EXPECT_IS(pm_set_info(fd, id).runs, set->runs);
	for (unsigned int n = 0; n < MODEL_COUNTERS; n++) {
		struct perfmon_reading reading = { .num = FIRST + n, .set = id };
		const struct model_counter *counter = &set->counters[n];

		agree(_metadata, pm_call(fd, PERFMON_IOC_READ_PMDS, &reading, 1),
		      counter->in_use ? 0 : PERFMON_E_NOT_IN_USE);
		if (!counter->in_use)
			continue;
		EXPECT_IS(reading.value, counter->value);
		EXPECT_IS(reading.last_reset, counter->last_reset);
		EXPECT_IS(reading.switch_left, counter->switch_left);
		EXPECT_IS(!!(reading.flags & PERFMON_READ_NO_EVENT), counter->event < 0);
	}
}

static void compare(struct __test_metadata *_metadata)
{
	const struct perfmon_ring_header *ring = buffer;
	const struct perfmon_v20_header *linear = buffer;
	struct perfmon_status status = pm_status(fd);

	EXPECT_IS(status.state != PERFMON_STATE_UNLOADED, model.loaded);
	EXPECT_IS(status.state == PERFMON_STATE_MASKED, model.masked);
	EXPECT_IS(!(status.why & PERFMON_WHY_STOPPED), model.started);
	EXPECT_IS(status.active_set, model.active);
	EXPECT_IS(status.overflows, model.overflows);
	EXPECT_IS(status.samples, model.samples);
	EXPECT_IS(status.lost, model.lost);
	EXPECT_IS(status.skipped + status.throttles, 0);
	EXPECT_IS(status.notifications, model.notifications);
	EXPECT_IS(status.merged, model.merged);

	if (model.format == PERFMON_FORMAT_RING)
		EXPECT_IS(ring->head - ring->tail, model.stored * RING_SAMPLE);
	else if (model.format)
		EXPECT_IS(linear->count, model.stored);

	for (__u16 id = 0; id < MODEL_SETS; id++)
		if (model.sets[id].exists)
			compare_set(_metadata, id);
}

/* Each buffer is a little larger than the smallest that the model allows. */
static void begin(struct __test_metadata *_metadata)
{
	struct perfmon_create create = { .format = below(4), .buffer_size = 1 };
	__u64 size = 0;

	model = (struct model){ .dialect = below(3), .format = create.format };
	reads_messages = one_in(2);
	if (model.format) {
		fd = pm_open();
		pmu_name(pmu, &create);
		EXPECT_REFUSED(pm_call(fd, PERFMON_IOC_CREATE, &create, 1), BUFFER_SMALL);
		close(fd);
		size = pm_error.value + below(400);
	}
	/* Whole samples, and enough that the watermark comes before it is nearly full */
	if (model.format == PERFMON_FORMAT_RING)
		size = PERFMON_HEADER_SIZE + (size / RING_SAMPLE + 8) * RING_SAMPLE;

	fd = context(.dialect = model.dialect, .format = model.format, .buffer_size = size);
	must(fcntl(fd, F_SETFL, O_NONBLOCK));
	buffer = size ? pm_map(fd) : NULL;
	model.capacity = pm_status(fd).capacity;
	for (__u16 set = 0; set < MODEL_SETS; set++)
		if (!set || one_in(2))
			step_create_set(_metadata, set);
}

static void run_sequence(struct __test_metadata *_metadata, unsigned int seed)
{
	random_seed(seed, 0);
	begin(_metadata);
	for (int step = 0; step < STEPS; step++) {
		take_any_step(_metadata);
		compare(_metadata);
		if (!__test_passed(_metadata)) {
			TH_LOG("sequence %u, step %d", seed, step);
			abort();
		}
		seen_masked += model.masked;
	}

	seen_switches += model.sets[1].runs > 10;
	seen_lost += model.lost;
	seen_merged += model.merged;
	if (buffer)
		must(munmap((void *)buffer, pm_status(fd).map_size));
	must(close(fd));
}

TEST_F(reference, agrees_with_the_module)
{
	for (unsigned int seed = 0; seed < SEQUENCES; seed++)
		run_sequence(_metadata, seed);
	EXPECT_TRUE(seen_masked && seen_switches && seen_lost && seen_merged);
}

TEST_HARNESS_MAIN
