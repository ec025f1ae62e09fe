//! One thread's windows: acquiring, presenting, and recovering as a game does.

#![allow(unsafe_code)]

use super::fork;
use super::gpu::{Device, PresentWait};
use super::kinds::{Call, Latency, Remake, Shape};
use super::latency::{AntiLag, Reflex};
use super::load::Load;
use super::options::Options;
use super::present_wait::Awaited;
use super::record::Frame;
use super::script::Plan;
use super::swapchain::{Surface, Swapchain};
use super::translator_settings::Settings;
use super::window::Window;
use anyhow::{Result, bail, ensure};
use ash::prelude::VkResult;
use ash::vk::{self, LatencyMarkerNV as Marker};
use std::{sync::Arc, time::Duration};
use vpace_test_layers::extensions::{
    self, AntiLagStage, PresentTiming, PresentTimings, UnknownNode,
};
use vpace_uapi::{Instant, PresentMode, Span, os};

/// Each frame is cleared to this plus its number, for the panel's photodiode. It keeps the black,
/// white and dark grey of a window that is still empty from being a frame.
pub(crate) const FIRST_COLOUR: u32 = 0xc0_00_00;

/// Between tries of an acquire that hardly waits, so that polling does not take a core.
const POLL: Duration = Duration::from_micros(200);

pub struct Renderer<'a> {
    options: &'a Options,
    /// One for each window, and so dropped before them.
    swapchains: Vec<Swapchain>,
    windows: Vec<Window>,
    device: Arc<Device>,
    load: Option<Load>,
    reflex: Option<Reflex>,
    pub anti_lag: Option<AntiLag>,
    asked: PresentMode,
    tear_free: Option<bool>,
    /// What the swapchains were told.
    mode: vk::PresentModeKHR,
    /// The frame under way.
    pub frame: Frame,
}

impl<'a> Renderer<'a> {
    pub fn new(device: Arc<Device>, options: &'a Options, frame: Frame) -> Result<Self> {
        let settings = Settings::read(options.shape, options);
        let asked = settings.mode.unwrap_or(options.mode);
        let mut renderer = Self {
            options,
            swapchains: Vec::new(),
            windows: Vec::new(),
            load: (options
                .gpu
                .map(|ms| Load::new(device.clone(), Span::from_ms_f64(ms), options.gpu_fills)))
            .transpose()?,
            reflex: (options.latency == Some(Latency::Reflex))
                .then(|| Reflex::new(&device))
                .transpose()?,
            anti_lag: (options.latency == Some(Latency::AntiLag))
                .then(|| AntiLag::new(&device, options.latency_cap))
                .transpose()?,
            device,
            asked,
            tear_free: settings.tear_free,
            mode: vulkan_mode(asked),
            frame,
        };
        renderer.remake(Remake::Window)?;
        renderer.frame.swapchain = 0;
        Ok(renderer)
    }

    fn remake(&mut self, how: Remake) -> Result<()> {
        let options = self.options;
        let mut last = std::mem::take(&mut self.swapchains);
        last.iter().for_each(|old| old.waits.drain());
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
        self.mode = self.mode_on(&surfaces[0], self.asked)?;
        // DXVK lists only its modes for VSync off and on.
        let mut wanted = vec![self.mode];
        if options.shape == Shape::Dxvk {
            for asked in [PresentMode::Immediate, PresentMode::Fifo] {
                wanted.push(self.mode_on(&surfaces[0], asked)?);
            }
        }
        // vkd3d-proton starts in FIFO wherever it can leave that live.
        if options.shape == Shape::Vkd3d {
            let fifo = vk::PresentModeKHR::FIFO;
            let other = match self.mode == fifo {
                true => self.mode_on(&surfaces[0], PresentMode::Immediate)?,
                false => self.mode,
            };
            if (surfaces[0].compatible_modes(&self.device, fifo)?).contains(&other) {
                wanted = vec![fifo, other];
            }
        }
        for (at, surface) in surfaces.into_iter().enumerate() {
            let old = last.get(at).map(|old| old.raw).unwrap_or_default();
            (self.swapchains).push(Swapchain::new(
                &self.device,
                surface,
                &wanted,
                old,
                options,
            )?);
        }
        if let Some(reflex) = &self.reflex {
            reflex.turn_on(self.swapchains[0].raw, options.latency_cap)?;
        }
        self.frame.swapchain += 1;
        Ok(())
    }

