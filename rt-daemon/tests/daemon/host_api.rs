use crate::support::*;
use serde_json::json;
use vpace_rt_daemon::census::{Census, Counters, GateKind, ModeSource, Pacing, Route};
use vpace_rt_daemon::client::{Api, Details, Display, Engine, GatePoint, Prefer};
use vpace_rt_daemon::*;
use vpace_uapi::message::{FromGame, WindowSystem};

#[test]
fn virtual_vblanks_fall_on_whole_multiples_of_the_period() {
    let host = start("virtual:59.97");
    let grid = eventually(|| host.status().unwrap().grid.ok_or("no grid"));
    assert_eq!(grid.period_ns, 16_675_004);
    assert_eq!(grid.anchor_ns % grid.period_ns, 0);
    assert_eq!((&*grid.source, grid.stamp_lead_ns), ("virtual", 2_000_000));
    let note = host.subscribe().unwrap().next(PATIENCE).unwrap().unwrap();
    assert_eq!(note.vblanks.period().as_ns(), 16_675_004);
}

#[test]
fn a_setting_is_on_the_games_page_when_the_call_returns() {
    let started = start("virtual:120");
    let joined = Host::join(started.address()).unwrap();
    let game = Layer::attach(started.address(), "game");
    assert_eq!(game.record().cap, None);
    for (fps, host) in (20..60).zip([&started, &joined].into_iter().cycle()) {
        let cap = Rate::from_hz(fps.into()).map(Cap::Rate);
        host.set_cap(cap).unwrap();
        assert_eq!(game.record().cap, cap);
    }
    let double = Generation::from_code(2).unwrap();
    joined.set_generation(double).unwrap();
    started
        .set_container_mode(Some(PresentMode::Mailbox))
        .unwrap();
    joined.set_cap(None).unwrap();
    let record = game.record();
    assert_eq!(
        (record.cap, record.generation, record.container_mode),
        (None, double, Some(PresentMode::Mailbox))
    );
}

#[test]
fn the_preference_the_display_and_the_generation_lead_are_on_the_page() {
    let host = start("virtual:120");
    grid_at(&host, "virtual", 120.0);
    host.set_prefer(Some(Prefer::Smooth)).unwrap();
    host.set_generation_lead(Span::from_ms(3)).unwrap();
    let refused = host.set_generation_lead(Span::from_ms(-1));
    assert!(matches!(refused, Err(Error::Invalid(_))));
    let record = host.record();
    assert_eq!(record.prefer, Some(Prefer::Smooth));
    assert_eq!(record.display, Display::Fixed);
    let note = record.note.unwrap();
    assert_eq!(note.generation_lead, Span::from_ms(3));
}

#[test]
fn scoped_settings_end_with_their_handle() {
    let daemon = start("host");
    daemon.set_cap("60".parse().ok()).unwrap();
    let guest = Host::join(daemon.address()).unwrap();
    guest.scope_settings().unwrap();
    guest.set_cap("30".parse().ok()).unwrap();
    assert_eq!(daemon.record().cap, "30".parse().ok());
    drop(guest);
    eventually(|| match daemon.record().cap {
        cap if cap == "60".parse().ok() => Ok(()),
        cap => Err(cap),
    });
}

#[test]
fn auto_lasts_until_another_cap_is_set_and_returns_after_a_scoped_one() {
    let daemon = start("host");
    let seen = || (daemon.record().cap, daemon.record().auto_cap);
    let refresh = "refresh".parse().ok();
    daemon.set_cap_setting("auto".parse().ok()).unwrap();
    assert_eq!(seen(), (refresh, true));
    assert!(daemon.peek().unwrap().auto_cap);

    let guest = Host::join(daemon.address()).unwrap();
    guest.scope_settings().unwrap();
    guest.set_cap(refresh).unwrap();
    assert_eq!(seen(), (refresh, false));
    drop(guest);
    eventually(|| (seen() == (refresh, true)).then_some(()).ok_or(seen()));
    daemon.set_cap(None).unwrap();
    assert_eq!(seen(), (None, false));
}

