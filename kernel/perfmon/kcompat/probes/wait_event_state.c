// SPDX-License-Identifier: GPL-2.0
/* Linux 6.1 */
#include <linux/wait.h>

#ifndef wait_event_state
#error
#endif
