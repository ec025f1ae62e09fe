//! loom's model of the page: every interleaving and reordering of one writer and one reader.
//! `make test-loom` runs it, and then again with each ordering taken out, when it must fail.

use super::slots::Slots;
use loom::{sync::Arc, thread};

/// The writer laps the ring once and a bit, so it overwrites whichever slot is being read.
fn check<const SLOTS: usize>() {
    loom::model(|| {
        let slots = Arc::new(Slots::<SLOTS, 2>::new());
        let shared = slots.clone();
        let reader = thread::spawn(move || {
            if let Some([first, second]) = shared.read() {
                assert_eq!(first, second, "torn record");
            }
        });
        let last = SLOTS as u32 + 1;
        for count in 1..=last {
            slots.write(count, [count; 2]);
        }
        reader.join().unwrap();
        assert_eq!(slots.read(), Some([last; 2]));
    });
}

#[test]
fn two_slots_are_never_torn() {
    check::<2>();
}

/// With more than two slots, a reader also accepts a head that has moved.
#[test]
fn four_slots_are_never_torn() {
    check::<4>();
}
