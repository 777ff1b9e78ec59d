// SPDX-License-Identifier: GPL-2.0
/* The symbols of an ELF file, and names for its call stubs */
#include <elfutils/libdwfl.h>
#include <endian.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "symbols.h"

#define X86_STUB_SIZE	16
#define X86_STUB_ALIGN	8

Elf_Scn *elf_find_section(Elf *elf, const char *name, GElf_Shdr *header)
{
	Elf_Scn *section = NULL;
	size_t names;

	while (!elf_getshdrstrndx(elf, &names) && (section = elf_nextscn(elf, section)))
		if (gelf_getshdr(section, header) && header->sh_type != SHT_NOBITS &&
		    !strcmp(elf_strptr(elf, names, header->sh_name) ?: "", name))
			return section;
	return NULL;
}

static int give_elf(Dwfl_Module *module, void **data, const char *name, Dwarf_Addr base, char **path,
		    Elf **elf)
{
	*elf = elf_begin(-1, ELF_C_READ, *data);
	return -1;
}

static int find_nothing(Dwfl_Module *module, void **data, const char *name, Dwarf_Addr base,
			const char *path, const char *link, GElf_Word crc, char **found)
{
	return -1;
}

/* POWER's linker calls a stub "00000017.plt_call.malloc@@GLIBC_2.17"; at 32 bits ".got2" may come first. */
static const char *name_power_stub(const char *name)
{
	const char *kind = name + strspn(name, "0123456789abcdef"), *target;

	if (kind - name != 8)
		return name;
	kind += strncmp(kind, ".got2.", 6) ? 0 : 5;
	if (strncmp(kind, ".plt_", 5) && strncmp(kind, ".long_branch", 12))
		return name;
	target = strchr(kind + 1, '.');
	if (!target)
		return name;
	return intern_and_free(format_text("%.*s@plt", (int)strcspn(target + 1, "@+"), target + 1));
}

static void add_elf_symbol(Dwfl_Module *module, int index, struct symbols *symbols)
{
	GElf_Addr start, bias;
	GElf_Shdr section;
	GElf_Word number;
	GElf_Sym symbol;
	Elf *elf;
	const char *name = dwfl_module_getsym_info(module, index, &symbol, &start, &number, &elf, &bias);
	int type = name ? GELF_ST_TYPE(symbol.st_info) : STT_FILE;

	if ((type != STT_FUNC && type != STT_GNU_IFUNC && type != STT_OBJECT && type != STT_NOTYPE) ||
	    !*name || !strncmp(name, ".L", 2) || number == SHN_UNDEF || number == SHN_ABS || number == -1U)
		return;
	if (!symbol.st_size && (!gelf_getshdr(elf_getscn(elf, number), &section) ||
				!(section.sh_flags & SHF_EXECINSTR)))
		return;
	symbols_add(symbols, (struct symbol){
		.start = start - bias,
		.end = symbol.st_size ? start - bias + symbol.st_size : section.sh_addr + section.sh_size,
		.name = name_power_stub(name),
		.sized = symbol.st_size,
		.global = GELF_ST_BIND(symbol.st_info) != STB_LOCAL,
	});
}

/* From the symbol table, or else the dynamic and the compressed ones. End the result when done. */
Dwfl *elf_read_symbols(Elf *elf, struct symbols *symbols)
{
	static const Dwfl_Callbacks callbacks = { .find_elf = give_elf, .find_debuginfo = find_nothing };
	Dwfl *dwfl = must(dwfl_begin(&callbacks));
	Dwfl_Module *module = must(dwfl_report_module(dwfl, "", 0, UINT32_MAX));
	void **data;

	dwfl_module_info(module, &data, NULL, NULL, NULL, NULL, NULL, NULL);
	*data = elf;
	dwfl_report_end(dwfl, NULL, NULL);
	for (int i = dwfl_module_getsymtab(module); --i > 0;)
		add_elf_symbol(module, i, symbols);
	return dwfl;
}

/*
 * On big-endian POWER a function's symbol is the address of its descriptor. libdw follows
 * that within one file, but a separate debug file has no descriptors: they are in @elf.
 */
void elf_follow_descriptors(Elf *elf, struct symbols *symbols)
{
	GElf_Shdr header;
	GElf_Ehdr file;
	Elf_Data *data = elf_rawdata(elf_find_section(elf, ".opd", &header), NULL);

	if (!data || !data->d_buf || !gelf_getehdr(elf, &file) || file.e_machine != EM_PPC64)
		return;
	for (size_t i = 0; i < symbols->count; i++) {
		struct symbol *symbol = &symbols->items[i];
		uint64_t at = symbol->start - header.sh_addr, code;

		if (at >= data->d_size || data->d_size - at < sizeof(code))
			continue;
		memcpy(&code, (char *)data->d_buf + at, sizeof(code));
		symbol->end += be64toh(code) - symbol->start;
		symbol->start = be64toh(code);
	}
}

