//! One thread's windows: acquiring, presenting, and recovering as a game does.

#![allow(unsafe_code)]

use super::gpu::{Device, PresentWait};
use super::options::{Call, Options, Remake};
use super::record::Frame;
use super::script::Plan;
use super::swapchain::{Surface, Swapchain};
use super::window::Window;
use anyhow::{Result, bail, ensure};
use ash::{prelude::VkResult, vk};
use std::{sync::Arc, time::Duration};
use vpace_test_layers::extensions::{self, PresentWait2Info, UnknownNode};
use vpace_uapi::{PresentMode, os};

/// Between tries of an acquire that hardly waits, so that polling does not take a core.
const POLL: Duration = Duration::from_micros(200);

pub struct Renderer<'a> {
    options: &'a Options,
    /// One for each window, and so dropped before them.
    swapchains: Vec<Swapchain>,
    windows: Vec<Window>,
    device: Arc<Device>,
    mode: vk::PresentModeKHR,
    /// The frame under way.
    pub frame: Frame,
}

impl<'a> Renderer<'a> {
    pub fn new(device: Arc<Device>, options: &'a Options, frame: Frame) -> Result<Self> {
        let mut renderer = Self {
            options,
            swapchains: Vec::new(),
            windows: Vec::new(),
            device,
            mode: vulkan_mode(options.mode),
            frame,
        };
        renderer.remake(Remake::Window)?;
        renderer.frame.swapchain = 0;
        Ok(renderer)
    }

    fn remake(&mut self, how: Remake) -> Result<()> {
        let options = self.options;
        let mut last = std::mem::take(&mut self.swapchains);
        let mut surfaces = Vec::from_iter(last.iter().map(|old| old.surface.clone()));
        if how >= Remake::Fresh {
            last.clear();
        }
        if how >= Remake::Surface {
            surfaces.clear();
            if how == Remake::Window {
                let open = |_| Window::open(options.platform(), options.size);
                self.windows = (0..options.windows).map(open).collect::<Result<_>>()?;
            }
            for window in &self.windows {
                // SAFETY: windows are dropped after their swapchains, here and in `Self`.
                surfaces.push(Arc::new(unsafe {
                    Surface::new(window, &self.device.instance)
                }?));
            }
        }
        for (at, surface) in surfaces.into_iter().enumerate() {
            let old = last.get(at).map(|old| old.raw).unwrap_or_default();
            (self.swapchains).push(Swapchain::new(
                &self.device,
                surface,
                self.mode,
                old,
                options,
            )?);
        }
        self.frame.swapchain += 1;
        Ok(())
    }

    /// Makes the changes that a frame's plan asks for.
    pub fn prepare(&mut self, plan: &Plan) -> Result<()> {
        self.windows.iter_mut().try_for_each(Window::poll)?;
        let mode = vulkan_mode(plan.mode);
        let stuck = mode != self.mode && !self.swapchains[0].modes.contains(&mode);
        self.mode = mode;
        (plan.remake.or(stuck.then_some(Remake::Old))).map_or(Ok(()), |how| self.remake(how))
    }

    /// Counts a result, and recovers from it. Gives whether the call succeeded.
    fn settle(&mut self, call: &str, result: VkResult<bool>) -> Result<bool> {
        match result {
            Ok(suboptimal) => self.frame.suboptimal += u32::from(suboptimal),
            Err(vk::Result::ERROR_OUT_OF_DATE_KHR) => {
                self.frame.out_of_date += 1;
                self.remake(Remake::Old)?;
            }
            Err(vk::Result::ERROR_SURFACE_LOST_KHR) => {
                self.frame.surface_lost += 1;
                self.remake(Remake::Surface)?;
            }
            Err(vk::Result::ERROR_DEVICE_LOST) => {
                self.frame.device_lost += 1;
                self.swapchains.clear();
                self.device = Device::new(self.device.instance.clone(), self.options)?;
                self.remake(Remake::Surface)?;
            }
            Err(other) => bail!("{call} gave VkResult {}", other.as_raw()),
        }
        Ok(result.is_ok())
    }

    /// Acquires until every swapchain holds as many images as the options say.
    pub fn acquire(&mut self) -> Result<()> {
        let options = self.options;
        let turn = self.frame.frame.checked_rem(options.timeout.len() as u64);
        let timeout = turn.map_or(u64::MAX, |turn| options.timeout[turn as usize]);
        let wants_more = |swapchain: &&mut Swapchain| swapchain.images_held() < options.hold;
        while let Some(swapchain) = self.swapchains.iter_mut().find(wants_more) {
            if self.frame.asked_ns == 0 {
                self.frame.asked_ns = os::now().as_ns();
            }
            match (swapchain.acquire(timeout, options.acquire2), timeout) {
                (Err(vk::Result::NOT_READY), 0) => self.frame.not_ready += 1,
                (Err(vk::Result::TIMEOUT), 1..) if timeout != u64::MAX => self.frame.timeouts += 1,
                (result, _) => {
                    self.frame.acquired_ns = os::now().as_ns();
                    self.settle("the acquire", result)?;
                    continue;
                }
            }
            std::thread::sleep(POLL.saturating_sub(Duration::from_nanos(timeout)));
        }
        Ok(())
    }

