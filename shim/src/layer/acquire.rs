//! The gate's shell: holds a game's acquire until its release.

#![allow(unsafe_code)]

use super::coast::Passed;
use super::device::{self, Device};
use super::loader::{dispatch_key, guard};
use super::present::inside_present;
use super::swapchain::{self, Swapchain};
use ash::vk;
use std::sync::atomic::Ordering::Relaxed;
use vpace_uapi::Instant;
use vpace_uapi::os::now;

pub unsafe extern "system" fn acquire(
    device: vk::Device,
    swapchain: vk::SwapchainKHR,
    timeout_ns: u64,
    semaphore: vk::Semaphore,
    fence: vk::Fence,
    image: *mut u32,
) -> vk::Result {
    // SAFETY: the arguments are the game's own, passed on with no more than its timeout.
    guard(|| unsafe {
        gated(device, swapchain, timeout_ns, image, |owner, timeout_ns| {
            Some(owner.below.acquire?(
                device, swapchain, timeout_ns, semaphore, fence, image,
            ))
        })
    })
}

pub unsafe extern "system" fn acquire2(
    device: vk::Device,
    info: *const vk::AcquireNextImageInfoKHR,
    image: *mut u32,
) -> vk::Result {
    // SAFETY: the arguments are the game's own, passed on with no more than its timeout.
    guard(|| unsafe {
        gated(
            device,
            (*info).swapchain,
            (*info).timeout,
            image,
            |owner, timeout_ns| {
                Some(owner.below.acquire2?(
                    device,
                    &(*info).timeout(timeout_ns),
                    image,
                ))
            },
        )
    })
}

/// # Safety
/// `device` is live, and `image` is readable once `call_down` has succeeded.
unsafe fn gated(
    device: vk::Device,
    swapchain: vk::SwapchainKHR,
    timeout_ns: u64,
    image: *mut u32,
    call_down: impl FnOnce(&Device, u64) -> Option<vk::Result>,
) -> Option<vk::Result> {
    // SAFETY: the caller's promise.
    let Some(swapchain) = swapchain::find(unsafe { dispatch_key(device) }, swapchain) else {
        // SAFETY: as above.
        return call_down(&*unsafe { device::find(device) }?, timeout_ns);
    };
    if inside_present() {
        // A frame generator's extra image, which belongs to a frame that has had its slot.
        return call_down(&swapchain.device, timeout_ns);
    }
    let left_ns = match hold(&swapchain, timeout_ns) {
        Ok(left_ns) => left_ns,
        Err(expired) => return Some(expired),
    };
    let result = call_down(&swapchain.device, left_ns)?;
    if matches!(result, vk::Result::SUCCESS | vk::Result::SUBOPTIMAL_KHR) {
        // SAFETY: the caller's promise.
        let image = unsafe { *image };
        swapchain.note(Passed::Granted { at: now(), image });
    }
    Some(result)
}

/// Waits for the release, and gives the timeout to pass on, or the result of its running out.
fn hold(swapchain: &Swapchain, timeout_ns: u64) -> Result<u64, vk::Result> {
    if swapchain.uncapped.load(Relaxed) {
        return Ok(timeout_ns);
    }
    let timeout = Timeout::new(now(), timeout_ns);
    let mut time = timeout.start;
    swapchain.with(|state| state.collect(time));
    while let Some(Some(release)) =
        swapchain.with(|state| state.pacer.admit(time, state.page.read()))
    {
        if time >= timeout.deadline() {
            return Err(timeout.expired());
        }
        swapchain.wait_within(release, timeout.deadline());
        time = now();
    }
    Ok(timeout.left_ns(time))
}

/// A Vulkan timeout, running.
#[derive(Clone, Copy)]
pub struct Timeout {
    start: Instant,
    ns: u64,
}

impl Timeout {
    pub fn new(start: Instant, ns: u64) -> Self {
        Self { start, ns }
    }

    pub fn deadline(self) -> Instant {
        Instant::from_ns(self.start.as_ns().saturating_add(self.ns))
    }

    /// "None" and "for ever" stay what they are, and nothing else becomes either: the driver
    /// would answer those with a result that the game's own timeout does not allow.
    pub fn left_ns(self, now: Instant) -> u64 {
        match self.ns {
            0 | u64::MAX => self.ns,
            ns => ns
                .saturating_sub(now.as_ns().saturating_sub(self.start.as_ns()))
                .max(1),
        }
    }

    fn expired(self) -> vk::Result {
        if self.ns == 0 {
            vk::Result::NOT_READY
        } else {
            vk::Result::TIMEOUT
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn time_held_comes_off_a_timeout_without_changing_its_kind() {
        let left = |ns| Timeout::new(Instant::from_ns(1_000), ns).left_ns(Instant::from_ns(1_400));
        assert_eq!(
            [0, 60, 400, 1_000, u64::MAX].map(left),
            [0, 1, 1, 600, u64::MAX]
        );
        assert_eq!(
            Timeout::new(Instant::from_ns(9), u64::MAX - 1).deadline(),
            Instant::NEVER
        );
    }
}
