/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Wherever x86 keeps cpuid_eax() and its kin.
 */
#ifdef HAVE_CPUID_API
#include <asm/cpuid/api.h>
#else
#include <asm/processor.h>
#endif
