//! The sign and the panel, as the screen shows them.

use crate::desktop::{Desktop, Stack};
use crate::screen::Screenshot;
use crate::{SHIFT_R, configure, field, reaches};
use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::time::{Duration, Instant};
use vpace_rt_tests::harness::{Bed, Process, eventually};
use vpace_uapi::os::now;

const SIZE: &str = "1024x768";
const WHITE: u32 = 0xff_ffff;
const EVEN_BAR: u32 = 0x2e_b886;
const UNEVEN_BAR: u32 = 0xff_8a1f;
const CUBES_BACKGROUND: [u32; 2] = [0x33_3333, 0x7c_7c7c];

fn output(bed: &Bed, script: &str) -> String {
    let shell = Process::spawn(bed.command("sh").args(["-c", script]));
    shell.succeeds().stdout()
}

fn has_the_focus(bed: &Bed) -> bool {
    bed.status().games.iter().any(|it| it.focused == Some(true))
}

/// vkcube under this name, filling the screen.
fn play_cube(desktop: &Desktop, stack: Stack, name: &str) -> Process {
    let bed = &desktop.bed;
    let cube = ["/usr/bin/vkcube", "/usr/bin/vkcube-wayland"][usize::from(stack == Stack::Wayland)];
    fs::copy(cube, bed.path(name)).unwrap();
    let mut run = bed.launcher("--cap 10");
    run.arg(bed.path(name));
    let game = Process::spawn(run.args("--width 1000 --height 720 --present_mode 1".split(' ')));
    game.expect("cap=10");
    eventually("the focus", || has_the_focus(bed).then_some(()));
    game
}

fn shown(display: &str) -> Screenshot {
    Screenshot::once(display, "vpace's window", |it| it.overlay().is_some())
}

fn gone(display: &str) -> Screenshot {
    Screenshot::once(display, "vpace's window to go", |it| it.overlay().is_none())
}

fn overlay_process(bed: &Bed) -> Pid {
    let daemon = bed.status().daemon.pid;
    let children = output(bed, &format!("cat /proc/{daemon}/task/*/children"));
    Pid::from_raw(children.trim().parse().unwrap())
}

fn they_come_and_go_over_a_real_game(stack: Stack) {
    let desktop = Desktop::of_size(stack, SIZE);
    let (bed, display) = (&desktop.bed, &desktop.outer_display);
    let _game = play_cube(&desktop, stack, "<b>Ωκύ & %s");
    let before = Screenshot::once(display, "the game", |it| {
        CUBES_BACKGROUND
            .iter()
            .any(|grey| it.count(*grey) > 300_000)
    });

    let pressed = Instant::now();
    bed.vpace("cap 12");
    let sign = shown(display);
    sign.keep(&format!("sign-{stack:?}"));
    let place = sign.overlay().unwrap();
    assert!((40..70).contains(&place[1].len()), "{place:?}");
    assert!(
        sign.within(&place)
            .iter()
            .filter(|it| **it == WHITE)
            .count()
            > 100
    );
    assert!(has_the_focus(bed));
    Screenshot::once(display, "the screen to be as before", |it| {
        it.within(&place) == before.within(&place)
    });
    assert!(pressed.elapsed() >= Duration::from_secs(2));

    desktop.xdotool(&format!("key {SHIFT_R}+F4"));
    let panel = Screenshot::once(display, "a strip of frames", |it| {
        it.count(EVEN_BAR) + it.count(UNEVEN_BAR) > 1000
    });
    panel.keep(&format!("panel-{stack:?}"));
    assert!(has_the_focus(bed));
    match stack {
        Stack::X11 => {
            let under = |x, y| output(bed, &format!("xdotool mousemove {x} {y} getmouselocation"));
            let window = |said: String| said.split_once("window:").unwrap().1.to_owned();
            let [columns, rows] = panel.overlay().unwrap();
            assert_eq!(
                window(under(columns.start + 9, rows.start + 9)),
                window(under(900, 600))
            );
        }
        Stack::Xwayland => assert_eq!(
            output(bed, "xprop -name vpace GAMESCOPE_EXTERNAL_OVERLAY"),
            "GAMESCOPE_EXTERNAL_OVERLAY(CARDINAL) = 1\n"
        ),
        Stack::Wayland => {}
    }
    // Keys still reach the game, which alone can hear this one.
    desktop.xdotool(&format!("key {SHIFT_R}+F4"));
    gone(display);

    let switches = format!("grep ctxt /proc/{}/task/*/status", overlay_process(bed));
    eventually("a second with no wake-up", || {
        let earlier = output(bed, &switches);
        std::thread::sleep(Duration::from_secs(1));
        (output(bed, &switches) == earlier).then_some(())
    });

    output(
        bed,
        match stack {
            Stack::Wayland => "swaymsg -s sway-ipc.* output '*' scale 2",
            _ => "xprop -root -f RESOURCE_MANAGER 8s -set RESOURCE_MANAGER 'Xft.dpi: 192'",
        },
    );
    bed.vpace("cap 10");
    let doubled = shown(display).overlay().unwrap()[1].len();
    assert!(doubled.abs_diff(2 * place[1].len()) <= 2, "{doubled}");
}

