// SPDX-License-Identifier: GPL-2.0
/* Every kernel that we serve passes. If this fails, the others fail for no fault of theirs. */
#include <linux/sched/signal.h>

size_t probe = offsetof(struct signal_struct, exec_update_lock);	/* Linux 5.10.6 */
