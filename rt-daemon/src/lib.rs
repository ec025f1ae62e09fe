//! The daemon that follows the display, and the API through which a host embeds it.
//!
//! ```
//! use vpace_rt_daemon::{Address, Host, Options};
//!
//! let session = format!("example-{}", std::process::id());
//! let mut options = Options::new(Address::of_session(&session)?);
//! options.source = "virtual:120".parse()?;
//! let host = Host::start(options)?;
//!
//! // Games started with VPACE=1 and VPACE_SESSION set to that name now run at 40 fps.
//! host.set_cap(Some("refresh/3".parse()?))?;
//! assert_eq!(host.status()?.cap, Some(40.0));
//! host.stop()?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod checks;
#[doc(hidden)]
pub mod config;
mod control;
mod daemon;
mod error;
mod event;
#[doc(hidden)]
pub mod files;
#[doc(hidden)]
pub mod fit;
mod host;
#[doc(hidden)]
pub mod launch;
#[doc(hidden)]
pub mod lead;
mod log;
mod options;
mod pipeline;
#[doc(hidden)]
pub mod player;
#[doc(hidden)]
pub mod policy;
#[doc(hidden)]
pub mod process;
mod publish;
mod rt;
mod sessions;
mod source;
mod status;
mod vblank;

pub use config::{Section, Settings};
pub use error::{Error, FeedError};
pub use host::{Host, Notes, Watch};
pub use launch::GameEnvironment;
pub use log::Level;
pub use options::Options;
pub use player::Notice;
pub use policy::{Decided, Origin};
pub use sessions::sessions;
pub use source::{Source, SourceError};
pub use status::{Client, DaemonStatus, Drops, Game, GridStatus, Status};
pub use vpace_uapi::control::{ClientCounts, Frame, Vblank};
pub use vpace_uapi::os::{Address, AddressError, now};
pub use vpace_uapi::{
    Cap, CapSetting, Fate, FrameTimes, Generation, Grid, Instant, Limiter, PresentMode, Rate,
    Record, Shown, Span, VsyncNote, census, client, latch,
};

/// The daemon's own parts, for vpace's programs, benchmarks and simulator. They may change at any time.
#[doc(hidden)]
pub mod internals {
    pub use crate::event::{Activity, Event, Run, SourceKind};
    pub use crate::log::{Logger, Message, logger};
    pub use crate::publish::{Composer, Settings, Timing};
    pub use crate::rt::{
        Grant, Locks, Placement, Receiver, RtThread, Sender, Wakeup, ring, wait_readable,
    };
}