    /// A translator takes the first of the modes that it likes, and else FIFO.
    fn mode_on(&self, surface: &Surface, asked: PresentMode) -> Result<vk::PresentModeKHR> {
        use vk::PresentModeKHR as Mode;
        let liked: &[_] = match (self.options.shape.engine(), asked, self.tear_free) {
            (None, ..) | (_, PresentMode::Relaxed, _) => return Ok(vulkan_mode(asked)),
            (_, PresentMode::Fifo, Some(false)) => &[Mode::FIFO_RELAXED],
            (_, PresentMode::Fifo, _) => &[],
            (_, PresentMode::Mailbox, _) | (.., Some(true)) => &[Mode::MAILBOX],
            (_, PresentMode::Immediate, _) => &[Mode::IMMEDIATE, Mode::MAILBOX],
        };
        for &mode in liked {
            if surface.offers(&self.device, mode)? {
                return Ok(mode);
            }
        }
        Ok(Mode::FIFO)
    }

    /// Makes the changes that a frame's plan asks for.
    pub fn prepare(&mut self, plan: &Plan) -> Result<()> {
        self.windows.iter_mut().try_for_each(Window::poll)?;
        let changed = std::mem::replace(&mut self.asked, plan.mode) != plan.mode;
        let first = &self.swapchains[0];
        if changed && !first.modes.is_empty() {
            self.mode = self.mode_on(&first.surface, self.asked)?;
        }
        let stuck = changed && !first.modes.contains(&self.mode);
        (plan.remake.or(stuck.then_some(Remake::Old))).map_or(Ok(()), |how| self.remake(how))
    }

    /// What a serial game with Reflex or Anti-Lag does before it reads input.
    pub fn sleep_before_input(&mut self) -> Result<()> {
        let (frame, bad) = (self.frame.frame, self.options.bad_markers);
        let (swapchain, id) = (self.swapchains[0].raw, self.present_id() + 1);
        match (&self.reflex, &self.anti_lag) {
            (Some(reflex), _) if bad => reflex.misbehave(swapchain, id, frame)?,
            (Some(reflex), _) => reflex.sleep(swapchain, 1)?,
            (_, Some(anti_lag)) if bad => {
                let anti_lag = anti_lag.clone();
                return std::thread::scope(|scope| {
                    for other in 0..frame % 4 {
                        let anti_lag = &anti_lag;
                        scope.spawn(move || {
                            anti_lag.update(Some(AntiLagStage::input(u64::MAX - other)))
                        });
                    }
                    self.remake_now_and_then()
                });
            }
            (_, Some(anti_lag)) => anti_lag.update(Some(AntiLagStage::input(frame))),
            (None, None) => {}
        }
        if bad {
            self.remake_now_and_then()?;
        }
        self.reflex
            .as_ref()
            .map_or(Ok(()), Reflex::wait_for_sleeps)?;
        self.mark(id, &[Marker::SIMULATION_START, Marker::INPUT_SAMPLE]);
        Ok(())
    }

    fn remake_now_and_then(&mut self) -> Result<()> {
        match self.frame.frame % 8 {
            6 => self.remake(Remake::Window),
            _ => Ok(()),
        }
    }

