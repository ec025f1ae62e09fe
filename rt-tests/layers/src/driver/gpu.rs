//! A GPU that finishes after the present has returned, as lavapipe's never does.
//!
//! Submissions and presents return at once. One thread passes copies of them on in order, and sleeps
//! through each frame's cost before the frame's first commands. It is the queue's only user.

use super::frames;
use super::state::{DEVICES, SETTINGS};
use crate::chain::Chain;
use crate::extensions::PRESENT_ID_2_TYPE;
use ash::vk;
use std::sync::mpsc::{Sender, channel};
use std::sync::{LazyLock, Mutex};
use std::time::{Duration, Instant};

const POLL: Duration = Duration::from_micros(200);

/// The thread's presents are kept apart from the game's acquires.
static SWAPCHAINS: Mutex<()> = Mutex::new(());

pub fn hook(name: &[u8]) -> Option<*const ()> {
    Some(match name {
        b"vkQueueSubmit" => submit as _,
        b"vkQueueSubmit2" => submit2 as _,
        b"vkQueuePresentKHR" => present as _,
        b"vkAcquireNextImageKHR" => acquire as _,
        b"vkQueueWaitIdle" => queue_wait_idle as _,
        b"vkDeviceWaitIdle" => device_wait_idle as _,
        b"vkDestroySwapchainKHR" => destroy_swapchain as _,
        _ => return None,
    })
}

#[derive(Default)]
struct Gpu {
    frame_is_paid: bool,
}

impl Gpu {
    fn draw(&mut self, command_buffers: usize) {
        if command_buffers > 0 && !std::mem::replace(&mut self.frame_is_paid, true) {
            std::thread::sleep(Duration::from_secs_f64(SETTINGS.gpu_ms.unwrap() / 1e3));
        }
    }
}

fn enqueue(job: impl FnOnce(&mut Gpu) -> vk::Result + Send + 'static) -> vk::Result {
    type Job = Box<dyn FnOnce(&mut Gpu) -> vk::Result + Send>;
    static JOBS: LazyLock<Sender<Job>> = LazyLock::new(|| {
        let (sender, jobs) = channel::<Job>();
        std::thread::spawn(|| {
            let mut gpu = Gpu::default();
            (jobs.into_iter()).for_each(|job| assert!(job(&mut gpu).as_raw() >= 0));
        });
        sender
    });
    JOBS.send(Box::new(job)).expect("the driver took all work");
    vk::Result::SUCCESS
}

/// Runs `call` on the thread, after all that came before it.
fn in_turn(call: impl FnOnce() -> vk::Result + Send + 'static) -> vk::Result {
    let (sender, result) = channel();
    let _ = enqueue(move |_| {
        sender
            .send(call())
            .map_or(vk::Result::ERROR_UNKNOWN, |()| vk::Result::SUCCESS)
    });
    result.recv().expect("the driver took all work")
}

unsafe fn copy<T: Copy>(first: *const T, count: u32) -> Vec<T> {
    // SAFETY: the caller passes an array with its length.
    (0..count as usize)
        .map(|at| unsafe { *first.add(at) })
        .collect()
}

unsafe extern "system" fn submit(
    queue: vk::Queue,
    count: u32,
    batch: &vk::SubmitInfo,
    fence: vk::Fence,
) -> vk::Result {
    assert!(count == 1 && batch.p_next.is_null(), "only plain batches");
    // SAFETY: the arguments are the caller's, and what they name lives until the work is done.
    unsafe {
        let waits = copy(batch.p_wait_semaphores, batch.wait_semaphore_count);
        let stages = copy(batch.p_wait_dst_stage_mask, batch.wait_semaphore_count);
        let commands = copy(batch.p_command_buffers, batch.command_buffer_count);
        let signals = copy(batch.p_signal_semaphores, batch.signal_semaphore_count);
        enqueue(move |gpu| {
            gpu.draw(commands.len());
            let batch = vk::SubmitInfo::default()
                .wait_semaphores(&waits)
                .wait_dst_stage_mask(&stages)
                .command_buffers(&commands)
                .signal_semaphores(&signals);
            (DEVICES.get(queue).raw.fp_v1_0().queue_submit)(queue, 1, &batch, fence)
        })
    }
}

