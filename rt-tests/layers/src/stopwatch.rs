//! The stopwatch: two layers that time each call of a frame from above and from below, so that the
//! difference is what the layers between them took. When the device is destroyed it writes those
//! nanoseconds to a file, one frame a line. For a game of one thread.

use crate::link::{Layer, Negotiation, NextDevice, NextInstance, Table};
use ash::vk;
use std::cell::{Cell, RefCell};
use std::env::var_os;
use std::ptr::null_mut;
use std::sync::LazyLock;
use std::time::Instant;

static INSTANCES: [Table<NextInstance>; 2] = [const { Table::new() }; 2];
static DEVICES: [Table<NextDevice>; 2] = [const { Table::new() }; 2];

thread_local! {
    static THIS_FRAME_NS: Cell<i64> = const { Cell::new(0) };
    static FRAMES_NS: RefCell<Vec<i64>> = const { RefCell::new(Vec::new()) };
}

pub struct Stopwatch;

impl Stopwatch {
    pub const UPPER_ENTRY_POINT: &str = "vpace_test_upper_stopwatch";
    pub const LOWER_ENTRY_POINT: &str = "vpace_test_lower_stopwatch";
    /// Names the file.
    pub const VARIABLE: &str = "VPACE_TEST_STOPWATCH";
    /// If it is set, the layers between run their acquire and present with signals and cancelling held
    /// off, as vpace's must, and the time for that counts as theirs.
    pub const SHIELD: &str = "VPACE_TEST_STOPWATCH_SHIELD";
}

struct Half<const UPPER: bool>;

fn hold_off(is_held: bool) {
    unsafe extern "C" {
        fn pthread_setcancelstate(state: libc::c_int, before: *mut libc::c_int) -> libc::c_int;
    }
    let (mask, mut before) = (u64::MAX * u64::from(is_held), 0_u64);
    // SAFETY: both sets have the kernel's size.
    unsafe {
        pthread_setcancelstate(is_held.into(), null_mut());
        let (call, how) = (libc::SYS_rt_sigprocmask, libc::SIG_SETMASK);
        libc::syscall(call, how, &mask, &mut before, size_of_val(&mask));
    }
}

#[unsafe(no_mangle)]
extern "system" fn vpace_test_upper_stopwatch(negotiation: &mut Negotiation) -> vk::Result {
    Half::<true>::negotiate(negotiation)
}

#[unsafe(no_mangle)]
extern "system" fn vpace_test_lower_stopwatch(negotiation: &mut Negotiation) -> vk::Result {
    Half::<false>::negotiate(negotiation)
}

impl<const UPPER: bool> Layer for Half<UPPER> {
    fn instances() -> &'static Table<NextInstance> {
        &INSTANCES[usize::from(UPPER)]
    }

    fn devices() -> &'static Table<NextDevice> {
        &DEVICES[usize::from(UPPER)]
    }

    fn hook(name: &[u8]) -> Option<*const ()> {
        match name {
            b"vkAcquireNextImageKHR" => Some(Self::acquire as _),
            b"vkBeginCommandBuffer" => Some(Self::begin_commands as _),
            b"vkEndCommandBuffer" => Some(Self::end_commands as _),
            b"vkQueueSubmit" => Some(Self::submit as _),
            b"vkQueuePresentKHR" => Some(Self::present as _),
            b"vkDestroyDevice" if UPPER => Some(Self::destroy_device as _),
            _ => None,
        }
    }
}

impl<const UPPER: bool> Half<UPPER> {
    fn timed(call: impl FnOnce() -> vk::Result) -> vk::Result {
        let began = Instant::now();
        let result = call();
        let ns = began.elapsed().as_nanos() as i64;
        THIS_FRAME_NS.set(THIS_FRAME_NS.get() + if UPPER { ns } else { -ns });
        result
    }

    fn shielded(call: impl Fn() -> vk::Result) -> vk::Result {
        static IS_ON: LazyLock<bool> = LazyLock::new(|| var_os(Stopwatch::SHIELD).is_some());
        let between = |call: &dyn Fn() -> vk::Result| {
            IS_ON.then(|| hold_off(UPPER));
            let result = call();
            IS_ON.then(|| hold_off(!UPPER));
            result
        };
        match UPPER {
            true => Self::timed(|| between(&call)),
            false => between(&|| Self::timed(&call)),
        }
    }

    unsafe extern "system" fn acquire(
        device: vk::Device,
        swapchain: vk::SwapchainKHR,
        timeout: u64,
        semaphore: vk::Semaphore,
        fence: vk::Fence,
        image: *mut u32,
    ) -> vk::Result {
        let next = Self::devices()
            .get(device)
            .swapchains
            .acquire_next_image_khr;
        // SAFETY: the arguments are the caller's.
        Self::shielded(|| unsafe { next(device, swapchain, timeout, semaphore, fence, image) })
    }

    unsafe extern "system" fn begin_commands(
        commands: vk::CommandBuffer,
        info: &vk::CommandBufferBeginInfo,
    ) -> vk::Result {
        let next = Self::devices()
            .get(commands)
            .raw
            .fp_v1_0()
            .begin_command_buffer;
        // SAFETY: the arguments are the caller's.
        Self::timed(|| unsafe { next(commands, info) })
    }

    unsafe extern "system" fn end_commands(commands: vk::CommandBuffer) -> vk::Result {
        let next = Self::devices()
            .get(commands)
            .raw
            .fp_v1_0()
            .end_command_buffer;
        // SAFETY: the argument is the caller's.
        Self::timed(|| unsafe { next(commands) })
    }

    unsafe extern "system" fn submit(
        queue: vk::Queue,
        count: u32,
        batches: *const vk::SubmitInfo,
        fence: vk::Fence,
    ) -> vk::Result {
        let next = Self::devices().get(queue).raw.fp_v1_0().queue_submit;
        // SAFETY: the arguments are the caller's.
        Self::timed(|| unsafe { next(queue, count, batches, fence) })
    }

    unsafe extern "system" fn present(queue: vk::Queue, info: &vk::PresentInfoKHR) -> vk::Result {
        let next = Self::devices().get(queue).swapchains.queue_present_khr;
        // SAFETY: the arguments are the caller's.
        let result = Self::shielded(|| unsafe { next(queue, info) });
        if UPPER {
            FRAMES_NS.with_borrow_mut(|frames| frames.push(THIS_FRAME_NS.take()));
        }
        result
    }

    unsafe extern "system" fn destroy_device(
        device: vk::Device,
        allocator: *const vk::AllocationCallbacks,
    ) {
        let path = var_os(Stopwatch::VARIABLE).expect("the harness names a file");
        let lines = FRAMES_NS.take().into_iter().map(|ns| format!("{ns}\n"));
        std::fs::write(path, String::from_iter(lines)).expect("the file is writable");
        let next = Self::devices().get(device).raw.fp_v1_0().destroy_device;
        // SAFETY: the arguments are the caller's.
        unsafe { next(device, allocator) }
    }
}
