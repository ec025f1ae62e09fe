//! Lets a game end one of its threads at any moment of a call into a shim.
//!
//! Wine does that with a signal whose handler calls `pthread_exit`, and others use `pthread_cancel`.
//! glibc then unwinds the thread by force, which aborts the process in a Rust frame, and could leave
//! a lock held. So a hook is [`shielded`] from both, except where it sleeps or calls the driver. If
//! the thread is ended while it is so [`exposed`], the unwinding is stopped there. The hook returns
//! as it does from a call that failed, and the unwinding goes on in the game's frames.

#![allow(unsafe_code)]

mod unwinding;

use libc::{c_int, sigset_t};
use std::cell::Cell;
use std::mem::MaybeUninit;
use std::ptr::null_mut;
use unwinding::Ending;

/// Every signal but the faults: to block one that the game or its sandbox handles would make it fatal.
pub(crate) static FROM_OUTSIDE: sigset_t = {
    use libc::{SIGBUS, SIGFPE, SIGILL, SIGSEGV, SIGSYS, SIGTRAP};
    let faults = [SIGBUS, SIGFPE, SIGILL, SIGSEGV, SIGSYS, SIGTRAP];
    let mut words = [usize::MAX; size_of::<sigset_t>() / size_of::<usize>()];
    let mut at = 0;
    while at < faults.len() {
        words[0] &= !(1 << (faults[at] - 1));
        at += 1;
    }
    // SAFETY: on Linux the set is words of bits, with signal 1 in the lowest.
    unsafe { std::mem::transmute(words) }
};

/// The game's thread, as it is outside the shield.
struct Caller {
    mask: MaybeUninit<sigset_t>,
    cancel_state: c_int,
    ending: Option<Ending>,
}

thread_local!(static SHIELDED: Cell<*mut Caller> = const { Cell::new(null_mut()) });

/// Runs a hook. It must be all that an `extern` function does: that function is outside the shield,
/// where unwinding is safe only in a frame that has nothing to drop and catches nothing.
#[inline(always)]
pub fn shielded<T: Copy>(hook: impl Fn() -> T + Copy) -> T {
    /// Out of line and unable to unwind, so that its landing pads stay its own.
    #[inline(never)]
    extern "C" fn run<T>(caller: *mut Caller, hook: &impl Fn() -> T) -> T {
        let outer = SHIELDED.replace(caller);
        let result = hook();
        SHIELDED.set(outer);
        result
    }
    let mut caller = Caller {
        mask: MaybeUninit::uninit(),
        cancel_state: 0,
        ending: None,
    };
    let caller = &raw mut caller;
    // SAFETY: the pointer is to this frame's own value, and every frame of the hook's has ended.
    unsafe {
        raise(caller);
        let result = run(caller, &hook);
        lower(caller);
        if let Some(ending) = (*caller).ending {
            unwinding::resume(ending);
        }
        result
    }
}

/// Makes a call that may block, with the thread as the game had it. `None` once the thread is being
/// ended. `call` must hold nothing that needs dropping. On a thread of vpace's own it is just called.
#[inline(always)]
pub fn exposed<T: Copy, F: Fn() -> T + Copy>(call: F) -> Option<T> {
    struct Exposure<T, F> {
        caller: *mut Caller,
        call: F,
        result: MaybeUninit<T>,
    }
    /// It may unwind, so that it gets no landing pad to stop that.
    unsafe extern "C-unwind" fn run<T: Copy, F: Fn() -> T + Copy>(this: *mut Exposure<T, F>) {
        // SAFETY: both pointers are to frames above this one.
        unsafe {
            lower((*this).caller);
            (*this).result = MaybeUninit::new(((*this).call)());
            raise((*this).caller);
        }
    }
    let caller = SHIELDED.get();
    // SAFETY: a caller lives in the frame of the `shielded` that this runs in, and `run` leaves a
    // result unless it is unwound.
    unsafe {
        if caller.as_ref().is_some_and(|it| it.ending.is_some()) {
            return None;
        }
        if caller.is_null() {
            return Some(call());
        }
        let result = MaybeUninit::uninit();
        let mut exposure = Exposure {
            caller,
            call,
            result,
        };
        // A signal handler may jump away for good.
        SHIELDED.set(null_mut());
        (*caller).ending = unwinding::stop_in(run, &raw mut exposure);
        if (*caller).ending.is_some() {
            raise(caller);
        }
        SHIELDED.set(caller);
        (*caller)
            .ending
            .is_none()
            .then(|| exposure.result.assume_init())
    }
}

