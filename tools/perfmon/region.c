// SPDX-License-Identifier: GPL-2.0
/*
 * Counting only a part of the run: after a delay, up to a time-out, or when told. As under perf,
 * the orders are the lines "enable" and "disable", and "ack" answers each once it is carried out.
 */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "session.h"

#define MAX_MS		(366ULL * 24 * 3600 * 1000)

static uint64_t delay_ns, timeout_ns = NEVER;
static int orders_fd = -1, answers_fd = -1;

static bool delay_is_over, is_counting, has_counted;
static uint64_t counting_since, counted_ns;

/* A FIFO is opened both ways, so that neither the opening nor a writer's leaving is in the way. */
static int open_end(bool is_fifo, char *name)
{
	struct stat status;
	int fd;

	if (!is_fifo) {
		fd = parse_quantity("a descriptor of --control", name, 0, 0, INT_MAX);
		if (fstat(fd, &status))
			die("--control: descriptor %d is not open", fd);
		return fd;
	}
	if (stat(name, &status) || !S_ISFIFO(status.st_mode))
		die("--control: %s is no FIFO; make it with mkfifo", name);
	fd = open(name, O_RDWR | O_NONBLOCK | O_CLOEXEC);
	if (fd < 0)
		die("--control: cannot open %s: %m", name);
	return fd;
}

static void parse_control(const char *text)
{
	char *copy = must(strdup(text)), *rest = copy, *kind = strsep(&rest, ":");
	bool is_fifo;

	if (!rest)
		die("--control takes fifo:ORDERS[,ANSWERS] or fd:ORDERS[,ANSWERS], not '%s'", text);
	is_fifo = parse_choice("--control", kind, "fd, fifo");
	orders_fd = open_end(is_fifo, trim(strsep(&rest, ",")));
	answers_fd = rest ? open_end(is_fifo, trim(rest)) : -1;
	free(copy);
}

enum { OPTION_CONTROL = 0x180, OPTION_TIMEOUT };

static const struct argp_option options[] = {
	{ "delay", 'D', "MS", 0, "Begin MS milliseconds after the start, or with -1 only when told", 0 },
	{ "timeout", OPTION_TIMEOUT, "MS", 0, "End the run, and the command, after MS milliseconds", 0 },
	{ "control", OPTION_CONTROL, "fifo:ORDERS[,ANSWERS]", 0, "Obey the lines 'enable' and 'disable' from a FIFO; fd: takes descriptors", 0 },
	{}
};

static error_t parse_option(int key, char *arg, struct argp_state *state)
{
	switch (key) {
	case 'D':
		delay_ns = strcmp(trim(arg), "-1") ? parse_quantity("-D", arg, 0, 0, MAX_MS) * NS_PER_MS : NEVER;
		break;
	case OPTION_TIMEOUT:
		timeout_ns = parse_quantity("--timeout", arg, 0, 1, MAX_MS) * NS_PER_MS;
		break;
	case OPTION_CONTROL:
		parse_control(arg);
		break;
	case ARGP_KEY_SUCCESS:
		if (delay_ns == NEVER && orders_fd < 0)
			argp_error(state, "with -D -1 nothing would start the counting: add --control");
		if (delay_ns != NEVER && delay_ns >= timeout_ns)
			argp_error(state, "--timeout counts from the start too, and must be longer than -D");
		break;
	default:
		return ARGP_ERR_UNKNOWN;
	}
	return 0;
}

const struct argp region_argp = { .options = options, .parser = parse_option };

bool region_begins_at_exec(void)
{
	return target_is_command() && !delay_ns;
}

static void note_counting(bool on)
{
	counted_ns = region_counted_ns();
	counting_since = now_ns();
	is_counting = on;
	has_counted |= on;
}

/* A target may have gone meanwhile. */
static void set_counting(bool on)
{
	struct monitor *monitor;

	for_each_monitor(monitor)
		if ((on ? perfmon_start : perfmon_stop)(monitor->pm) &&
		    perfmon_last_error()->reason != PERFMON_E_NOT_LOADED)
			die("%s", perfmon_errmsg());
	note_counting(on);
}

/* Last of all, so that the setting up is not counted */
void region_begin(void)
{
	is_counting = false;
	has_counted = false;
	counted_ns = 0;
	delay_is_over = !delay_ns;
	if (region_begins_at_exec())
		note_counting(true);
	else if (!delay_ns)
		set_counting(true);
}

void region_end(void)
{
	set_counting(false);
	if (has_counted)
		return;
	note("the run ended before the counting began, %s", delay_ns == NEVER ? "as no 'enable' came" : "within -D");
	session.gaps |= GAP_NO_TURN;
}

uint64_t region_counted_ns(void)
{
	return counted_ns + (is_counting ? now_ns() - counting_since : 0);
}

/* The next time at which region_mind_time() has something to do */
uint64_t region_deadline(void)
{
	uint64_t after = MIN(delay_is_over ? NEVER : delay_ns, timeout_ns);

	return after == NEVER ? NEVER : session.started + after;
}

/* Returns whether the time is up. */
bool region_mind_time(void)
{
	uint64_t elapsed = now_ns() - session.started;

	if (!delay_is_over && elapsed >= delay_ns) {
		delay_is_over = true;
		set_counting(true);
	}
	return elapsed >= timeout_ns;
}

int region_fd(void)
{
	return orders_fd;
}

static void obey(const char *order)
{
	if (!*order)
		return;
	if (!strcasecmp(order, "enable") || !strcasecmp(order, "disable")) {
		delay_is_over = true;
		set_counting(!strcasecmp(order, "enable"));
	} else if (strcasecmp(order, "ping")) {
		note("--control takes enable, disable and ping, not '%s'", order);
	}
	/* Also after a wrong order, or its sender would wait for ever */
	if (answers_fd >= 0 && write(answers_fd, "ack\n", strlen("ack\n")) < 0 && errno != EAGAIN)
		note("--control: cannot answer: %m");
}

/* An order is short enough to arrive whole, so it needs no line end. Returns false at the end of the input. */
bool region_take_orders(void)
{
	static char text[PIPE_BUF + 1];
	ssize_t length = read(orders_fd, text, PIPE_BUF);

	for (char *order = text, *end; order < text + length; order = end + 1) {
		text[length] = '\0';
		end = strchrnul(order, '\n');
		*end = '\0';
		obey(trim(order));
	}
	return length > 0 || (length < 0 && errno == EAGAIN);
}
