// SPDX-License-Identifier: MIT
/*
 * libdw unwinds a sample's copy of the stack. Each list of a process's code has a Dwfl,
 * which learns of a file only when a frame lies in it. All share each file's tables.
 */
#include <dwarf.h>
#include <elfutils/libdwfl.h>
#include <stdlib.h>

#include "elf_file.h"
#include "unwind.h"

#define POWER_STACK_POINTER	1	/* as DWARF numbers them */
#define POWER_LINK		65
#define POWER_NR_GPRS		32
#define NULL_PAGE		4096
#define FIRST_FRAME_SIZE	256	/* at most, of the code that starts a program */
#define THREAD_ID		1	/* any will do */

struct tables {
	Elf *elf;		/* NULL if the file could not be read */
	Dwarf_CFI *cfi;		/* for perfmon_power_frame() */
	uint32_t failed_for;	/* the latest process through which it was sought in vain */
};

/* One sample's way up its stack */
struct walk {
	struct perfmon *pm;
	Dwfl *dwfl;
	uint64_t first_pc;
	unsigned int depth;
	bool past_copy;		/* the latest step wanted more of the stack than there is */
	bool at_null;		/* it followed a null frame pointer */
	bool at_top;		/* it has read from the program's first frame */
};

static bool is_unwind_table(const char *section, unsigned int type)
{
	return type == SHT_NOTE || !strcmp(section, ".eh_frame") || !strcmp(section, ".eh_frame_hdr");
}

static void read_tables(struct perfmon *pm, const struct perfmon_mapping *mapping, struct tables *tables)
{
	struct mapped_file *file = (struct mapped_file *)mapping->file;
	uint32_t pid = pm->delivery.sample->pid;
	int fd = file ? perfmon_open_file_for(pm, file, pid, OPENED_FOR_UNWINDER) :
			perfmon_open_vdso(mapping, pid);

	tables->failed_for = pid;
	if (fd < 0)
		return;
	tables->elf = perfmon_read_elf(fd, is_unwind_table);
	if (file && !perfmon_file_is_same(fd, &file->public)) {
		elf_end(tables->elf);
		tables->elf = NULL;
	}
	close(fd);
}

/* NULL unless @mapping has some */
static struct tables *tables_of(struct perfmon *pm, const struct perfmon_mapping *mapping)
{
	struct tables **tables;
	bool is_new;

	if (mapping && mapping->kind == PERFMON_MAPPING_FILE)
		tables = &((struct mapped_file *)mapping->file)->tables;
	else if (mapping && mapping->kind == PERFMON_MAPPING_VDSO)
		tables = &builder_of(pm)->vdso[mapping->start <= UINT32_MAX];
	else
		return NULL;

	is_new = !*tables;
	*tables = *tables ?: calloc(1, sizeof(**tables));
	if (*tables && !(*tables)->elf && (is_new || (*tables)->failed_for != pm->delivery.sample->pid))
		read_tables(pm, mapping, *tables);
	return *tables && (*tables)->elf ? *tables : NULL;
}

/* What the loader has added to the linker's addresses, and where libdw takes the file to begin */
static bool find_bias(Elf *elf, const struct perfmon_mapping *mapping, uint64_t address, uint64_t *bias,
		      uint64_t *base)
{
	uint64_t offset = address - mapping->start + mapping->offset;
	bool is_first = true;
	GElf_Phdr segment;

	for (int i = 0; gelf_getphdr(elf, i, &segment); i++) {
		if (segment.p_type != PT_LOAD)
			continue;
		if (is_first)
			*base = segment.p_vaddr & -segment.p_align;
		is_first = false;
		if (offset - segment.p_offset < segment.p_filesz) {
			*bias = address - (segment.p_vaddr + offset - segment.p_offset);
			*base += *bias;
			return true;
		}
	}
	return false;
}

static int find_elf(Dwfl_Module *module, void **tables, const char *name, Dwarf_Addr base, char **path,
		    Elf **elf)
{
	/* This takes another reference. */
	*elf = elf_begin(-1, ELF_C_READ, ((struct tables *)*tables)->elf);
	return -1;
}