#[test]
fn a_status_of_an_earlier_or_a_later_release_is_read() {
    let status = start("host").peek().unwrap();
    let mut json = serde_json::to_value(&status).unwrap();
    json["prefer"] = json!("something new");
    json["cap_setting"] = json!("something new");
    json["something_new"] = json!([1]);
    json.as_object_mut().unwrap().remove("generation_lead_ns");
    json.as_object_mut().unwrap().remove("auto_cap");
    assert_eq!(serde_json::from_value::<Status>(json).unwrap(), status);
}

#[test]
fn an_announcement_lasts_as_long_as_its_host() {
    let daemon = start("virtual:120");
    grid_at(&daemon, "virtual", 120.0);
    let compositor = Host::join(daemon.address()).unwrap();
    compositor.announce(true, true).unwrap();
    assert_eq!(daemon.record().limiter, Limiter::Idle);
    daemon.set_cap("40".parse().ok()).unwrap();
    assert_eq!(compositor.limiter_target(), Some(40));
    assert!(daemon.record().hold);
    drop(compositor);
    eventually(|| match daemon.record() {
        record if record.limiter == Limiter::Absent && !record.hold => Ok(()),
        record => Err(record),
    });
}

#[test]
fn the_status_lists_each_swapchain_under_the_census_names() {
    let host = start("virtual:120");
    host.set_cap("refresh/3".parse().ok()).unwrap();
    grid_at(&host, "virtual", 120.0);
    let mut game = Layer::attach(host.address(), "a \"game\".exe");
    game.open(WindowSystem::X11, 0);
    let pacing = Pacing {
        declared: PresentMode::Mailbox,
        requested: PresentMode::Fifo,
        source: ModeSource::CapRate,
        route: Route::Direct,
        cap: Rate::from_hz(40.0),
        gate: GateKind::Vsync,
        generation: Generation::OFF,
        row: 8,
        pinned: true,
        fifo_overran: false,
    };
    let counters = Counters {
        acquires: 7,
        commit_latency: Some(Span::from_ms(3)),
        ..Counters::default()
    };
    let first = now() + Span::from_secs(20);
    (0..9).for_each(|n| game.frame(first + Span::from_ms(25) * n, Fate::Unknown));
    game.say(FromGame::Census {
        swapchain: 1,
        census: Census { pacing, counters },
    });

    let status = status_when(&host, |status| !status.clients.is_empty());
    let json = serde_json::to_value(status).unwrap();
    let pid = std::process::id();
    let client = json!({
        "pid": pid, "name": "a \"game\".exe", "swapchain": 1, "fps": 40.0,
        "declared": "mailbox", "requested": "fifo", "source": "cap-rate", "route": "direct",
        "cap": 40.0, "gate": "vsync", "lsfg": 0, "acquires": 7, "commits": 0, "declared_fifo": 0,
        "declared_other": 0, "releases": 0, "feedback": null, "presented": null, "discarded": null,
        "fallback": 0, "gate_holds": 0, "gate_late": 0, "skipped": 0, "slot_waits": 0,
        "commit_lat_us": 3000, "spacing": [0, 0, 0, 0, 0],
        "row": 8, "pinned": true, "fifo_overran": false,
        "api": null, "engine": null, "gate_point": null, "gated_percent": null, "own_limiter": null,
        "auto_need_us": null,
    });
    assert_eq!(json["clients"], json!([client]));
    assert_eq!(json["daemon"]["pid"], pid);
    assert!(json["daemon"]["realtime"].is_boolean());
    assert_eq!(json["grid"]["period_ns"], 8_333_333);
    assert_eq!(
        (&json["cap"], &json["cap_setting"]),
        (&json!(40.0), &json!("refresh/3"))
    );
    assert!(json["no_grid"].is_null());

    let details = Details::new(Api::Vulkan, Engine::Dxvk, GatePoint::PresentWait);
    game.say(FromGame::Details {
        swapchain: 1,
        details,
    });
    let status = status_when(&host, |status| status.clients[0].api.is_some());
    let json = serde_json::to_value(&status.clients[0]).unwrap();
    assert_eq!(
        ["api", "engine", "gate_point"].map(|field| &json[field]),
        ["vulkan", "dxvk", "present_wait"]
    );

    game.say(FromGame::Closed { swapchain: 1 });
    assert_eq!(
        status_when(&host, |it| it.clients.is_empty()).games.len(),
        1
    );
}

