//! What the daemon's tests share.

#![allow(dead_code, reason = "each test binary uses a part")]

pub mod allocator;
pub mod threads;

use std::io::ErrorKind;
use std::process::Command;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::time::Duration;
use vpace_rt_daemon::{
    Address, Fate, FrameTimes, Grid, GridStatus, Host, Instant, Options, Record, Shown, Span,
    Status, Vblank, now,
};
use vpace_uapi::message::{FromGame, WindowSystem};
use vpace_uapi::os::{Mapping, Socket};

/// Far longer than anything should take, for a machine that is busy.
pub const PATIENCE: Duration = Duration::from_secs(20);

/// For a daemon that is silent, on a session of its own, and blind to the user's X display.
pub fn options(source: &str) -> Options {
    static COUNT: AtomicU32 = AtomicU32::new(0);
    let name = format!(
        "test-{}-{}",
        std::process::id(),
        COUNT.fetch_add(1, Relaxed)
    );
    let mut options = Options::new(Address::of_session(&name).unwrap());
    options.source = source.parse().unwrap();
    options.log_level = None;
    options.x11_display = Some(String::new());
    options
}

pub fn start(source: &str) -> Host {
    Host::start(options(source)).unwrap()
}

pub fn sleep_ms(ms: u64) {
    std::thread::sleep(Duration::from_millis(ms));
}

/// The first `Ok`; at the end of its patience it panics with the last `Err`.
#[track_caller]
pub fn eventually<T, E: std::fmt::Debug>(mut attempt: impl FnMut() -> Result<T, E>) -> T {
    let began = std::time::Instant::now();
    loop {
        match attempt() {
            Ok(value) => return value,
            Err(last) => assert!(began.elapsed() < PATIENCE, "gave up at {last:#?}"),
        }
        sleep_ms(2);
    }
}

#[track_caller]
pub fn status_when(host: &Host, holds: impl Fn(&Status) -> bool) -> Status {
    eventually(|| {
        let status = host.peek().unwrap();
        match holds(&status) {
            true => Ok(status),
            false => Err(Box::new(status)),
        }
    })
}

/// Waits for a grid from `source` within 0.2 % of `hz`.
#[track_caller]
pub fn grid_at(host: &Host, source: &str, hz: f64) -> GridStatus {
    let fits = |grid: &GridStatus| {
        grid.source == source && (grid.period_ns as f64 * hz / 1e9 - 1.0).abs() < 0.002
    };
    let status = status_when(host, |status| status.grid.as_ref().is_some_and(fits));
    status.grid.unwrap()
}

#[track_caller]
pub fn no_grid_because(host: &Host, words: &str) {
    let says = |status: &Status| (status.no_grid.as_ref()).is_some_and(|why| why.contains(words));
    assert_eq!(status_when(host, says).grid, None);
}

/// The last `count` vblanks of a display that has run at `hz` since the clock began.
pub fn past_vblanks(hz: f64, count: i64) -> impl Iterator<Item = Vblank> {
    let period = Span::from_hz(hz);
    let last = Grid::new(Instant::from_ns(0), period).unwrap();
    let last = last.at_or_before(now());
    (0..count).rev().map(move |back| {
        let at = last - period * back;
        Vblank {
            at,
            sequence: Some(at.as_ns() / period.as_ns() as u64),
            nominal_period: Some(period),
        }
    })
}

/// The next `count` vblanks of that display, each when it happens.
pub fn live_vblanks(hz: f64, count: usize) -> impl Iterator<Item = Vblank> {
    let next = move || {
        let last = past_vblanks(hz, 1).next()?;
        vpace_uapi::os::sleep_until(last.at + Span::from_hz(hz));
        past_vblanks(hz, 1).next()
    };
    std::iter::from_fn(next).take(count)
}

/// Sends as soon as there is room. False once the daemon has closed the connection.
pub fn send(socket: &Socket, packet: &[u8]) -> bool {
    eventually(|| match socket.send(packet) {
        Err(full) if full.kind() == ErrorKind::WouldBlock => Err(full),
        result => Ok(result.is_ok()),
    })
}

/// Stands in for the layer.
pub struct Layer {
    pub socket: Socket,
    page: Mapping,
    pub swapchain: u32,
    frames: u64,
}

impl Layer {
    pub fn attach(address: &Address, name: &str) -> Self {
        let socket = Socket::connect(address).unwrap();
        let name = name.try_into().unwrap();
        assert!(send(&socket, &FromGame::Hello { name }.encode()));
        let fd = eventually(|| socket.receive_with_fd(&mut [0; 256]).map(|(_, fd)| fd));
        let page = Mapping::open(fd.unwrap()).unwrap();
        Self {
            socket,
            page,
            swapchain: 1,
            frames: 0,
        }
    }

    pub fn say(&self, message: FromGame) {
        assert!(send(&self.socket, &message.encode()));
    }

    pub fn open(&self, system: WindowSystem, window: u32) {
        self.say(FromGame::Opened {
            swapchain: self.swapchain,
            system,
            window,
            feedback: system == WindowSystem::Wayland,
        });
    }

    pub fn frame(&mut self, started: Instant, fate: Fate) {
        self.frames += 1;
        let times = FrameTimes {
            number: self.frames,
            started,
            fate,
            ..FrameTimes::default()
        };
        self.say(FromGame::Frame {
            swapchain: self.swapchain,
            times,
        });
    }

    pub fn shown_at(&mut self, vblank: Vblank) {
        let shown = Shown {
            at: vblank.at,
            refresh: vblank.nominal_period,
            sequence: vblank.sequence,
        };
        self.frame(vblank.at - Span::from_ms(9), Fate::Shown(shown));
    }

    pub fn record(&self) -> Record {
        eventually(|| self.page.read().ok_or("lapped"))
    }
}

/// Runs `body` in a process of its own, for a test that counts threads or gives up privileges.
/// The first process gets what it wrote on standard error; its own gets `None`.
pub fn alone(body: impl FnOnce()) -> Option<String> {
    alone_under(&[], body)
}

/// Whether this is the process that [`alone`] has started.
pub fn is_alone() -> bool {
    std::env::var_os("VPACE_TEST_ALONE").is_some()
}

/// Like [`alone`], behind a command such as `bwrap`.
pub fn alone_under(command: &[&str], body: impl FnOnce()) -> Option<String> {
    if is_alone() {
        body();
        return None;
    }
    let thread = std::thread::current();
    let output = Command::new("env")
        .args(command)
        .arg(std::env::current_exe().unwrap())
        .args([thread.name().unwrap(), "--exact", "--nocapture"])
        .env("VPACE_TEST_ALONE", "1")
        .output()
        .unwrap();
    let [stdout, stderr] = [&output.stdout, &output.stderr].map(|it| String::from_utf8_lossy(it));
    assert!(stdout.contains("ok. 1 passed"), "{stdout}{stderr}");
    Some(stderr.into())
}

pub const NOBODY: u32 = 65534;

/// Leaves this process with no real-time priority, no better nice level and no locked memory.
pub fn give_up_privileges() {
    use nix::sys::resource::{Resource::*, setrlimit};
    for resource in [RLIMIT_RTPRIO, RLIMIT_NICE, RLIMIT_MEMLOCK] {
        setrlimit(resource, 0, 0).unwrap();
    }
    if nix::unistd::geteuid().is_root() {
        nix::unistd::setuid(NOBODY.into()).unwrap();
    }
}
