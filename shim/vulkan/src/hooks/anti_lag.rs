//! `VK_AMD_anti_lag`. Its one call names no swapchain, so it is for the one last presented to.

use crate::newer::{ANTI_LAG_OFF, ANTI_LAG_STAGE_INPUT, AntiLagData};
use crate::{device, swapchain};
use ash::vk;
use vpace_shim_core::Call;
use vpace_shim_runtime::{contain, exposed};
use vpace_uapi::Span;

pub unsafe extern "system" fn update(device: vk::Device, data: *const AntiLagData) {
    // SAFETY: the arguments are the game's own, passed on.
    contain(|| unsafe {
        let (owner, data) = (device::find(device)?, &*data);
        let below = owner.below.anti_lag_update;
        if let Some(swapchain) = swapchain::last_presented(&owner) {
            let on = data.mode != ANTI_LAG_OFF;
            let cap = (on && data.max_fps != 0).then(|| Span::from_hz(data.max_fps.into()));
            swapchain.runner.set_latency_mode(on, cap, below.is_some());
            if (data.p_presentation_info.as_ref()).is_none_or(|it| it.stage == ANTI_LAG_STAGE_INPUT)
            {
                swapchain.runner.before(&mut Call::latency_sleep(), &());
            }
        }
        let below = below?;
        exposed(|| below(device, data))
    });
}