    /// Draws and presents every window. Gives whether that succeeded.
    pub fn present(&mut self) -> Result<bool> {
        let number = self.frame.frame;
        let drawn = (self.swapchains.iter_mut()).map(|swapchain| swapchain.draw(number));
        let (indices, semaphores): (Vec<_>, Vec<_>) = drawn.collect::<VkResult<_>>()?;
        (self.swapchains.iter_mut()).for_each(|swapchain| swapchain.presents += 1);
        let handles = Vec::from_iter(self.swapchains.iter().map(|swapchain| swapchain.raw));
        let (count, id) = (handles.len(), self.swapchains[0].presents);
        let mut results = vec![vk::Result::ERROR_UNKNOWN; count];
        let mut info = vk::PresentInfoKHR::default()
            .wait_semaphores(&semaphores)
            .swapchains(&handles)
            .image_indices(&indices)
            .results(&mut results);

        let modes = vec![self.mode; count];
        let mut named = vk::SwapchainPresentModeInfoEXT::default().present_modes(&modes);
        if self.device.names_modes {
            info = info.push_next(&mut named);
        }
        let ids = vec![id; count];
        let mut numbered = vk::PresentIdKHR::default().present_ids(&ids);
        if let Some(wait) = &self.device.present_wait {
            if let PresentWait::Second(_) = wait {
                numbered.s_type = extensions::PRESENT_ID_2_TYPE;
            }
            info = info.push_next(&mut numbered);
        }
        let times = vec![vk::PresentTimeGOOGLE::default().present_id(timing_id(id)); count];
        let mut timed = vk::PresentTimesInfoGOOGLE::default().times(&times);
        if self.device.display_timing.is_some() {
            info = info.push_next(&mut timed);
        }
        let mut unknown = UnknownNode::default();
        if self.options.unknown_node.contains(&Call::Present) {
            info = info.push_next(&mut unknown);
        }

        self.frame.images = self.swapchains[0].images.len() as u32;
        let queue = self.device.queue.lock().unwrap();
        self.frame.submitted_ns = os::now().as_ns();
        // SAFETY: the queue is locked, the images are ours, and all that `info` names is alive.
        let result = unsafe { self.device.swapchains.queue_present(*queue, &info) };
        self.frame.presented_ns = os::now().as_ns();
        drop(queue);
        ensure!(
            std::hint::black_box(&modes)
                .iter()
                .all(|&mode| mode == self.mode),
            "the present wrote to the game's own structures"
        );
        ensure!(
            result.is_err() || results.iter().all(|result| result.as_raw() >= 0),
            "the present succeeded, but not for each swapchain"
        );
        let succeeded = self.settle("the present", result)?;
        if succeeded {
            self.read_timings()?;
        }
        Ok(succeeded)
    }

    fn read_timings(&mut self) -> Result<()> {
        let (Some(extension), swapchain) = (&self.device.display_timing, &self.swapchains[0])
        else {
            return Ok(());
        };
        // SAFETY: the swapchain is live, and only this thread uses it.
        for timing in unsafe { extension.get_past_presentation_timing(swapchain.raw) }? {
            let (id, ours) = (
                timing.present_id,
                timing_id(1)..=timing_id(swapchain.presents),
            );
            ensure!(
                ours.contains(&id),
                "got the timing of present {id}, which is not the game's"
            );
            self.frame.timings += 1;
        }
        Ok(())
    }

    pub fn wait_until_drawn(&self) -> Result<()> {
        Ok((self.swapchains.iter()).try_for_each(Swapchain::wait_until_drawn)?)
    }

    pub fn wait_for_present(&mut self) -> Result<()> {
        let swapchain = &self.swapchains[0];
        let id = swapchain.presents.saturating_sub(self.options.wait_lag);
        let (Some(wait), 1..) = (&self.device.present_wait, id) else {
            return Ok(());
        };
        let timeout = self.options.wait_timeout.unwrap_or(u64::MAX);
        let info = PresentWait2Info {
            s_type: extensions::WAIT_2_INFO_TYPE,
            p_next: std::ptr::null(),
            present_id: id,
            timeout,
        };
        // SAFETY: the swapchain is live and not retired, and only this thread uses it.
        let result = unsafe {
            match wait {
                PresentWait::First(first) => first.wait_for_present(swapchain.raw, id, timeout),
                PresentWait::Second(second) => {
                    second(self.device.raw.handle(), swapchain.raw, &info).result()
                }
            }
        };
        self.frame.waited_ns = Some(os::now().as_ns());
        match result {
            Err(vk::Result::TIMEOUT) if timeout != u64::MAX => self.frame.wait_timed_out = true,
            Err(vk::Result::SUBOPTIMAL_KHR) => self.frame.suboptimal += 1,
            result => _ = self.settle("the present wait", result.map(|()| false))?,
        }
        Ok(())
    }

    /// Ends the frame under way, and gives its record.
    pub fn finish(&mut self) -> Frame {
        let next = Frame {
            round: self.frame.round,
            thread: self.frame.thread,
            frame: self.frame.frame + 1,
            swapchain: self.frame.swapchain,
            ..Frame::default()
        };
        std::mem::replace(&mut self.frame, next)
    }
}

/// Far from the ids that a layer would count up by itself.
fn timing_id(present: u64) -> u32 {
    (present + 1_000_000) as u32
}

fn vulkan_mode(mode: PresentMode) -> vk::PresentModeKHR {
    match mode {
        PresentMode::Fifo => vk::PresentModeKHR::FIFO,
        PresentMode::Relaxed => vk::PresentModeKHR::FIFO_RELAXED,
        PresentMode::Mailbox => vk::PresentModeKHR::MAILBOX,
        PresentMode::Immediate => vk::PresentModeKHR::IMMEDIATE,
    }
}
