// SPDX-License-Identifier: GPL-2.0
/*
 * Finding a sample's mapping; see keys.h.
 *
 * No tracepoint reports mappings, and an interrupt cannot look one up. So the first
 * sample in a mapping leaves a question, which the thread answers on its way back to
 * user level, before it can unmap anything. If it sleeps in the kernel meanwhile,
 * the reader answers for it.
 *
 * A later sample must not be given a mapping that has since been replaced. The page
 * that it ran from knows its file and its offset, so we remember answers by those.
 * Data may have no page yet, and is always asked about.
 *
 * A sample's callers may be anywhere in its process. So for those the question is about
 * all its code, and the answer is remembered until that changes; see output/space.h.
 */
#include <linux/cred.h>
#include <linux/hardirq.h>
#include <linux/mman.h>
#include <linux/sched/mm.h>
#include <linux/sched/task.h>
#include <linux/slab.h>

#include "call.h"
#include "kcompat/exec.h"
#include "kcompat/page.h"
#include "kcompat/task_work.h"
#include "keys.h"
#include "notify.h"
#include "output/mapping.h"
#include "task_record.h"

#define KNOWN_BITS	8
#define NAME_BITS	6
#define NR_STAMPS	64
#define NR_QUESTIONS	(PERFMON_NR_KEYS - PERFMON_KEY_AHEAD)
/* Threads in the kernel may keep their questions long, so they leave some for the others. */
#define KERNEL_QUESTIONS (NR_QUESTIONS * 3 / 4)

enum subject { ABOUT_IP, ABOUT_DATA, ABOUT_ALL_CODE };

struct question {
	struct callback_head work;
	struct perfmon_instance *inst;
	struct task_struct *task;	/* it cannot finish its exit without running the work */
	const struct mm_struct *mm;	/* only to compare */
	unsigned long address;
	unsigned long latest;		/* of the samples that share the question */
	const void *file_pages;		/* that the page belonged to, or NULL */
	u64 identity;			/* of the page; 0 if the answer is not to be remembered */
	u32 serial;
	enum subject subject;
};

/* Under the gate, but for the last four, which are fixed */
struct perfmon_keys {
	u64 queued;			/* questions whose work is still to run */
	u64 open;			/* those of them that have no answer yet */
	struct question questions[NR_QUESTIONS];
	struct known {
		u64 identity;
		unsigned long start, end;
	} known[1 << KNOWN_BITS];
	u64 names[1 << NAME_BITS];
	struct perfmon_code_stamp stamps[NR_STAMPS];
	unsigned int latest_stamp;	/* that was found */
	unsigned int oldest_stamp;
	u32 newest_file;		/* of which the reader has been told */

	struct perfmon_files *files;
	kuid_t user;
	bool privileged;
	bool sees_all;
};

/* One attempt to answer a question, by its thread or by the reader */
struct attempt {
	unsigned int index;
	struct question question;
	struct perfmon_ring_mapping answer;
	struct perfmon_ring_code *code;	/* the answer instead, about all code; or NULL */
	struct perfmon_code_stamp stamp;
	bool open;
	bool holds_work;		/* it runs the work, or has cancelled it */
};

static void run_work(struct callback_head *work);

int perfmon_keys_create(struct perfmon_instance *inst, struct perfmon_files *files)
{
	struct perfmon_keys *keys = kzalloc(sizeof(*keys), GFP_KERNEL_ACCOUNT);

	if (!keys)
		return -ENOMEM;
	keys->files = files;
	keys->user = current_fsuid();
	keys->privileged = ns_capable_noaudit(&init_user_ns, CAP_PERFMON) ||
			   ns_capable_noaudit(&init_user_ns, CAP_SYS_ADMIN);
	keys->sees_all = keys->privileged ||
			 !(inst->flags & (PERFMON_CTX_SYSTEM_WIDE | PERFMON_CTX_CGROUP));
	inst->keys = keys;
	return 0;
}

/* Within one system call, samples that are close together share a question. */
static u16 join_question(struct perfmon_keys *keys, struct task_struct *task, unsigned long address,
			 enum subject subject)
{
	unsigned int index;

	perfmon_for_each_reg(index, keys->open) {
		struct question *question = &keys->questions[index];
		long pages = (address >> PAGE_SHIFT) - (question->latest >> PAGE_SHIFT);

		if (question->task == task && question->mm == task->mm && question->subject == subject &&
		    abs(pages) <= (subject == ABOUT_DATA)) {
			question->latest = address;
			return PERFMON_KEY_AHEAD + index;
		}
	}
	return 0;
}

