//! The ring between two threads. Both ends are wait-free and allocate nothing once it is made.
//! A full ring drops the new value and counts it.

use super::Locks;
use ringbuf::traits::{Consumer, Observer, Producer, Split};
use ringbuf::{HeapCons, HeapProd, HeapRb};
use std::mem::MaybeUninit;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// A ring whose memory has been touched, and is locked for as long as `locks` lives.
pub fn ring<T>(capacity: usize, locks: &mut Locks) -> (Sender<T>, Receiver<T>) {
    let (mut producer, consumer) = HeapRb::new(capacity).split();
    let (slots, _) = producer.vacant_slices_mut();
    slots.fill_with(MaybeUninit::zeroed);
    locks.lock(slots);
    let dropped = DropCount::default();
    (Sender { producer, dropped }, Receiver(consumer))
}

/// How many values a ring has dropped. Any thread may read it.
#[derive(Clone, Debug, Default)]
pub struct DropCount(Arc<AtomicU64>);

impl DropCount {
    pub fn get(&self) -> u64 {
        self.0.load(Relaxed)
    }
}

pub struct Sender<T> {
    producer: HeapProd<T>,
    dropped: DropCount,
}

impl<T> Sender<T> {
    /// False if the ring was full.
    pub fn push(&mut self, value: T) -> bool {
        let pushed = self.producer.try_push(value).is_ok();
        if !pushed {
            // Relaxed: the count guards no other memory.
            self.dropped.0.fetch_add(1, Relaxed);
        }
        pushed
    }

    pub fn is_full(&self) -> bool {
        self.producer.is_full()
    }

    pub fn dropped(&self) -> DropCount {
        self.dropped.clone()
    }
}

pub struct Receiver<T>(HeapCons<T>);

impl<T> Receiver<T> {
    pub fn pop(&mut self) -> Option<T> {
        self.0.try_pop()
    }

    /// At most one ringful, so that a busy sender cannot keep the caller here.
    pub fn drain(&mut self) -> impl Iterator<Item = T> {
        let capacity = self.0.capacity().get();
        std::iter::from_fn(|| self.pop()).take(capacity)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_full_ring_drops_the_new_value_and_counts() {
        let (mut sender, mut receiver) = ring(2, &mut Locks::default());
        assert_eq!([1, 2, 3].map(|n| sender.push(n)), [true, true, false]);
        assert_eq!(sender.dropped().get(), 1);
        assert_eq!(receiver.drain().collect::<Vec<_>>(), [1, 2]);
        assert!(sender.push(4));
    }
}
