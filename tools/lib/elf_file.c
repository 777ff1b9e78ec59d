// SPDX-License-Identifier: MIT
#include <gelf.h>
#include <stdlib.h>
#include <sys/auxv.h>
#include <sys/mman.h>

#include "elf_file.h"

#define MAX_VDSO_SIZE	(1 << 20)

/*
 * Read the headers and the wanted sections now, and nothing later. So the file may then be
 * closed or overwritten, which a mapping of it would answer with SIGBUS. NULL unless it is ELF.
 */
Elf *perfmon_read_elf(int fd, bool (*is_wanted)(const char *section, unsigned int type))
{
	Elf_Scn *section = NULL;
	size_t names, count;
	GElf_Phdr segment;
	Elf *elf;

	elf_version(EV_CURRENT);
	elf = elf_begin(fd, ELF_C_READ, NULL);
	if (elf_kind(elf) != ELF_K_ELF || !gelf_getphdr(elf, 0, &segment) ||
	    elf_getshdrnum(elf, &count) || elf_getshdrstrndx(elf, &names)) {
		elf_end(elf);
		return NULL;
	}
	while ((section = elf_nextscn(elf, section))) {
		GElf_Shdr header;
		const char *name = gelf_getshdr(section, &header) ? elf_strptr(elf, names, header.sh_name) : NULL;

		if (name && is_wanted(name, header.sh_type))
			elf_rawdata(section, NULL);
	}
	/* With no sections, the segments lead to what is wanted, wherever that is. */
	elf_cntl(elf, count ? ELF_C_FDDONE : ELF_C_FDREAD);
	return elf;
}

/* Returns a copy of it, or -1. All processes of our own word size have the same one. */
int perfmon_open_vdso(const struct perfmon_mapping *mapping, int pid)
{
	bool like_ours = (mapping->start > UINT32_MAX) == (getauxval(AT_SYSINFO_EHDR) > UINT32_MAX);
	size_t size = mapping->end - mapping->start;
	char *image = size <= MAX_VDSO_SIZE ? malloc(size) : NULL, path[32];
	int memory, fd = -1;

	sprintf(path, "/proc/%d/mem", pid);
	memory = like_ours ? -1 : open(path, O_RDONLY | O_CLOEXEC);
	if (image && (like_ours || pread(memory, image, size, mapping->start) == (ssize_t)size))
		fd = memfd_create("vdso", MFD_CLOEXEC);
	if (fd >= 0 && write(fd, like_ours ? (void *)getauxval(AT_SYSINFO_EHDR) : image, size) <= 0) {
		close(fd);
		fd = -1;
	}
	if (memory >= 0)
		close(memory);
	free(image);
	return fd;
}