/* @wanted has what is to be asked. Returns the key, or 0 if there is no room. */
static u16 ask(struct perfmon_instance *inst, const struct question *wanted)
{
	unsigned int most = inst->trap && inst->trap->user ? NR_QUESTIONS : KERNEL_QUESTIONS, index;
	struct perfmon_keys *keys = inst->keys;
	struct task_struct *task = wanted->task;
	u16 key = join_question(keys, task, wanted->address, wanted->subject);
	struct question *question;
	u32 serial;

	if (key || hweight64(keys->queued) >= most || (task->flags & PF_EXITING) ||
	    !perfmon_ring_set_aside(&inst->output->buffer, sizeof(struct perfmon_ring_mapping)))
		return key;

	index = __ffs64(~keys->queued);
	keys->queued |= BIT_ULL(index);
	keys->open |= BIT_ULL(index);
	question = &keys->questions[index];
	serial = question->serial + 1;
	*question = *wanted;
	question->work.func = run_work;
	question->inst = inst;
	question->mm = task->mm;
	question->latest = wanted->address;
	question->serial = serial;

	perfmon_instance_pin(inst);
	perfmon_task_work_add(task, &question->work);
	/* The return from an NMI runs no task work; that from an irq_work does. */
	if (in_nmi())
		irq_work_queue(&inst->irq_work);
	if (hweight64(keys->open) == NR_QUESTIONS / 2)
		perfmon_notify(inst, PERFMON_MSG_WATERMARK, 0);
	return PERFMON_KEY_AHEAD + index;
}

/* The same for each page of a mapping. Processes that map a file alike may share it. */
static u64 identity_of(const struct perfmon_page_origin *origin, unsigned long address)
{
	u64 identity = perfmon_mix((unsigned long)origin->owner, origin->index - (address >> PAGE_SHIFT));

	return perfmon_mix(identity, origin->inode ? perfmon_inode_stamp(origin->inode, false) :
						     current->tgid) | 1;
}

/* An ordinary interrupt cannot have struck a holder of the page allocator's locks. */
static bool may_drop_page(const struct perfmon_trap *trap)
{
	return trap && (trap->user || (trap->limited && hardirq_count() && !in_nmi()));
}

static u16 find_code(struct perfmon_instance *inst, struct task_struct *task, unsigned long ip)
{
	struct question wanted = { .task = task, .address = ip };
	struct perfmon_page_origin origin;
	const struct known *known;

	if (may_drop_page(inst->trap) && task == current && perfmon_page_origin(ip, &origin)) {
		wanted.identity = identity_of(&origin, ip);
		wanted.file_pages = origin.inode ? origin.owner : NULL;
		known = &inst->keys->known[hash_64(wanted.identity, KNOWN_BITS)];
		if (known->identity == wanted.identity && ip >= known->start && ip < known->end)
			return known - inst->keys->known + 1;
	}
	return ask(inst, &wanted);
}

static struct perfmon_code_stamp *find_stamp(struct perfmon_keys *keys, const struct mm_struct *mm)
{
	unsigned int tries;

	for (tries = 0; tries < NR_STAMPS; tries++) {
		if (keys->stamps[keys->latest_stamp].mm == mm)
			return &keys->stamps[keys->latest_stamp];
		keys->latest_stamp = (keys->latest_stamp + 1) % NR_STAMPS;
	}
	return NULL;
}

static u16 find_all_code(struct perfmon_instance *inst)
{
	const struct perfmon_code_stamp *stamp = find_stamp(inst->keys, current->mm);

	if (stamp && perfmon_stamp_holds(stamp))
		return stamp - inst->keys->stamps + 1;
	return ask(inst, &(struct question) { .task = current, .subject = ABOUT_ALL_CODE });
}

static u16 find_name(struct perfmon_instance *inst, struct task_struct *task)
{
	u64 words[TASK_COMM_LEN / sizeof(u64)], identity = task->pid;
	unsigned int index = hash_32(task->pid, NAME_BITS), i;

	memcpy(words, task->comm, sizeof(words));
	for (i = 0; i < ARRAY_SIZE(words); i++)
		identity = perfmon_mix(identity, words[i]);
	if (inst->keys->names[index] != identity) {
		if (!perfmon_record_name(inst, task, index + 1))
			return 0;
		inst->keys->names[index] = identity;
	}
	return index + 1;
}

