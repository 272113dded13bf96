// SPDX-License-Identifier: GPL-2.0
/* The events under test. All that is done to one is logged. */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "stress.h"

#define SAMPLED_REGS	(_BITUL(PERF_REG_X86_CX) | _BITUL(PERF_REG_X86_DI) | \
			 _BITUL(PERF_REG_X86_R8))
#define LARGE_RING	64

/* The last event to get O_ASYNC. It is closed before the next one does. */
static struct subject *async_subject;

static __u64 sample_type(unsigned int flags)
{
	__u64 type = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME |
		   PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU | PERF_SAMPLE_PERIOD;

	if (flags & EV_USER_REGS)
		type |= PERF_SAMPLE_REGS_USER;
	if (flags & EV_INTR_REGS)
		type |= PERF_SAMPLE_REGS_INTR;
	if (flags & EV_MEM)
		type |= PERF_SAMPLE_ADDR | PERF_SAMPLE_DATA_SRC | PERF_SAMPLE_WEIGHT_STRUCT |
			PERF_SAMPLE_TRANSACTION;
	if (flags & EV_PHYS)
		type |= PERF_SAMPLE_ADDR | PERF_SAMPLE_PHYS_ADDR | PERF_SAMPLE_CODE_PAGE_SIZE;
	if (flags & EV_READ)
		type |= PERF_SAMPLE_READ;
	if (flags & EV_PAGE_SIZE)
		type |= PERF_SAMPLE_DATA_PAGE_SIZE;
	if (flags & EV_CGROUP_ID && machine.has & HAS_CGROUP)
		type |= PERF_SAMPLE_CGROUP;
	if (flags & EV_LBR)
		type |= PERF_SAMPLE_BRANCH_STACK;
	return type;
}

static void describe(struct subject *s)
{
	unsigned int flags = s->flags;
	enum pmu_event which = flags & EV_BRANCHES ? EVENT_BRANCHES :
			       flags & EV_STORES ? EVENT_STORES : EVENT_LOADS;
	struct perf_event_attr *attr = &s->event.attr;

	s->twin = pmu_event(&machine.pmu, which, 0, 0, 0);
	s->twin.attr.disabled = 0;
	s->twin.attr.inherit = !!(flags & EV_INHERIT);

	s->event = pmu_event(&machine.pmu, which, s->period, flags & EV_PPP ? 3 : 2,
			     sample_type(flags));
	s->event.precise_or_less = flags & EV_PPP;
	attr->read_format = PERF_FORMAT_GROUP | PERF_FORMAT_LOST | PERF_FORMAT_TOTAL_TIME_ENABLED |
			    PERF_FORMAT_TOTAL_TIME_RUNNING;
	attr->sample_id_all = 1;
	attr->inherit = !!(flags & EV_INHERIT);
	attr->pinned = !!(flags & EV_PINNED);
	attr->freq = !!(flags & EV_FREQ);
	attr->wakeup_events = !!(flags & EV_WAKEUP);
	attr->write_backward = !!(flags & EV_BACKWARD);
	attr->sigtrap = !!(flags & EV_SIGTRAP);
	attr->remove_on_exec = attr->sigtrap;
	attr->sig_data = s - episode.subjects;
	attr->sample_regs_user = flags & EV_USER_REGS ? SAMPLED_REGS : 0;
	attr->sample_regs_intr = flags & EV_INTR_REGS ? SAMPLED_REGS : 0;
	if (flags & EV_LBR) {
		attr->branch_sample_type = PERF_SAMPLE_BRANCH_USER |
			(flags & EV_LBR_CALL ? PERF_SAMPLE_BRANCH_ANY_CALL :
			 flags & EV_LBR_COND ? PERF_SAMPLE_BRANCH_COND : PERF_SAMPLE_BRANCH_ANY);
	}
}

/* The kernel may lower its limit at any time, so ask only after it has refused. */
static bool is_too_fast(const struct subject *s, __u64 freq)
{
	return s->flags & EV_FREQ && freq > (__u64)sysctl_get(MAX_SAMPLE_RATE);
}

static bool open_in_scope(const struct subject *s, struct event *event, const struct event *leader)
{
	pid_t pid = s->flags & EV_CPU ? -1 : 0;
	int err;

	if (s->flags & EV_CGROUP) {
		pid = machine.cgroup_fd;
		event->open_flags = PERF_FLAG_PID_CGROUP;
	}
	/* A group must agree on its clock, and so must the users of a ring. */
	if (s->flags & EV_RAW_CLOCK) {
		event->attr.use_clockid = 1;
		event->attr.clockid = CLOCK_MONOTONIC_RAW;
	}
	err = event_open(event, pid, s->cpu, leader);
	if (err && (err != -EINVAL || !is_too_fast(s, s->period)))
		die("opening event %td: %s", s - episode.subjects, strerror(-err));
	return !err;
}

static void map_rings(struct subject *s)
{
	size_t pages = s->flags & EV_SMALL_RING ? 1 : LARGE_RING;

	if (!(s->flags & EV_REDIRECT)) {
		must(!event_map(&s->event, pages));
		s->feed.rings[0] = &s->event;
		s->user_rdpmc = s->event.page->cap_user_rdpmc;
		return;
	}

	for (size_t i = 0; i < ARRAY_SIZE(s->ring_owners); i++) {
		struct event *owner = &s->ring_owners[i];

		owner->attr = (struct perf_event_attr) {
			.type		= PERF_TYPE_SOFTWARE,
			.config		= PERF_COUNT_SW_DUMMY,
			.disabled	= 1,
			.write_backward	= s->event.attr.write_backward,
		};
		must(open_in_scope(s, owner, NULL));
		must(!event_map(owner, pages));
		s->feed.rings[i] = owner;
	}
	event_ioctl(&s->event, PERF_EVENT_IOC_SET_OUTPUT, s->ring_owners[0].fd);
}

