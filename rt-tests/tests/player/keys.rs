use crate::desktop::{Desktop, Stack};
use crate::{SHIFT_R, configure, field, reaches};
use vpace_rt_tests::harness::{Bed, Process, Verdict, eventually, whole_run};
use vpace_uapi::os::now;

fn keys_change_the_cap_within_three_frames(stack: Stack) {
    for api in 0..2 {
        let desktop = Desktop::new(stack);
        configure(&desktop.bed, "caps = [30, 15, 10]");
        let game = desktop.play("--cap 30", desktop.apis()[api]);
        reaches(&game, 30.0, now());
        desktop.xdotool(&format!("keydown {SHIFT_R}"));
        let mut rounds = 0;
        whole_run(|| {
            rounds += 1;
            let steps = [("F7", 15.0), ("F6", 30.0), ("F8", 1000.0), ("F8", 30.0)];
            let late = steps.map(|(key, fps)| {
                // Uncapped frames are shorter than xdotool's start, so there it counts from its end.
                let (before, uncapped) = (now(), desktop.bed.status().cap == Some(0.0));
                desktop.xdotool(&format!("key --delay 0 {key}"));
                reaches(&game, fps, if uncapped { now() } else { before }).0
            });
            println!("{stack:?}, {}: {late:?} frames", desktop.apis()[api]);
            Verdict::from(late.iter().all(|frames| *frames <= 3))
        })
        .unwrap();
        // The game has had them all: Shift_R, F6, F7 and F8.
        for (code, times) in [(54, 1), (64, rounds), (65, rounds), (66, 2 * rounds)] {
            game.expect_nth(times, &format!("key {code}\n"));
        }
    }
}

#[test]
fn on_x11() {
    keys_change_the_cap_within_three_frames(Stack::X11);
}

#[test]
fn on_xwayland() {
    keys_change_the_cap_within_three_frames(Stack::Xwayland);
}

#[test]
fn on_wayland() {
    keys_change_the_cap_within_three_frames(Stack::Wayland);
}

#[test]
fn only_the_bound_keys_act_and_only_on_the_focused_game() {
    for stack in [Stack::X11, Stack::Wayland] {
        let desktop = Desktop::new(stack);
        let bed = &desktop.bed;
        configure(
            bed,
            "caps = [30, 25, 20, 15, 10]\n[keys]\nnext = 'Control_L+K'\ntoggle = 'off'",
        );
        let game = desktop.play("--cap 30", desktop.apis()[0]);
        let other = bed.bare_guest("--mode mailbox --work 2 --pace 30");
        desktop.await_focus(&game, false);
        desktop.xdotool("key Control_L+k");
        other.expect("key 37\n");
        desktop.switch_windows();
        desktop.await_focus(&game, true);
        desktop.xdotool(&format!("key k {SHIFT_R}+F7 {SHIFT_R}+F8 Control_L+k"));
        game.expect_nth(2, "key 37\n");
        game.next_frames(15);
        assert_eq!(bed.vpace("cap"), "cap 25\n", "{stack:?}");
    }
}

/// A private session bus, and dunst on it.
fn with_notifications(bed: Bed) -> (Bed, [Process; 2]) {
    let socket = bed.path("bus");
    let address = format!("unix:path={}", socket.display());
    let mut bus = bed.command("dbus-daemon");
    let bus = Process::spawn(bus.args(["--session", "--print-address", "--address", &address]));
    eventually("the bus", || bus.stdout().contains("unix:").then_some(()));
    let bed = bed.env("DBUS_SESSION_BUS_ADDRESS", address);
    let dunst = Process::spawn(bed.command("stdbuf").args(["-oL", "dunst", "-print"]));
    let wait = "wait --session org.freedesktop.Notifications";
    Process::spawn(bed.command("gdbus").args(wait.split(' '))).succeeds();
    (bed, [dunst, bus])
}

#[test]
fn keys_start_and_stop_a_log_and_with_no_font_a_notification_says_so() {
    let (bed, [dunst, _bus]) = with_notifications(Bed::new().xvfb(120));
    let no_fonts = bed.write("fonts.conf", "<fontconfig><dir>/none</dir></fontconfig>");
    let bed = bed.env("FONTCONFIG_FILE", no_fonts);
    let name = r#"-<b>it's & "a""#;
    std::os::unix::fs::symlink(bed.program("vpace-guest"), bed.path(name)).unwrap();
    let game = bed.game(
        bed.launcher("--cap 30").arg(bed.path(name)),
        "--mode mailbox",
    );
    game.expect("cap=30");
    let press = |keys: &str| {
        // With no window manager, the pointer says whose keys they are.
        let words = format!("mousemove 9 9 key {SHIFT_R}+{keys}");
        Process::spawn(bed.command("xdotool").args(words.split(' '))).succeeds();
    };
    let notified = |text: &str| {
        let summary = format!("summary: '{name}: {text}");
        eventually(&summary, || dunst.stdout().contains(&summary).then_some(()));
    };
    game.next_frames(10);
    press("F5");
    notified("logging frames to ");
    let log = field(&bed, "/games/0/frame_log");
    game.next_frames(20);
    press("F5");
    notified(&format!("frame log saved in {}'", log.as_str().unwrap()));
    press("F8");
    notified("cap off'");
    bed.vpace("cap toggle");
    notified("cap 30'");

    let mut report = bed.command(bed.program("vpace"));
    let report = Process::spawn(report.args(["report", "--json", log.as_str().unwrap()]));
    report.succeeds();
    let doctor = Process::spawn(
        bed.command(bed.program("vpace"))
            .args(["doctor", "--verbose"]),
    );
    doctor.wait();
    assert!(
        doctor.stdout().contains("ok      notifications"),
        "{}",
        doctor.stdout()
    );
}

#[test]
fn a_bus_that_never_answers_holds_up_no_command() {
    let bed = Bed::new();
    let _deaf = std::os::unix::net::UnixListener::bind(bed.path("bus")).unwrap();
    let address = format!("unix:path={}", bed.path("bus").display());
    let bed = bed.env("DBUS_SESSION_BUS_ADDRESS", address);
    let doctor = Process::spawn(
        bed.command(bed.program("vpace"))
            .args(["doctor", "--verbose"]),
    );
    doctor.wait();
    let said = doctor.stdout();
    assert!(said.contains("the desktop does not answer"), "{said}");
}
