//! Stops glibc's forced unwinding of a thread, and takes it up again, as `catch (...)` and `throw`
//! do in C++. Rust has no words for either.

use std::ffi::c_void;
use std::ptr::NonNull;

/// The unwinder's exception object, which glibc keeps with the thread.
pub type Ending = NonNull<c_void>;

unsafe extern "C" {
    fn _Unwind_Resume(ending: Ending) -> !;
}

/// # Safety
/// `ending` is this thread's, and no Rust frame above has anything to drop.
#[inline(always)]
pub unsafe fn resume(ending: Ending) -> ! {
    // SAFETY: the caller's promise.
    unsafe { _Unwind_Resume(ending) }
}

/// Calls `work`, and gives the ending that has cut it short.
///
/// # Safety
/// `work` can be called with `argument`, and has nothing to drop.
#[inline(always)]
pub unsafe fn stop_in<T>(
    work: unsafe extern "C-unwind" fn(*mut T),
    argument: *mut T,
) -> Option<Ending> {
    // SAFETY: the caller's promise.
    unsafe { frame::call(argument.cast(), work as *const c_void) }
}

#[cfg(any(target_arch = "x86_64", target_arch = "x86", target_arch = "aarch64"))]
mod frame {
    use super::Ending;
    use std::ffi::{c_int, c_void};

    unsafe extern "C" {
        fn _Unwind_GetLanguageSpecificData(context: *mut c_void) -> usize;
        fn _Unwind_SetGR(context: *mut c_void, register: c_int, value: usize);
        fn _Unwind_SetIP(context: *mut c_void, address: usize);
    }

    /// Lands a forced unwinding in [`call`], with the ending as its result.
    unsafe extern "C" fn personality(
        _version: c_int,
        actions: c_int,
        _class: u64,
        ending: usize,
        context: *mut c_void,
    ) -> c_int {
        const FORCED: c_int = 8;
        const INSTALL_CONTEXT: c_int = 7;
        const CONTINUE_UNWIND: c_int = 8;
        if actions & FORCED == 0 {
            return CONTINUE_UNWIND;
        }
        // SAFETY: the context is the unwinder's. On these processors register 0 holds a result.
        unsafe {
            _Unwind_SetGR(context, 0, ending);
            _Unwind_SetIP(context, _Unwind_GetLanguageSpecificData(context));
        }
        INSTALL_CONTEXT
    }

    /// The frame's "language-specific data" is the label at which an unwinding lands.
    macro_rules! landing_frame {
        ($($instruction:literal),*) => {
            std::arch::naked_asm!(
                ".cfi_startproc",
                // 0x1b is an offset of 32 bits from the place that holds it.
                ".cfi_personality 0x1b, {personality}",
                ".cfi_lsda 0x1b, .Lvpace_landing",
                $($instruction,)*
                ".cfi_endproc",
                personality = sym personality,
            )
        };
    }

    #[unsafe(naked)]
    #[allow(named_asm_labels)]
    pub unsafe extern "C" fn call(argument: *mut c_void, work: *const c_void) -> Option<Ending> {
        #[cfg(target_arch = "x86_64")]
        landing_frame!(
            "sub rsp, 8",
            ".cfi_adjust_cfa_offset 8",
            "call rsi",
            "xor eax, eax",
            ".Lvpace_landing:",
            "add rsp, 8",
            ".cfi_adjust_cfa_offset -8",
            "ret"
        );
        #[cfg(target_arch = "x86")]
        landing_frame!(
            "sub esp, 8",
            "push dword ptr [esp + 12]",
            ".cfi_adjust_cfa_offset 12",
            "call dword ptr [esp + 20]",
            "xor eax, eax",
            ".Lvpace_landing:",
            "add esp, 12",
            ".cfi_adjust_cfa_offset -12",
            "ret"
        );
        #[cfg(target_arch = "aarch64")]
        landing_frame!(
            "stp x29, x30, [sp, #-16]!",
            ".cfi_def_cfa_offset 16",
            ".cfi_offset x29, -16",
            ".cfi_offset x30, -8",
            "mov x29, sp",
            "blr x1",
            "mov x0, xzr",
            ".Lvpace_landing:",
            "ldp x29, x30, [sp], #16",
            "ret"
        );
    }
}

/// No game for another processor is known to end its threads so.
#[cfg(not(any(target_arch = "x86_64", target_arch = "x86", target_arch = "aarch64")))]
mod frame {
    use std::ffi::c_void;

    pub unsafe fn call(argument: *mut c_void, work: *const c_void) -> Option<super::Ending> {
        type Work = unsafe extern "C-unwind" fn(*mut c_void);
        // SAFETY: the caller's promise.
        unsafe { std::mem::transmute::<*const c_void, Work>(work)(argument) };
        None
    }
}
