// SPDX-License-Identifier: GPL-2.0
/* random-msrs SEED: writes random values to the PMU's MSRs. The guest's kernel may not survive. */
#include <err.h>
#include <linux/perf_event.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "../guest/machine.h"
#include "../random.h"

#define WRITES	3000

/* A buffer in RAM or ROM, on a device, nowhere, or at an end of the address space. */
static u64 wild_address(void)
{
	return ONE_OF(0xffff888000000000, 0xffffffff81000000, 0xffffffffff5fd000, -4096, 0,
		      0xf0000, 0xfee00000, 0xfec00000, 0xfffff000, BIT(40)) +
	       ONE_OF(0, below(4096), below(BIT(28)));
}

static void write_randomly(bool move_buffer)
{
	for (int i = 0; i < WRITES; i++) {
		struct msr_write write = random_write();

		if (write.msr != DS_AREA && write.msr != PEBS_BASE)
			writes(write.msr, write.value);
		else if (move_buffer)
			writes(write.msr, wild_address());
		spin(1 + below(100));
	}
}

/* The kernel sets up a buffer for it. It stays disabled, or the kernel would unmask LVTPC. */
static void open_precise_event(void)
{
	struct perf_event_attr attr = {
		.size		= sizeof(attr),
		.config		= PERF_COUNT_HW_INSTRUCTIONS,
		.sample_period	= BIT(30),
		.precise_ip	= 2,
		.disabled	= 1,
	};

	if (syscall(SYS_perf_event_open, &attr, 0, -1, -1, 0) < 0)
		err(1, "cannot open a precise event");
}

int main(int argc, char **argv)
{
	if (argc != 2)
		errx(2, "usage: random-msrs SEED");
	srand48(atol(argv[1]));
	setlinebuf(stdout);
	pin_to(0);
	open_precise_event();

	/* At first the kernel sees nothing of it, so that the run lasts. */
	*lvtpc() = LVT_NMI | LVT_MASKED;
	write_randomly(false);
	puts("first part done");
	/* Let that line reach the host. */
	sleep(1);

	write_randomly(true);
	*lvtpc() = LVT_NMI;
	write_randomly(true);
	return 0;
}
