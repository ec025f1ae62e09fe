//! What the real-time threads promise, and what a daemon leaves behind.

use crate::support::allocator::{bytes_in_use, put_through_its_paces, realtime_calls_during};
use crate::support::threads::{DAEMONS, Thread, assert_daemon_falls_asleep};
use crate::support::*;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::SeqCst};
use vpace_rt_daemon::*;
use vpace_uapi::message::WindowSystem;

fn talkative(source: &str) -> Options {
    let mut options = options(source);
    options.log_level = Some(Level::Debug);
    options
}

#[test]
fn the_allocator_sees_a_real_time_thread_allocate() {
    alone(|| {
        let allocating = |_| drop(std::hint::black_box(Box::new(1)));
        let _host = Host::start_probed(options("virtual:500"), allocating).unwrap();
        eventually(|| {
            (realtime_calls_during(|| sleep_ms(20)) > 0)
                .then_some(())
                .ok_or(0)
        });
    });
}

#[test]
fn no_allocation_with_a_timer_and_a_full_ring() {
    static STALLED: AtomicBool = AtomicBool::new(false);
    let log = alone(|| {
        let stall = |_| {
            while STALLED.load(SeqCst) {
                sleep_ms(1);
            }
        };
        let host = Host::start_probed(talkative("virtual:1000"), stall).unwrap();
        let calls = realtime_calls_during(|| {
            grid_at(&host, "virtual", 1000.0);
            STALLED.store(true, SeqCst);
            status_when(&host, |status| status.drops.samples > 0);
            STALLED.store(false, SeqCst);
            put_through_its_paces(&host);
            grid_at(&host, "virtual", 1000.0);
        });
        assert_eq!(calls, 0);
    });
    if let Some(log) = log {
        assert!(
            log.contains("vpace: grid: 1000.00 Hz from source virtual\n"),
            "{log}"
        );
        assert!(log.contains("vblanks are dropped"), "{log}");
    }
}

#[test]
fn no_allocation_with_fed_sources_through_mode_changes() {
    let log = alone(|| {
        for source in ["host", "feedback"] {
            let host = Host::start(talkative(source)).unwrap();
            let calls = realtime_calls_during(|| {
                let mut game = Layer::attach(host.address(), "game");
                game.open(WindowSystem::Wayland, 0);
                for hz in [240.0, 120.0, 200.0] {
                    for vblank in live_vblanks(hz, 20) {
                        game.shown_at(vblank);
                        host.feed_margin(Span::from_us(100)).unwrap();
                        let _refused_by_feedback = host.feed_vblank(vblank);
                    }
                    grid_at(&host, source, hz);
                }
                no_grid_because(&host, "stopped reporting");
                put_through_its_paces(&host);
            });
            assert_eq!(calls, 0, "{source}");
        }
    });
    assert!(log.is_none_or(|log| log.contains("grid lost: the source has stopped")));
}

#[test]
fn a_pause_stops_every_wake_up_and_a_resume_relocks_within_20_vblanks() {
    static SAMPLES: AtomicU64 = AtomicU64::new(0);
    alone(|| {
        let count = |_| _ = SAMPLES.fetch_add(1, SeqCst);
        let host = Host::start_probed(options("virtual:30"), count).unwrap();
        let game = Layer::attach(host.address(), "game");
        host.set_cap("15".parse().ok()).unwrap();
        grid_at(&host, "virtual", 30.0);
        host.pause().unwrap();
        let record = game.record();
        assert_eq!((record.note, record.cap), (None, "15".parse().ok()));
        no_grid_because(&host, "paused");
        assert_daemon_falls_asleep();

        SAMPLES.store(0, SeqCst);
        host.resume().unwrap();
        grid_at(&host, "virtual", 30.0);
        assert!((1..=20).contains(&SAMPLES.load(SeqCst)), "{SAMPLES:?}");
    });
}

#[test]
fn a_settled_daemon_wakes_for_few_vblanks_and_with_no_game_for_none() {
    alone(|| {
        let host = start("virtual:240");
        let game = Layer::attach(host.address(), "game");
        status_when(&host, |it| {
            it.grid.as_ref().is_some_and(|grid| grid.settled)
        });
        let threads = DAEMONS.map(Thread::named);
        let wake_ups = || threads.iter().map(Thread::wake_ups).sum::<u64>();
        let (before, began) = (wake_ups(), now());
        sleep_ms(1_000);
        let vblanks = (now() - began).ratio(Span::from_hz(240.0));
        assert!(((wake_ups() - before) as f64) < vblanks / 6.0);
        assert!(game.record().note_at(now()).is_some());
        drop(game);
        assert_daemon_falls_asleep();
    });
}

