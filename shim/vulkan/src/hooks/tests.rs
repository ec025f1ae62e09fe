//! The hooks of a frame, on a driver that only counts.

use super::{acquire::acquire, present::present, present_wait::wait};
use crate::commits::{Answerer, Commits};
use crate::device::{DEVICES, Device, DeviceFunctions};
use crate::instance::{Gpu, Instance, InstanceFunctions};
use crate::modes::Modes;
use crate::ready::Fences;
use crate::shown_times::Question;
use crate::swapchain::{SWAPCHAINS, Swapchain};
use ash::vk::{self, Handle};
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use vpace_shim_core::{FrameId, ImageCounts, ModeSet, Settings, plan_swapchain};
use vpace_shim_runtime::{FeedbackSource, Runner, Setup, Window};
use vpace_uapi::client::{Api, Engine};
use vpace_uapi::{Fate, Instant, PresentMode, Record};

static CALLS_DOWN: AtomicU32 = AtomicU32::new(0);
static PANICS: AtomicU32 = AtomicU32::new(0);

struct Buggy;

impl FeedbackSource for Buggy {
    fn request(&self, _: FrameId) -> bool {
        true
    }

    fn collect(&self, _: &mut dyn FnMut(FrameId, Fate)) {
        PANICS.fetch_add(1, Relaxed);
        panic!("a bug");
    }
}

fn answer() -> vk::Result {
    CALLS_DOWN.fetch_add(1, Relaxed);
    vk::Result::SUBOPTIMAL_KHR
}

/// A device with one swapchain, whose handle is 1.
fn install(key: usize) {
    extern "system" fn nothing<H>(_: H, _: *const std::ffi::c_char) -> vk::PFN_vkVoidFunction {
        None
    }
    extern "system" fn acquire(
        _: vk::Device,
        _: vk::SwapchainKHR,
        _: u64,
        _: vk::Semaphore,
        _: vk::Fence,
        _: *mut u32,
    ) -> vk::Result {
        answer()
    }
    extern "system" fn present(_: vk::Queue, _: *const vk::PresentInfoKHR) -> vk::Result {
        answer()
    }
    // SAFETY: there are no functions to cast.
    let (below, mut device_below) = unsafe {
        (
            InstanceFunctions::load(|_| None),
            DeviceFunctions::load(|_| None),
        )
    };
    device_below.acquire = Some(acquire);
    device_below.present = Some(present);
    let instance = Arc::new(Instance {
        handle: vk::Instance::null(),
        key: 0,
        get_proc_addr: nothing,
        below,
        engine: Engine::Dxvk,
        view: crate::mask::View::Real,
        extended: false,
    });
    let handle = vk::PhysicalDevice::null();
    let device = Arc::new(Device::new(
        vk::Device::null(),
        key,
        Gpu { instance, handle },
        nothing,
        device_below,
    ));
    let (requested, fifo) = (PresentMode::Fifo, vk::PresentModeKHR::FIFO);
    let images = ImageCounts {
        requested: 3,
        max: None,
    };
    let (switchable, record) = (ModeSet::only(requested), Record::default());
    let swapchain = Swapchain {
        presenting: Default::default(),
        presented_on: Default::default(),
        frame_ends: Default::default(),
        frame_end_waiter: Default::default(),
        below: device.below.of_frames(),
        modes: Modes::new(fifo, fifo, None, crate::mask::Mask::NONE),
        keeps_ids: true,
        question: Question::Nothing,
        runner: Runner::new(Setup {
            api: Api::Vulkan,
            engine: Engine::Dxvk,
            window: Window::OTHER,
            requested,
            plan: plan_swapchain(
                Instant::default(),
                &record,
                &Settings::default(),
                requested,
                switchable,
                images,
            ),
            switchable,
            feedback: Some(Box::new(Buggy)),
            replaces: None,
        }),
        fences: Fences::new(&device, None),
        low_latency: false,
        sleeps: Default::default(),
        timings: None,
        commits: Commits::new(Answerer::Feedback),
        device: device.clone(),
    };
    DEVICES.insert((key, 0), device);
    SWAPCHAINS.insert((key, 1), Arc::new(swapchain));
}

#[test]
fn after_a_panic_every_call_reaches_the_driver_and_gives_its_result() {
    static DISPATCHABLE: usize = 0x1000;
    install(DISPATCHABLE);
    let handle = (&raw const DISPATCHABLE).expose_provenance() as u64;
    let (device, queue) = (vk::Device::from_raw(handle), vk::Queue::from_raw(handle));
    let swapchains = [vk::SwapchainKHR::from_raw(1)];
    for id in 1..=3 {
        let ids = [id];
        let mut ids = vk::PresentIdKHR::default().present_ids(&ids);
        let info = (vk::PresentInfoKHR::default().swapchains(&swapchains))
            .image_indices(&[0])
            .push_next(&mut ids);
        let (semaphore, fence) = Default::default();
        // SAFETY: the handles lead to the key of the device above, which reads no argument.
        let results = unsafe {
            [
                acquire(device, swapchains[0], 0, semaphore, fence, &mut 0),
                present(queue, &info),
                wait(device, swapchains[0], id, 0),
            ]
        };
        let drivers = vk::Result::SUBOPTIMAL_KHR;
        assert_eq!(results, [drivers, drivers, vk::Result::SUCCESS]);
    }
    assert_eq!((CALLS_DOWN.load(Relaxed), PANICS.load(Relaxed)), (6, 1));
}