/* sys_group may watch every thread, but that is no right to know what others have mapped. */
static bool may_see_mappings(const struct perfmon_keys *keys, struct task_struct *task)
{
	if (!task->mm || (task->flags & PF_KTHREAD) || perfmon_task_is_changing_program(task))
		return false;
	return keys->sees_all ||
	       (task == current && uid_eq(current_uid(), keys->user) &&
		uid_eq(current_euid(), keys->user) && uid_eq(current_suid(), keys->user) &&
		cap_isclear(current_cred()->cap_permitted) && perfmon_current_is_dumpable());
}

/* A stack holds the program's data, and a program may stop being dumpable to hide that. */
static void allow_user_callers(struct perfmon_instance *inst, struct task_struct *task)
{
	if (task != current || !(inst->keys->privileged || perfmon_current_is_dumpable()))
		return;
	inst->sample.user_callers = PERFMON_USER_CALLERS_SHOWN;
	inst->sample.keys.code = find_all_code(inst);
}

void perfmon_keys_find(struct perfmon_instance *inst, struct task_struct *task, u64 address)
{
	struct perfmon_sample_keys *found = &inst->sample.keys;
	const struct perfmon_site *site = &inst->sample.site;
	bool has_user_level = task->mm && !(task->flags & (PF_KTHREAD | PF_IO_WORKER | PF_USER_WORKER));

	perfmon_assert_gate(inst);

	*found = (struct perfmon_sample_keys) {};
	inst->sample.kernel_regs = site->flags & PERFMON_SAMPLE_KERNEL ? inst->trap->regs : NULL;
	inst->sample.user_callers = has_user_level ? PERFMON_USER_CALLERS_HIDDEN : PERFMON_USER_CALLERS_NONE;
	if (!perfmon_ring_has_room(&inst->output->buffer, sizeof(struct perfmon_ring_sample)))
		return;
	found->name = find_name(inst, task);
	if (!may_see_mappings(inst->keys, task))
		return;
	if (site->ip && !(site->flags & PERFMON_SAMPLE_KERNEL))
		found->ip = find_code(inst, task, site->ip);
	if ((inst->flags & PERFMON_CTX_CALLERS) && has_user_level)
		allow_user_callers(inst, task);
	if (address && address < TASK_SIZE_MAX)
		found->address = ask(inst, &(struct question) {
			.task = task, .address = address, .subject = ABOUT_DATA,
		});
}

static int begin_attempt(struct perfmon_instance *inst, void *arg)
{
	struct attempt *attempt = arg;

	if (!(inst->keys->queued >> attempt->index & 1))
		return -ENOENT;
	attempt->question = inst->keys->questions[attempt->index];
	attempt->open = inst->keys->open >> attempt->index & 1;
	get_task_struct(attempt->question.task);
	return 0;
}

/* The reader should look at new code before its file is overwritten, or its process has gone. */
static void announce_code(struct perfmon_instance *inst, const struct perfmon_ring_mapping *answer)
{
	bool is_new = answer->file ? answer->file > inst->keys->newest_file : answer->key;

	if (!is_new || !inst->attached)
		return;
	inst->keys->newest_file = max(inst->keys->newest_file, answer->file);
	perfmon_notify(inst, PERFMON_MSG_WATERMARK, 0);
}

static void write_mapping(struct perfmon_instance *inst, struct attempt *attempt)
{
	struct perfmon_ring_mapping *answer = &attempt->answer;
	u64 identity = attempt->question.identity;
	const struct perfmon_code_stamp *stamp;

	if (identity && answer->kind != PERFMON_MAPPING_NONE) {
		unsigned int index = hash_64(identity, KNOWN_BITS);

		inst->keys->known[index] = (struct known) { identity, answer->start, answer->end };
		answer->key = index + 1;
		/* exec_vm leaves out code that is writable, as a compiler's at run time may be. */
		stamp = answer->prot & PROT_WRITE ? find_stamp(inst->keys, attempt->question.mm) : NULL;
		if (stamp)
			perfmon_stamp_outdate(stamp);
	}
	answer->record = (struct perfmon_record) { PERFMON_RECORD_MAPPING, 0, sizeof(*answer) };
	answer->answers = PERFMON_KEY_AHEAD + attempt->index;
	perfmon_ring_append(&inst->output->buffer, &answer->record);
	if (attempt->question.subject == ABOUT_IP)
		announce_code(inst, answer);
}

