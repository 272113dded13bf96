// SPDX-License-Identifier: GPL-2.0
/* The checks of a single sample. */
#include "checks.h"

#define PAGE		4096
/* The kernel may refine its idea of the TSC's rate during an episode. */
#define TIME_SLACK	3000

static const struct sample_regs *regs_of(const struct scene *scene)
{
	return scene->subject->flags & EV_USER_REGS ? &scene->sample->regs_user :
						      &scene->sample->regs_intr;
}

/* How many iterations of its phase were left, if the sample tells? */
bool sample_iteration(const struct scene *scene, __u64 *left)
{
	if (!scene->phase || !regs_of(scene)->mask)
		return false;
	*left = sample_reg(regs_of(scene), PERF_REG_X86_CX);
	return true;
}

static void check_identity(const struct scene *scene)
{
	const struct sample *sample = scene->sample;
	const struct phase *phase = scene->phase;
	const struct subject *s = scene->subject;

	check(IDENTITY, scene, sample->id == s->event.id,
	      "id %llu, not %llu", sample->id, s->event.id);
	check(IDENTITY, scene, s->flags & EV_INHERIT || sample->stream_id == s->event.id,
	      "stream id %llu, not %llu", sample->stream_id, s->event.id);
	check(IDENTITY, scene, sample->time + TIME_SLACK >= s->opened, "a sample predates it");
	check(IDENTITY, scene, sample->tid != -1 || !sample_is_user(sample), "tid -1");
	if (!phase)
		return;

	check(IDENTITY, scene, covers(s, phase), "a sample from outside of the event's scope");
	check(IDENTITY, scene, sample->pid == phase->pid && sample->tid == phase->tid,
	      "task %d/%d, not %d/%d", sample->pid, sample->tid, phase->pid, phase->tid);
	check(IDENTITY, scene, sample->cpu == machine.cpus[phase->cpu], "CPU %d", sample->cpu);
	if (s->event.attr.sample_type & PERF_SAMPLE_CGROUP) {
		check(IDENTITY, scene, sample->cgroup == machine.cgroup_ids[phase->cgroup],
		      "cgroup %llu", sample->cgroup);
	}
}

/* Does the event sample this instruction's access to the data page? */
static bool touches_data(const struct subject *s, enum insn insn)
{
	return !(s->flags & EV_BRANCHES) && insn == (s->flags & EV_STORES ? INSN_STORE : INSN_LOAD);
}

static void check_memory_info(const struct scene *scene)
{
	const struct sample *sample = scene->sample;
	unsigned int flags = scene->subject->flags;
	__u64 never = flags & EV_BRANCHES ? PERF_MEM_OP_LOAD | PERF_MEM_OP_STORE :
		    flags & EV_STORES ? PERF_MEM_OP_LOAD : PERF_MEM_OP_STORE;

	check(PAYLOAD, scene, !(sample->data_src.mem_op & never), "data source %#llx",
	      sample->data_src.val);
	check(PAYLOAD, scene, !sample->transaction, "transaction %#llx", sample->transaction);
}

static void check_payload(const struct scene *scene, enum insn insn)
{
	const struct sample *sample = scene->sample;
	const struct phase *phase = scene->phase;
	const struct subject *s = scene->subject;
	__u64 left = 0, offset = sample->addr - phase->data;
	bool has_regs = sample_iteration(scene, &left);
	bool counted;

	if (s->flags & EV_BRANCHES)
		counted = insn == INSN_CALL || insn == INSN_RET || insn == INSN_JNZ;
	else
		counted = touches_data(s, insn) ||
			  insn == (s->flags & EV_STORES ? INSN_CALL : INSN_RET);
	check(PAYLOAD, scene, counted, "the instruction at %#llx is no such event", sample->ip);

	if (s->flags & EV_REGS) {
		has_regs = check(PAYLOAD, scene, has_regs && left <= phase->loops &&
				 sample_reg(regs_of(scene), PERF_REG_X86_DI) == phase->data &&
				 sample_reg(regs_of(scene), PERF_REG_X86_R8) ==
				 COOKIE(phase - episode.phases), "wrong registers");
	}
	if (s->flags & (EV_MEM | EV_PHYS) && touches_data(s, insn)) {
		check(PAYLOAD, scene, has_regs ? offset == (left * 8 & DATA_MASK) : offset < PAGE,
		      "address %#llx, with the data at %#llx", sample->addr, phase->data);
	}
	if (s->flags & EV_MEM)
		check_memory_info(scene);
}

static void check_mapping(const struct scene *scene, const char *name, __u64 value, __u64 right)
{
	check(MAPPINGS, scene, value == right, "%s %#llx, not %#llx", name, value, right);
}

