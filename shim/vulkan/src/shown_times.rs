//! Picks a swapchain's source of shown times.

use crate::additions::ShownTimes;
use crate::device::Device;
use crate::display_timing::DisplayTiming;
use crate::present_timing::PresentTiming;
use crate::surface::Surface;
use crate::waited_times::WaitedTimes;
use ash::vk;
use std::sync::Arc;
use vpace_shim_runtime::{FeedbackSource, OPTIONS, x11_feedback};

/// What a present chains when it is ordered with feedback.
#[derive(Clone, Copy, PartialEq)]
pub enum Question {
    Nothing,
    DisplayTiming,
    PresentTiming { stage: u32, domain_id: u64 },
    PresentId,
}

/// `timing_stage` is there if the swapchain was made for present timing.
pub fn choose(
    device: &Arc<Device>,
    swapchain: vk::SwapchainKHR,
    surface: Option<&Surface>,
    timing_stage: Option<u32>,
) -> Option<(Box<dyn FeedbackSource>, Question)> {
    if let Some(wayland) = surface.and_then(|it| it.wayland.as_ref()) {
        return Some((wayland.feedback(), Question::Nothing));
    }
    if device.shown_times == Some(ShownTimes::DisplayTiming) {
        let source = DisplayTiming::new(device.clone(), swapchain);
        return Some((Box::new(source), Question::DisplayTiming));
    }
    if let Some(source) =
        timing_stage.and_then(|it| PresentTiming::new(device.clone(), swapchain, it))
    {
        let (stage, domain_id) = (source.stage, source.domain_id);
        return Some((
            Box::new(source),
            Question::PresentTiming { stage, domain_id },
        ));
    }
    // gamescope's layer presents past the X server.
    let window = (surface.map(|it| it.window.x11_id))
        .filter(|&it| it != 0 && !OPTIONS.settings.under_gamescope);
    if let Some(source) =
        window.and_then(|it| x11_feedback(None, it, device.gpu.uses_x11_present()))
    {
        return Some((source, Question::Nothing));
    }
    (device.shown_times == Some(ShownTimes::PresentWait)).then_some(())?;
    Some((
        Box::new(WaitedTimes::new(device.clone(), swapchain)?),
        Question::PresentId,
    ))
}
