// SPDX-License-Identifier: GPL-2.0
/* cell-sample EVENT PERIOD: an old program on libpfm 3's Cell back end, which samples a busy loop */
#include <err.h>
#include <perfmon/perfmon.h>
#include <perfmon/perfmon_dfl_smpl.h>
#include <perfmon/pfmlib.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#define ROUNDS		10000000	/* of two instructions */
#define BUFFER_SIZE	(1 << 20)

static void check(int result, const char *what)
{
	if (result != PFMLIB_SUCCESS)
		errx(1, "%s: %s", what, pfm_strerror(result));
}

static void program(int fd, const char *event, uint64_t period)
{
	static pfmlib_input_param_t input = { .pfp_event_count = 1, .pfp_dfl_plm = PFM_PLM3 };
	static pfmlib_output_param_t output;
	pfarg_pmd_t pmd = { .reg_value = -period, .reg_long_reset = -period, .reg_short_reset = -period };

	check(pfm_find_full_event(event, input.pfp_events), event);
	check(pfm_dispatch_events(&input, NULL, &output, NULL), event);
	for (unsigned int i = 0; i < output.pfp_pmc_count; i++) {
		pfarg_pmc_t pmc = { .reg_num = output.pfp_pmcs[i].reg_num, .reg_value = output.pfp_pmcs[i].reg_value };

		if (pfm_write_pmcs(fd, &pmc, 1))
			err(1, "PMC%u", pmc.reg_num);
	}
	pmd.reg_num = output.pfp_pmds[0].reg_num;
	if (pfm_write_pmds(fd, &pmd, 1))
		err(1, "PMD%u", pmd.reg_num);
}

int main(int argc, char **argv)
{
	pfm_dfl_smpl_arg_t format = { .buf_size = BUFFER_SIZE };
	pfarg_load_t load = { .load_pid = getpid() };
	const pfm_dfl_smpl_hdr_t *header;
	pfarg_ctx_t context = {};
	long rounds = ROUNDS;
	int fd;

	if (argc != 3)
		errx(2, "give an event and a period");
	check(pfm_initialize(), "libpfm");
	fd = pfm_create_context(&context, PFM_DFL_SMPL_NAME, &format, sizeof(format));
	header = mmap(NULL, BUFFER_SIZE, PROT_READ, MAP_PRIVATE, fd, 0);
	if (header == MAP_FAILED)
		err(1, "cannot make a context");
	program(fd, argv[1], strtoull(argv[2], NULL, 10));
	if (pfm_load_context(fd, &load) || pfm_start(fd, NULL))
		err(1, "cannot start");
	asm volatile("1: subic. %0,%0,1; bne 1b" : "+r" (rounds) : : "cc", "xer");
	if (pfm_stop(fd))
		err(1, "cannot stop");
	printf("%llu samples\n", (unsigned long long)header->hdr_count);
	return close(fd);
}
