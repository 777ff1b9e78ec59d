// SPDX-License-Identifier: GPL-2.0
/* Messages, numbers and small files */
#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "util.h"

/* Replaces the line before, and is replaced by the next note. "" wipes it. */
void show_progress(const char *text)
{
	static int shown;
	int length = strlen(text);

	if (!length && !shown)
		return;
	fprintf(stderr, "%-*s\r", shown, text);
	fflush(stderr);
	shown = length;
}

void show_progress_bar(const char *what, uint64_t done, uint64_t all)
{
	static const char bar[] = "##############################";
	char *text;

	if (!isatty(STDERR_FILENO))
		return;
	text = format_text("[%-*.*s] %s of %s %s", (int)strlen(bar), (int)(done * strlen(bar) / all), bar,
			   grouped(done), grouped(all), what);
	show_progress(text);
	free(text);
}

static void print_note(const char *format, va_list args)
{
	char text[2048];

	vsnprintf(text, sizeof(text), format, args);
	show_progress("");
	fputs("perfmon: ", stderr);
	print_for_terminal(stderr, text);
	fputc('\n', stderr);
}

void note(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	print_note(format, args);
	va_end(args);
}

void die(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	print_note(format, args);
	va_end(args);
	exit(EXIT_TROUBLE);
}

void *must(void *allocated)
{
	if (!allocated)
		die("out of memory");
	return allocated;
}

/* An array has room for the next power of two. */
void *make_room(void *array, size_t count, size_t item_size)
{
	return count & (count - 1) ? array : must(reallocarray(array, 2 * count ?: 1, item_size));
}

/* @array may be NULL if it is empty. */
void sort(void *array, size_t count, size_t item_size, int (*compare_items)(const void *, const void *))
{
	if (count)
		qsort(array, count, item_size, compare_items);
}

/* What is only nice to keep must leave half of the descriptors for what is needed. */
bool can_keep_open(int fd)
{
	struct rlimit limit;

	return !getrlimit(RLIMIT_NOFILE, &limit) && (rlim_t)fd < limit.rlim_cur / 2;
}

char *format_text(const char *format, ...)
{
	va_list args;
	char *text;

	va_start(args, format);
	if (vasprintf(&text, format, args) < 0)
		text = NULL;
	va_end(args);
	return must(text);
}

const char *group_digits(char *buffer, uint64_t number)
{
	char digits[24], *end = buffer;
	int left = sprintf(digits, "%" PRIu64, number);

	for (const char *digit = digits; *digit; digit++) {
		*end++ = *digit;
		if (--left && left % 3 == 0)
			*end++ = ',';
	}
	*end = '\0';
	return buffer;
}

static uint64_t read_clock(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return now.tv_sec * NS_PER_SECOND + now.tv_nsec;
}

uint64_t now_ns(void)
{
	return read_clock(CLOCK_MONOTONIC);
}

uint64_t wall_time_of(clockid_t clock, uint64_t time)
{
	return read_clock(CLOCK_REALTIME) - (read_clock(clock) - time);
}

char *trim(char *text)
{
	char *end = text + strlen(text);

	while (end > text && isspace((unsigned char)end[-1]))
		*--end = '\0';
	while (isspace((unsigned char)*text))
		text++;
	return text;
}

/* Digits, perhaps grouped in threes; then, if @kilo is not 0, perhaps k, M or G. */
uint64_t parse_quantity(const char *option, const char *text, unsigned int kilo, uint64_t min,
			uint64_t max)
{
	static const char blanks[] = " \t\r\n", suffixes[] = "kmg";
	const char *rest = text + strspn(text, blanks), *suffix;
	bool valid = isdigit((unsigned char)*rest), overflow = false;
	uint64_t value = 0;

	while (isdigit((unsigned char)*rest)) {
		overflow |= __builtin_mul_overflow(value, 10, &value);
		overflow |= __builtin_add_overflow(value, *rest++ - '0', &value);
		if ((*rest == ',' || *rest == '_') && strspn(rest + 1, "0123456789") == 3)
			rest++;
	}
	rest += strspn(rest, blanks);
	suffix = kilo && *rest ? strchr(suffixes, tolower((unsigned char)*rest)) : NULL;
	if (suffix) {
		for (int power = 0; power <= suffix - suffixes; power++)
			overflow |= __builtin_mul_overflow(value, kilo, &value);
		rest += 1 + strspn(rest + 1, blanks);
	}
	if (!valid || *rest)
		die("%s takes a whole number%s, not '%s'", option,
		    kilo ? ", perhaps with k, M or G" : "", text);
	if (overflow || value < min || value > max)
		die("%s must be from %s to %s, not %s", option, grouped(min), grouped(max), text);
	return value;
}

int parse_choice(const char *option, const char *text, const char *choices)
{
	char *copy = must(strdup(text)), *word = trim(copy);
	const char *choice = choices;

	for (int place = 0; *choice; place++) {
		size_t length = strcspn(choice, ",");

		if (strlen(word) == length && !strncasecmp(word, choice, length)) {
			free(copy);
			return place;
		}
		choice += length + strspn(choice + length, ", ");
	}
	die("%s takes one of %s; not '%s'", option, choices, text);
}

/* Without its last line end. Leaves @text alone on failure. */
bool read_small_file(char *text, size_t size, const char *format, ...)
{
	char path[128];
	ssize_t length;
	va_list args;
	int fd;

	va_start(args, format);
	vsnprintf(path, sizeof(path), format, args);
	va_end(args);
	fd = open(path, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return false;
	length = read(fd, text, size - 1);
	close(fd);
	if (length <= 0)
		return false;
	text[length - (text[length - 1] == '\n')] = '\0';
	return true;
}

bool read_thread_name(pid_t tid, char *name)
{
	return read_small_file(name, THREAD_NAME_SIZE, "/proc/%d/comm", tid);
}

/* @field is like "\nTgid:". Returns -1 if there is no such thread. */
pid_t read_status_field(pid_t tid, const char *field)
{
	char status[1024];
	const char *found;

	if (!read_small_file(status, sizeof(status), "/proc/%d/status", tid))
		return -1;
	found = strstr(status, field);
	return found ? atoi(found + strlen(field)) : -1;
}
