// SPDX-License-Identifier: GPL-2.0
/* What the guest's tests ask of the kernel. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "guest.h"

#define RING_SIZE	((1 + 128) * PAGE)

struct cpu *set_up(enum generation generation)
{
	static struct cpu cpu;

	pin_to(0);
	cpu.generation = generation;
	return &cpu;
}

void tear_down(struct cpu *cpu)
{
	close_events(cpu);
}

void map_ring(struct cpu *cpu, int event)
{
	cpu->ring = mmap(NULL, RING_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED, event, 0);
	EXPECT(cpu->ring != MAP_FAILED);
}

int open_event(struct cpu *cpu, struct perf_event_attr attr)
{
	int event;

	attr.size = sizeof(attr);
	attr.type = PERF_TYPE_RAW;
	attr.exclude_kernel = 1;
	attr.disabled = 1;
	event = syscall(SYS_perf_event_open, &attr, 0, -1, -1, 0);
	EXPECT_EQ(event < 0 ? errno : 0, 0);
	cpu->events[cpu->open_events++] = event;
	cpu->sample_type = attr.sample_type;
	if (attr.sample_type)
		map_ring(cpu, event);
	EXPECT_EQ(ioctl(event, PERF_EVENT_IOC_ENABLE, 0), 0);
	return event;
}

int open_counter(struct cpu *cpu, u64 config)
{
	return open_event(cpu, (struct perf_event_attr) { .config = config });
}

u64 read_event(int event)
{
	u64 count;

	EXPECT_EQ(read(event, &count, sizeof(count)), sizeof(count));
	return count;
}

void close_events(struct cpu *cpu)
{
	if (cpu->ring)
		munmap(cpu->ring, RING_SIZE);
	cpu->ring = NULL;
	while (cpu->open_events)
		close(cpu->events[--cpu->open_events]);
}

static struct sample parse(u64 type, const u64 *word)
{
	struct sample sample = {};

	if (type & PERF_SAMPLE_IP)
		sample.ip = *word++;
	if (type & PERF_SAMPLE_ADDR)
		sample.address = *word++;
	if (type & PERF_SAMPLE_BRANCH_STACK) {
		sample.branches = *word++;
		sample.branch = (const void *)word;
		word = (const void *)(sample.branch + sample.branches);
	}
	/* The registers follow a word for the ABI. */
	if (type & PERF_SAMPLE_REGS_INTR)
		sample.regs = word + 1;
	return sample;
}

size_t collect(struct cpu *cpu, int event, struct sample samples[MAX_SAMPLES])
{
	const struct perf_event_header *header;
	size_t count = 0;

	EXPECT_EQ(ioctl(event, PERF_EVENT_IOC_DISABLE, 0), 0);
	for (u64 offset = 0; offset < cpu->ring->data_head; offset += header->size) {
		header = (void *)cpu->ring + cpu->ring->data_offset + offset;
		EXPECT_EQ(header->type, PERF_RECORD_SAMPLE);
		EXPECT(count < MAX_SAMPLES);
		samples[count++] = parse(cpu->sample_type, (const void *)(header + 1));
	}
	return count;
}

/* No page is there before its first use. */
void *map_pages(size_t pages)
{
	void *map = mmap(NULL, pages * PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS,
			 -1, 0);

	EXPECT(map != MAP_FAILED);
	return map;
}

u64 kernel_symbol(const char *name)
{
	FILE *symbols = fopen("/proc/kallsyms", "r");
	char line[1024];
	u64 address = 0;

	EXPECT(symbols);
	while (!address && fgets(line, sizeof(line), symbols)) {
		if (!strcmp(strtok(strrchr(line, ' '), "\n "), name))
			address = strtoull(line, NULL, 16);
	}
	fclose(symbols);
	EXPECT(address);
	return address;
}

void wrmsr(u32 msr, u64 value)
{
	EXPECT(writes(msr, value));
}

u64 rdmsr(u32 msr)
{
	u64 value;

	EXPECT(reads(msr, &value));
	return value;
}
