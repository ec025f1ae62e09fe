//! `fork` without `exec`, as launchers, crash handlers and zygotes do it.

#![allow(unsafe_code)]

use anyhow::{Result, ensure};
use nix::sys::wait::{WaitStatus, waitpid};
use nix::unistd::{ForkResult, fork};

/// Runs `job` in a child, which then leaves through `exit`, and waits for it to succeed.
pub fn in_child(job: impl FnOnce() -> Result<()>) -> Result<()> {
    // SAFETY: the child has only this thread, and may hang on a lock that another held. Showing
    // that no layer's lock does that is the purpose.
    match unsafe { fork() }? {
        ForkResult::Child => {
            let result = job().inspect_err(|error| eprintln!("vpace-guest: {error:#}"));
            std::process::exit(result.is_err().into())
        }
        ForkResult::Parent { child } => {
            let status = waitpid(child, None)?;
            ensure!(
                status == WaitStatus::Exited(child, 0),
                "the forked child failed: {status:?}"
            );
            Ok(())
        }
    }
}