static void on_sigtrap(int number __always_unused, siginfo_t *info, void *context __always_unused)
{
	/* si_perf_data, which libc may not know, follows si_addr. */
	unsigned long index;

	memcpy(&index, (char *)&info->si_addr + sizeof(info->si_addr), sizeof(index));
	episode.subjects[index % MAX_OPS].sigtraps++;
	episode.signals++;
}

static void on_io(int number __always_unused, siginfo_t *info, void *context __always_unused)
{
	episode.signals++;
	if (async_subject->event.fd == info->si_fd && info->si_code == POLL_HUP)
		async_subject->hangups++;
}

static void catch(int number, void (*handler)(int, siginfo_t *, void *))
{
	struct sigaction action = { .sa_sigaction = handler, .sa_flags = SA_SIGINFO | SA_RESTART };

	must(!sigaction(number, &action, NULL));
}

static void note_company(struct subject *s)
{
	for (struct subject *other = episode.subjects; other < s; other++) {
		if (other->closed != NEVER)
			continue;
		if (s->cpu == other->cpu || s->cpu < 0 || other->cpu < 0) {
			s->had_company = true;
			other->had_company = true;
		}
	}
}

/* Returns NULL if the machine has no such event. */
struct subject *subject_open(unsigned int flags, __u64 period)
{
	struct subject *s = &episode.subjects[episode.nr_subjects];

	if ((flags & EV_CGROUP && !(machine.has & HAS_CGROUP)) ||
	    (flags & EV_RAW_CLOCK && !(machine.has & HAS_TSC_CLOCK)) ||
	    (flags & EV_LBR && !machine.pmu.lbr_depth))
		return NULL;

	s->flags = flags;
	s->period = period;
	s->cpu = flags & EV_ONE_CPU ? machine.cpus[!!(flags & EV_SECOND_CPU)] : -1;
	s->closed = NEVER;
	s->clock_offset = flags & EV_RAW_CLOCK ? raw_clock_offset() : 0;
	describe(s);
	if (flags & EV_SIGTRAP)
		catch(SIGTRAP, on_sigtrap);

	if (!open_in_scope(s, &s->event, NULL))
		return NULL;
	episode.nr_subjects++;
	must(open_in_scope(s, &s->twin, &s->event));
	map_rings(s);
	note_company(s);
	s->opened = now();
	if (!(flags & EV_DISABLED))
		event_enable(&s->event);
	return s;
}

void subject_set_async(struct subject *s)
{
	async_subject = s;
	/* A real-time signal, as those do not merge. */
	catch(SIGRTMIN, on_io);
	must(!fcntl(s->event.fd, F_SETOWN, getpid()));
	must(!fcntl(s->event.fd, F_SETSIG, SIGRTMIN));
	must(!fcntl(s->event.fd, F_SETFL, O_ASYNC));
	s->async_since = now();
}

static struct action *begin(struct subject *s, int what)
{
	struct action *action = &s->actions[s->nr_actions++];

	*action = (struct action) { .what = what, .begin = now() };
	return action;
}

struct action *subject_ioctl(struct subject *s, int what, unsigned long request, unsigned long arg)
{
	/* Only the owner of a ring is sure to have it. */
	struct event *event = request == PERF_EVENT_IOC_PAUSE_OUTPUT ? s->feed.rings[s->output] :
								       &s->event;
	struct action *action = begin(s, what);

	event_ioctl(event, request, arg);
	action->end = now();
	return action;
}

bool subject_set_period(struct subject *s, __u64 period)
{
	struct action *action = begin(s, ACT_PERIOD);

	if (ioctl(s->event.fd, PERF_EVENT_IOC_PERIOD, &period)) {
		must(errno == EINVAL && is_too_fast(s, period));
		s->nr_actions--;
		return false;
	}
	action->end = now();
	action->value = period;
	s->event.attr.sample_period = period;
	return true;
}

static struct counts read_counts(struct subject *s)
{
	struct counts counts = {};
	__u64 words[7];
	ssize_t size = read(s->event.fd, words, sizeof(words));

	/* A CPU that goes offline breaks up its groups. */
	must(size >= 0);
	counts.valid = size == sizeof(words);
	if (counts.valid) {
		/* The twin's count and its lost samples come last. */
		counts.twin = reading_parse(s->event.attr.read_format, words, &counts.own)[-2];
	}
	return counts;
}

/* Twice, as the first read drains the buffer and the second has little to find. */
struct action *subject_read(struct subject *s)
{
	struct action *action = begin(s, ACT_READ);

	action->first = read_counts(s);
	action->second = read_counts(s);
	action->end = now();
	return action;
}

/* Stop the event and take its totals. */
void subject_finish(struct subject *s)
{
	subject_ioctl(s, ACT_DISABLE, PERF_EVENT_IOC_DISABLE, 0);
	poll_rings();
	s->totals = &subject_read(s)->second;
	if (!s->totals->valid)
		s->totals = NULL;
}

void subject_close(struct subject *s)
{
	struct action *action;

	poll_rings();
	action = begin(s, ACT_CLOSE);
	event_close(&s->event);
	event_close(&s->twin);
	action->end = now();
	s->closed = action->end;

	if (s->flags & EV_REDIRECT) {
		/* The second pass finds what should not be there. */
		poll_rings();
		poll_rings();
		event_close(&s->ring_owners[0]);
		event_close(&s->ring_owners[1]);
	}
}
