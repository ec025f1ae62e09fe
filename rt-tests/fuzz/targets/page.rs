//! Whatever a page holds, and however it changes, reading it must neither crash nor hang a game.

#![no_main]

use vpace_shim::pacing::{Abilities, ImageCounts, ModeSet, Pacer, Settings, plan_swapchain};
use vpace_uapi::page::{Page, Writer};
use vpace_uapi::{Instant, PresentMode, Record, Span};

const PAGE_BYTES: usize = size_of::<Page>();
/// The slowest cap is one frame a second.
const LONGEST_HOLD: Span = Span::from_ms(2000);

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
        min: 2,
        max: None,
    };
    let plan = plan_swapchain(now, &records[0], &settings, asked, modes, images);
    let mut pacer = Pacer::new(
        &settings,
        asked,
        plan,
        Abilities {
            switchable: modes,
            feedback: false,
        },
    );
    for record in records.iter().flat_map(|record| [record; 12]) {
        now = wait(now, |now| pacer.admit(now, record));
        pacer.granted(now, 0);
        now = now + Span::from_ms(3);
        let frame = pacer.begin_present(now, record, 0).frame;
        pacer.ready(frame, now);
        now = wait(now, |now| pacer.present_hold(now, record));
        pacer.presented(now, true);
        while pacer.take_finished(now).is_some() {}
    }
}

fn wait(since: Instant, mut hold: impl FnMut(Instant) -> Option<Instant>) -> Instant {
    let mut now = since;
    while let Some(until) = hold(now) {
        assert!(
            until > now && until - since <= LONGEST_HOLD,
            "held from {since:?} until {until:?}"
        );
        now = until;
    }
    now
}
