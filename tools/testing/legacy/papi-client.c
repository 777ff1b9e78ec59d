// SPDX-License-Identifier: GPL-2.0
/*
 * A program that uses the real PAPI, built for perfmon 2.82. papi.sh builds it.
 *
 *	papi-client presets|natives		name the events that can be started
 *	papi-client count|multiplex LIST...	count each list of events over the loop
 *	papi-client overflow EVENT PERIOD	count the overflows in the loop
 *
 * A list has commas between its events. Each gives a line of counts, or "refused".
 * All go through the one context that PAPI keeps for a thread.
 */
#include <err.h>
#include <papi.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MAX_EVENTS	8

static int overflows;

static void must(int result, const char *what)
{
	if (result != PAPI_OK)
		errx(1, "%s: %s", what, PAPI_strerror(result));
}

/* 100 million instructions, of which a million are branches */
static void loop(void)
{
	int rounds = 1000000;

	asm volatile("1: .rept 98; nop; .endr; dec %0; jnz 1b" : "+r"(rounds));
}

static int new_set(void)
{
	int set = PAPI_NULL;

	must(PAPI_create_eventset(&set), "create");
	return set;
}

static void free_set(int set)
{
	must(PAPI_cleanup_eventset(set) ?: PAPI_destroy_eventset(&set), "destroy");
}

static void print_if_accepted(int event)
{
	char name[PAPI_MAX_STR_LEN];
	int set = new_set();
	long long count;

	if (PAPI_add_event(set, event) == PAPI_OK && PAPI_start(set) == PAPI_OK) {
		must(PAPI_stop(set, &count) ?: PAPI_event_code_to_name(event, name), "stop");
		puts(name);
	}
	free_set(set);
}

static void list_accepted(bool natives)
{
	int event = natives ? PAPI_NATIVE_MASK : PAPI_PRESET_MASK;

	must(PAPI_enum_event(&event, PAPI_ENUM_FIRST), "enumerate");
	do {
		int variant = event;

		print_if_accepted(event);
		while (natives && PAPI_enum_event(&variant, PAPI_NTV_ENUM_UMASKS) == PAPI_OK)
			print_if_accepted(variant);
	} while (PAPI_enum_event(&event, PAPI_ENUM_EVENTS) == PAPI_OK);
}

static void count(char *list, bool multiplex)
{
	long long counts[MAX_EVENTS];
	int set = new_set(), events = 0;

	if (multiplex)
		must(PAPI_assign_eventset_component(set, 0) ?: PAPI_set_multiplex(set), "multiplex");
	for (char *name; events < MAX_EVENTS && (name = strsep(&list, ",")); events++)
		must(PAPI_add_named_event(set, name), name);

	if (PAPI_start(set) == PAPI_OK) {
		loop();
		must(PAPI_stop(set, counts), "stop");
		for (int i = 0; i < events; i++)
			printf("%lld%c", counts[i], i + 1 < events ? ' ' : '\n');
	} else {
		puts("refused");
	}
	free_set(set);
}

static void on_overflow(int set, void *address, long long counters, void *state)
{
	overflows += !!address;
}

static void count_overflows(char *name, int period)
{
	int set = new_set(), event;
	long long count;

	must(PAPI_event_name_to_code(name, &event) ?: PAPI_add_event(set, event), name);
	must(PAPI_overflow(set, event, period, 0, on_overflow) ?: PAPI_start(set), "start");
	loop();
	must(PAPI_stop(set, &count), "stop");
	printf("%d\n", overflows);
}

int main(int argc, char *argv[])
{
	const char *mode = argc > 1 ? argv[1] : "";

	if (PAPI_library_init(PAPI_VER_CURRENT) != PAPI_VER_CURRENT)
		errx(1, "PAPI cannot be initialised");
	must(PAPI_multiplex_init(), "multiplex");

	if (!strcmp(mode, "presets") || !strcmp(mode, "natives")) {
		list_accepted(!strcmp(mode, "natives"));
	} else if (!strcmp(mode, "count") || !strcmp(mode, "multiplex")) {
		for (int i = 2; i < argc; i++)
			count(argv[i], !strcmp(mode, "multiplex"));
	} else if (!strcmp(mode, "overflow") && argc == 4) {
		count_overflows(argv[2], atoi(argv[3]));
	} else {
		errx(2, "bad usage");
	}
	return 0;
}
