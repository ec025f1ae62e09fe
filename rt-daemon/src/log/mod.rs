//! The logger, in the style of defmt: a call stores a message's id and raw arguments in a fixed
//! ring, and the control thread makes the text.
//!
//! A call is wait-free, with no syscall and no allocation. A full ring drops and counts.

mod level;
mod message;
mod sink;

pub use level::Level;
pub use message::Message;
pub use sink::Sink;

use crate::rt::{Locks, Receiver, Sender, ring};

const CAPACITY: usize = 64;

/// The two ends of one thread's log, which keeps messages down to the level `least`.
pub fn logger(least: Option<Level>, locks: &mut Locks) -> (Logger, Receiver<Message>) {
    let (sender, receiver) = ring(CAPACITY, locks);
    let logger = Logger {
        sender,
        least,
        unread: false,
    };
    (logger, receiver)
}

pub struct Logger {
    pub sender: Sender<Message>,
    least: Option<Level>,
    unread: bool,
}

impl Logger {
    #[inline]
    pub fn log(&mut self, message: Message) {
        if Some(message.level()) <= self.least {
            self.sender.push(message);
            self.unread = true;
        }
    }

    /// Whether anything was logged since the last call, so that the reader should be woken.
    pub fn take_unread(&mut self) -> bool {
        std::mem::take(&mut self.unread)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::event::SourceKind;
    use vpace_uapi::Span;

    const LOCKED: Message = Message::Locked {
        kind: SourceKind::X11,
        period: Span::from_hz(72.0),
    };

    #[test]
    fn levels_filter_and_text_is_made_by_the_reader() {
        let (mut logger, mut reader) = logger(Some(Level::Info), &mut Locks::default());
        logger.log(Message::Relocked {
            period: Span::from_ms(1),
        });
        assert!(!logger.take_unread());
        logger.log(LOCKED);
        assert!(logger.take_unread());
        let lines: Vec<_> = reader.drain().map(|line| line.to_string()).collect();
        assert_eq!(lines, ["grid: 72.00 Hz from source x11"]);
    }

    #[test]
    fn drops_are_counted() {
        let (mut logger, mut reader) = logger(Some(Level::Debug), &mut Locks::default());
        (0..CAPACITY + 3).for_each(|_| logger.log(LOCKED));
        assert_eq!(
            (reader.drain().count(), logger.sender.dropped().get()),
            (CAPACITY, 3)
        );
    }
}
