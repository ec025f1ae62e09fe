//! The way to the vblank thread for sources that arrive on another thread.

use crate::event::{Activity, Event, Run, SourceKind};
use crate::rt::{Sender, Wakeup};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

/// The run being followed, and the ring.
type State = (Run, Sender<(Run, Event)>);

/// The lock is among the senders only, none of which is a real-time thread.
#[derive(Clone)]
pub struct EventQueue {
    state: Arc<Mutex<State>>,
    vblank_wakeup: Wakeup,
}

impl EventQueue {
    pub fn new(sender: Sender<(Run, Event)>, vblank_wakeup: Wakeup) -> Self {
        let state = Arc::new(Mutex::new((Run::FIRST, sender)));
        Self {
            state,
            vblank_wakeup,
        }
    }

    pub(super) fn begin(&self, run: Run) {
        self.state().0 = run;
    }

    /// Does nothing unless `source` is the one being followed.
    pub fn offer(&self, source: SourceKind, event: Event) {
        if self.offer_quietly(source, event) {
            self.vblank_wakeup.wake();
        }
    }

    /// Leaves the event until the vblank thread next wakes. False if it was not taken.
    pub fn offer_quietly(&self, source: SourceKind, event: Event) -> bool {
        let (run, sender) = &mut *self.state();
        let is_followed = run.activity == Activity::Following(source);
        if is_followed {
            sender.push((*run, event));
        }
        is_followed
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
