//! What needs root or a DRM card. `make test-drm` runs this under QEMU, on a real kernel.

mod display;
#[path = "../support/mod.rs"]
mod support;

use display::Compositor;
use nix::sys::resource::{Resource, setrlimit};
use support::allocator::{put_through_its_paces, realtime_calls_during};
use support::threads::{Thread, assert_daemon_falls_asleep};
use support::*;
use vpace_rt_daemon::*;

const FIFO: i32 = libc::SCHED_FIFO | libc::SCHED_RESET_ON_FORK;

#[track_caller]
fn assert_follows(host: &Host, period: Span) {
    let fits = |grid: &GridStatus| {
        let error_ppm = (grid.period_ns as f64 / period.as_ns() as f64 - 1.0).abs() * 1e6;
        grid.settled && grid.source == "drm" && error_ppm < 20.0
    };
    let grid = status_when(host, |status| status.grid.as_ref().is_some_and(fits)).grid;
    println!("the mode has {} ns; {:?}", period.as_ns(), grid.unwrap());
}

#[test]
fn drm_fits_the_vblanks_and_follows_mode_changes_without_allocating() {
    let compositor = Compositor::open();
    let period = compositor.set_mode(60);
    let mut options = options("drm");
    options.log_level = Some(Level::Debug);
    let host = Host::start(options).unwrap();
    let _game = Layer::attach(host.address(), "game");
    let calls = realtime_calls_during(|| {
        assert_follows(&host, period);
        for hz in [50, 120, 60] {
            assert_follows(&host, compositor.set_mode(hz));
        }
        compositor.turn_off();
        no_grid_because(&host, "drm: no output is lit");
        let period = compositor.set_mode(75);
        assert_follows(&host, period);
        put_through_its_paces(&host);
        assert_follows(&host, period);
    });
    assert_eq!(calls, 0);
}

#[test]
fn auto_takes_the_one_lit_output_and_leaves_the_master_free() {
    // The daemon opens the card first, which makes it master.
    let host = start("auto");
    let game = Layer::attach(host.address(), "game");
    let compositor = Compositor::open();
    assert_follows(&host, compositor.set_mode(90));
    let grid = host.status().unwrap().grid.unwrap();
    assert_eq!(grid.output.unwrap(), "card0:Virtual-1");

    drop(game);
    no_grid_because(&host, "rests");
    assert_daemon_falls_asleep();
}

#[test]
fn a_named_output_must_be_lit() {
    let compositor = Compositor::open();
    let period = compositor.set_mode(120);
    assert_follows(&start("drm:0:virtual-1"), period);
    let error = |source| Host::start(options(source)).unwrap_err().to_string();
    assert!(error("drm:card0:DP-1").ends_with("is lit: use drm:card0:Virtual-1"));
    assert!(error("drm:7").contains("\"/dev/dri/card7\": No such file"));
}

#[test]
fn the_threads_are_placed_as_asked_even_by_a_real_time_host() {
    alone(|| {
        let urgent = libc::sched_param { sched_priority: 80 };
        #[allow(unsafe_code)]
        // SAFETY: the parameters are valid for the call.
        let result = unsafe { libc::sched_setscheduler(0, libc::SCHED_FIFO, &urgent) };
        assert_eq!(result, 0);
        let mut options = options("virtual:60");
        (options.priority, options.cpu, options.require_realtime) = (30, Some(1), true);
        let host = Host::start(options).unwrap();
        let daemon = host.peek().unwrap().daemon;
        assert!(daemon.realtime && daemon.memory_locked);
        assert_eq!((daemon.priority, daemon.cpu), (Some(30), Some(1)));

        let vblank = Thread::named("vpace-vblank");
        assert_eq!(vblank.scheduling(), (FIFO, 30));
        assert_eq!(vblank.field("Cpus_allowed_list"), "1");
        assert_ne!(vblank.field("VmLck"), "0 kB");
        assert_eq!(Thread::named("vpace-publish").scheduling(), (FIFO, 29));
        for name in ["vpace-control", "vpace-select"] {
            assert_eq!(Thread::named(name).scheduling(), (libc::SCHED_OTHER, 0));
        }
    });
}

#[test]
fn a_user_gets_the_priority_or_else_the_nice_level_that_its_limits_allow() {
    alone(|| {
        setrlimit(Resource::RLIMIT_RTPRIO, 5, 5).unwrap();
        setrlimit(Resource::RLIMIT_NICE, 27, 27).unwrap();
        nix::unistd::setuid(NOBODY.into()).unwrap();
        let daemon = start("host").peek().unwrap().daemon;
        assert!(daemon.realtime && daemon.memory_locked);
        assert_eq!(daemon.priority, Some(5));
        setrlimit(Resource::RLIMIT_RTPRIO, 0, 0).unwrap();
        let daemon = start("host").peek().unwrap().daemon;
        assert_eq!((daemon.realtime, daemon.nice), (false, Some(-7)));
    });
}

#[test]
fn another_user_is_refused_at_both_ends() {
    use nix::sys::socket::{self, AddressFamily, MsgFlags, SockFlag, SockType, UnixAddr};
    use std::os::fd::AsRawFd;

    let host = start("host");
    let address = *host.address();
    let stranger = std::thread::spawn(move || {
        // The raw call changes this thread alone.
        #[allow(unsafe_code)]
        // SAFETY: it takes no pointer.
        let result = unsafe { libc::syscall(libc::SYS_setresuid, NOBODY, NOBODY, NOBODY) };
        assert_eq!(result, 0);
        let error = Host::join(&address).unwrap_err().to_string();
        assert!(error.ends_with("belongs to user 0"), "{error}");

        // A client that does not check, asking for the page.
        let name = UnixAddr::new_abstract(&address.to_string().as_bytes()[1..]).unwrap();
        let (family, kind) = (AddressFamily::Unix, SockType::SeqPacket);
        let socket = socket::socket(family, kind, SockFlag::empty(), None).unwrap();
        let fd = socket.as_raw_fd();
        socket::connect(fd, &name).unwrap();
        let join = vpace_uapi::control::Request::Join.encode();
        let _ = socket::send(fd, &join, MsgFlags::MSG_NOSIGNAL);
        socket::recv(fd, &mut [0; 256], MsgFlags::empty()).unwrap_or(0)
    });
    assert_eq!(stranger.join().unwrap(), 0, "it got an answer");
    status_when(&host, |status| status.drops.connections == 2);
}
