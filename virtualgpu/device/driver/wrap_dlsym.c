// dlsym's answer depends on the library that calls it. So this wrapper jumps to the function that is chosen,
// which C cannot promise. wrap_comgr.c makes the choice.
//
// This file includes nothing, because base.h ties the name dlsym to the C library's.
__asm__(".pushsection .text\n"
        ".globl dlsym\n"
        ".type dlsym, @function\n"
        "dlsym:\n"
        "  .cfi_startproc\n"
        "  endbr64\n"
        "  push %rdi\n"
        "  push %rsi\n"
        "  push %rax\n" // This aligns the stack.
        "  .cfi_adjust_cfa_offset 24\n"
        "  mov 24(%rsp), %rdi\n"
        "  call choose_lookup\n"
        "  pop %rsi\n"
        "  pop %rsi\n"
        "  pop %rdi\n"
        "  .cfi_adjust_cfa_offset -24\n"
        "  jmp *%rax\n"
        "  .cfi_endproc\n"
        ".popsection");
