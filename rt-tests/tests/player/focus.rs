use crate::desktop::{Desktop, Stack};
use crate::{configure, field, reaches};
use vpace_rt_tests::harness::{Process, Verdict, eventually, whole_run};
use vpace_uapi::Span;
use vpace_uapi::os::now;
use x11rb::connection::Connection;
use x11rb::protocol::xproto::{AtomEnum, ConnectionExt, CreateWindowAux, PropMode, WindowClass};
use x11rb::wrapper::ConnectionExt as _;

fn the_rate_follows_the_focus_within_half_a_second(stack: Stack) {
    for (api, (cap, fps)) in [("--cap 30", 30.0), ("", 1000.0)].into_iter().enumerate() {
        let desktop = Desktop::new(stack);
        let bed = &desktop.bed;
        configure(
            bed,
            "background_cap = 5\n[game.vpace-guest]\nbackground_cap = 10",
        );
        let other = bed.bare_guest("--mode mailbox --work 2 --pace 10");
        other.next_frames(3);
        let game = desktop.play(cap, desktop.apis()[api]);
        reaches(&game, fps, now());
        whole_run(|| {
            let took = [(10.0, "background"), (fps, "cap")].map(|(fps, cap_from)| {
                let before = now();
                desktop.switch_windows();
                let took = reaches(&game, fps, before).1;
                game.next_frames(if fps > 45.0 { 50 } else { 10 });
                assert_eq!(field(bed, "/cap_from"), cap_from);
                took
            });
            println!("{stack:?}, {}: {took:?}", desktop.apis()[api]);
            Verdict::from(took.iter().all(|it| *it < Span::from_ms(500)))
        })
        .unwrap();
    }
}

#[test]
fn on_x11() {
    the_rate_follows_the_focus_within_half_a_second(Stack::X11);
}

#[test]
fn on_xwayland() {
    the_rate_follows_the_focus_within_half_a_second(Stack::Xwayland);
}

#[test]
fn on_wayland() {
    the_rate_follows_the_focus_within_half_a_second(Stack::Wayland);
}

/// As Wine does to scale a game: its own window keeps the focus, and what is drawn to is elsewhere.
#[test]
fn a_game_that_draws_off_screen_is_known_by_its_pid() {
    let desktop = Desktop::new(Stack::X11);
    let game = desktop.play("--cap 30", desktop.apis()[0]);
    let (server, _) = x11rb::connect(Some(&desktop.outer_display)).unwrap();
    let atom = |name: &str| {
        server
            .intern_atom(false, name.as_bytes())
            .unwrap()
            .reply()
            .unwrap()
            .atom
    };
    let window = |hidden: bool| {
        let (id, root) = (server.generate_id().unwrap(), server.setup().roots[0].root);
        let values = CreateWindowAux::new().override_redirect(u32::from(hidden));
        let class = WindowClass::INPUT_OUTPUT;
        (server.create_window(0, id, root, 0, 0, 64, 64, 0, class, 0, &values)).unwrap();
        id
    };
    let drawn = server.get_input_focus().unwrap().reply().unwrap().focus;
    let (hidden, own, other) = (window(true), window(false), window(false));
    let pid = [game.pid()];
    (server.change_property32(
        PropMode::REPLACE,
        own,
        atom("_NET_WM_PID"),
        AtomEnum::CARDINAL,
        &pid,
    ))
    .unwrap();
    server.map_window(hidden).unwrap();
    server.unmap_window(drawn).unwrap().check().unwrap();
    eventually("the window manager to let go", || {
        let tree = server.query_tree(drawn).unwrap().reply().unwrap();
        (tree.parent == tree.root).then_some(())
    });
    server.delete_property(drawn, atom("WM_STATE")).unwrap();
    server.reparent_window(drawn, hidden, 0, 0).unwrap();
    server.map_window(drawn).unwrap();
    for (window, focused) in [(own, true), (other, false)] {
        server.map_window(window).unwrap().check().unwrap();
        desktop.await_focus(&game, focused);
    }
}

#[test]
fn of_two_games_in_a_session_only_the_unfocused_is_slowed_and_commands_mean_the_other() {
    let desktop = Desktop::new(Stack::X11);
    let bed = &desktop.bed;
    configure(bed, "background_cap = 10");
    let older = desktop.play("--cap 30", desktop.apis()[0]);
    let newer = desktop.play("", desktop.apis()[1]);
    desktop.switch_windows();
    desktop.await_focus(&older, true);
    reaches(&older, 30.0, now());
    reaches(&newer, 10.0, now());
    bed.vpace("log start");
    let logged = Vec::from_iter(bed.status().games.iter().map(|it| it.frame_log.is_some()));
    assert_eq!(logged, [true, false]);

    let doctor = Process::spawn(
        bed.command(bed.program("vpace"))
            .args(["doctor", "--verbose"]),
    );
    doctor.wait();
    assert!(
        doctor.stdout().contains("ok      focus"),
        "{}",
        doctor.stdout()
    );
}
