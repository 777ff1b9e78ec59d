// SPDX-License-Identifier: GPL-2.0
/* All chains at once: as folded lines for other viewers, and as a flame graph */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "profile.h"

/* In pixels. flamegraph.js reads the geometry from the picture. */
#define WIDTH		1200
#define MARGIN		10
#define ROW		17
#define TOP		56
#define BOTTOM		30
#define TITLE_BYTES	120
#define LETTER		7.3
#define NARROWEST	0.05	/* a narrower frame is left out, which bounds the file */

static int compare_labels(const void *left, const void *right)
{
	return strcmp((*(const struct branch *const *)left)->label, (*(const struct branch *const *)right)->label);
}

static void sort_by_label(struct branch *branch)
{
	sort(branch->children, branch->nr_children, sizeof(struct branch *), compare_labels);
	for (size_t i = 0; i < branch->nr_children; i++)
		sort_by_label(branch->children[i]);
}

/* The format has no way to quote its separator. */
static void print_folded_path(FILE *out, const struct branch *branch)
{
	char *label = must(strdup(branch->label));

	if (branch->parent->parent) {
		print_folded_path(out, branch->parent);
		fputc(';', out);
	}
	for (char *separator = label; (separator = strchr(separator, ';'));)
		*separator = ':';
	print_for_terminal(out, label);
	free(label);
}

static void print_folded(FILE *out, const struct branch *branch, bool by_events)
{
	if (branch->samples) {
		print_folded_path(out, branch);
		fprintf(out, " %.0f\n", by_events ? branch->events : branch->samples);
	}
	for (size_t i = 0; i < branch->nr_children; i++)
		print_folded(out, branch->children[i], by_events);
}

struct canvas {
	FILE *out;
	double all;		/* the root's total */
	unsigned int rows;
};

static double width_of(const struct canvas *canvas, const struct branch *branch)
{
	return (WIDTH - 2 * MARGIN) * branch->total / canvas->all;
}

static unsigned int count_rows(const struct canvas *canvas, const struct branch *branch)
{
	unsigned int most = 0;

	if (width_of(canvas, branch) < NARROWEST)
		return 0;
	for (size_t i = 0; i < branch->nr_children; i++) {
		unsigned int rows = count_rows(canvas, branch->children[i]);

		most = MAX(most, rows);
	}
	return most + 1;
}

/* Warm for the program, blue for the kernel, and grey for what is no function. A name keeps its shade. */
static void print_colour(FILE *out, const struct branch *branch)
{
	unsigned int shade = htab_hash_string(branch->label) * 2654435761U >> 26;

	if (branch->in_kernel)
		fprintf(out, "#%02x%02xf0", 110 + shade, 165 + shade);
	else if (*branch->label == '[' || !branch->parent || !branch->parent->parent)
		fputs("#d4d4d4", out);
	else
		fprintf(out, "#f8%02x%02x", 135 + shade * 5 / 4, 85 + shade / 2);
}

/* The inner picture clips the label, so that it is right without the script too. */
static void draw(const struct canvas *canvas, const struct branch *branch, double x, unsigned int row)
{
	double width = width_of(canvas, branch);
	FILE *out = canvas->out;

	if (width < NARROWEST)
		return;
	fprintf(out, "<svg class='frame' x='%.3f' y='%u' width='%.3f' height='%d'><title>", x,
		TOP + (canvas->rows - 1 - row) * ROW, width, ROW - 1);
	print_for_xml(out, branch->label);
	fprintf(out, " (%s sample%s, %.2f%%)</title><rect width='100%%' height='100%%' fill='",
		grouped(branch->total_samples), plural(branch->total_samples), 100 * branch->total / canvas->all);
	print_colour(out, branch);
	fprintf(out, "'/><text x='3' y='12'%s>", width < 3 * LETTER ? " visibility='hidden'" : "");
	print_for_xml(out, branch->label);
	fputs("</text></svg>\n", out);

	for (size_t i = 0; i < branch->nr_children; i++) {
		draw(canvas, branch->children[i], x, row + 1);
		x += width_of(canvas, branch->children[i]);
	}
}

static void print_flamegraph(FILE *out, const struct branch *root, const char *title)
{
	struct canvas canvas = { .out = out, .all = root->total ?: 1 };
	unsigned int height;

	canvas.rows = count_rows(&canvas, root);
	height = TOP + canvas.rows * ROW + BOTTOM;
	fprintf(out, "<?xml version='1.0' encoding='UTF-8'?>\n"
		"<svg xmlns='http://www.w3.org/2000/svg' width='%d' height='%u' viewBox='0 0 %d %u'\n"
		"font-family='monospace' font-size='12'>\n"
		"<style>.frame, .button { cursor: pointer } .frame rect { stroke: white; stroke-width: 0.6 }\n"
		".found rect { fill: #d98cf5 } .below { opacity: 0.5 } .button { fill: #1a56b0 }</style>\n"
		"<rect width='100%%' height='100%%' fill='white'/>\n<text x='%d' y='22' font-size='15'>",
		WIDTH, height, WIDTH, height, MARGIN);
	print_for_xml(out, intern_and_free(strlen(title) <= TITLE_BYTES ? must(strdup(title)) :
					   format_text("%.*s...", TITLE_BYTES, title)));
	fprintf(out, "</text>\n<text x='%d' y='42' fill='#555'>%s</text>\n", MARGIN, root->total_samples ?
		"Width is the share of samples. Each function stands on its caller." : "There are no samples.");
	fprintf(out, "<text id='reset' class='button' x='%d' y='42' text-anchor='end'></text>\n"
		"<text id='search' class='button' x='%d' y='42' text-anchor='end'></text>\n"
		"<text id='status' x='%d' y='%u'></text>\n", WIDTH - 380, WIDTH - MARGIN, MARGIN, height - 10);
	draw(&canvas, root, MARGIN, 0);
	fprintf(out, "<script><![CDATA[\n%s]]></script>\n</svg>\n", flamegraph_script);
}

void write_pictures(const struct recording *recording)
{
	struct branch *root;

	if (!view.folded && !view.flamegraph)
		return;
	root = branches_from_outside(recording);
	sort_by_label(root);
	if (view.folded) {
		begin_report(view.folded);
		print_folded(view.folded, root, recording->by_frequency);
		close_report(view.folded, view.folded_path);
	}
	if (view.flamegraph) {
		begin_report(view.flamegraph);
		print_flamegraph(view.flamegraph, root, recording->title);
		close_report(view.flamegraph, view.flamegraph_path);
	}
}
