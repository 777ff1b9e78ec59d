// SPDX-License-Identifier: GPL-2.0
/*
 * subject-names ACTION ARGUMENT...: takes 100 page faults in code that is hard to name.
 *
 *	label 0		under a label that has no type and no size
 *	nameless 0	in the function after it, which has no symbol
 *	mangled 0	in each of a C++ function and two of Rust's
 *	jit FORMAT	in code made at run time; FORMAT gets its address, and is the map's content
 *
 * and:
 *
 *	stub N		call a function of the C library N times
 *	tell FILE	create it
 *	await FILE	wait until it exists
 */
#include <fcntl.h>
#include <gnu/libc-version.h>
#include <stdio.h>
#include <stdlib.h>
#include <stdint.h>
#include <string.h>

#include "touch.h"

#define FAULTS		100

typedef void touch_fn(volatile char *page);

/* In big-endian POWER's 64-bit ABI, a function's pointer leads to its address. */
#if defined(_CALL_ELF) && _CALL_ELF == 1
#define CALLABLE(code)	((touch_fn *)(uintptr_t[3]) { (uintptr_t)(code) })
#else
#define CALLABLE(code)	((touch_fn *)(code))
#endif

#define TOUCHER(name, symbol)					\
	static KEPT touch_fn name __asm__(symbol);		\
	static void name(volatile char *page) { (void)*page; }

TOUCHER(in_cxx, "_ZN4shop4Cart4fillERKSt6vectorIS1_IiSaIiEESaIS3_EE")
TOUCHER(in_rust, "_ZN48_$LT$app..Cart$LT$T$GT$$u20$as$u20$app..Fill$GT$4fill17h0123456789abcdefE")
TOUCHER(in_rust_v0, "_RNvNtCs1234_5crate6module8function")

static KEPT void take_faults(touch_fn *touch)
{
	for (int i = 0; i < FAULTS; i++)
		touch(fresh_page());
}

static void run_generated_code(const char *format)
{
	char *code = mmap(NULL, CODE_SIZE, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	char path[32];
	FILE *map;

	memcpy(code, code_to_copy, CODE_SIZE);
	__builtin___clear_cache(code, code + CODE_SIZE);
	sprintf(path, "/tmp/perf-%d.map", getpid());
	map = *format ? fopen(path, "w") : NULL;
	if (map) {
		fprintf(map, format, code, code, code);
		fclose(map);
	}
	take_faults(CALLABLE(code));
}

static void act(const char *action, const char *text)
{
	if (!strcmp(action, "label")) {
		take_faults(CALLABLE(bare_label));
	} else if (!strcmp(action, "nameless")) {
		take_faults(CALLABLE(nameless_function));
	} else if (!strcmp(action, "mangled")) {
		take_faults(in_cxx);
		take_faults(in_rust);
		take_faults(in_rust_v0);
	} else if (!strcmp(action, "jit")) {
		run_generated_code(text);
	} else if (!strcmp(action, "stub")) {
		for (long count = atol(text); count--;)
			gnu_get_libc_release();
	} else if (!strcmp(action, "tell")) {
		close(creat(text, 0644));
	} else if (!strcmp(action, "await")) {
		while (access(text, F_OK))
			usleep(20000);
	} else {
		errx(2, "cannot do '%s'", action);
	}
}

int main(int argc, char **argv)
{
	for (int i = 1; i + 1 < argc; i += 2)
		act(argv[i], argv[i + 1]);
	return 0;
}
