// SPDX-License-Identifier: GPL-2.0
/*
 * A stripped file has no names for its static functions, but its unwind table still says
 * where each begins and ends. libdw finds the entries, and leaves their addresses encoded.
 */
#include <dwarf.h>
#include <elfutils/libdw.h>
#include <string.h>

#include "symbols.h"

#define FORMAT_MASK	0x0f
#define BASE_MASK	0xf0

struct frame_table {
	const unsigned char *ident;
	Elf_Data *data;
	uint64_t address;
};

/* 0 for the encodings that no linker uses for addresses */
static size_t encoded_size(const struct frame_table *table, uint8_t encoding)
{
	switch (encoding & FORMAT_MASK & ~DW_EH_PE_signed) {
	case DW_EH_PE_absptr:
		return table->ident[EI_CLASS] == ELFCLASS64 ? 8 : 4;
	case DW_EH_PE_udata4:
		return 4;
	case DW_EH_PE_udata8:
		return 8;
	default:
		return 0;
	}
}

static uint64_t decode(const uint8_t *bytes, size_t size, uint8_t encoding)
{
	uint32_t narrow;
	uint64_t wide;

	memcpy(size == sizeof(wide) ? (void *)&wide : &narrow, bytes, size);
	if (size == sizeof(wide))
		return wide;
	return encoding & DW_EH_PE_signed ? (uint64_t)(int32_t)narrow : narrow;
}

/* Each letter of the augmentation has its data in turn, and R's is the encoding of addresses. */
static uint8_t address_encoding(const struct frame_table *table, const Dwarf_CIE *common)
{
	size_t at = 0;

	for (const char *letter = common->augmentation; *letter && at < common->augmentation_data_size; letter++) {
		if (*letter == 'R')
			return common->augmentation_data[at];
		if (*letter == 'P')
			at += encoded_size(table, common->augmentation_data[at]);
		at += *letter == 'P' || *letter == 'L';
	}
	return DW_EH_PE_absptr;
}

static void add_function(const struct frame_table *table, const Dwarf_FDE *entry, struct symbols *functions)
{
	Dwarf_CFI_Entry common;
	uint8_t encoding;
	Dwarf_Off next;
	uint64_t start;
	size_t size;

	if (dwarf_next_cfi(table->ident, table->data, true, entry->CIE_pointer, &next, &common) ||
	    !dwarf_cfi_cie_p(&common))
		return;
	encoding = address_encoding(table, &common.cie);
	size = encoded_size(table, encoding);
	if (!size || entry->end - entry->start < 2 * (ssize_t)size || (encoding & BASE_MASK & ~DW_EH_PE_pcrel))
		return;

	start = decode(entry->start, size, encoding);
	if (encoding & DW_EH_PE_pcrel)
		start += table->address + (entry->start - (const uint8_t *)table->data->d_buf);
	if (table->ident[EI_CLASS] == ELFCLASS32)
		start = (uint32_t)start;
	symbols_add(functions, (struct symbol){
		.start = start,
		.end = start + decode(entry->start + size, size, DW_EH_PE_absptr),
		.sized = true,
	});
}

/* With no sections, the table's index points to it, and it goes on to the end of its segment at most. */
static void find_by_segments(Elf *elf, struct frame_table *table)
{
	GElf_Phdr segment;

	for (int i = 0; gelf_getphdr(elf, i, &segment); i++) {
		Elf_Data *index = segment.p_type == PT_GNU_EH_FRAME ?
				  elf_getdata_rawchunk(elf, segment.p_offset, 8, ELF_T_BYTE) : NULL;
		const uint8_t *bytes = index ? index->d_buf : NULL;

		if (bytes && bytes[1] == (DW_EH_PE_pcrel | DW_EH_PE_sdata4))
			table->address = segment.p_vaddr + 4 + decode(bytes + 4, 4, bytes[1]);
	}
	for (int i = 0; table->address && gelf_getphdr(elf, i, &segment); i++) {
		uint64_t into = table->address - segment.p_vaddr;

		if (segment.p_type == PT_LOAD && into < segment.p_filesz)
			table->data = elf_getdata_rawchunk(elf, segment.p_offset + into, segment.p_filesz - into,
							   ELF_T_BYTE);
	}
}

void elf_read_functions(Elf *elf, struct symbols *functions)
{
	struct frame_table table = { .ident = (unsigned char *)elf_getident(elf, NULL) };
	Dwarf_Off offset = 0;
	Dwarf_CFI_Entry entry;
	GElf_Shdr header;

	table.data = elf_rawdata(elf_find_section(elf, ".eh_frame", &header), NULL);
	if (table.data)
		table.address = header.sh_addr;
	else
		find_by_segments(elf, &table);
	while (table.data && !dwarf_next_cfi(table.ident, table.data, true, offset, &offset, &entry))
		if (!dwarf_cfi_cie_p(&entry))
			add_function(&table, &entry.fde, functions);
}
