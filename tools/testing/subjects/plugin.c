// SPDX-License-Identifier: GPL-2.0
/* A library that is in a chain only as a caller */
#include "touch.h"

void call_back(void (*function)(long), long count)
{
	function(count);
}
