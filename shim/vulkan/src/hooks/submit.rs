//! Submissions, on a device whose `VK_NV_low_latency2` is the layer's: each may name its frame, in a
//! node that the driver does not know.

use crate::chain::{Chain, KnownCopies, slice};
use crate::device::{self, Device};
use crate::loader::NO_WAY_DOWN;
use crate::swapchain;
use ash::vk::{self, TaggedStructure};
use std::ffi::c_void;
use vpace_shim_runtime::{contain, exposed, lock};
use vpace_uapi::os::now;

/// The copies live on the stack. Beyond this the nodes go down, and drivers skip them.
const MAX_BATCHES: usize = 16;

type Frame<'a> = vk::LatencySubmissionPresentIdNV<'a>;

macro_rules! submit_hooks {
    ($($hook:ident: $batch:ty,)*) => {$(
        pub unsafe extern "system" fn $hook(
            queue: vk::Queue,
            count: u32,
            batches: *const $batch,
            fence: vk::Fence,
        ) -> vk::Result {
            // SAFETY: the arguments are the game's own, passed on but for those nodes.
            unsafe {
                submit_plain(queue, slice(batches, count), |it| &mut it.p_next, |owner, batches| {
                    let submit = owner.below.$hook?;
                    exposed(|| submit(queue, count, batches, fence))
                })
            }
        }
    )*};
}

submit_hooks! {
    submit: vk::SubmitInfo,
    submit2: vk::SubmitInfo2,
    submit2_khr: vk::SubmitInfo2,
}

/// # Safety
/// `queue` is live, and `next` gives each batch's valid `pNext`.
unsafe fn submit_plain<Batch: Copy>(
    queue: vk::Queue,
    batches: &[Batch],
    next: impl Fn(&mut Batch) -> &mut *const c_void,
    call_down: impl FnOnce(&Device, *const Batch) -> Option<vk::Result>,
) -> vk::Result {
    let mut copies = KnownCopies::new();
    let Ok(mut plain) = heapless::Vec::<_, MAX_BATCHES>::from_slice(batches) else {
        // SAFETY: the caller's promise.
        let owner = unsafe { device::find(queue) };
        return (owner.and_then(|it| call_down(&it, batches.as_ptr()))).unwrap_or(NO_WAY_DOWN);
    };
    // SAFETY: the caller's promise. The copies stay in place until the call down has returned.
    let submitted = || unsafe {
        let owner = device::find(queue)?;
        for first in plain.iter_mut().map(next) {
            let chain = Chain::new(*first);
            if let Some(frame) = chain.find::<Frame>() {
                contain(|| note(&owner, queue, frame.present_id));
                *first = (chain.without(&[Frame::STRUCTURE_TYPE], &mut copies))
                    .map_or(*first, Chain::as_ptr);
            }
        }
        call_down(&owner, plain.as_ptr())
    };
    submitted().unwrap_or(NO_WAY_DOWN)
}

fn note(device: &Device, queue: vk::Queue, id: u64) -> Option<()> {
    let in_band = id != 0 && !lock(&device.out_of_band_queues).contains(&queue);
    let swapchain = swapchain::last_presented(device).filter(|_| in_band)?;
    lock(swapchain.timings.as_ref()?).submitted(now(), id);
    Some(())
}