#[test]
fn an_overlay_reads_each_frame_once_and_at_most_the_last_1024() {
    let host = start("virtual:60");
    let mut game = Layer::attach(host.address(), "game");
    let mut numbers_after = |count: u64| {
        (0..count).for_each(|_| game.frame(now(), Fate::Discarded));
        // Each request gives the game a turn too, and these are enough to empty its socket.
        (0..40).for_each(|_| drop(host.peek().unwrap()));
        let frames = host.frames().unwrap();
        frames.iter().map(|it| it.times.number).collect::<Vec<_>>()
    };
    assert_eq!(numbers_after(128), Vec::from_iter(1..=128));
    assert_eq!(numbers_after(0), [0u64; 0]);
    assert_eq!(numbers_after(2_000), Vec::from_iter(1_105..=2_128));
}

#[test]
fn a_watcher_hears_games_come_and_go_and_the_daemon_stop() {
    let host = start("virtual:60");
    let watch = host.watch().unwrap();
    let next = || {
        let heard = watch.next(PATIENCE)?.unwrap();
        Ok::<_, Error>((heard.games, heard.games_seen, heard.hosts))
    };
    assert_eq!(next().unwrap(), (0, 0, 1));
    let game = Layer::attach(host.address(), "game");
    assert_eq!(next().unwrap(), (1, 1, 1));
    drop(game);
    assert_eq!(next().unwrap(), (0, 1, 1));
    let joined = Host::join(host.address()).unwrap();
    assert_eq!(next().unwrap(), (0, 1, 2));

    let name = host
        .address()
        .to_string()
        .replace(&Address::session_prefix(), "");
    assert!(sessions().unwrap().contains(&name));
    joined.stop().unwrap();
    assert!(matches!(next(), Err(Error::Stopped)));
    assert!(matches!(host.set_cap(None), Err(Error::Stopped)));
    eventually(|| match Host::join(host.address()) {
        Err(Error::NotRunning(_)) if !sessions().unwrap().contains(&name) => Ok(()),
        other => Err(other.err()),
    });
}

#[test]
fn a_bad_start_names_the_value_and_leaves_nothing_behind() {
    type Edit = fn(&mut Options);
    let cases: [(Edit, &str); 8] = [
        (|it| it.priority = 100, "invalid priority 100: use 2 to 99"),
        (
            |it| it.cpu = Some(9999),
            "invalid CPU 9999: this process may use [",
        ),
        (
            |it| it.cap = Some(Cap::RefreshOver(0)),
            "invalid cap refresh/0",
        ),
        (
            |it| it.stamp_lead = Some(Span::from_ns(-1)),
            "invalid stamp lead of -1 ns",
        ),
        (
            |it| it.source = Source::X11,
            "source x11 cannot be used: DISPLAY is not set",
        ),
        (|it| it.source = Source::Choreographer, "only on Android"),
        (
            |it| it.source = "drm:/dev/null".parse().unwrap(),
            "\"/dev/null\": it is not a DRM card",
        ),
        (
            |it| it.source = Source::Virtual(Rate::from_hz(2.0).unwrap()),
            "use 10 to 1000 Hz",
        ),
    ];
    for (edit, words) in cases {
        let mut options = options("host");
        edit(&mut options);
        let error = Host::start(options.clone()).unwrap_err().to_string();
        assert!(error.contains(words) && !error.contains('\n'), "{error}");
        eventually(|| match Host::join(&options.address) {
            Err(Error::NotRunning(_)) => Ok(()),
            other => Err(other.err()),
        });
    }
}

#[test]
fn a_socket_file_is_taken_over_only_from_a_dead_daemon() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("socket");
    let mut options = options("host");
    options.address = Address::of_socket(path.as_os_str()).unwrap();

    std::fs::write(&path, "precious").unwrap();
    assert!(matches!(
        Host::start(options.clone()),
        Err(Error::Invalid(_))
    ));
    assert_eq!(std::fs::read(&path).unwrap(), b"precious");
    std::fs::remove_file(&path).unwrap();

    drop(vpace_uapi::os::Socket::listen(&options.address).unwrap());
    let host = eventually(|| Host::start(options.clone()));
    assert!(matches!(
        Host::start(options),
        Err(Error::AlreadyRunning(_))
    ));
    Host::join(host.address()).unwrap();
    host.stop().unwrap();
    assert!(!path.exists());
}