#[test]
fn stopping_leaves_the_hosts_memory_locked() {
    use nix::sys::mman::{MlockAllFlags, mlockall};
    /// The locked mappings of this program's code.
    fn locked_code() -> usize {
        let maps = std::fs::read_to_string("/proc/self/smaps").unwrap();
        let is_locked_code = |line: &&str| line.contains(" ex ") && line.contains(" lo ");
        maps.lines().filter(is_locked_code).count()
    }
    alone(|| {
        let code = Host::start as fn(_) -> _ as *mut std::ffi::c_void;
        #[allow(unsafe_code)]
        // SAFETY: locking changes no memory.
        let result = unsafe { libc::mlock(code, 1) };
        assert_eq!((result, locked_code()), (0, 1));
        drop(start("host"));
        assert_eq!(locked_code(), 1);

        let host = start("host");
        // Only root's limit allows it.
        if mlockall(MlockAllFlags::MCL_CURRENT).is_ok() {
            let before = locked_code();
            drop(host);
            assert_eq!(locked_code(), before);
        }
    });
}

#[test]
fn a_bad_variable_is_reported_and_ignored() {
    let log = alone_under(&["VPACE_LEAD_US=2ms", "VPACE_LOG=census,loud"], || {
        let host = Host::start(talkative("virtual:120")).unwrap();
        assert_eq!(grid_at(&host, "virtual", 120.0).stamp_lead_ns, 2_000_000);
    });
    for words in [
        "ignoring VPACE_LEAD_US=\"2ms\"",
        "ignoring \"loud\" in VPACE_LOG",
    ] {
        assert!(
            log.as_ref().is_none_or(|log| log.contains(words)),
            "{log:?}"
        );
    }
}

#[test]
fn a_hundred_starts_and_stops_leak_nothing() {
    alone(|| {
        let cycle = |round: usize| {
            let host = start(["virtual:1000", "host", "feedback"][round % 3]);
            let _clients = (
                Layer::attach(host.address(), "game"),
                host.subscribe().unwrap(),
            );
            host.stop().unwrap();
        };
        let in_use = || {
            let maps = std::fs::read_to_string("/proc/self/maps").unwrap();
            let pages = maps.matches("vpace-page").count();
            drop(maps);
            let descriptors = std::fs::read_dir("/proc/self/fd").unwrap().count();
            let locked = Thread::all().next().unwrap().field("VmLck") != "0 kB";
            (
                Thread::all().count(),
                descriptors,
                pages,
                locked,
                bytes_in_use(),
            )
        };
        // The harness's own thread allocates as it settles down to wait.
        sleep_ms(100);
        let threads = Thread::all().count();
        cycle(0);
        let (_, descriptors, _, _, bytes) = in_use();
        (0..100).for_each(cycle);
        eventually(|| match in_use() {
            now if now == (threads, descriptors, 0, false, now.4) && now.4 < bytes + 100 => Ok(()),
            now => Err((now, bytes)),
        });
    });
}

#[test]
fn the_daemons_threads_take_no_signal() {
    alone(|| {
        let _host = start("virtual:60");
        for name in DAEMONS {
            let blocked = u64::from_str_radix(&Thread::named(name).field("SigBlk"), 16).unwrap();
            for signal in [libc::SIGINT, libc::SIGTERM, libc::SIGPIPE, libc::SIGCHLD] {
                assert_ne!(blocked & 1 << (signal - 1), 0, "{name} takes {signal}");
            }
        }
        let mine = nix::sys::signal::SigSet::thread_get_mask().unwrap();
        assert!(!mine.contains(nix::sys::signal::SIGTERM));
    });
}

#[test]
fn without_privilege_it_works_and_says_once_how_to_get_more() {
    let log = alone(|| {
        give_up_privileges();
        let mut options = talkative("virtual:120");
        options.require_realtime = true;
        assert!(matches!(
            Host::start(options.clone()),
            Err(Error::Realtime(_))
        ));
        options.require_realtime = false;
        let host = Host::start(options).unwrap();
        grid_at(&host, "virtual", 120.0);
        let daemon = host.status().unwrap().daemon;
        assert!(!daemon.realtime && !daemon.memory_locked && daemon.nice.is_some());
        assert!(
            Layer::attach(host.address(), "game")
                .record()
                .note
                .is_some()
        );
    });
    assert!(log.is_none_or(|log| log.matches("setcap cap_sys_nice").count() == 1));
}
