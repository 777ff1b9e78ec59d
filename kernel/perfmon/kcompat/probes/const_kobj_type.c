// SPDX-License-Identifier: GPL-2.0
/* Linux 5.17 */
#include <linux/kobject.h>

static_assert(__same_type(((struct kobject *)NULL)->ktype, const struct kobj_type *));
