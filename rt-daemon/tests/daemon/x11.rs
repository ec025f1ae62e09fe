//! The `x11` source, and `auto` around it, on real X servers.

use crate::support::allocator::{put_through_its_paces, realtime_calls_during};
use crate::support::threads::assert_daemon_falls_asleep;
use crate::support::*;
use nix::sys::signal::{SIGCONT, SIGSTOP, SIGTERM, Signal, kill};
use std::io::{BufRead, BufReader, IoSlice};
use std::process::{Child, Command, Stdio};
use vpace_rt_daemon::*;
use vpace_uapi::message::WindowSystem;
use x11rb::connection::{Connection, RequestConnection};
use x11rb::protocol::present::{ConnectionExt as _, EventMask};
use x11rb::protocol::xproto::{AtomEnum, ConnectionExt, CoordMode, PropMode, WindowClass};
use x11rb::rust_connection::RustConnection;
use x11rb::wrapper::ConnectionExt as _;

struct Process(Child);

impl Process {
    fn spawn(command: &mut Command) -> Self {
        let child = command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn();
        Self(child.unwrap_or_else(|cause| panic!("{command:?}: {cause}")))
    }

    fn signal(&self, signal: Signal) {
        let _ = kill(nix::unistd::Pid::from_raw(self.0.id() as i32), signal);
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.signal(SIGTERM);
        self.signal(SIGCONT);
        let _ = self.0.wait();
    }
}

struct Server {
    process: Process,
    display: String,
}

impl Server {
    fn spawn(command: &mut Command) -> Self {
        let mut process = Process::spawn(command.args(["-displayfd", "1", "-noreset"]));
        let mut lines = BufReader::new(process.0.stdout.as_mut().unwrap()).lines();
        let display = format!(":{}", lines.next().expect("no X server").unwrap());
        Self { process, display }
    }

    fn xvfb(hz: &str, display: Option<&str>) -> Self {
        let arguments = ["-screen", "0", "64x64x24", "-fakescreenfps", hz];
        Self::spawn(Command::new("Xvfb").args(display).args(arguments))
    }

    fn options(&self, source: &str) -> Options {
        let mut options = options(source);
        options.x11_display = Some(self.display.clone());
        options
    }

    /// It lasts as long as the connection.
    fn window(&self) -> (RustConnection, u32) {
        let (x, _) = RustConnection::connect(Some(&self.display)).unwrap();
        let (id, root) = (x.generate_id().unwrap(), x.setup().roots[0].root);
        let (class, rest) = (WindowClass::INPUT_OUTPUT, Default::default());
        let created = x.create_window(0, id, root, 0, 0, 32, 32, 0, class, 0, &rest);
        created.unwrap().check().unwrap();
        (x, id)
    }
}

#[test]
fn auto_finds_xvfb_and_keeps_its_fit_while_the_game_remakes_its_window() {
    let server = Server::xvfb("72", None);
    let host = Host::start(server.options("auto")).unwrap();
    let game = Layer::attach(host.address(), "game");
    assert!(game.record().grid_expected);
    grid_at(&host, "x11", 72.0);
    // Settling takes 64 samples on end, and there is a new window about every third.
    eventually(|| {
        host.pause().unwrap();
        host.resume().unwrap();
        for _ in 0..60 {
            let (_connection, window) = server.window();
            game.open(WindowSystem::X11, window);
            sleep_ms(40);
            if game.record().settled {
                return Ok(());
            }
        }
        Err("the fit never settled")
    });

    game.open(WindowSystem::Wayland, 0);
    no_grid_because(&host, "feedback: the source has reported no vblank yet");
}

#[test]
fn a_window_of_another_display_is_not_on_this_grid() {
    let server = Server::xvfb("72", None);
    let host = Host::start(server.options("x11")).unwrap();
    let game = Layer::attach(host.address(), "game");
    game.open(WindowSystem::X11, 0x0123_4567);
    no_grid_because(&host, "the game's window is not on display");
}

#[test]
fn no_allocation_through_a_servers_hang_death_and_return_at_another_rate() {
    alone(|| {
        // A number that no server that picks its own will take meanwhile.
        let display = format!(":{}", 1000 + std::process::id() % 30_000);
        let server = Server::xvfb("120", Some(&display));
        let mut options = server.options("x11");
        options.log_level = Some(Level::Debug);
        let host = Host::start(options).unwrap();
        let _game = Layer::attach(host.address(), "game");
        let calls = realtime_calls_during(|| {
            grid_at(&host, "x11", 120.0);
            server.process.signal(SIGSTOP);
            no_grid_because(&host, "x11: ");
            put_through_its_paces(&host);
            server.process.signal(SIGCONT);
            grid_at(&host, "x11", 120.0);

            drop(server);
            no_grid_because(&host, "x11: cannot open display");
            let _next = Server::xvfb("50", Some(&display));
            grid_at(&host, "x11", 50.0);
        });
        assert_eq!(calls, 0);
    });
}