/* Each word that the loader fills in with a function's address, under that function's name */
static void read_slots(Elf *elf, const char *section_name, struct symbols *slots)
{
	GElf_Shdr header, table;
	Elf_Data *data = elf_getdata(elf_find_section(elf, section_name, &header), NULL);
	Elf_Scn *symbols = data ? elf_getscn(elf, header.sh_link) : NULL;

	for (int i = 0; gelf_getshdr(symbols, &table); i++) {
		const char *name;
		GElf_Sym symbol;
		GElf_Rela entry;

		if (header.sh_type == SHT_RELA ? !gelf_getrela(data, i, &entry) :
						 !gelf_getrel(data, i, (GElf_Rel *)&entry))
			break;
		if (!gelf_getsym(elf_getdata(symbols, NULL), GELF_R_SYM(entry.r_info), &symbol))
			continue;
		name = elf_strptr(elf, table.sh_link, symbol.st_name);
		if (name && *name)
			symbols_add(slots, (struct symbol){ entry.r_offset, entry.r_offset + 1, name, .sized = true });
	}
}

/* The word through which the x86 stub at @address jumps, or 0. */
static uint64_t decode_stub(Elf *elf, const uint8_t *code, uint64_t address)
{
	const uint8_t *jump = code + (memcmp(code, "\xf3\x0f\x1e", 3) ? 0 : 4);	/* endbr */
	GElf_Shdr table;
	int32_t operand;

	jump += *jump == 0xf2;	/* bnd */
	memcpy(&operand, jump + 2, sizeof(operand));
	if (jump[0] == 0xff && jump[1] == 0x25)
		return gelf_getclass(elf) == ELFCLASS64 ? address + (jump + 6 - code) + operand : (uint32_t)operand;
	/* i386's position-independent code has the table in %ebx. */
	if (jump[0] == 0xff && jump[1] == 0xa3 &&
	    (elf_find_section(elf, ".got.plt", &table) || elf_find_section(elf, ".got", &table)))
		return (uint32_t)(table.sh_addr + operand);
	return 0;
}

static void read_x86_stubs(Elf *elf, const char *section_name, const struct symbols *slots,
			   struct symbols *symbols)
{
	GElf_Shdr header;
	Elf_Data *data = elf_rawdata(elf_find_section(elf, section_name, &header), NULL);

	if (!data || !data->d_buf)
		return;
	symbols_add(symbols, (struct symbol){ header.sh_addr, header.sh_addr + data->d_size, section_name,
					      .sized = true });
	for (size_t at = 0; at + X86_STUB_ALIGN <= data->d_size; at += X86_STUB_ALIGN) {
		uint8_t code[X86_STUB_SIZE] = {};
		uint64_t start = header.sh_addr + at;
		const struct symbol *slot;

		memcpy(code, (char *)data->d_buf + at, MIN(sizeof(code), data->d_size - at));
		slot = symbols_at(slots, decode_stub(elf, code, start), true);
		if (slot)
			symbols_add(symbols, (struct symbol){
				.start = start,
				.end = start + (header.sh_entsize == X86_STUB_ALIGN ? X86_STUB_ALIGN :
						MIN(X86_STUB_SIZE, data->d_size - at)),
				.name = intern_and_free(format_text("%s@plt", slot->name)),
				.sized = true,
				.global = true,
			});
	}
}

/* x86's linkers give the stubs no symbols. */
void elf_read_stubs(Elf *elf, struct symbols *symbols)
{
	static const char *const relocations[] = { ".rela.plt", ".rela.dyn", ".rel.plt", ".rel.dyn" };
	static const char *const stubs[] = { ".plt", ".plt.sec", ".plt.got" };
	struct symbols slots = {};
	GElf_Ehdr header;

	if (!gelf_getehdr(elf, &header) || (header.e_machine != EM_X86_64 && header.e_machine != EM_386))
		return;
	for (size_t i = 0; i < ARRAY_SIZE(relocations); i++)
		read_slots(elf, relocations[i], &slots);
	symbols_sort(&slots);
	for (size_t i = 0; i < ARRAY_SIZE(stubs); i++)
		read_x86_stubs(elf, stubs[i], &slots, symbols);
	free(slots.items);
}
