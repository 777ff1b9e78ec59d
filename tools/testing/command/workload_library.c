// SPDX-License-Identifier: GPL-2.0
#include "workload.h"

void spin_in_library(unsigned long millions)
{
	spin_millions(millions);
}