#[test]
fn auto_moves_on_when_the_x_server_hangs() {
    let server = Server::xvfb("120", None);
    let host = Host::start(server.options("auto")).unwrap();
    let mut game = Layer::attach(host.address(), "game");
    grid_at(&host, "x11", 120.0);
    game.say(vpace_uapi::message::FromGame::Opened {
        swapchain: 1,
        system: WindowSystem::X11,
        window: 0,
        feedback: true,
    });
    server.process.signal(SIGSTOP);
    eventually(|| {
        live_vblanks(90.0, 4).for_each(|vblank| game.shown_at(vblank));
        (host
            .peek()
            .unwrap()
            .grid
            .filter(|grid| grid.source == "feedback"))
        .ok_or("not yet")
    });
}

#[test]
fn the_source_rests_with_no_game_and_wakes_for_a_status_or_a_game() {
    alone(|| {
        let server = Server::xvfb("120", None);
        let host = Host::start(server.options("auto")).unwrap();
        no_grid_because(&host, "rests while no game is attached");
        assert_daemon_falls_asleep();
        assert!(host.record().grid_expected);
        // A status gives up on a machine that stalls, so it has a few tries, each from rest.
        let woke = (0..3).any(|_| {
            no_grid_because(&host, "rests");
            host.status().unwrap().grid.is_some()
        });
        assert!(woke);
        no_grid_because(&host, "rests");
        let _game = Layer::attach(host.address(), "game");
        grid_at(&host, "x11", 120.0);
    });
}

#[test]
fn xwaylands_timer_gives_no_grid_and_the_game_hears_nothing() {
    let folder = tempfile::tempdir().unwrap();
    let on_weston = |program: &str| {
        let mut command = Command::new(program);
        (command.env("XDG_RUNTIME_DIR", folder.path())).env("WAYLAND_DISPLAY", "test");
        command
    };
    let arguments = [
        "--backend=headless-backend.so",
        "--socket=test",
        "--no-config",
    ];
    let _weston = Process::spawn(on_weston("weston").args(arguments));
    eventually(|| std::os::unix::net::UnixStream::connect(folder.path().join("test")));
    // With no window manager no window reaches the compositor, so there are no frame callbacks.
    let server = Server::spawn(on_weston("Xwayland").args(["-shm", "-rootless"]));
    let host = Host::start(server.options("x11")).unwrap();
    let notes = host.subscribe().unwrap();
    let (x, window) = server.window();
    let (selection, pen) = (x.generate_id().unwrap(), x.generate_id().unwrap());
    let root = x.setup().roots[0].root;
    x.present_select_input(selection, window, EventMask::COMPLETE_NOTIFY)
        .unwrap();
    x.create_gc(pen, root, &Default::default()).unwrap();
    // Composite's RedirectWindow, without which nothing that is drawn there counts as damage.
    let composite = x.extension_information("Composite").unwrap().unwrap();
    let header = [composite.major_opcode, 1];
    let redirect = [
        &header[..],
        &3u16.to_ne_bytes(),
        &window.to_ne_bytes(),
        &[0; 4],
    ]
    .concat();
    let sent = x.send_request_without_reply(&[IoSlice::new(&redirect)], Vec::new());
    sent.unwrap().check().unwrap();
    x.map_window(window).unwrap().check().unwrap();
    let game = Layer::attach(host.address(), "game");
    game.open(WindowSystem::X11, window);
    // Evenly, at half the rate that it names: the timer's answers would make a fine grid.
    let mut frames = live_vblanks(30.0, 600);
    let is_named = frames.any(|_| {
        x.poly_point(CoordMode::ORIGIN, window, pen, &[Default::default()])
            .unwrap()
            .check()
            .unwrap();
        (host.peek().unwrap().no_grid).is_some_and(|why| why.contains("only Xwayland's timer"))
    });
    assert!(is_named, "{:?}", host.peek());
    assert_eq!(notes.next(Default::default()).unwrap(), None);
    assert!(x.poll_for_event().unwrap().is_none());
}

#[test]
fn gamescopes_first_server_tells_of_variable_refresh() {
    // Numbers that no server that picks its own will take meanwhile.
    let first = 40_000 + std::process::id() % 10_000 * 2;
    let servers = [0, 1].map(|index| Server::xvfb("120", Some(&format!(":{}", first + index))));
    let set = |index: usize, name: &str, value: u32| {
        let (x, _) = servers[index].window();
        let atom = x
            .intern_atom(false, name.as_bytes())
            .unwrap()
            .reply()
            .unwrap()
            .atom;
        let (root, kind) = (x.setup().roots[0].root, AtomEnum::CARDINAL);
        let changed = x.change_property32(PropMode::REPLACE, root, atom, kind, &[value]);
        changed.unwrap().check().unwrap();
    };
    (0..2).for_each(|index| set(index, "GAMESCOPE_XWAYLAND_SERVER_ID", index as u32));
    let host = Host::start(servers[1].options("auto")).unwrap();
    let _game = Layer::attach(host.address(), "game");
    grid_at(&host, "x11", 120.0);
    set(0, "GAMESCOPE_VRR_FEEDBACK", 1);
    no_grid_because(&host, "variable refresh");
    assert_eq!(host.record().display, client::Display::Variable);
    set(0, "GAMESCOPE_VRR_FEEDBACK", 0);
    grid_at(&host, "x11", 120.0);
}