/// For a long wait that is taken in slices. False once the thread is being ended.
pub fn carries_on() -> bool {
    // SAFETY: it has no conditions.
    exposed(|| unsafe { cancellation::pthread_testcancel() }).is_some()
}

/// Such a thread may hold the locks of the driver or of libwayland, so it calls neither again.
pub fn is_ending() -> bool {
    // SAFETY: a caller lives in the frame of the `shielded` that this runs in.
    unsafe { SHIELDED.get().as_ref() }.is_some_and(|caller| caller.ending.is_some())
}

#[inline(always)]
unsafe fn raise(caller: *mut Caller) {
    // SAFETY: the caller is live, and has room for both.
    unsafe {
        cancellation::pthread_setcancelstate(cancellation::OFF, &raw mut (*caller).cancel_state);
        let mask = (&raw mut (*caller).mask).cast();
        set_mask(libc::SIG_BLOCK, &raw const FROM_OUTSIDE, mask);
    }
}

#[inline(always)]
unsafe fn lower(caller: *mut Caller) {
    // SAFETY: `raise` has filled both in.
    unsafe {
        let mask = (&raw const (*caller).mask).cast();
        set_mask(libc::SIG_SETMASK, mask, null_mut());
        cancellation::pthread_setcancelstate((*caller).cancel_state, null_mut());
    }
}

/// Not by `pthread_sigmask`, which lets glibc's signal for cancelling through. One that is on its way
/// ends a thread of the asynchronous type even after cancelling has been switched off.
#[inline(always)]
unsafe fn set_mask(how: c_int, mask: *const sigset_t, before: *mut sigset_t) {
    const KERNELS_SET: usize = 8;
    // SAFETY: the caller gives live sets, which are at least as large as the kernel's.
    unsafe { libc::syscall(libc::SYS_rt_sigprocmask, how, mask, before, KERNELS_SET) };
}

mod cancellation {
    use libc::c_int;

    pub const OFF: c_int = 1;

    #[cfg(not(target_os = "android"))]
    unsafe extern "C" {
        pub fn pthread_setcancelstate(state: c_int, before: *mut c_int) -> c_int;
        pub fn pthread_testcancel();
    }

    // Android cannot cancel a thread.
    #[cfg(target_os = "android")]
    pub unsafe fn pthread_setcancelstate(_: c_int, _: *mut c_int) {}
    #[cfg(target_os = "android")]
    pub unsafe fn pthread_testcancel() {}
}

#[cfg(test)]
mod tests {
    use super::*;
    use nix::sys::signal::{SigSet, Signal};

    fn blocks(signal: Signal) -> bool {
        SigSet::thread_get_mask().unwrap().contains(signal)
    }

    #[test]
    fn signals_wait_only_while_a_shim_runs_its_own_code() {
        SigSet::from(Signal::SIGUSR2).thread_block().unwrap();
        let blocked = || [Signal::SIGQUIT, Signal::SIGUSR2, Signal::SIGSEGV].map(blocks);
        let (games, ours) = ([false, true, false], [true, true, false]);
        let seen = shielded(|| [Some(blocked()), exposed(blocked), Some(blocked())]);
        assert_eq!(seen, [ours, games, ours].map(Some));
        assert_eq!(blocked(), games);
    }
}
