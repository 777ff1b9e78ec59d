/* SPDX-License-Identifier: MIT */
#ifndef COMPAT_SUPERVISOR_H
#define COMPAT_SUPERVISOR_H

#include <stdbool.h>
#include <sys/types.h>

/* Run a program as a child, serve its calls, and end as it does. */
_Noreturn void supervisor_run(char *argv[], bool by_ptrace);

bool tracer_is_available(void);

/* From its next exec on, the child and its descendants stop at each system call. */
int tracer_attach(pid_t child);

/* Serve a thread that has stopped. Returns true if it stays so, by job control. */
bool tracer_handle_stop(pid_t thread, int status);

/* In the child: from now on its calls wait for the returned listener. */
int trap_install(void);

/* In the child, once the listener is served: whether the result of a call reaches the caller */
bool trap_returns_results(void);

/* Answer one call that waits there. */
void trap_answer(int listener);

#endif
