//! The logger, in the style of defmt: a call stores a message's id and raw arguments in a fixed
//! ring, and the control thread makes the text.
//!
//! A call is wait-free, with no syscall and no allocation. A full ring drops and counts.

mod message;
mod sink;

pub use message::Message;
pub use sink::Sink;

use crate::rt::{DropCount, Locks, Receiver, Sender, ring};

const CAPACITY: usize = 64;

/// From the most severe to the least.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Level {
    Error,
    Warn,
    Info,
    Debug,
}

impl Level {
    /// The level among `VPACE_LOG`'s words, some of which are for the layer.
    pub(crate) fn named_in(words: &str) -> Option<Self> {
        let level = |word: &str| match &*word.trim().to_lowercase() {
            "off" => Some(None),
            "error" => Some(Some(Self::Error)),
            "warn" => Some(Some(Self::Warn)),
            "info" => Some(Some(Self::Info)),
            "debug" => Some(Some(Self::Debug)),
            _ => None,
        };
        (words.rsplit(',').find_map(level)).unwrap_or(Some(Self::Info))
    }
}

/// The two ends of one thread's log, which keeps messages down to the level `least`.
pub fn logger(least: Option<Level>, locks: &mut Locks) -> (Logger, LogReader) {
    let (sender, receiver) = ring(CAPACITY, locks);
    let dropped = sender.dropped();
    let logger = Logger {
        sender,
        least,
        unread: false,
    };
    (logger, LogReader { receiver, dropped })
}

pub struct Logger {
    sender: Sender<Message>,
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

pub struct LogReader {
    receiver: Receiver<Message>,
    dropped: DropCount,
}

impl LogReader {
    pub fn drain(&mut self) -> impl Iterator<Item = Message> {
        self.receiver.drain()
    }

    pub fn dropped(&self) -> u64 {
        self.dropped.get()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::source::SourceKind;
    use vpace_uapi::Span;

    const LOCKED: Message = Message::Locked {
        source: SourceKind::X11,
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
        assert_eq!((reader.drain().count(), reader.dropped()), (CAPACITY, 3));
    }

    #[test]
    fn the_level_is_one_word_among_others() {
        assert_eq!(Level::named_in("census, Debug"), Some(Level::Debug));
        assert_eq!(Level::named_in("census"), Some(Level::Info));
        assert_eq!(Level::named_in("off,census"), None);
    }
}