#[test]
fn on_openbox() {
    they_come_and_go_over_a_real_game(Stack::X11);
}

#[test]
fn on_sway() {
    they_come_and_go_over_a_real_game(Stack::Wayland);
}

#[test]
fn on_xwayland() {
    they_come_and_go_over_a_real_game(Stack::Xwayland);
}

#[test]
fn a_process_that_is_killed_or_stuck_is_replaced_and_holds_up_no_key() {
    let desktop = Desktop::new(Stack::X11);
    let (bed, display) = (&desktop.bed, &desktop.outer_display);
    configure(bed, "caps = [30, 15, 10]");
    let game = desktop.play("--cap 30", desktop.apis()[0]);
    bed.vpace("cap 30");
    for (signal, fps) in [(Signal::SIGKILL, 15.0), (Signal::SIGSTOP, 10.0)] {
        shown(display);
        let old = overlay_process(bed);
        kill(old, signal).unwrap();
        desktop.xdotool(&format!("key {SHIFT_R}+F7"));
        assert!(reaches(&game, fps, now()).0 < 20);
        eventually("its end", || kill(old, None).err());
    }
    shown(display);
    gone(display);
}

#[test]
fn auto_shows_its_step_and_the_config_turns_the_sign_off_but_not_the_panel() {
    let bed = Bed::new().xvfb(60);
    let display = &bed.variable("DISPLAY");
    let game = bed.run("--cap auto", "--mode mailbox --work 2");
    game.next_frames(30);
    game.send_line("work 22");
    shown(display);
    gone(display);

    configure(&bed, "sign = 'off'");
    eventually("the config", || {
        (field(&bed, "/settings/sign") == "false").then_some(())
    });
    bed.vpace("cap 20");
    for _ in 0..10 {
        game.next_frames(2);
        assert!(Screenshot::of(display).overlay().is_none());
    }
    bed.vpace("panel");
    shown(display);
}

#[test]
fn a_new_default_shows_a_sign() {
    let bed = Bed::new().xvfb(60);
    let game = bed.run("", "--mode mailbox --work 5");
    game.next_frames(10);
    Process::spawn(
        bed.command(bed.program("vpace"))
            .args(["default", "cap", "20"]),
    )
    .succeeds();
    shown(&bed.variable("DISPLAY"));
}

/// The recipe in the player's guide.
#[test]
fn mangohud_shows_vpaces_line() {
    let bed = Bed::new().xvfb_of("640x480", 60);
    bed.write(
        ".config/MangoHud/MangoHud.conf",
        "legacy_layout=0\nfps\nexec=vpace status --line\n",
    );
    let manifest = "vulkan/implicit_layer.d/MangoHud.json";
    let installed = fs::read_dir("/usr/share/vulkan/implicit_layer.d")
        .unwrap()
        .flatten();
    let mut installed =
        installed.filter(|it| it.file_name().to_string_lossy().starts_with("Mango"));
    fs::create_dir_all(bed.path(manifest).parent().unwrap()).unwrap();
    symlink(installed.next().unwrap().path(), bed.path(manifest)).unwrap();
    // What MangoHud reads, the test reads too.
    let script = format!(
        "#!/bin/sh\n{:?} \"$@\" | tee -a lines\n",
        bed.program("vpace")
    );
    fs::set_permissions(
        bed.write("bin/vpace", &script),
        fs::Permissions::from_mode(0o755),
    )
    .unwrap();
    let mut run = bed.launcher("--cap 20");
    run.env("PATH", format!("{}:/usr/bin", bed.path("bin").display()));
    let _game = Process::spawn(
        run.env("MANGOHUD", "1")
            .args(["vkcube", "--present_mode", "1"]),
    );
    eventually("the line, twice", || {
        let lines = fs::read_to_string(bed.path("lines")).ok()?;
        (lines.matches("20 fps, cap 20, held by vpace").count() >= 2).then_some(())
    });
    // vkcube's window is at 100, 100. The overlay's second row is there only for that line.
    let second_row = |it: &Screenshot| it.within(&[200..330, 138..151]).into_iter();
    let is_written = |it: &Screenshot| second_row(it).filter(|it| *it == WHITE).count() > 50;
    Screenshot::once(&bed.variable("DISPLAY"), "its letters", is_written).keep("mangohud");
}
