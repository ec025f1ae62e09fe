//! The commands in the README and the player's guide run as they are typed, and in that order.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::process::Command;
use std::time::Duration;
use vpace_rt_tests::harness::{Bed, Process, built};
use vpace_rt_tests::panel::{self, Panel};

const ROOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/..");

/// The lines of its blocks of shell.
fn commands(page: &str) -> Vec<String> {
    let text = fs::read_to_string(format!("{ROOT}/{page}")).unwrap();
    let blocks = text.split("```").filter_map(|it| it.strip_prefix("sh\n"));
    blocks.flat_map(str::lines).map(String::from).collect()
}

/// These build and install, so `make test` runs each in a test of its own.
fn assert_is_a_target(target: &str) {
    let help = Command::new("make").args(["-C", ROOT, "help"]).output();
    let help = String::from_utf8(help.unwrap().stdout).unwrap();
    assert!(help.contains(&format!("\n{target} ")), "no `make {target}`");
}

/// Gives all that the commands printed. A game that has no end runs until the next one starts.
fn follow(page: &str) -> String {
    let display = Panel::start(panel::Options::new(60.0).unwrap()).unwrap();
    let bed = Bed::new().xvfb(60).panel(&display);
    // Debian 12's has a program for each window system, and only Wayland here tells when frames are shown.
    let cube = "#!/bin/bash\nexec -a vkcube ~/wayland/vkcube --width 64 --height 64 \"$@\"\n";
    let cube = bed.write("bin/vkcube", cube);
    fs::set_permissions(&cube, fs::Permissions::from_mode(0o755)).unwrap();
    fs::create_dir(bed.path("wayland")).unwrap();
    fs::copy("/usr/bin/vkcube-wayland", bed.path("wayland/vkcube")).unwrap();
    let folders = [cube, built("vpace")].map(|it| it.parent().unwrap().display().to_string());
    let (path, session) = (
        folders.join(":") + ":/usr/bin:/bin",
        bed.session().to_owned(),
    );
    let bed = bed.env("PATH", path).env("VPACE_SESSION", session);
    let (mut game, mut printed) = (None, String::new());
    for line in commands(page) {
        if let Some(rest) = line.strip_prefix("make ") {
            assert_is_a_target(rest.split(' ').next().unwrap());
            continue;
        }
        // The test's own PATH stands for it.
        if line.starts_with("export PATH=\"$HOME/.local/bin:$PATH\"") {
            continue;
        }
        let start = || Process::spawn(bed.command("sh").args(["-c", &format!("exec {line}")]));
        if line.starts_with("vpace run") && !line.contains(" --c ") {
            drop(game.take());
            game.insert(start()).expect("cap=30 gate=vsync");
        } else {
            let command = start();
            // A trial takes longer than the harness waits.
            while line == "vpace trial" && command.exit_code().is_none() {
                std::thread::sleep(Duration::from_millis(200));
            }
            printed += &command.succeeds().stdout();
        }
    }
    printed
}

#[test]
fn the_readme() {
    assert!((commands("README.md").iter()).any(|it| it.starts_with("make test")));
    follow("README.md");
}

/// The second game is started with no cap, so it can only have the saved one.
#[test]
fn the_guide() {
    let printed = follow("docs/guide.md");
    for answer in ["saved for vkcube", "plain limiter", "Did it help"] {
        assert!(printed.contains(answer), "no {answer:?} in {printed}");
    }
}
