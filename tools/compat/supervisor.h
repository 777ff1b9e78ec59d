/* SPDX-License-Identifier: MIT */
#ifndef COMPAT_SUPERVISOR_H
#define COMPAT_SUPERVISOR_H

#include <stdbool.h>

/* Run a program as a child, serve its calls, and end as it does. */
_Noreturn void supervisor_run(char *argv[]);

/* In the child: from now on its calls wait for the returned listener. */
int trap_install(void);

/* In the child, once the listener is served: whether the result of a call reaches the caller */
bool trap_returns_results(void);

/* Answer one call that waits there. */
void trap_answer(int listener);

#endif
