//! The stopwatch: for each frame, how long the driver's acquire and present took. When the device
//! is destroyed it writes those nanoseconds to a file, one frame a line. For a game of one thread.

use crate::link::{Layer, Negotiation, NextDevice, NextInstance, Table};
use ash::vk;
use std::cell::{Cell, RefCell};
use std::time::{Duration, Instant};

static INSTANCES: Table<NextInstance> = Table::new();
static DEVICES: Table<NextDevice> = Table::new();

thread_local! {
    static THIS_FRAME: Cell<Duration> = const { Cell::new(Duration::ZERO) };
    static FRAMES: RefCell<Vec<Duration>> = const { RefCell::new(Vec::new()) };
}

pub struct Stopwatch;

impl Stopwatch {
    pub const ENTRY_POINT: &str = "vpace_test_stopwatch";
    /// Names the file.
    pub const VARIABLE: &str = "VPACE_TEST_STOPWATCH";
}

#[unsafe(no_mangle)]
extern "system" fn vpace_test_stopwatch(negotiation: &mut Negotiation) -> vk::Result {
    Stopwatch::negotiate(negotiation)
}

impl Layer for Stopwatch {
    fn instances() -> &'static Table<NextInstance> {
        &INSTANCES
    }

    fn devices() -> &'static Table<NextDevice> {
        &DEVICES
    }

    fn hook(name: &[u8]) -> Option<*const ()> {
        match name {
            b"vkAcquireNextImageKHR" => Some(acquire as _),
            b"vkQueuePresentKHR" => Some(present as _),
            b"vkDestroyDevice" => Some(destroy_device as _),
            _ => None,
        }
    }
}

fn timed(call: impl FnOnce() -> vk::Result) -> vk::Result {
    let began = Instant::now();
    let result = call();
    THIS_FRAME.set(THIS_FRAME.get() + began.elapsed());
    result
}

unsafe extern "system" fn acquire(
    device: vk::Device,
    swapchain: vk::SwapchainKHR,
    timeout: u64,
    semaphore: vk::Semaphore,
    fence: vk::Fence,
    image: *mut u32,
) -> vk::Result {
    let next = DEVICES.get(device).swapchains.acquire_next_image_khr;
    // SAFETY: the arguments are the caller's.
    timed(|| unsafe { next(device, swapchain, timeout, semaphore, fence, image) })
}

unsafe extern "system" fn present(queue: vk::Queue, info: &vk::PresentInfoKHR) -> vk::Result {
    let next = DEVICES.get(queue).swapchains.queue_present_khr;
    // SAFETY: the arguments are the caller's.
    let result = timed(|| unsafe { next(queue, info) });
    FRAMES.with_borrow_mut(|frames| frames.push(THIS_FRAME.take()));
    result
}

unsafe extern "system" fn destroy_device(
    device: vk::Device,
    allocator: *const vk::AllocationCallbacks,
) {
    let path = std::env::var_os(Stopwatch::VARIABLE).expect("the harness names a file");
    let lines = (FRAMES.take().into_iter()).map(|time| format!("{}\n", time.as_nanos()));
    std::fs::write(path, String::from_iter(lines)).expect("the file is writable");
    let next = DEVICES.get(device).raw.fp_v1_0().destroy_device;
    // SAFETY: the arguments are the caller's.
    unsafe { next(device, allocator) }
}
