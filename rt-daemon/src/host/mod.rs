//! The host API: one handle, whether the daemon runs in this process or in another.

mod feed;
mod link;
mod streams;

pub use streams::{Notes, Watch};

use crate::checks::{check_cap, check_generation_lead};
use crate::config::Config;
use crate::daemon::Daemon;
use crate::launch::{GameEnvironment, Libraries, Start, Variables, Width, stage::Stage};
use crate::log::{Level, Sink};
use crate::publish::{Timing, TimingHook, read_page};
use crate::{Error, Options, Status};
use feed::Feed;
use link::Link;
use std::ffi::OsString;
use std::path::Path;
use std::sync::{Mutex, MutexGuard, PoisonError};
use vpace_uapi::client::Prefer;
use vpace_uapi::control::{Frame, Request, Text, Vblank};
use vpace_uapi::controls::KeyAction;
use vpace_uapi::env::LAYER_LIBRARY;
use vpace_uapi::os::{Address, Mapping};
use vpace_uapi::{Cap, CapSetting, Generation, PresentMode, Record, Span};

/// A running daemon. Every call may be made from any thread.
///
/// [`Self::feed_vblank`], [`Self::feed_margin`], [`Self::record`] and
/// [`Self::limiter_target`] never block, lock or allocate. The others wait up to 3 s for the daemon,
/// and return once the change is on the page that games read.
///
/// Dropping the handle stops a daemon that it started, and leaves one that it joined.
#[derive(Debug)]
pub struct Host {
    address: Address,
    link: Mutex<Link>,
    feed: Feed,
    page: Mapping,
    daemon: Option<Daemon>,
}

impl Host {
    /// Starts a daemon on threads of this process. They take no signals.
    pub fn start(options: Options) -> Result<Self, Error> {
        Self::start_with(options, None)
    }

    /// Like [`Self::start`]; the publish thread calls `probe` after it has published each sample,
    /// and every vblank is sampled.
    #[doc(hidden)]
    pub fn start_probed(
        options: Options,
        probe: impl FnMut(Timing) + Send + 'static,
    ) -> Result<Self, Error> {
        Self::start_with(options, Some(Box::new(probe)))
    }

    fn start_with(options: Options, probe: Option<TimingHook>) -> Result<Self, Error> {
        let daemon = Daemon::start(&options, probe)?;
        let mut host = Self::join(&options.address)?;
        host.daemon = Some(daemon);
        Ok(host)
    }

    /// Connects to a daemon of this user's.
    pub fn join(address: &Address) -> Result<Self, Error> {
        let (link, page, takes_vblanks) = Link::join(address)?;
        Ok(Self {
            address: *address,
            link: Mutex::new(link),
            feed: Feed::connect(address, takes_vblanks)?,
            page,
            daemon: None,
        })
    }

    pub fn address(&self) -> &Address {
        &self.address
    }

    /// The variables that `vpace run` would set or unset to start `command` in this daemon's session.
    ///
    /// `libraries` is the folder of vpace's libraries: a package's `lib/vpace`, or any that holds them.
    /// `inherited` is the environment that the game would have without vpace. It writes manifests into
    /// the cache folder that `XDG_CACHE_HOME` or `HOME` names there.
    pub fn game_environment(
        &self,
        libraries: &Path,
        command: &[OsString],
        inherited: impl IntoIterator<Item = (OsString, OsString)>,
    ) -> Result<GameEnvironment, Error> {
        let folder = std::path::absolute(libraries).map_err(Error::system("find the libraries"))?;
        let libraries = &Libraries {
            folder,
            embedded: |_, _| &[],
        };
        if libraries.layer(Width::NATIVE).is_none() {
            return Err(Error::Invalid(libraries.lack(LAYER_LIBRARY)));
        }
        let config = self.peek()?.daemon.player_settings.then(Config::load);
        let (inherited, is_sandboxed) = (&Variables(inherited.into_iter().collect()), false);
        let stage = Stage {
            libraries,
            inherited,
            is_sandboxed,
        };
        let start = Start::new(stage, command, Default::default(), false);
        let game = start.environment(&self.address, true, config.and_then(Result::ok));
        let mut log = Sink::new(Options::new(self.address).log_level);
        game.complaints
            .iter()
            .for_each(|line| log.say_once(Level::Warn, line.clone()));
        Ok(game)
    }

    /// Stops following the display, and with that every wake-up. Games keep their cap, on the clock.
    pub fn pause(&self) -> Result<(), Error> {
        self.link().order(&Request::Pause)
    }

    pub fn resume(&self) -> Result<(), Error> {
        self.link().order(&Request::Resume)
    }

    /// Ends the daemon, even one that was joined. On return its address is free.
    pub fn stop(self) -> Result<(), Error> {
        match self
            .daemon
            .is_none()
            .then(|| self.link().order(&Request::Stop))
        {
            None | Some(Err(Error::Stopped)) => Ok(()),
            Some(result) => result,
        }
    }

