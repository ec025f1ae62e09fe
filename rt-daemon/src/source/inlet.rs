//! The way to the vblank thread for sources that arrive on another thread.

use super::{Activity, Event, Run, SourceKind};
use crate::rt::{Bell, Sender};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

/// The run being followed, and the ring.
type State = (Run, Sender<(Run, Event)>);

/// The lock is among the senders only, none of which is a real-time thread.
#[derive(Clone)]
pub struct Inlet {
    state: Arc<Mutex<State>>,
    vblank_bell: Bell,
}

impl Inlet {
    pub fn new(sender: Sender<(Run, Event)>, vblank_bell: Bell) -> Self {
        let state = Arc::new(Mutex::new((Run::FIRST, sender)));
        Self { state, vblank_bell }
    }

    pub(super) fn begin(&self, run: Run) {
        self.state().0 = run;
    }

    /// Does nothing unless `source` is the one being followed.
    pub fn offer(&self, source: SourceKind, event: Event) {
        let (run, sender) = &mut *self.state();
        if run.activity == Activity::Following(source) {
            sender.push((*run, event));
            self.vblank_bell.ring();
        }
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
