//! An exported function that only asks who should take the call, and jumps there with the caller's
//! arguments and return address as they were.

/// The body of such a function, whose arguments are all integers or pointers. `$answerer` is given
/// the first two and the return address.
macro_rules! forward {
    ($answerer:path) => {{
        #[cfg(target_arch = "x86_64")]
        std::arch::naked_asm!(
            ".cfi_startproc",
            "sub rsp, 56",
            ".cfi_adjust_cfa_offset 56",
            "mov [rsp], rdi", "mov [rsp + 8], rsi", "mov [rsp + 16], rdx",
            "mov [rsp + 24], rcx", "mov [rsp + 32], r8", "mov [rsp + 40], r9",
            "mov rdx, [rsp + 56]",
            "call {}",
            "mov rdi, [rsp]", "mov rsi, [rsp + 8]", "mov rdx, [rsp + 16]",
            "mov rcx, [rsp + 24]", "mov r8, [rsp + 32]", "mov r9, [rsp + 40]",
            "add rsp, 56",
            ".cfi_adjust_cfa_offset -56",
            "jmp rax",
            ".cfi_endproc",
            sym $answerer,
        );
        // Old programs keep the stack aligned to 4 bytes only.
        #[cfg(target_arch = "x86")]
        std::arch::naked_asm!(
            ".cfi_startproc",
            "push ebp",
            ".cfi_def_cfa_offset 8",
            ".cfi_offset ebp, -8",
            "mov ebp, esp",
            ".cfi_def_cfa_register ebp",
            "and esp, -16",
            "sub esp, 4",
            "push dword ptr [ebp + 4]", "push dword ptr [ebp + 12]", "push dword ptr [ebp + 8]",
            "call {}",
            "leave",
            ".cfi_def_cfa esp, 4",
            ".cfi_restore ebp",
            "jmp eax",
            ".cfi_endproc",
            sym $answerer,
        );
        #[cfg(target_arch = "aarch64")]
        std::arch::naked_asm!(
            ".cfi_startproc",
            "stp x29, x30, [sp, #-80]!",
            ".cfi_def_cfa_offset 80",
            ".cfi_offset x29, -80",
            ".cfi_offset x30, -72",
            "mov x29, sp",
            "stp x0, x1, [sp, #16]", "stp x2, x3, [sp, #32]", "stp x4, x5, [sp, #48]", "stp x6, x7, [sp, #64]",
            "mov x2, x30",
            "bl {}",
            "mov x16, x0",
            "ldp x0, x1, [sp, #16]", "ldp x2, x3, [sp, #32]", "ldp x4, x5, [sp, #48]", "ldp x6, x7, [sp, #64]",
            "ldp x29, x30, [sp], #80",
            ".cfi_def_cfa_offset 0",
            ".cfi_restore x29",
            ".cfi_restore x30",
            "br x16",
            ".cfi_endproc",
            sym $answerer,
        );
    }};
}

pub(crate) use forward;
