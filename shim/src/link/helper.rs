//! The helper thread: empties the swapchains' rings to the daemon, standard error and the log.

use super::announcer::Announcer;
use super::connection::Connection;
use super::frame_log::FrameLog;
use super::{Event, Notice, Request, Shared, Window};
use crate::options::OPTIONS;
use crate::platform::{self, say};
use ringbuf::HeapCons;
use ringbuf::traits::{Consumer, Observer};
use std::io::Read;
use std::sync::atomic::Ordering;
use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender};
use std::time::Duration;
use vpace_uapi::Instant;
use vpace_uapi::census::Census;
use vpace_uapi::message::FromGame;
use vpace_uapi::os::now;

/// The helper polls, so that reporting a frame costs the game no syscall. Each tick wakes the daemon.
const TICK: Duration = Duration::from_millis(40);
const IDLE_TICK: Duration = Duration::from_millis(250);

static ROWS_LOST: Notice =
    Notice::new("frames came faster than the frame log could take them, so some rows are missing");

/// One swapchain, as the helper sees it.
struct Stream {
    swapchain: u32,
    window: Window,
    events: HeapCons<Event>,
    /// The daemon now attached has heard of it.
    announced: bool,
    census: Option<Census>,
}

struct Helper {
    shared: &'static Shared,
    connection: Option<Connection>,
    announcer: Announcer,
    log: Option<FrameLog>,
    streams: Vec<Stream>,
    /// Swapchains of whose end the daemon has yet to hear.
    closed: Vec<u32>,
}

pub fn run(shared: &'static Shared, requests: Receiver<Request>) {
    let game = platform::game_name();
    let connect = |address| Connection::new(address, OPTIONS.daemon_named, &game, &shared.pages);
    let mut helper = Helper {
        shared,
        connection: OPTIONS.daemon.map(connect),
        announcer: Announcer::new(OPTIONS.census_windows),
        log: (OPTIONS.frame_log.as_deref()).and_then(|path| FrameLog::start(path, &game)),
        streams: Vec::new(),
        closed: Vec::new(),
    };
    helper.tick(None);
    // Release: pairs with the load of whoever waits for the first page.
    shared.tried.store(true, Ordering::Release);
    OPTIONS.complaints.iter().for_each(|line| say(line));
    loop {
        let mut flush = None;
        match requests.recv_timeout(if helper.streams.is_empty() {
            IDLE_TICK
        } else {
            TICK
        }) {
            Ok(Request::Open {
                swapchain,
                window,
                events,
            }) => helper.streams.push(Stream {
                swapchain,
                window,
                events,
                announced: false,
                census: None,
            }),
            Ok(Request::Say(line)) => say(line),
            Ok(Request::Flush(done)) => flush = Some(done),
            Err(RecvTimeoutError::Timeout) => {}
            Err(RecvTimeoutError::Disconnected) => return,
        }
        helper.tick(flush);
    }
}

impl Helper {
    fn tick(&mut self, flush: Option<Sender<()>>) {
        let now = now();
        if self
            .connection
            .as_mut()
            .is_some_and(|connection| connection.tend(now))
        {
            self.closed.clear();
            self.streams
                .iter_mut()
                .for_each(|stream| stream.announced = false);
        }
        let mut streams = std::mem::take(&mut self.streams);
        streams.retain_mut(|stream| self.drain(now, stream));
        self.streams = streams;
        while let Some(&swapchain) = self.closed.last()
            && self.send(&FromGame::Closed { swapchain })
        {
            self.closed.pop();
        }
        if let Some(log) = &mut self.log
            && (!log.commit(flush) || self.shared.events_dropped.load(Ordering::Relaxed))
            && let Some(line) = ROWS_LOST.raise()
        {
            say(line);
        }
        (self.shared.gamescope_forces_fifo).store(gamescope_limiter_is_on(), Ordering::Relaxed);
    }

    /// False once the swapchain has gone and all that it left is passed on.
    fn drain(&mut self, now: Instant, stream: &mut Stream) -> bool {
        let swapchain = stream.swapchain;
        let open = stream.events.write_is_held();
        let mut census_is_news = false;
        if !stream.announced {
            stream.announced = self.send(&FromGame::Opened {
                swapchain,
                system: stream.window.system,
                window: stream.window.x11_id,
                feedback: stream.window.feedback,
            });
            census_is_news = true;
        }
        let mut daemon_reads = stream.announced;
        for event in stream.events.pop_iter() {
            match event {
                Event::Frame(frame) => {
                    let times = frame.times;
                    daemon_reads = daemon_reads && self.send(&FromGame::Frame { swapchain, times });
                    if let Some(log) = &mut self.log {
                        log.add(swapchain, &frame);
                    }
                }
                Event::Census { lineage, census } => {
                    stream.census = Some(census);
                    census_is_news = true;
                    if let Some(line) = self.announcer.update(now, lineage, &census) {
                        say(&line);
                    }
                }
                Event::Say(line) => say(line),
            }
        }
        if let Some(census) = stream.census.filter(|_| census_is_news && stream.announced) {
            self.send(&FromGame::Census { swapchain, census });
        }
        if !open && stream.announced {
            self.closed.push(swapchain);
        }
        open
    }

    fn send(&self, message: &FromGame) -> bool {
        (self.connection.as_ref()).is_some_and(|connection| connection.send(message))
    }
}

/// The file holds one 32-bit word.
fn gamescope_limiter_is_on() -> bool {
    let mut word = [0; 4];
    let read = |path| std::fs::File::open(path)?.read_exact(&mut word);
    OPTIONS.gamescope_limiter_file.as_ref().map(read);
    word != [0; 4]
}