unsafe extern "system" fn submit2(
    queue: vk::Queue,
    count: u32,
    batches: *const vk::SubmitInfo2<'static>,
    fence: vk::Fence,
) -> vk::Result {
    // SAFETY: the arguments are the caller's, and what they name lives until the work is done.
    unsafe {
        let copies = Vec::from_iter(copy(batches, count).iter().map(|it| {
            (
                copy(it.p_wait_semaphore_infos, it.wait_semaphore_info_count),
                copy(it.p_command_buffer_infos, it.command_buffer_info_count),
                copy(it.p_signal_semaphore_infos, it.signal_semaphore_info_count),
            )
        }));
        enqueue(move |gpu| {
            gpu.draw(copies.iter().map(|it| it.1.len()).sum());
            let batches = Vec::from_iter(copies.iter().map(|(waits, commands, signals)| {
                vk::SubmitInfo2::default()
                    .wait_semaphore_infos(waits)
                    .command_buffer_infos(commands)
                    .signal_semaphore_infos(signals)
            }));
            (DEVICES.get(queue).raw.fp_v1_3().queue_submit2)(queue, count, batches.as_ptr(), fence)
        })
    }
}

unsafe extern "system" fn present(queue: vk::Queue, info: &vk::PresentInfoKHR) -> vk::Result {
    assert_eq!(info.swapchain_count, 1, "only one window");
    // SAFETY: the arguments are the caller's, and what they name lives until the work is done.
    unsafe {
        let chain = Chain::new(info.p_next);
        let waits = copy(info.p_wait_semaphores, info.wait_semaphore_count);
        let (swapchain, image) = ([*info.p_swapchains], [*info.p_image_indices]);
        let ids = [vk::StructureType::PRESENT_ID_KHR, PRESENT_ID_2_TYPE];
        let id = (chain.nodes::<vk::PresentIdKHR>(&ids).next()).map(|it| *(*it).p_present_ids);
        let mode = (chain.find::<vk::SwapchainPresentModeInfoEXT>()).map(|it| *it.p_present_modes);
        let fence = (chain.find::<vk::SwapchainPresentFenceInfoEXT>()).map(|it| *it.p_fences);
        if let Some(result) = info.p_results.as_mut() {
            *result = vk::Result::SUCCESS;
        }
        enqueue(move |gpu| {
            gpu.frame_is_paid = false;
            let mut numbered = vk::PresentIdKHR::default().present_ids(id.as_slice());
            let mut named =
                vk::SwapchainPresentModeInfoEXT::default().present_modes(mode.as_slice());
            let mut fenced = vk::SwapchainPresentFenceInfoEXT::default().fences(fence.as_slice());
            let mut info = vk::PresentInfoKHR::default()
                .wait_semaphores(&waits)
                .swapchains(&swapchain)
                .image_indices(&image);
            if id.is_some() {
                info = info.push_next(&mut numbered);
            }
            if mode.is_some() {
                info = info.push_next(&mut named);
            }
            if fence.is_some() {
                info = info.push_next(&mut fenced);
            }
            let _apart = SWAPCHAINS.lock().unwrap();
            frames::present(queue, &info)
        })
    }
}

unsafe extern "system" fn acquire(
    device: vk::Device,
    swapchain: vk::SwapchainKHR,
    timeout_ns: u64,
    semaphore: vk::Semaphore,
    fence: vk::Fence,
    image: *mut u32,
) -> vk::Result {
    let (acquire, began) = (
        DEVICES.get(device).swapchains.acquire_next_image_khr,
        Instant::now(),
    );
    loop {
        let apart = SWAPCHAINS.lock().unwrap();
        // SAFETY: the arguments are the caller's.
        match unsafe { acquire(device, swapchain, 0, semaphore, fence, image) } {
            vk::Result::NOT_READY | vk::Result::TIMEOUT if timeout_ns > 0 => drop(apart),
            result => return result,
        }
        if began.elapsed() >= Duration::from_nanos(timeout_ns) {
            return vk::Result::TIMEOUT;
        }
        std::thread::sleep(POLL);
    }
}

extern "system" fn queue_wait_idle(queue: vk::Queue) -> vk::Result {
    // SAFETY: the queue is the caller's, who waits.
    in_turn(move || unsafe { (DEVICES.get(queue).raw.fp_v1_0().queue_wait_idle)(queue) })
}

extern "system" fn device_wait_idle(device: vk::Device) -> vk::Result {
    // SAFETY: the device is the caller's, who waits.
    in_turn(move || unsafe { (DEVICES.get(device).raw.fp_v1_0().device_wait_idle)(device) })
}

unsafe extern "system" fn destroy_swapchain(
    device: vk::Device,
    swapchain: vk::SwapchainKHR,
    allocator: *const vk::AllocationCallbacks,
) {
    let _ = in_turn(|| vk::Result::SUCCESS);
    // SAFETY: the arguments are the caller's.
    unsafe { (DEVICES.get(device).swapchains.destroy_swapchain_khr)(device, swapchain, allocator) }
}
