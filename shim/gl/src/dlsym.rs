//! `dlsym`, through which SDL, GLFW, Godot and Wine find the swap.
//!
//! glibc takes the meaning of `RTLD_NEXT` and `RTLD_DEFAULT` from its return address. So the
//! exported function only asks who should answer, and jumps there with the caller's stack.

#![cfg(any(target_arch = "x86_64", target_arch = "x86", target_arch = "aarch64"))]

use crate::entry;
use crate::linker::{self, Dlsym, Pointer};
use crate::route::Library;
use std::arch::naked_asm;
use std::ffi::{CStr, c_char};
use vpace_shim_runtime::contain;

#[unsafe(naked)]
#[unsafe(no_mangle)]
unsafe extern "C" fn dlsym(handle: Pointer, name: *const c_char) -> Pointer {
    #[cfg(target_arch = "x86_64")]
    naked_asm!(
        "push rdi",
        "push rsi",
        "sub rsp, 8",
        "call {}",
        "add rsp, 8",
        "pop rsi",
        "pop rdi",
        "jmp rax",
        sym answerer,
    );
    // Old programs keep the stack aligned to 4 bytes only.
    #[cfg(target_arch = "x86")]
    naked_asm!(
        "push ebp",
        "mov ebp, esp",
        "and esp, -16",
        "sub esp, 8",
        "push dword ptr [ebp + 12]",
        "push dword ptr [ebp + 8]",
        "call {}",
        "leave",
        "jmp eax",
        sym answerer,
    );
    #[cfg(target_arch = "aarch64")]
    naked_asm!(
        "stp x29, x30, [sp, #-32]!",
        "mov x29, sp",
        "stp x0, x1, [sp, #16]",
        "bl {}",
        "mov x16, x0",
        "ldp x0, x1, [sp, #16]",
        "ldp x29, x30, [sp], #32",
        "br x16",
        sym answerer,
    );
}

unsafe extern "C" fn answerer(handle: Pointer, name: *const c_char) -> Dlsym {
    // SAFETY: the name is the caller's own, and so a C string.
    let name = (!name.is_null()).then(|| unsafe { CStr::from_ptr(name) });
    match name.filter(|name| entry::is_hooked(name)) {
        Some(_) if handle != libc::RTLD_NEXT && handle != libc::RTLD_DEFAULT => in_library,
        // These two handles find the exported hook by themselves.
        Some(name) if !exists(name) => missing,
        _ => linker::next_dlsym(),
    }
}

fn exists(name: &CStr) -> bool {
    contain(|| linker::below(name)).flatten().is_some()
}

/// A program that probes for OpenGL must not find it in this library. This also sets `dlerror`.
unsafe extern "C" fn missing(_: Pointer, name: *const c_char) -> Pointer {
    // SAFETY: `answerer` has read the name.
    unsafe { linker::symbol(libc::RTLD_NEXT, CStr::from_ptr(name)) }
}

unsafe extern "C" fn in_library(handle: Pointer, name: *const c_char) -> Pointer {
    // SAFETY: the arguments are the caller's own.
    unsafe {
        let (found, wanted) = (linker::next_dlsym()(handle, name), CStr::from_ptr(name));
        if !linker::is_ours(found) {
            return entry::stand_in(wanted, found, || Library::behind(handle, wanted));
        }
        // The program's own handle stands for the global scope.
        if !exists(wanted) {
            return missing(handle, name);
        }
        linker::clear_error();
        found
    }
}