    /// `None` leaves each game's own settings in charge.
    pub fn set_cap(&self, cap: Option<Cap>) -> Result<(), Error> {
        check_cap(cap)?;
        self.link().order(&Request::SetCap { cap })
    }

    /// Like [`Self::set_cap`], but it takes `auto` too, which any other cap then ends.
    pub fn set_cap_setting(&self, setting: Option<CapSetting>) -> Result<(), Error> {
        match setting {
            Some(CapSetting::Auto) => self.link().order(&Request::SetAutoCap),
            _ => self.set_cap(setting.map(CapSetting::ceiling)),
        }
    }

    pub fn set_container_mode(&self, mode: Option<PresentMode>) -> Result<(), Error> {
        self.link().order(&Request::SetContainerMode { mode })
    }

    pub fn set_generation(&self, generation: Generation) -> Result<(), Error> {
        self.link().order(&Request::SetGeneration { generation })
    }

    /// How long before the latch the host's frame generator commits, from 0 to 100 ms. Games get it
    /// in the note.
    pub fn set_generation_lead(&self, lead: Span) -> Result<(), Error> {
        check_generation_lead(lead)?;
        self.link().order(&Request::SetGenerationLead { lead })
    }

    /// `None` leaves the choice to each game's own settings.
    pub fn set_prefer(&self, prefer: Option<Prefer>) -> Result<(), Error> {
        self.link().order(&Request::SetPrefer { prefer })
    }

    /// From here on this handle speaks for the player. What it sets, and its status, are for the
    /// game with this pid rather than for every game; with none, for the session's default.
    pub fn select(&self, game: Option<u32>) {
        self.link().target.game = game.or(Some(0));
    }

    /// What this handle sets from here on lasts only until it, or its process, is gone. The
    /// setting from before then returns, unless another handle has changed it since.
    pub fn scope_settings(&self) -> Result<(), Error> {
        self.link().order(&Request::ScopeSettings)
    }

    /// For a trial: hands this game's cap to a plain limiter that starts at one of
    /// [`PLAIN_PHASES`](vpace_uapi::controls::PLAIN_PHASES). `None`, or this handle's end, takes it back.
    pub fn set_plain(&self, pid: u32, phase: Option<u8>) -> Result<(), Error> {
        self.link().order(&Request::SetPlain { pid, phase })
    }

    /// Acts as that key would in that game, if the daemon follows the player's settings.
    pub fn press(&self, pid: u32, action: KeyAction) -> Result<(), Error> {
        self.link().order(&Request::Press { pid, action })
    }

    /// Has such a daemon show up to 1,000 bytes of text over that game.
    pub fn show(&self, pid: u32, text: &str) -> Result<(), Error> {
        let (mut link, mut letters) = (self.link(), text.chars().peekable());
        while letters.peek().is_some() {
            let mut text = Text::new();
            while letters.next_if(|it| text.push(*it).is_ok()).is_some() {}
            let more = letters.peek().is_some();
            link.order(&Request::Show { pid, more, text })?;
        }
        Ok(())
    }

    /// Says whether the compositor has a divisor limiter, and the mailbox hold. It stands until
    /// the next call, or until this handle or its process is gone.
    pub fn announce(&self, limiter: bool, hold: bool) -> Result<(), Error> {
        self.link().order(&Request::Announce { limiter, hold })
    }

    /// Wakes a resting source, and gives one that has just started a moment to lock.
    pub fn status(&self) -> Result<Status, Error> {
        self.link().status(true)
    }

    /// Like [`Self::status`], but it lets a resting source rest, and never waits for a grid.
    pub fn peek(&self) -> Result<Status, Error> {
        self.link().status(false)
    }

    /// The frames that games have reported since the last call, oldest first. The daemon keeps
    /// the last 1,024.
    pub fn frames(&self) -> Result<Vec<Frame>, Error> {
        self.link().frames()
    }

    /// The grid now, and again whenever it moves.
    pub fn subscribe(&self) -> Result<Notes, Error> {
        Notes::connect(&self.address)
    }

    /// How many games and hosts there are now, and again whenever one comes or goes.
    pub fn watch(&self) -> Result<Watch, Error> {
        Watch::connect(&self.address)
    }

    /// The page: the note, and the session's default settings. It is a read of shared memory.
    pub fn record(&self) -> Record {
        read_page(&self.page)
    }

    /// The rate to which an announced limiter should hold FIFO commits; `None` while it is idle.
    pub fn limiter_target(&self) -> Option<u32> {
        self.record().limiter.target_fps()
    }

    /// For the `host` source, which `auto` prefers while vblanks come. One `send` that never blocks.
    pub fn feed_vblank(&self, vblank: Vblank) -> Result<(), Error> {
        self.feed.vblank(vblank)
    }

    /// The time of a latch less the ready time of the frame that it took, for the stamp-lead loop.
    /// It is negative for a frame that missed the latch it was meant for.
    pub fn feed_margin(&self, margin: Span) -> Result<(), Error> {
        self.feed.margin(margin)
    }

    pub(crate) fn link(&self) -> MutexGuard<'_, Link> {
        self.link.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
