//! The node with which a present asks the driver when its frames are shown.

use crate::chain::Chain;
use crate::display_timing;
use crate::newer::{PresentTimingInfo, PresentTimingsInfo};
use crate::shown_times::Question;
use ash::vk;
use vpace_shim_core::FrameId;

/// For a present of up to `N` swapchains. Those of one device all put the same kind of question, or
/// none, and an element that is left at zero asks nothing.
pub enum Questions<'a, const N: usize> {
    None,
    DisplayTiming([vk::PresentTimeGOOGLE; N], vk::PresentTimesInfoGOOGLE<'a>),
    PresentTiming([PresentTimingInfo; N], PresentTimingsInfo),
    PresentId([u64; N], vk::PresentIdKHR<'a>),
}

impl<const N: usize> Questions<'_, N> {
    #[inline(never)]
    pub fn ask(&mut self, index: usize, question: Question, frame: FrameId) {
        if matches!(self, Self::None) {
            *self = match question {
                Question::Nothing => return,
                Question::DisplayTiming => {
                    Self::DisplayTiming([Default::default(); N], Default::default())
                }
                Question::PresentTiming { .. } => {
                    Self::PresentTiming([Default::default(); N], Default::default())
                }
                Question::PresentId => Self::PresentId([0; N], Default::default()),
            };
        }
        match (self, question) {
            (Self::DisplayTiming(times, _), Question::DisplayTiming) => {
                times[index].present_id = display_timing::id_of(frame)
            }
            (Self::PresentTiming(timings, _), Question::PresentTiming { stage, domain_id }) => {
                (
                    timings[index].present_stage_queries,
                    timings[index].time_domain_id,
                ) = (stage, domain_id);
            }
            (Self::PresentId(ids, _), Question::PresentId) => ids[index] = frame,
            _ => {}
        }
    }

    pub fn add_to<'c>(&'c mut self, chain: Chain<'c>, count: u32) -> Chain<'c> {
        match self {
            Self::None => chain,
            Self::DisplayTiming(times, node) => {
                (node.swapchain_count, node.p_times) = (count, times.as_ptr());
                chain.with(node)
            }
            Self::PresentTiming(timings, node) => {
                (node.swapchain_count, node.p_timing_infos) = (count, timings.as_ptr());
                chain.with(node)
            }
            Self::PresentId(ids, node) => {
                (node.swapchain_count, node.p_present_ids) = (count, ids.as_ptr());
                chain.with(node)
            }
        }
    }
}
