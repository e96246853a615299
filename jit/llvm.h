/* What the compiler and the loader share. */
#ifndef JIT_LLVM_H
#define JIT_LLVM_H

#include <stdbool.h>

/* Every object defines this symbol alone. The loader writes a serial number over the zeros. */
#define JIT_KERNEL_PREFIX "fusel_kernel_"
#define JIT_KERNEL_SYMBOL JIT_KERNEL_PREFIX "0000000000000000"

/* Registers one of LLVM's two code generators, the first time that it is asked for. */
void jit_start_llvm(bool for_arm);

#endif
