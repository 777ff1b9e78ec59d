// SPDX-License-Identifier: GPL-2.0
/* Means, spreads and confidence intervals */
#include <math.h>

#include "statistics.h"

void series_add(struct series *series, double value)
{
	append(series->values, series->count, value);
}

double series_mean(const struct series *series)
{
	double sum = 0;

	for (size_t i = 0; i < series->count; i++)
		sum += series->values[i];
	return series->count ? sum / series->count : 0;
}

/* The standard deviation of one run, as a share of the mean. Negative if there is none. */
double series_spread(const struct series *series)
{
	double mean = series_mean(series), squares = 0;

	if (series->count < 2)
		return -1;
	for (size_t i = 0; i < series->count; i++)
		squares += pow(series->values[i] - mean, 2);
	return mean ? sqrt(squares / (series->count - 1)) / mean : 0;
}

/*
 * The chance that Student's t lies within plus and minus sqrt(@freedom) * tan(@angle). For whole
 * degrees of freedom that is a finite sum: Abramowitz and Stegun, 26.7.3 and 26.7.4.
 */
static double chance_within(double angle, size_t freedom)
{
	double cosine = cos(angle), term = freedom % 2 ? cosine : 1, sum = 0;

	for (size_t power = freedom % 2; power + 2 <= freedom; power += 2) {
		sum += term;
		term *= cosine * cosine * (power + 1) / (power + 2);
	}
	return freedom % 2 ? (angle + sin(angle) * sum) * M_2_PI : sin(angle) * sum;
}

static double student_limit(double confidence, size_t freedom)
{
	double low = 0, high = M_PI_2;

	for (int halvings = 0; halvings < 50; halvings++) {
		double middle = (low + high) / 2;

		*(chance_within(middle, freedom) < confidence ? &low : &high) = middle;
	}
	return sqrt(freedom) * tan(low);
}

/* How far the true mean may be from that of at least two runs */
double series_margin(const struct series *series, double confidence)
{
	return student_limit(confidence, series->count - 1) * series_spread(series) * series_mean(series) /
	       sqrt(series->count);
}

/*
 * Of the means, for at least two pairs of runs and a first mean above 0. What a pair has in
 * common, such as a busy moment of the machine, cancels in its residual.
 */
struct ratio series_ratio(const struct series *first, const struct series *second, double confidence)
{
	double base = series_mean(first), ratio = series_mean(second) / base, squares = 0, margin;
	size_t count = first->count;

	for (size_t i = 0; i < count; i++)
		squares += pow(second->values[i] - ratio * first->values[i], 2);
	margin = student_limit(confidence, count - 1) * sqrt(squares / (count - 1) / count) / base;
	return (struct ratio){ ratio, fmax(ratio - margin, 0), ratio + margin };
}
