//! Whatever a page holds, and however it changes, reading it must neither crash nor hang a game.

#![no_main]

use vpace_shim_core::{
    Abilities, Call, FrameLoop, ImageCounts, ModeSet, Outcome, Present, Settings, Step,
    plan_swapchain,
};
use vpace_uapi::client::{Api, Engine};
use vpace_uapi::page::{Page, Writer};
use vpace_uapi::{Instant, PresentMode, Record, Span};

const PAGE_BYTES: usize = size_of::<Page>();
/// The slowest cap is one frame a second, and a present may be held before its late return.
const LONGEST_CALL: Span = Span::from_ms(3000);

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let pages = bytes.as_chunks::<PAGE_BYTES>().0;
    let records: Vec<Record> = pages.iter().filter_map(read).collect();
    for record in &records {
        let page = Page::default();
        Writer::new(&page).publish(record);
        assert_eq!(page.read(), Some(*record));
    }
    if !records.is_empty() {
        play(&records);
    }
});

fn read(bytes: &[u8; PAGE_BYTES]) -> Option<Record> {
    // SAFETY: a page is nothing but `AtomicU32`s, for which every bit pattern is valid.
    let page: Page = unsafe { std::mem::transmute(*bytes) };
    page.check().ok()?;
    page.read()
}

/// A game that draws a few frames under each record in turn.
fn play(records: &[Record]) {
    let mut now = Instant::from_ns(1 << 40);
    let settings = Settings {
        aim: true,
        ..Settings::default()
    };
    let asked = PresentMode::Mailbox;
    let modes = ModeSet::from_iter([PresentMode::Fifo, asked]);
    let images = ImageCounts {
        requested: 3,
        max: None,
    };
    let plan = plan_swapchain(now, &records[0], &settings, asked, modes, images);
    let abilities = Abilities {
        switchable: modes,
        feedback: false,
        api: Api::Vulkan,
        engine: Engine::Native,
    };
    let mut frame_loop = FrameLoop::new(&settings, asked, plan, abilities);
    for record in records.iter().flat_map(|record| [record; 12]) {
        let calls = [Call::acquire(0, Instant::NEVER), Call::present(Present::default())];
        for call in calls {
            now = run(&mut frame_loop, now + Span::from_ms(3), record, call);
        }
    }
}

fn run(frame_loop: &mut FrameLoop, since: Instant, record: &Record, mut call: Call) -> Instant {
    let mut now = since;
    loop {
        match frame_loop.step(now, record, &mut call) {
            Step::WaitUntil(end) => {
                assert!(end > now && end - since <= LONGEST_CALL, "{since:?} to {end:?}");
                now = end;
            }
            Step::Collect => {}
            Step::AskForFence(frame) => frame_loop.ready(frame, now),
            Step::Acquire => call.outcome = Outcome::Image(0),
            Step::Present(_) => call.outcome = Outcome::Presented,
            Step::Report => while frame_loop.take_finished(now).is_some() {},
            Step::Return => return now,
        }
    }
}