static void check_mappings(const struct scene *scene, enum insn insn)
{
	const struct sample *sample = scene->sample;
	const struct subject *s = scene->subject;

	if (s->flags & EV_PHYS)
		check_mapping(scene, "code page size", sample->code_page_size, PAGE);
	if (!touches_data(s, insn))
		return;
	if (s->flags & EV_PHYS && scene->phase->frame) {
		check_mapping(scene, "physical address", sample->phys_addr,
			      scene->phase->frame + sample->addr % PAGE);
	}
	if (s->flags & EV_PAGE_SIZE && scene->phase->page_size) {
		check_mapping(scene, "data page size", sample->data_page_size,
			      scene->phase->page_size);
	}
}

/*
 * Returns whether the stack ends at the sample and has all kinds of branches
 * that it should. One that follows an interrupt or a task switch need not.
 */
bool check_branch_stack(const struct scene *scene)
{
	unsigned int flags = scene->subject->flags, seen = 0;
	unsigned int wanted = flags & EV_LBR_CALL ? 1 << INSN_CALL : flags & EV_LBR_COND ?
			      1 << INSN_JNZ : 1 << INSN_CALL | 1 << INSN_RET | 1 << INSN_JNZ;
	const struct sample *sample = scene->sample;
	bool sound = true;

	for (__u64 i = 0; i < sample->nr_branches; i++) {
		enum insn insn;
		const struct phase *phase = loop_locate(sample->branches[i].from, &insn);

		/* An interrupt counts as a branch from any instruction. */
		if (!phase || !loop_takes(&sample->branches[i]))
			continue;
		sound &= wanted & 1 << insn && phase->tid == scene->phase->tid;
		if (phase == scene->phase && i < 4)
			seen |= 1 << insn;
	}
	check(BRANCHES, scene, sound, "a branch of another kind, or of another task");
	return seen == wanted;
}

/* A sample that was in time for the first barrier of a kind was so for the later ones. */
static void check_barriers(const struct scene *scene)
{
	static const char * const barriers[NR_ACTIONS] = {
		[ACT_DISABLE] = "DISABLE", [ACT_READ] = "read()", [ACT_PAUSE] = "PAUSE_OUTPUT",
		[ACT_OUTPUT] = "SET_OUTPUT", [ACT_CLOSE] = "close()",
	};
	const struct subject *s = scene->subject;
	__u64 time = scene->sample->time;
	struct scene at = *scene;

	for (at.action = s->actions; at.action < actions_end(s); at.action++) {
		if (barriers[at.action->what] && time + TIME_SLACK < at.action->begin) {
			check(BARRIERS, &at, !was_missed(scene->entry, at.action->end),
			      "a sample stayed behind through %s", barriers[at.action->what]);
			break;
		}
	}
	if (!scene->phase)
		return;
	for (const struct incident *i = incident_after(time); i < incidents_end(); i++) {
		if (time < i->begin) {
			check(BARRIERS, scene, !was_missed(scene->entry, i->end),
			      "a sample stayed behind through a task switch or an exit");
			break;
		}
	}
}

static void check_delivery(const struct scene *scene)
{
	const struct subject *s = scene->subject;
	__u64 time = scene->sample->time;
	__u64 age = age_of(scene->entry, time);
	struct scene at = *scene;

	check_barriers(scene);

	at.action = last_action(s, ACT_PAUSE, time);
	if (at.action && scene->phase)
		check(BARRIERS, &at, time > at.action[1].begin, "a sample from during a pause");

	at.action = last_action(s, ACT_OUTPUT, time);
	if (s->flags & EV_REDIRECT && scene->phase) {
		__u64 ring = at.action ? at.action->value : 0;

		at.action = at.action ?: last_action(s, ACT_OUTPUT, NEVER);
		check(BARRIERS, &at, scene->entry->ring == ring, "a sample is in the wrong ring");
	}

	check(BARRIERS, scene, age <= machine.max_age, "a sample waited for %llu us", age / 1000);
}

void check_sample(const struct scene *scene)
{
	const struct phase *phase = scene->phase;
	__u64 time = scene->sample->time;
	enum insn insn;

	check_identity(scene);
	check_delivery(scene);
	if (!phase)
		return;

	loop_locate(scene->sample->ip, &insn);
	check(TIME, scene, time + TIME_SLACK >= phase->begin && time <= phase->end + TIME_SLACK,
	      "time %llu is not from %llu to %llu", time, phase->begin, phase->end);
	check_payload(scene, insn);
	check_mappings(scene, insn);
	check_side_band(scene);
}
