//! A frame log and a `config.toml` of 0.1.0.

use crate::{assert_includes, kept_text};
use serde_json::Value;
use vpace_rt_tests::harness::{Bed, Process, built, eventually};

#[test]
fn its_frame_log_gives_the_report_that_it_gave() {
    let bed = Bed::new();
    bed.write("frames.csv", &kept_text("frames.csv"));
    let mut command = bed.command(built("vpace"));
    let report = Process::spawn(command.args(["report", "--json", "frames.csv"]));
    let today: Value = serde_json::from_str(&report.succeeds().stdout()).unwrap();
    let then: Value = serde_json::from_str(&kept_text("report.json")).unwrap();
    assert_includes(&today, &then);
    assert_eq!(report.stderr(), "");
}

/// The cap, container mode and generation that `vpace` gives a game of this name, and then the caps
/// that `vpace cap next` steps through.
fn settings(name: &str, app_id: &str, steps: usize) -> String {
    let vpace = &built("vpace");
    let bed = Bed::new().xvfb(60).env("SteamAppId", app_id);
    bed.write(".config/vpace/config.toml", &kept_text("config.toml"));
    std::os::unix::fs::symlink(built("vpace-guest"), bed.path(name)).unwrap();
    let mut command = bed.command(vpace);
    command.args(["run", "--source", "virtual:60", "--session", bed.session()]);
    let game = bed.game(command.arg("--").arg(bed.path(name)), "--work 10");
    let status = eventually("a game", || {
        assert_eq!(game.exit_code(), None);
        let status = (!game.frames().is_empty()).then(|| bed.status());
        status.filter(|status| !status.clients.is_empty())
    });
    let mode = status.container_mode.unwrap().name();
    let mut found = format!(
        "{} {mode} {}",
        status.cap_setting.unwrap(),
        status.generation
    );
    for _ in 0..steps {
        let mut next = bed.command(vpace);
        Process::spawn(next.args(["cap", "next", "--session", bed.session()])).succeeds();
        found += &format!(" {}", bed.status().cap_setting.unwrap());
    }
    assert!(!game.stderr().contains("config.toml"), "{}", game.stderr());
    found
}

#[test]
fn its_config_gives_the_settings_that_it_gave() {
    let games = [
        (
            "other",
            "1",
            4,
            "refresh/2 mailbox 0 59.94 refresh-3 off 30",
        ),
        ("cube", "620", 0, "45 mailbox 0"),
        ("Far Cry.exe", "1", 0, "59.94 fifo 0"),
        ("doubled", "1", 0, "40 mailbox 2"),
        ("other", "620", 0, "off mailbox 0"),
    ];
    for (name, app_id, steps, expected) in games {
        assert_eq!(settings(name, app_id, steps), expected);
    }
}

#[test]
fn its_keys_and_its_other_settings_are_read_whole() {
    let bed = Bed::new().xvfb(60);
    bed.write(".config/vpace/config.toml", &kept_text("player.toml"));
    let game = bed.run("--source virtual:60", "--work 10");
    game.expect("cap=");
    let status: Value = serde_json::from_str(&bed.vpace("status --json")).unwrap();
    let settings = serde_json::json!({
        "cap": "auto", "caps": "30; auto", "background_cap": "10", "battery_cap": "refresh/2",
        "prefer": "smooth", "translator_settings": "false",
    });
    assert_eq!(
        (&status["settings"], &status["config_error"]),
        (&settings, &Value::Null)
    );
}
