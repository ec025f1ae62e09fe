//! The helper thread: empties the swapchains' rings to the daemon, standard error and the log.

use super::announcer::Announcer;
use super::connection::Connection;
use super::events::{Event, Inbox, Notice, Request, Shared, Window};
use super::frame_log::FrameLog;
use super::pages::PageReader;
use super::player::Player;
use crate::descriptors::Bell;
use crate::gamescope;
use crate::options::OPTIONS;
use crate::platform::{self, say};
use ringbuf::traits::{Consumer, Observer};
use std::io;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::sync::mpsc::{Receiver, Sender};
use std::time::Duration;
use vpace_uapi::Instant;
use vpace_uapi::census::Census;
use vpace_uapi::client::Details;
use vpace_uapi::message::FromGame;
use vpace_uapi::os::now;

/// The helper polls, so that reporting a frame costs the game no syscall. Each tick wakes the daemon.
const TICK: Duration = Duration::from_millis(125);
/// While frames come quickly, or the daemon has yet to make a grid of them.
const QUICK_TICK: Duration = Duration::from_millis(40);
const IDLE_TICK: Duration = Duration::from_millis(250);
/// More events than this in a tick could soon fill the ring or the daemon's socket.
const MANY_EVENTS: usize = 40;

static ROWS_LOST: Notice =
    Notice::new("frames came faster than the frame log could take them, so some rows are missing");

/// One swapchain, as the helper sees it.
struct Stream {
    inbox: Inbox,
    /// The daemon now attached has heard of it.
    announced: bool,
    census: Option<(Census, Details)>,
    sent_details: Option<Details>,
    /// The last tick found many events, or there has been no census yet to tell the pace by.
    busy: bool,
}

struct Helper {
    shared: &'static Shared,
    connection: Option<Connection>,
    announcer: Announcer,
    log: Option<FrameLog>,
    player: Player,
    streams: Vec<Stream>,
    /// Swapchains of whose end the daemon has yet to hear.
    closed: Vec<u32>,
}

pub fn run(shared: &'static Shared, requests: Receiver<Request>) -> io::Result<()> {
    let bell = Arc::new(Bell::new()?);
    shared.keyboard.bell.tie_to(bell.clone());
    let game = platform::game_name();
    let connect = |address| Connection::new(address, OPTIONS.daemon_named, &game, &shared.pages);
    let mut helper = Helper {
        shared,
        connection: OPTIONS.daemon.map(connect),
        announcer: Announcer::new(OPTIONS.census_windows),
        log: (OPTIONS.frame_log.as_deref()).and_then(|path| FrameLog::start(path, &game)),
        player: Player::new(shared, &game),
        streams: Vec::new(),
        closed: Vec::new(),
    };
    helper.tick(Vec::new());
    // Release: pairs with the load of whoever waits for the first page.
    shared.tried.store(true, Ordering::Release);
    OPTIONS.complaints.iter().for_each(|line| say(line));
    let mut page = PageReader::new(&shared.pages);
    loop {
        let mut flush = Vec::new();
        let has_grid = page.read().note.is_some();
        let busy = |stream: &Stream| {
            stream.busy || (stream.announced && stream.inbox.feedback && !has_grid)
        };
        let tick = match &helper.streams[..] {
            [] => IDLE_TICK,
            streams if streams.iter().any(busy) => QUICK_TICK,
            _ => TICK,
        };
        let socket = helper.connection.as_ref().and_then(Connection::fd);
        bell.wait(socket, Some(tick));
        for request in requests.try_iter() {
            match request {
                Request::Open(inbox) => {
                    helper.player.follow(inbox.window);
                    helper.streams.push(Stream {
                        inbox,
                        announced: false,
                        census: None,
                        sent_details: None,
                        busy: true,
                    });
                }
                Request::Say(line) => say(line),
                Request::Flush(done) => flush.push(done),
            }
        }
        helper.tick(flush);
    }
}

impl Helper {
    fn tick(&mut self, flush: Vec<Sender<()>>) {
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
        for log in self.log.iter_mut().chain(&mut self.player.log) {
            if (!log.commit(flush.clone()) || self.shared.events_dropped.load(Ordering::Relaxed))
                && let Some(line) = ROWS_LOST.raise()
            {
                say(line);
            }
        }
        if let Some(connection) = &mut self.connection {
            self.player.tend(connection);
        }
        gamescope::read_limiter();
    }

    /// False once the swapchain has gone and all that it left is passed on.
    fn drain(&mut self, now: Instant, stream: &mut Stream) -> bool {
        let Inbox {
            swapchain,
            window,
            feedback,
            engine,
            ..
        } = stream.inbox;
        let open = stream.inbox.events.write_is_held();
        stream.busy = stream.inbox.events.occupied_len() > MANY_EVENTS || stream.census.is_none();
        let mut census_is_news = false;
        if !stream.announced {
            // gamescope has an X server of its own, whose window ids mean nothing on the daemon's.
            let window = match OPTIONS.settings.under_gamescope {
                true => Window::OTHER,
                false => window,
            };
            stream.announced = self.send(&FromGame::Opened {
                swapchain,
                system: window.system,
                window: window.x11_id,
                feedback,
            });
            (census_is_news, stream.sent_details) = (true, None);
        }
        let mut daemon_reads = stream.announced;
        for event in stream.inbox.events.pop_iter() {
            match event {
                Event::Frame(frame) => {
                    let times = frame.times;
                    daemon_reads = daemon_reads && self.send(&FromGame::Frame { swapchain, times });
                    let games_log = self.log.as_mut().filter(|_| !self.player.is_launcher());
                    for log in games_log.into_iter().chain(&mut self.player.log) {
                        log.add(swapchain, engine, frame);
                    }
                }
                Event::Census {
                    series,
                    census,
                    details,
                } => {
                    stream.census = Some((census, details));
                    census_is_news = true;
                    if let Some(line) = self.announcer.update(now, series, &census) {
                        say(&line);
                    }
                }
                Event::Say(line) => say(line),
            }
        }
        if let Some((census, details)) =
            stream.census.filter(|_| census_is_news && stream.announced)
        {
            let message = FromGame::Details { swapchain, details };
            if stream.sent_details != Some(details) && self.send(&message) {
                stream.sent_details = Some(details);
            }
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