/* libdw's own search could wait for the network. */
static int find_no_debuginfo(Dwfl_Module *module, void **tables, const char *name, Dwarf_Addr base,
			     const char *path, const char *link, GElf_Word crc, char **found)
{
	return -1;
}

static void report_file_at(struct walk *walk, uint64_t address)
{
	const struct perfmon_mapping *mapping = perfmon_code_at(walk->pm->delivery.code, address);
	struct tables *tables = tables_of(walk->pm, mapping);
	uint64_t bias, base, start = 0, end = 0;
	Dwfl_Module *module;
	void **data;

	if (!tables || !find_bias(tables->elf, mapping, address, &bias, &base))
		return;
	dwfl_module_info(dwfl_addrmodule(walk->dwfl, address), NULL, &start, &end, NULL, NULL, NULL, NULL);
	if (start == base && address < end)
		return;

	dwfl_report_begin_add(walk->dwfl);
	module = dwfl_report_module(walk->dwfl, "", base, mapping->end);
	if (dwfl_module_info(module, &data, NULL, NULL, NULL, NULL, NULL, NULL))
		*data = tables;
	dwfl_report_end(walk->dwfl, NULL, NULL);
}

/* libdw's callbacks for a Dwfl get the argument that it was made with, so they find the walk here. */
static __thread struct walk *current_walk;

static pid_t next_thread(Dwfl *dwfl, void *unused, void **thread)
{
	if (*thread)
		return 0;
	*thread = dwfl;
	return THREAD_ID;
}

static bool read_stack(Dwfl *dwfl, Dwarf_Addr address, Dwarf_Word *word, void *unused)
{
	const struct perfmon_sample_callers *callers = current_walk->pm->delivery.callers;
	const char *stack = (const char *)(callers->words + callers->nr_kernel + callers->nr_regs);
	size_t size = callers->flags & PERFMON_CALLERS_32_BIT ? sizeof(uint32_t) : sizeof(uint64_t);
	uint64_t offset = address - callers->stack_start;
	uint32_t narrow;

	if (offset >= callers->stack_size || callers->stack_size - offset < size) {
		current_walk->at_null |= address < NULL_PAGE;
		current_walk->past_copy |= address >= NULL_PAGE;
		return false;
	}
	current_walk->at_top |= callers->flags & PERFMON_CALLERS_STACK_TOP &&
				callers->stack_size - offset <= FIRST_FRAME_SIZE;
	memcpy(size == sizeof(narrow) ? (void *)&narrow : word, stack + offset, size);
	if (size == sizeof(narrow))
		*word = narrow;
	return true;
}

static bool set_registers(Dwfl_Thread *thread, void *unused)
{
	const struct perfmon_sample_callers *callers = current_walk->pm->delivery.callers;
	const Dwarf_Word *regs = (const void *)(callers->words + callers->nr_kernel);

	dwfl_thread_state_register_pc(thread, current_walk->first_pc);
	if (!HAS_LINK_REGISTER)
		return dwfl_thread_state_registers(thread, 0, callers->nr_regs, regs);
	return dwfl_thread_state_registers(thread, 0, POWER_NR_GPRS, regs) &&
	       dwfl_thread_state_registers(thread, POWER_LINK, 1, regs + POWER_NR_GPRS);
}

/* libdw learns the architecture from a file. Code that was made at run time has none. */
static Elf *any_file(struct perfmon *pm)
{
	const struct code *code = pm->delivery.code;
	struct tables *tables = tables_of(pm, perfmon_code_at(code, pm->delivery.callers->user_ip));

	for (unsigned int i = 0; !tables && i < code->count; i++)
		tables = tables_of(pm, &code->mappings[i]);
	return tables ? tables->elf : NULL;
}

static Dwfl *begin_process(struct perfmon *pm)
{
	static const Dwfl_Callbacks files = { .find_elf = find_elf, .find_debuginfo = find_no_debuginfo };

	static const Dwfl_Thread_Callbacks threads = {
		.next_thread = next_thread,
		.memory_read = read_stack,
		.set_initial_registers = set_registers,
	};
	Elf *elf = any_file(pm);
	Dwfl *dwfl = elf ? dwfl_begin(&files) : NULL;

	if (!dwfl || dwfl_attach_state(dwfl, elf, THREAD_ID, &threads, NULL))
		return dwfl;
	dwfl_end(dwfl);
	return NULL;
}

