// SPDX-License-Identifier: GPL-2.0
/* Linux 5.11 */
#include <linux/irq_work.h>

struct irq_work probe = IRQ_WORK_INIT_HARD(NULL);
