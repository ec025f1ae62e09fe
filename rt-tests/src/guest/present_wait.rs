//! Waiting for a present, on any thread.

#![allow(unsafe_code)]

use super::counter::Counter;
use super::gpu::{Device, PresentWait};
use super::record::Frame;
use anyhow::{Result, bail};
use ash::{prelude::VkResult, vk};
use std::sync::Arc;
use vpace_test_layers::extensions::{PresentWait2Info, WAIT_2_INFO_TYPE};
use vpace_uapi::os;

/// A swapchain's waits. It may be retired or destroyed only after [`Self::drain`].
#[derive(Default)]
pub struct Waits {
    begun: u64,
    ended: Arc<Counter>,
}

impl Waits {
    pub fn begin(&mut self, device: &Arc<Device>, swapchain: vk::SwapchainKHR, id: u64) -> Awaited {
        self.begun += 1;
        Awaited {
            device: device.clone(),
            swapchain,
            id,
            timeline: None,
            ended: self.ended.clone(),
        }
    }

    pub fn drain(&self) {
        self.ended.wait_for(self.begun);
    }
}

/// A present to wait for.
pub struct Awaited {
    device: Arc<Device>,
    swapchain: vk::SwapchainKHR,
    id: u64,
    /// To wait for on this instead, as the GPU signals it.
    timeline: Option<vk::Semaphore>,
    ended: Arc<Counter>,
}

impl Awaited {
    pub fn on_gpu(mut self, timeline: vk::Semaphore) -> Self {
        self.timeline = Some(timeline);
        self
    }

    /// Records the wait in `frame`, and gives a loss that it met. Fails on any other error.
    pub fn wait(self, timeout: u64, frame: &mut Frame) -> Result<VkResult<()>> {
        let info = PresentWait2Info {
            s_type: WAIT_2_INFO_TYPE,
            p_next: std::ptr::null(),
            present_id: self.id,
            timeout,
        };
        let (device, swapchain) = (&self.device, self.swapchain);
        // SAFETY: the swapchain stays live and is not retired until `self` is dropped.
        let result = unsafe {
            match &device.present_wait {
                _ if self.timeline.is_some() => {
                    let info = vk::SemaphoreWaitInfo::default()
                        .semaphores(self.timeline.as_slice())
                        .values(std::slice::from_ref(&self.id));
                    device.raw.wait_semaphores(&info, timeout)
                }
                Some(PresentWait::First(call)) => {
                    call.wait_for_present(swapchain, self.id, timeout)
                }
                Some(PresentWait::Second(call)) => {
                    call(device.raw.handle(), swapchain, &info).result()
                }
                None => bail!("the device has no present wait"),
            }
        };
        frame.waited_ns = Some(os::now().as_ns());
        match result {
            Ok(()) => {}
            Err(vk::Result::TIMEOUT) if timeout != u64::MAX => frame.wait_timed_out = true,
            Err(vk::Result::SUBOPTIMAL_KHR) => frame.suboptimal += 1,
            Err(
                vk::Result::ERROR_OUT_OF_DATE_KHR
                | vk::Result::ERROR_SURFACE_LOST_KHR
                | vk::Result::ERROR_DEVICE_LOST,
            ) => return Ok(result),
            Err(other) => bail!("the present wait gave VkResult {}", other.as_raw()),
        }
        Ok(Ok(()))
    }
}

impl Drop for Awaited {
    fn drop(&mut self) {
        self.ended.add_one();
    }
}
