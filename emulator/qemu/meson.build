# SPDX-License-Identifier: GPL-2.0
# The model runs for each branch, and cannot afford QEMU's clearing of registers and stack.
pmu_model = static_library('pmu-model', 'model.c', c_args: [
  '-O3', '-fzero-call-used-regs=skip', '-ftrivial-auto-var-init=uninitialized'])

i386_system_ss.add(files('cpu.c', 'profile.c', 'run.c'), declare_dependency(link_with: pmu_model))
