// SPDX-License-Identifier: GPL-2.0
/*
 * KUnit test of batched sampling, for what a selftest would need a guest for.
 */

#include <kunit/test.h>
#include <linux/perf_event.h>

#define GUEST_IP	0x1234000

static unsigned int stub_guest_state(void)
{
	return PERF_GUEST_ACTIVE;
}

static unsigned long stub_guest_ip(void)
{
	return GUEST_IP;
}

static struct perf_guest_info_callbacks stub_guest = {
	.state		= stub_guest_state,
	.get_ip		= stub_guest_ip,
};

static void test_batch_delivered_at_vm_exit(struct kunit *test)
{
	struct perf_event *event = kunit_kzalloc(test, sizeof(*event), GFP_KERNEL);
	struct pt_regs regs;

	KUNIT_ASSERT_NOT_NULL(test, event);
	if (rcu_access_pointer(perf_guest_cbs))
		kunit_skip(test, "a hypervisor has registered its callbacks");

	memset(&regs, 0, sizeof(regs));
	perf_fetch_caller_regs(&regs);
	perf_register_guest_info_callbacks(&stub_guest);

	KUNIT_EXPECT_EQ(test, perf_instruction_pointer(event, &regs), GUEST_IP);
	KUNIT_EXPECT_EQ(test, perf_misc_flags(event, &regs), PERF_RECORD_MISC_GUEST_KERNEL);

	event->hw.batch.size = PERF_HOLD_MAX;
	KUNIT_EXPECT_EQ(test, perf_instruction_pointer(event, &regs), instruction_pointer(&regs));
	KUNIT_EXPECT_EQ(test, perf_misc_flags(event, &regs), PERF_RECORD_MISC_KERNEL);

	perf_unregister_guest_info_callbacks(&stub_guest);
}

static struct kunit_case perf_batch_test_cases[] = {
	KUNIT_CASE(test_batch_delivered_at_vm_exit),
	{},
};

static struct kunit_suite perf_batch_test_suite = {
	.name		= "perf_batch",
	.test_cases	= perf_batch_test_cases,
};

kunit_test_suite(perf_batch_test_suite);
