use crate::desktop::{Desktop, Stack};
use crate::{configure, field, reaches};
use vpace_rt_tests::harness::{Process, Verdict, whole_run};
use vpace_uapi::Span;
use vpace_uapi::os::now;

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
                game.next_frames(if fps > 60.0 { 80 } else { 10 });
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

    let doctor = Process::spawn(bed.command(bed.program("vpace")).arg("doctor"));
    doctor.wait();
    assert!(
        doctor.stdout().contains("ok      focus"),
        "{}",
        doctor.stdout()
    );
}