    fn mark(&self, id: u64, markers: &[Marker]) {
        let skipped = self.options.bad_markers && self.frame.frame.is_multiple_of(3);
        if let Some(reflex) = self.reflex.as_ref().filter(|_| !skipped) {
            reflex.mark(self.swapchains[0].raw, id, markers);
        }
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
        let [_, red, green, blue] = (FIRST_COLOUR + number as u32).to_be_bytes();
        let colour = match self.options.photodiode {
            true => [red, green, blue, u8::MAX].map(|byte| f32::from(byte) / 255.0),
            false => [0.1, (number as f32 / 40.0).sin().abs(), 0.4, 1.0],
        };
        let reflex_id = self.reflex.as_ref().map(|_| self.present_id() + 1);
        self.mark(
            self.present_id() + 1,
            &[Marker::SIMULATION_END, Marker::RENDERSUBMIT_START],
        );
        self.load.as_ref().map_or(Ok(()), Load::submit)?;
        let drawn = (self.swapchains.iter_mut()).map(|swapchain| swapchain.draw(colour, reflex_id));
        let (indices, semaphores): (Vec<_>, Vec<_>) = drawn.collect::<VkResult<_>>()?;
        (self.swapchains.iter_mut()).for_each(|swapchain| swapchain.presents += 1);
        let handles = Vec::from_iter(self.swapchains.iter().map(|swapchain| swapchain.raw));
        let count = handles.len();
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
        let ids = vec![self.present_id(); count];
        let mut numbered = vk::PresentIdKHR::default().present_ids(&ids);
        // vkd3d-proton numbers only the presents that it will wait for.
        let is_numbered = self.options.shape != Shape::Vkd3d || self.believes_in_fifo();
        if let Some(wait) = self.device.present_wait.as_ref().filter(|_| is_numbered) {
            if let PresentWait::Second(_) = wait {
                numbered.s_type = extensions::PRESENT_ID_2_TYPE;
            }
            info = info.push_next(&mut numbered);
        } else if self.reflex.is_some() {
            info = info.push_next(&mut numbered);
        }
        let id = timing_id(self.swapchains[0].presents);
        let times = vec![vk::PresentTimeGOOGLE::default().present_id(id); count];
        let mut timed = vk::PresentTimesInfoGOOGLE::default().times(&times);
        if self.device.display_timing.is_some() {
            info = info.push_next(&mut timed);
        }
        let has_target = self
            .options
            .timed_presents
            .is_some_and(|from| number >= from);
        let targets = vec![PresentTiming::at(has_target.into()); count];
        let mut targeted = PresentTimings::new(&targets);
        if self.options.timed_presents.is_some() && is_numbered {
            info = info.push_next(&mut targeted);
        }
        let mut unknown = UnknownNode::default();
        if self.options.unknown_node.contains(&Call::Present) {
            info = info.push_next(&mut unknown);
        }

        self.frame.images = self.swapchains[0].images.len() as u32;
        self.mark(self.present_id(), &[Marker::PRESENT_START]);
        let generates = self.options.generate > 1;
        if generates {
            self.mark(number + 1, &[Marker::OUT_OF_BAND_PRESENT_START]);
        }
        (self.anti_lag.as_ref()).inspect(|it| it.update(Some(AntiLagStage::present(number))));
        let queue = self.device.queue.lock().unwrap();
        self.frame.submitted_ns = os::now().as_ns();
        // SAFETY: the queue is locked, the images are ours, and all that `info` names is alive.
        let result = unsafe { self.device.swapchains.queue_present(*queue, &info) };
        self.frame.presented_ns = os::now().as_ns();
        drop(queue);
        self.mark(self.present_id(), &[Marker::PRESENT_END]);
        if let Some(reflex) = self
            .reflex
            .as_ref()
            .filter(|_| !self.options.bad_markers && !generates)
        {
            self.frame.timings = reflex.check_timings(self.swapchains[0].raw)?;
        }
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
        Ok((self.swapchains.iter())
            .try_for_each(|it| it.wait_until_drawn(self.options.in_flight as usize))?)
    }

    pub fn believes_in_fifo(&self) -> bool {
        [vk::PresentModeKHR::FIFO, vk::PresentModeKHR::FIFO_RELAXED].contains(&self.mode)
    }

    /// The id of the first swapchain's last present. A translator's run on through its swapchains,
    /// and DXVK's start above the most frames that may be queued.
    fn present_id(&self) -> u64 {
        match self.options.shape {
            Shape::Dxvk => self.frame.frame + 17,
            Shape::Vkd3d => self.frame.frame + 1,
            _ => self.swapchains[0].presents,
        }
    }

    /// The present `lag` before this frame's, if there is one and the device can wait for it.
    pub fn awaited(&mut self, lag: u64) -> Option<Awaited> {
        let (id, swapchain) = (self.present_id(), &mut self.swapchains[0]);
        (self.device.present_wait.is_some() && swapchain.presents > lag)
            .then(|| swapchain.waits.begin(&self.device, swapchain.raw, id - lag))
    }

    /// What a translator waits for to finish the frame that it has just presented.
    pub fn end_frame(&mut self) -> Result<Option<Awaited>> {
        let present = self.believes_in_fifo().then(|| self.awaited(0)).flatten();
        if self.options.shape != Shape::Vkd3d {
            return Ok(present);
        }
        let (id, swapchain) = (self.present_id(), &mut self.swapchains[0]);
        let timeline = swapchain.end_frame(id)?;
        let drawn = || (swapchain.waits.begin(&self.device, swapchain.raw, id)).on_gpu(timeline);
        Ok(Some(present.unwrap_or_else(drawn)))
    }

    pub fn wait_for_present(&mut self) -> Result<()> {
        if let Some(awaited) = self.awaited(self.options.wait_lag) {
            let timeout = self.options.wait_timeout.unwrap_or(u64::MAX);
            let result = awaited.wait(timeout, &mut self.frame)?;
            self.settle("the present wait", result.map(|()| false))?;
        }
        Ok(())
    }

    /// Ends the frame under way, and gives its record.
    pub fn finish(&mut self, plan: &Plan, start: Instant) -> Result<Frame> {
        if self.options.fork_at == Some(plan.frame) {
            fork::in_child(|| Ok(()))?;
        }
        self.frame.start_ns = start.as_ns();
        if self.options.photodiode {
            println!("input {} {}", self.frame.frame, self.frame.start_ns);
        }
        self.frame.work_ns = plan.work.as_ns() as u64;
        let next = Frame {
            round: self.frame.round,
            thread: self.frame.thread,
            frame: self.frame.frame + 1,
            swapchain: self.frame.swapchain,
            ..Frame::default()
        };
        Ok(std::mem::replace(&mut self.frame, next))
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
