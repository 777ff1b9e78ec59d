// SPDX-License-Identifier: GPL-2.0
/* From an address in an object to a name. elfutils searches linearly, so there is an index. */
#include <ctype.h>
#include <dlfcn.h>
#include <dwarf.h>
#include <gelf.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "object.h"

static void add_symbol(struct symbols *symbols, struct symbol symbol)
{
	if (symbols->count == symbols->room) {
		symbols->room = 2 * symbols->room + 64;
		symbols->items = must(reallocarray(symbols->items, symbols->room, sizeof(symbol)));
	}
	symbols->items[symbols->count++] = symbol;
}

/* Of several names for one address, prefer the public one: malloc to __GI___libc_malloc. */
static int rank(const char *name, bool global, bool sized)
{
	return 1000 * sized + 100 * global - (int)strspn(name, "_");
}

/* From the symbol table, or the separate debug file's, or the dynamic one */
static void read_elf_symbols(struct object *object)
{
	int count = dwfl_module_getsymtab(object->module);

	for (int i = 1; i < count; i++) {
		GElf_Word section;
		GElf_Addr start;
		GElf_Sym symbol;
		const char *name;
		int type;

		name = dwfl_module_getsym_info(object->module, i, &symbol, &start, &section, NULL,
					       NULL);
		if (!name || !*name || section == SHN_UNDEF || section == SHN_ABS)
			continue;
		type = GELF_ST_TYPE(symbol.st_info);
		if (type != STT_FUNC && type != STT_GNU_IFUNC &&
		    !(symbol.st_size && (type == STT_OBJECT || type == STT_NOTYPE)))
			continue;
		add_symbol(&object->named, (struct symbol){
			.start = start,
			.size = symbol.st_size,
			.name = name,
			.rank = rank(name, GELF_ST_BIND(symbol.st_info) != STB_LOCAL, symbol.st_size),
		});
	}
}

/*
 * A stripped file has no names for its static functions, but the unwinder's
 * table still says where each begins. Every linker writes it in this one form.
 */
static void read_function_starts(struct object *object)
{
	static const unsigned char form[] = {
		1, DW_EH_PE_pcrel | DW_EH_PE_sdata4, DW_EH_PE_udata4,
		DW_EH_PE_datarel | DW_EH_PE_sdata4,
	};
	Elf_Data *data = NULL;
	const int32_t *words;
	GElf_Phdr segment;

	for (int i = 0; !data && gelf_getphdr(object->elf, i, &segment); i++)
		if (segment.p_type == PT_GNU_EH_FRAME)
			data = elf_getdata_rawchunk(object->elf, segment.p_offset, segment.p_filesz,
						    ELF_T_SWORD);
	if (!data || data->d_size < sizeof(form) || memcmp(data->d_buf, form, sizeof(form)))
		return;

	/* The form, a pointer and a count; then pairs of a start and a description */
	words = data->d_buf;
	for (size_t i = 3; i + 1 < data->d_size / sizeof(*words); i += 2)
		add_symbol(&object->unnamed, (struct symbol){ .start = segment.p_vaddr + words[i] });
}

static void read_kernel_symbols(struct object *object)
{
	FILE *file = fopen("/proc/kallsyms", "re");
	const char *module = NULL;
	char *line = NULL;
	size_t size = 0;

	while (file && getline(&line, &size, file) > 0) {
		char *rest, *name, *owner;
		uint64_t start = strtoull(line, &rest, 16);
		bool global;

		/* "ADDRESS TYPE NAME", then perhaps a tab and "[MODULE]" */
		if (!start || strlen(rest) < 4 || !strchr("tTwW", rest[1]))
			continue;
		global = isupper(rest[1]);
		rest += 3;
		name = strsep(&rest, "\t\n");
		owner = rest ? strsep(&rest, "\n") : "";
		if (*owner && (!module || strcmp(module, owner)))
			module = must(strdup(owner));
		add_symbol(&object->named, (struct symbol){
			.start = start,
			.name = must(strdup(name)),
			.module = *owner ? module : NULL,
			.rank = rank(name, global, false),
		});
	}
	free(line);
	if (file)
		fclose(file);
	if (!object->named.count)
		note("/proc/kallsyms shows no addresses to this user, so kernel functions have no names");
}

static int compare_symbols(const void *left, const void *right)
{
	const struct symbol *a = left, *b = right;

	return compare(a->start, b->start) ?: compare(a->rank, b->rank) ?: strcmp(b->name, a->name);
}

static void build_index(struct object *object)
{
	if (object->indexed)
		return;
	object->indexed = true;
	if (object == &kernel_object) {
		read_kernel_symbols(object);
	} else if (object->elf) {
		read_elf_symbols(object);
		read_function_starts(object);
	}
	if (object->named.count)
		qsort(object->named.items, object->named.count, sizeof(struct symbol), compare_symbols);
}

static const struct symbol *last_at_or_before(const struct symbols *symbols, uint64_t address)
{
	size_t low = 0, high = symbols->count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (symbols->items[middle].start <= address)
			low = middle + 1;
		else
			high = middle;
	}
	return low ? &symbols->items[low - 1] : NULL;
}

/* The result may have no size. It is then a guess, good enough for code but not for data. */
const struct symbol *symbol_at(struct object *object, uint64_t address)
{
	const struct symbol *named, *unnamed;

	build_index(object);
	named = last_at_or_before(&object->named, address);
	if (named && address - named->start < named->size)
		return named;
	unnamed = last_at_or_before(&object->unnamed, address);
	if (unnamed && (!named || unnamed->start > named->start))
		return unnamed;
	return named && !named->size ? named : NULL;
}

/* 0 if it is not known */
uint64_t kernel_symbol_address(const char *name)
{
	build_index(&kernel_object);
	for (size_t i = 0; i < kernel_object.named.count; i++)
		if (!strcmp(kernel_object.named.items[i].name, name))
			return kernel_object.named.items[i].start;
	return 0;
}

/* Where there are C++ programs to profile, there is a libstdc++. The caller frees the result. */
char *symbol_demangle(const char *name)
{
	static char *(*demangle)(const char *name, char *buffer, size_t *size, int *status);
	char *plain = must(strndup(name, strcspn(name, "@"))), *readable = NULL;
	static void *library;
	int status;

	if (strncmp(plain, "_Z", 2))
		return plain;
	library = library ?: dlopen("libstdc++.so.6", RTLD_LAZY);
	if (library && !demangle)
		demangle = dlsym(library, "__cxa_demangle");
	if (demangle)
		readable = demangle(plain, NULL, NULL, &status);
	if (!readable)
		return plain;
	free(plain);
	return readable;
}
