//! `vpace report` as a command, and on logs that MangoHud really writes.

use std::fs;
use std::path::Path;
use std::process::{Command, Output};

use serde_json::Value;

const LOG: &str = include_str!("../../report/src/fixtures/vpace-v1.csv");

fn report(folder: &Path, args: &[&str]) -> Output {
    let mut vpace = Command::new(env!("CARGO_BIN_EXE_vpace"));
    vpace
        .current_dir(folder)
        .arg("report")
        .args(args)
        .output()
        .unwrap()
}

fn text(bytes: &[u8]) -> &str {
    str::from_utf8(bytes).unwrap()
}

#[test]
fn files_come_side_by_side_with_a_plot_and_their_warnings() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(
        folder.path().join("before.csv"),
        "MsBetweenPresents,x\n10,0\n30,0\n4",
    )
    .unwrap();
    fs::write(folder.path().join("after.csv"), LOG).unwrap();
    let output = report(
        folder.path(),
        &["before.csv", "after.csv", "--svg", "both.svg"],
    );
    assert!(output.status.success(), "{output:?}");
    let rates = text(&output.stdout)
        .lines()
        .find_map(|line| line.strip_prefix("rate, fps"))
        .unwrap();
    assert_eq!(
        rates.split_whitespace().collect::<Vec<_>>(),
        ["50.00", "30.00", "29.21", "3.00"]
    );
    assert!(text(&output.stderr).contains("before.csv: line 4: the log is cut short"));
    let svg = fs::read_to_string(folder.path().join("both.svg")).unwrap();
    assert_eq!(svg.matches("% of frames").count(), 5);
}

#[test]
fn refusals_name_the_file_and_lose_nothing() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("log.csv"), LOG).unwrap();
    fs::File::create(folder.path().join("huge.csv"))
        .unwrap()
        .set_len(17 << 30)
        .unwrap();
    for (args, words) in [
        (
            &["--svg", "log.csv", "log.csv"][..],
            "log.csv: it is not a plot",
        ),
        (&["log.csv", "absent.csv"], "absent.csv: No such file"),
        (&["huge.csv"], "at most 16 GiB"),
    ] {
        let output = report(folder.path(), args);
        assert!(
            !output.status.success() && text(&output.stderr).contains(words),
            "{output:?}"
        );
    }
    assert_eq!(
        fs::read_to_string(folder.path().join("log.csv")).unwrap(),
        LOG
    );
}

#[test]
fn a_summary_is_passed_over_and_an_unreadable_file_spoils_only_the_status() {
    let folder = tempfile::tempdir().unwrap();
    for (name, content) in [
        ("log.csv", LOG),
        (
            "log_summary.csv",
            "0.1% Min FPS,1% Min FPS,Average FPS\n20,25,30\n",
        ),
        ("notes.csv", "name,age\n"),
    ] {
        fs::write(folder.path().join(name), content).unwrap();
    }
    let alone = report(folder.path(), &["log.csv"]).stdout;
    for (other, code, words) in [
        ("log_summary.csv", 0, "log_summary.csv: passed over"),
        ("notes.csv", 1, "notes.csv: this is no frame log"),
    ] {
        let output = report(folder.path(), &[other, "log.csv"]);
        assert_eq!((output.status.code(), &output.stdout), (Some(code), &alone));
        assert!(text(&output.stderr).contains(words), "{output:?}");
        assert_eq!(report(folder.path(), &[other]).status.code(), Some(1));
    }
}

#[test]
fn reads_what_mangohud_writes() {
    // MangoHud writes its two files when logging ends, and leaves the game running.
    let script = "timeout 60 vkcube --width 128 --height 128 &
        until [ -s *_summary.csv ] || ! kill -0 $!; do sleep 0.1; done
        sleep 0.3; kill $!; wait; mv *_summary.csv summary; mv *.csv log.csv";
    for (interval_ms, kind) in [(0, "presented"), (100, "sampled")] {
        let folder = tempfile::tempdir().unwrap();
        let config = format!(
            "fps_limit=25,autostart_log=1,log_duration=2,log_interval={interval_ms},output_folder=."
        );
        let mut game = Command::new("xvfb-run");
        game.args(["-a", "sh", "-c", script])
            .current_dir(&folder)
            .env("MANGOHUD", "1")
            .env("MANGOHUD_CONFIG", config);
        let played = game.output().expect("xvfb-run is installed");
        assert!(played.status.success(), "{played:?}");

        let output = report(folder.path(), &["--json", "log.csv", "summary"]);
        assert!(output.status.success(), "{output:?}");
        let series = &serde_json::from_slice::<Value>(&output.stdout).unwrap()["series"][0];
        assert_eq!(series["kind"], kind, "{series}");
        assert!(
            (30.0..80.0).contains(&series["p50_ms"].as_f64().unwrap()),
            "{series}"
        );
        assert!(series["max_ms"].as_f64().unwrap() < 15_000.0, "{series}");
    }
}
