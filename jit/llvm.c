/* Registers LLVM's code generators, each only once it is needed. */
#include "jit/llvm.h"

#include <pthread.h>

#include <llvm-c/Target.h>

static void start_x86(void) {
    LLVMInitializeX86TargetInfo();
    LLVMInitializeX86Target();
    LLVMInitializeX86TargetMC();
    LLVMInitializeX86AsmPrinter();
}

static void start_arm(void) {
    LLVMInitializeAArch64TargetInfo();
    LLVMInitializeAArch64Target();
    LLVMInitializeAArch64TargetMC();
    LLVMInitializeAArch64AsmPrinter();
}

void jit_start_llvm(bool for_arm) {
    /* LLVM's registry belongs to the process and has no lock, so no context can hold these. */
    static pthread_once_t x86_once = PTHREAD_ONCE_INIT;
    static pthread_once_t arm_once = PTHREAD_ONCE_INIT;
    pthread_once(for_arm ? &arm_once : &x86_once, for_arm ? start_arm : start_x86);
}