static int visit_frame(Dwfl_Frame *frame, void *data)
{
	struct walk *walk = data;
	bool was_interrupted;
	Dwarf_Addr pc;

	/* To tell a call from an interruption libdw takes the next step, so it needs the file first. */
	if (!dwfl_frame_pc(frame, &pc, NULL))
		return DWARF_CB_ABORT;
	report_file_at(walk, pc - !!walk->depth);
	walk->past_copy = false;
	if (!dwfl_frame_pc(frame, &pc, &was_interrupted))
		return DWARF_CB_ABORT;
	if (walk->depth++ && !perfmon_add_user_frame(walk->pm, pc - !was_interrupted))
		return DWARF_CB_ABORT;
	return DWARF_CB_OK;
}

/* POWER's call stubs have neither a table nor a frame. libdw would take their caller's for theirs. */
static bool leave_stub(struct walk *walk)
{
	const struct perfmon_sample_callers *callers = walk->pm->delivery.callers;

	if (!HAS_LINK_REGISTER || !perfmon_power_frame(walk->pm).has_no_table)
		return true;
	walk->first_pc = callers->words[callers->nr_kernel + POWER_NR_GPRS] - 1;
	return perfmon_add_user_frame(walk->pm, walk->first_pc);
}

bool perfmon_unwind(struct perfmon *pm)
{
	struct code *code = pm->delivery.code;
	struct walk walk = { .pm = pm, .first_pc = pm->delivery.callers->user_ip };
	int ret;

	if (!code)
		return false;
	code->dwfl = code->dwfl ?: begin_process(pm);
	walk.dwfl = code->dwfl;
	if (!walk.dwfl || !leave_stub(&walk))
		return false;
	current_walk = &walk;
	ret = dwfl_getthread_frames(walk.dwfl, THREAD_ID, visit_frame, &walk);
	current_walk = NULL;

	/* The loader's entry point has no unwind table to say that it is the last. */
	if (walk.at_top && builder_of(pm)->chain.count < MAX_FRAMES)
		return true;
	/* libdw takes a return address that it cannot read for the end of the stack. */
	return !walk.past_copy && (ret == DWARF_CB_OK || (ret < 0 && walk.at_null));
}

/* Code that has no tables is taken for a leaf, which needs neither. */
struct power_frame perfmon_power_frame(struct perfmon *pm)
{
	uint64_t ip = pm->delivery.callers->user_ip, bias, base;
	const struct perfmon_mapping *mapping = perfmon_code_at(pm->delivery.code, ip);
	struct tables *tables = tables_of(pm, mapping);
	struct power_frame state = {};
	Dwarf_Op room[3], *ops;
	Dwarf_Frame *frame;
	size_t count;

	if (!tables || !find_bias(tables->elf, mapping, ip, &bias, &base))
		return state;
	tables->cfi = tables->cfi ?: dwarf_getcfi_elf(tables->elf);
	if (dwarf_cfi_addrframe(tables->cfi, ip - bias, &frame))
		return (struct power_frame){ .has_no_table = tables->cfi };
	if (!dwarf_frame_cfa(frame, &ops, &count) && count)
		state.allocated = ops->number != POWER_STACK_POINTER || ops->number2;
	if (!dwarf_frame_register(frame, POWER_LINK, room, &ops, &count) && count)
		state.saved = ops->atom == DW_OP_call_frame_cfa;
	free(frame);
	return state;
}

void perfmon_unwind_forget(struct code *code)
{
	dwfl_end(code->dwfl);
}

static void free_tables(struct tables *tables)
{
	if (!tables)
		return;
	if (tables->cfi)
		dwarf_cfi_end(tables->cfi);
	elf_end(tables->elf);
	free(tables);
}

void perfmon_unwind_free(struct perfmon *pm)
{
	struct chain_builder *builder = builder_of(pm);

	for (uint32_t number = 0; number < pm->room_for_files; number++)
		if (pm->files[number])
			free_tables(pm->files[number]->tables);
	for (size_t i = 0; i < ARRAY_SIZE(builder->vdso); i++)
		free_tables(builder->vdso[i]);
	free(builder);
}
