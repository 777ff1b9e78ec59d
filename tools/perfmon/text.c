// SPDX-License-Identifier: GPL-2.0
/*
 * Names of threads, files and symbols are any bytes that their owner chose.
 * Here they are printed so that no terminal, spreadsheet or parser obeys them.
 */
#include <string.h>
#include <wchar.h>

#include "util.h"

#define INVALID		(-1)

/* Take one character of UTF-8 from @text, or else one byte. */
static int next_character(const char **text)
{
	static const int smallest[] = { 0, 0x80, 0x800, 0x10000 };
	const unsigned char *bytes = (const unsigned char *)(*text)++;
	int more = *bytes >= 0xf0 ? 3 : *bytes >= 0xe0 ? 2 : 1;
	int code = *bytes & (0x3f >> more);

	if (*bytes < 0x80)
		return *bytes;
	if (*bytes < 0xc0 || *bytes >= 0xf8)
		return INVALID;
	for (int i = 1; i <= more; i++) {
		if ((bytes[i] & 0xc0) != 0x80)
			return INVALID;
		code = code << 6 | (bytes[i] & 0x3f);
	}
	if (code < smallest[more] || code > 0x10ffff || (code >= 0xd800 && code < 0xe000))
		return INVALID;
	*text += more;
	return code;
}

static bool is_printable(int code)
{
	bool turns_direction = (code >= 0x202a && code <= 0x202e) ||
			       (code >= 0x2066 && code <= 0x2069);

	return code >= ' ' && (code < 0x7f || code >= 0xa0) && !turns_direction &&
	       code != 0xfffe && code != 0xffff;
}

/* Returns the columns taken. With no @out, prints nothing. */
static int print_next(FILE *out, const char **text)
{
	const char *start = *text;
	int code = next_character(text);

	if (is_printable(code)) {
		if (out)
			fwrite(start, 1, *text - start, out);
		return wcwidth(code) < 0 ? 1 : wcwidth(code);
	}
	for (const char *byte = start; out && byte < *text; byte++)
		fprintf(out, "\\x%02x", (unsigned char)*byte);
	return 4 * (*text - start);
}

int print_for_terminal(FILE *out, const char *text)
{
	int columns = 0;

	while (*text)
		columns += print_next(out, &text);
	return columns;
}

void print_padded(FILE *out, const char *text, int width)
{
	int columns = print_for_terminal(out, text);

	fprintf(out, "%*s", columns < width ? width - columns : 0, "");
}

/* In exactly @width columns. A longer text loses its middle, as both ends tell names apart. */
void print_fitted(FILE *out, const char *text, int width)
{
	int left = print_for_terminal(NULL, text), used = 0;

	if (left > width) {
		for (const char *next = text; used + print_next(NULL, &next) <= width * 2 / 3;)
			used += print_next(out, &text);
		left -= used;
		used += fprintf(out, "...");
		while (*text && left > width - used)
			left -= print_next(NULL, &text);
	}
	print_padded(out, text, width - used);
}

void print_for_xml(FILE *out, const char *text)
{
	while (*text) {
		if (strchr("<>&\"'", *text))
			fprintf(out, "&#%d;", *text++);
		else
			print_next(out, &text);
	}
}

void print_for_csv(FILE *out, const char *text, const char *separator)
{
	char first = text[strspn(text, "\n ")];
	bool formula = first && strchr("=+-@", first);
	bool quoted = formula || strpbrk(text, "\",;\n ") || strstr(text, separator);

	fputs(formula ? "\"'" : quoted ? "\"" : "", out);
	while (*text) {
		if (*text == '"')
			fputc('"', out);
		if (*text == '\n')
			fputc(*text++, out);
		else
			print_next(out, &text);
	}
	fputs(quoted ? "\"" : "", out);
}

void print_for_json(FILE *out, const char *text)
{
	fputc('"', out);
	while (*text) {
		const char *start = text;
		int code = next_character(&text);

		if (code == '"' || code == '\\')
			fprintf(out, "\\%c", code);
		else if (is_printable(code))
			fwrite(start, 1, text - start, out);
		else
			fprintf(out, "\\u%04x", code == INVALID ? 0xfffd : code);
	}
	fputc('"', out);
}
