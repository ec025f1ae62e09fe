//! Finds a shim's state for a handle without a lock that other handles share.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, OnceLock, PoisonError, RwLock};

/// The instance, device or display that an object belongs to, and the object's handle (0 for the owner).
pub type Key = (usize, u64);

const FREE: u64 = 0;

struct Slot<T> {
    /// A digest of the key. It only steers a search; the lock orders everything else.
    hint: AtomicU64,
    entry: RwLock<Option<(Key, Arc<T>)>>,
}

pub struct Registry<T> {
    slots: [Slot<T>; 8],
    more: OnceLock<Box<Registry<T>>>,
}

fn hint((owner, handle): Key) -> u64 {
    (handle.rotate_left(32) ^ owner as u64) | 1
}

impl<T> Default for Registry<T> {
    fn default() -> Self {
        Self::new()
    }
}

impl<T> Registry<T> {
    pub const fn new() -> Self {
        Self {
            slots: [const {
                Slot {
                    hint: AtomicU64::new(FREE),
                    entry: RwLock::new(None),
                }
            }; 8],
            more: OnceLock::new(),
        }
    }

    fn slots(&self) -> impl Iterator<Item = &Slot<T>> {
        std::iter::successors(Some(self), |part| part.more.get().map(Box::as_ref))
            .flat_map(|part| &part.slots)
    }

    pub fn insert(&self, key: Key, value: Arc<T>) {
        let claim = |slot: &&Slot<T>| {
            slot.hint
                .compare_exchange(FREE, hint(key), Relaxed, Relaxed)
                .is_ok()
        };
        match self.slots.iter().find(claim) {
            Some(slot) => {
                *slot.entry.write().unwrap_or_else(PoisonError::into_inner) = Some((key, value))
            }
            None => self
                .more
                .get_or_init(|| Box::new(Self::new()))
                .insert(key, value),
        }
    }

    /// A game seldom has more than one of a kind.
    #[inline(always)]
    pub fn get(&self, key: Key) -> Option<Arc<T>> {
        (self.slots[0].get_if_hinted(key)).or_else(|| self.search(key))
    }

    #[inline(never)]
    fn search(&self, key: Key) -> Option<Arc<T>> {
        self.slots().find_map(|slot| slot.get_if_hinted(key))
    }

    /// Call it before the driver frees the handle, which another thread may then be given.
    pub fn remove(&self, key: Key) -> Option<Arc<T>> {
        let mut likely = self
            .slots()
            .filter(|slot| slot.hint.load(Relaxed) == hint(key));
        likely.find_map(|slot| slot.take(|found| found == key))
    }

    pub fn owned_by(&self, owner: usize) -> impl Iterator<Item = Arc<T>> {
        (self.slots()).filter_map(move |slot| slot.get(|found| found.0 == owner))
    }

    pub fn is_empty(&self) -> bool {
        self.slots().all(|slot| slot.hint.load(Relaxed) == FREE)
    }

    /// Removes what a game has left behind in an instance or device that it destroys.
    pub fn remove_owned_by(&self, owner: usize) -> impl Iterator<Item = Arc<T>> {
        self.slots()
            .filter_map(move |slot| slot.take(|found| found.0 == owner))
    }
}

impl<T> Slot<T> {
    #[inline(always)]
    fn get_if_hinted(&self, key: Key) -> Option<Arc<T>> {
        (self.hint.load(Relaxed) == hint(key)).then(|| self.get(|found| found == key))?
    }

    #[inline(always)]
    fn get(&self, wanted: impl Fn(Key) -> bool) -> Option<Arc<T>> {
        let entry = self.entry.read().unwrap_or_else(PoisonError::into_inner);
        entry
            .as_ref()
            .filter(|(key, _)| wanted(*key))
            .map(|(_, value)| value.clone())
    }

    fn take(&self, wanted: impl Fn(Key) -> bool) -> Option<Arc<T>> {
        let mut entry = self.entry.write().unwrap_or_else(PoisonError::into_inner);
        let (_, value) = entry.take_if(|(key, _)| wanted(*key))?;
        self.hint.store(FREE, Relaxed);
        Some(value)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn grows_and_reuses_its_slots() {
        let registry = Registry::new();
        for round in 0..3 {
            for handle in 0..20 {
                registry.insert((round, handle), Arc::new(handle));
            }
            assert_eq!(registry.get((round, 19)).as_deref(), Some(&19));
            assert_eq!(registry.remove((round, 3)).as_deref(), Some(&3));
            assert_eq!(registry.get((round, 3)), None);
            assert_eq!(registry.remove_owned_by(round).count(), 19);
        }
        assert_eq!(registry.slots().count(), 24);
    }

    #[test]
    fn one_handle_in_two_devices_is_two_objects() {
        let registry = Registry::new();
        assert_eq!(hint((2, 7)), hint((3, 7)));
        registry.insert((2, 7), Arc::new("first"));
        registry.insert((3, 7), Arc::new("second"));
        assert_eq!(registry.remove((3, 7)).as_deref(), Some(&"second"));
        assert_eq!(registry.get((2, 7)).as_deref(), Some(&"first"));
    }
}