/* Leaves in @attempt the stamp that is to be dropped. Returns false if the ring has no room. */
static bool write_code(struct perfmon_instance *inst, struct attempt *attempt)
{
	struct perfmon_ring_code *code = attempt->code;
	struct perfmon_code_stamp *slot = NULL;
	struct perfmon_keys *keys = inst->keys;

	if (attempt->stamp.mm) {
		slot = find_stamp(keys, attempt->stamp.mm) ?: &keys->stamps[keys->oldest_stamp++ % NR_STAMPS];
		code->key = slot - keys->stamps + 1;
	}
	code->answers = PERFMON_KEY_AHEAD + attempt->index;
	if (!perfmon_ring_append(&inst->output->buffer, &code->record))
		return false;
	if (slot)
		swap(*slot, attempt->stamp);
	return true;
}

static void write_answer(struct perfmon_instance *inst, struct attempt *attempt)
{
	struct perfmon_ring_code no_code = {
		.record = { PERFMON_RECORD_CODE, 0, sizeof(no_code) },
		.answers = PERFMON_KEY_AHEAD + attempt->index,
	};

	perfmon_ring_release(&inst->output->buffer, sizeof(struct perfmon_ring_mapping));
	if (attempt->question.subject != ABOUT_ALL_CODE)
		write_mapping(inst, attempt);
	else if (!attempt->code || !write_code(inst, attempt))
		perfmon_ring_append(&inst->output->buffer, &no_code.record);
}

/* The first answer counts. By now the question may even have been asked anew. */
static int finish_attempt(struct perfmon_instance *inst, void *arg)
{
	struct perfmon_keys *keys = inst->keys;
	struct attempt *attempt = arg;
	u64 bit = BIT_ULL(attempt->index);

	if ((keys->open & bit) && keys->questions[attempt->index].serial == attempt->question.serial) {
		write_answer(inst, attempt);
		keys->open &= ~bit;
	}
	if (attempt->holds_work)
		keys->queued &= ~bit;
	return 0;
}

/* After an exec or an exit, the address means nothing any more. */
static void look_up(struct perfmon_files *files, struct attempt *attempt)
{
	const struct question *question = &attempt->question;
	struct mm_struct *mm = get_task_mm(question->task);

	if (!mm)
		return;
	if (mm == question->mm && question->subject == ABOUT_ALL_CODE)
		attempt->code = perfmon_mapping_list_code(mm, files, &attempt->stamp);
	else if (mm == question->mm)
		perfmon_mapping_describe(mm, question->address, question->file_pages, files,
					 &attempt->answer);
	mmput(mm);
}

static void attempt_answer(struct perfmon_instance *inst, unsigned int index, bool holds_work)
{
	struct attempt attempt = { .index = index, .holds_work = holds_work };

	if (perfmon_call_gated(inst, begin_attempt, &attempt))
		return;
	if (attempt.open)
		look_up(inst->keys->files, &attempt);
	perfmon_call_gated(inst, finish_attempt, &attempt);
	perfmon_stamp_drop(&attempt.stamp);
	kvfree(attempt.code);
	put_task_struct(attempt.question.task);
	if (attempt.holds_work)
		perfmon_instance_unpin(inst);
}

static void run_work(struct callback_head *work)
{
	struct question *question = container_of(work, struct question, work);

	attempt_answer(question->inst, question - question->inst->keys->questions, true);
}

/*
 * Only once the question has its answer: with no work to run, the thread is free to unmap
 * or exit. Cancelling may yet take that of a later question, which is then ours to answer.
 */
static void take_work_back(struct perfmon_instance *inst, unsigned int index)
{
	struct attempt attempt = { .index = index };

	if (perfmon_call_gated(inst, begin_attempt, &attempt))
		return;
	if (!attempt.open && perfmon_task_work_cancel(attempt.question.task, &inst->keys->questions[index].work))
		attempt_answer(inst, index, true);
	put_task_struct(attempt.question.task);
}

static void answer_all(struct perfmon_instance *inst, u64 questions)
{
	unsigned int index;

	perfmon_for_each_reg(index, questions) {
		attempt_answer(inst, index, false);
		take_work_back(inst, index);
	}
}

/* The reader has seen a sample in the ring, so it sees that sample's question here. */
void perfmon_keys_answer(struct perfmon_instance *inst)
{
	answer_all(inst, READ_ONCE(inst->keys->open));
}

static int close_questions(struct perfmon_instance *inst, void *unused)
{
	inst->keys->open = 0;
	return 0;
}

/* The ring is about to be freed. Work that is left on a sleeping thread would pin the module. */
void perfmon_keys_withdraw(struct perfmon_instance *inst)
{
	unsigned int i;

	perfmon_call_gated(inst, close_questions, NULL);
	answer_all(inst, READ_ONCE(inst->keys->queued));
	for (i = 0; i < NR_STAMPS; i++)
		perfmon_stamp_drop(&inst->keys->stamps[i]);
}
