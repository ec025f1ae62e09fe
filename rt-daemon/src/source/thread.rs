//! The select thread: keeps the vblank thread on the best source for the game's output.
//!
//! It is a thread of its own because an X server or a driver can take any time to answer.

use super::selector::{Demand, Selection, Selector, Switch};
use super::system::System;
use super::{EventQueue, Reader, Source};
use crate::Error;
use crate::event::Health;
use crate::rt::{Sender, Wakeup, Worker};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;
use vpace_uapi::{Span, os::now};

enum Input {
    Demand(Demand),
    Health(Health),
    End,
}

/// The control thread's handle on it.
pub struct SelectThread {
    inputs: mpsc::Sender<Input>,
    selection: Arc<Mutex<Selection>>,
    _worker: Worker,
}

impl SelectThread {
    /// Returns after the first look, which fails if a source that was named cannot be opened.
    pub fn start(
        source: &Source,
        x11_display: Option<String>,
        mut switches: Sender<Switch<Reader>>,
        vblank_wakeup: Wakeup,
        queue: EventQueue,
    ) -> Result<Self, Error> {
        let selection = Arc::<Mutex<Selection>>::default();
        let shared = selection.clone();
        let mut system = System::new(source.clone(), x11_display, queue.clone());
        let mut look = move |selector: &mut Selector<System>| {
            let switch = selector.look(&mut system, now());
            // Before the run begins, so that whoever hears of the run finds this.
            *shared.lock().unwrap_or_else(PoisonError::into_inner) = selector.selection.clone();
            let Some(switch @ Switch { run, .. }) = switch else {
                return;
            };
            // Only a vblank thread that is kept from running lets its ring fill.
            while switches.is_full() {
                std::thread::sleep(Duration::from_millis(20));
            }
            switches.push(switch);
            vblank_wakeup.wake();
            queue.begin(run);
            system.close_all_but(run.activity);
        };
        let mut selector = Selector::new(source, cfg!(target_os = "android"));
        let (inputs, inbox) = mpsc::channel();
        let (looked, first_look) = mpsc::channel::<()>();
        let body = move || {
            look(&mut selector);
            drop(looked);
            while wait_for_news(&mut selector, &inbox) {
                look(&mut selector);
            }
        };
        let end = inputs.clone();
        let worker = Worker::spawn("vpace-select", body, move || drop(end.send(Input::End)))
            .map_err(Error::system("start a thread"))?;
        let _ = first_look.recv();
        let thread = Self {
            inputs,
            selection,
            _worker: worker,
        };
        match thread.selection().passed_over.pop() {
            Some((_, cause)) if *source != Source::Auto => Err(Error::Source {
                name: source.to_string(),
                cause,
            }),
            _ => Ok(thread),
        }
    }

    pub fn demand(&self, demand: Demand) {
        let _ = self.inputs.send(Input::Demand(demand));
    }

    pub fn health(&self, health: Health) {
        let _ = self.inputs.send(Input::Health(health));
    }

    pub fn selection(&self) -> Selection {
        let selection = self.selection.lock();
        selection.unwrap_or_else(PoisonError::into_inner).clone()
    }
}

/// Returns when it is time for another look; false when it is time to end.
fn wait_for_news(selector: &mut Selector<System>, inbox: &mpsc::Receiver<Input>) -> bool {
    let first = inbox.recv_timeout(
        selector
            .next_wait()
            .map_or(Duration::MAX, Span::to_duration),
    );
    if matches!(first, Err(RecvTimeoutError::Disconnected)) {
        return false;
    }
    for input in first.into_iter().chain(inbox.try_iter()) {
        match input {
            Input::Demand(demand) => selector.on_demand(demand),
            Input::Health(health) => selector.on_health(health, now()),
            Input::End => return false,
        }
    }
    true
}
