/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PERFMON_UTIL_H
#define PERFMON_UTIL_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/types.h>
#include <time.h>

#ifndef ARRAY_SIZE	/* libiberty has it too */
#define ARRAY_SIZE(array)	(sizeof(array) / sizeof((array)[0]))
#endif
#define NS_PER_MS		1000000ULL
#define NS_PER_SECOND		1000000000ULL
#define NEVER			UINT64_MAX

/* With --strict, in place of 0 */
#define EXIT_INCOMPLETE		123
/* As env(1) has them. Any other status is the command's. */
#define EXIT_TROUBLE		125
#define EXIT_CANNOT_RUN		126
#define EXIT_NOT_FOUND		127

#define THREAD_NAME_SIZE	64

#define compare(a, b)		(((a) > (b)) - ((a) < (b)))
#define plural(count)		((count) == 1 ? "" : "s")
/* The text lasts until the end of the enclosing block. */
#define grouped(number)		group_digits((char[32]) {}, number)

/* Add @item to an array that has grown only in this way. */
#define append(array, count, item) do {					\
	(array) = make_room((array), (count), sizeof(*(array)));	\
	(array)[(count)++] = (item);					\
} while (0)

/* On standard error, with whatever users' text is in it made safe */
void note(const char *format, ...) __attribute__((format(printf, 1, 2)));
void die(const char *format, ...) __attribute__((format(printf, 1, 2), noreturn));
void show_progress(const char *text);
void show_progress_bar(const char *what, uint64_t done, uint64_t all);

void *must(void *allocated);
void *make_room(void *array, size_t count, size_t item_size);
void sort(void *array, size_t count, size_t item_size, int (*compare_items)(const void *, const void *));
bool can_keep_open(int fd);
char *format_text(const char *format, ...) __attribute__((format(printf, 1, 2)));
const char *group_digits(char *buffer, uint64_t number);
uint64_t now_ns(void);
uint64_t wall_time_of(clockid_t clock, uint64_t time);

char *trim(char *text);
uint64_t parse_quantity(const char *option, const char *text, unsigned int kilo, uint64_t min,
			uint64_t max);
/* Returns the place of @text among @choices, which have commas between them. */
int parse_choice(const char *option, const char *text, const char *choices);

bool read_small_file(char *text, size_t size, const char *format, ...)
	__attribute__((format(printf, 3, 4)));
bool read_thread_name(pid_t tid, char *name);
pid_t read_status_field(pid_t tid, const char *field);

/* output.c */
FILE *open_report(const char *path);
void begin_report(FILE *report);
void close_report(FILE *report, const char *path);

/* text.c: users' text stays text */
int print_for_terminal(FILE *out, const char *text);
void print_padded(FILE *out, const char *text, int width);
void print_fitted(FILE *out, const char *text, int width);
void print_for_csv(FILE *out, const char *text, const char *separator);
void print_for_xml(FILE *out, const char *text);
void print_for_json(FILE *out, const char *text);

/* The subcommands */
int stat_main(int argc, char **argv);
int record_main(int argc, char **argv);
int report_main(int argc, char **argv);
int compare_main(int argc, char **argv);
int list_main(int argc, char **argv);
int doctor_main(int argc, char **argv);

#endif
