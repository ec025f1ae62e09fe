//! The game's side of Reflex and Anti-Lag.

#![allow(unsafe_code)]

use super::gpu::Device;
use anyhow::{Context, Result, ensure};
use ash::vk::{self, LatencyMarkerNV as Marker};
use ash::{khr, nv};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use vpace_test_layers::extensions::{AntiLagData, AntiLagStage, AntiLagUpdate};
use vpace_uapi::os;

/// No sleep may take longer.
const PATIENCE_NS: u64 = 5_000_000_000;

/// Can be called from any thread.
#[derive(Clone)]
pub struct AntiLag {
    device: Arc<Device>,
    update: AntiLagUpdate,
    max_fps: u32,
}

impl AntiLag {
    pub fn new(device: &Arc<Device>, max_fps: u32) -> Result<Self> {
        let (instance, name) = (&device.instance.raw, c"vkAntiLagUpdateAMD");
        // SAFETY: the function is cast to the signature that Vulkan gives it.
        let update = unsafe {
            let update = instance.get_device_proc_addr(device.raw.handle(), name.as_ptr());
            std::mem::transmute::<vk::PFN_vkVoidFunction, Option<AntiLagUpdate>>(update)
        };
        Ok(Self {
            device: device.clone(),
            update: update.context("no vkAntiLagUpdateAMD")?,
            max_fps,
        })
    }

    /// With no stage, it is the one before input, as vkd3d-proton calls it.
    pub fn update(&self, stage: Option<AntiLagStage>) {
        let data = AntiLagData::on(self.max_fps, stage.as_ref());
        // SAFETY: the device is live, and has the extension.
        unsafe { (self.update)(self.device.raw.handle(), &data) };
    }
}

pub struct Reflex {
    device: Arc<Device>,
    calls: nv::low_latency2::Device,
    timelines: khr::timeline_semaphore::Device,
    semaphore: vk::Semaphore,
    sleeps: AtomicU64,
}

impl Reflex {
    pub fn new(device: &Arc<Device>) -> Result<Self> {
        let mut timeline =
            vk::SemaphoreTypeCreateInfo::default().semaphore_type(vk::SemaphoreType::TIMELINE);
        let info = vk::SemaphoreCreateInfo::default().push_next(&mut timeline);
        Ok(Self {
            device: device.clone(),
            calls: nv::low_latency2::Device::new(&device.instance.raw, &device.raw),
            timelines: khr::timeline_semaphore::Device::new(&device.instance.raw, &device.raw),
            // SAFETY: the device is live, and has timeline semaphores.
            semaphore: unsafe { device.raw.create_semaphore(&info, None) }?,
            sleeps: AtomicU64::new(0),
        })
    }

    /// Each of these takes a live swapchain of the device.
    pub fn turn_on(&self, swapchain: vk::SwapchainKHR, max_fps: u32) -> Result<()> {
        let mode = (vk::LatencySleepModeInfoNV::default().low_latency_mode(true))
            .minimum_interval_us(1_000_000u32.checked_div(max_fps).unwrap_or(0));
        // SAFETY: the swapchain is live.
        Ok(unsafe { self.calls.set_latency_sleep_mode(swapchain, Some(&mode)) }?)
    }

    /// Asks for a sleep, with a value that is `step` above the last.
    pub fn sleep(&self, swapchain: vk::SwapchainKHR, step: u64) -> Result<()> {
        let value = self.sleeps.fetch_add(step, Relaxed) + step;
        let info =
            (vk::LatencySleepInfoNV::default().signal_semaphore(self.semaphore)).value(value);
        // SAFETY: the swapchain and the semaphore are live.
        Ok(unsafe { self.calls.latency_sleep(swapchain, &info) }?)
    }

    pub fn wait_for_sleeps(&self) -> Result<()> {
        let (semaphores, values) = ([self.semaphore], [self.sleeps.load(Relaxed)]);
        let info = (vk::SemaphoreWaitInfo::default().semaphores(&semaphores)).values(&values);
        // SAFETY: the semaphore is live.
        unsafe { self.timelines.wait_semaphores(&info, PATIENCE_NS) }.context("a sleep never ended")
    }

    pub fn mark(&self, swapchain: vk::SwapchainKHR, id: u64, markers: &[Marker]) {
        for &marker in markers {
            let info = (vk::SetLatencyMarkerInfoNV::default().present_id(id)).marker(marker);
            // SAFETY: the swapchain is live.
            unsafe { self.calls.set_latency_marker(swapchain, &info) };
        }
    }

    /// The number of reports. The newest must tell of a frame that went in order, and lately.
    pub fn check_timings(&self, swapchain: vk::SwapchainKHR) -> Result<u32> {
        let (mut counted, mut newest) =
            (vk::GetLatencyMarkerInfoNV::default(), [Default::default()]);
        // SAFETY: the swapchain is live, and the array has room for its count.
        unsafe {
            self.calls.get_latency_timings(swapchain, &mut counted);
            let mut info = vk::GetLatencyMarkerInfoNV::default().timings(&mut newest);
            self.calls.get_latency_timings(swapchain, &mut info);
        }
        let (report, now_us) = (newest[0], os::now().as_ns() / 1000);
        let times = [
            now_us.saturating_sub(PATIENCE_NS / 1000),
            report.input_sample_time_us,
            report.sim_end_time_us,
            report.driver_start_time_us,
            report.gpu_render_start_time_us,
            report.gpu_render_end_time_us,
            now_us,
        ];
        let presents = [
            report.present_start_time_us,
            report.driver_end_time_us,
            report.present_end_time_us,
        ];
        let in_order = times.is_sorted() && presents.is_sorted();
        ensure!(
            counted.timing_count == 0 || in_order,
            "a report has the times {times:?} {presents:?}"
        );
        Ok(counted.timing_count)
    }

    /// One of the things that a careless game does before a frame, by the frame's number.
    pub fn misbehave(&self, swapchain: vk::SwapchainKHR, id: u64, frame: u64) -> Result<()> {
        let backwards = [
            Marker::PRESENT_END,
            Marker::PRESENT_START,
            Marker::INPUT_SAMPLE,
        ];
        match frame % 8 {
            0 => {}
            1 => (0..12).try_for_each(|_| self.sleep(swapchain, 1))?,
            2 => [1, 0, 0]
                .into_iter()
                .try_for_each(|step| self.sleep(swapchain, step))?,
            3 => {
                [u64::MAX, id + 9, 0, id - 1]
                    .into_iter()
                    .for_each(|id| self.mark(swapchain, id, &backwards));
                self.sleep(swapchain, 1)?;
            }
            4 => std::thread::scope(|scope| {
                let sleep = || {
                    self.mark(swapchain, id, &backwards);
                    self.sleep(swapchain, 1)
                };
                let threads = [(); 3].map(|()| scope.spawn(sleep));
                threads
                    .into_iter()
                    .try_for_each(|it| it.join().expect("no thread panics"))
            })?,
            // Its semaphore goes before the sleep ends.
            5 => Self::new(&self.device)?.sleep(swapchain, 1)?,
            _ => self.sleep(swapchain, 1)?,
        }
        Ok(())
    }
}

impl Drop for Reflex {
    fn drop(&mut self) {
        // SAFETY: nobody waits on it any more.
        unsafe { self.device.raw.destroy_semaphore(self.semaphore, None) };
    }
}
