//! `vpace-sim` as a user runs it.

use serde_json::Value;
use std::process::{Command, Output};
use vpace_rt_tests::sim::scenarios::IDS;

fn sim(arguments: &[&str]) -> Output {
    let mut command = Command::new(env!("CARGO_BIN_EXE_vpace-sim"));
    command.args(arguments).output().unwrap()
}

fn json(arguments: &[&str]) -> Value {
    serde_json::from_slice(&sim(&[arguments, &["--json"]].concat()).stdout).unwrap()
}

#[test]
fn the_table_has_every_scenario() {
    let table = String::from_utf8(sim(&[]).stdout).unwrap();
    for id in IDS {
        assert!(table.contains(&format!("\n{id} ")), "{id}");
    }
}

#[test]
fn json_gives_the_figures_and_the_seed_decides_them() {
    let outcome = json(&["r3"]);
    for field in [
        "shown_fps",
        "off_cadence_percent",
        "animation_error_ms",
        "discarded",
        "latency_ms",
    ] {
        assert!(outcome[field].as_f64().unwrap() > 0.0, "{field}");
    }
    assert_eq!(outcome, json(&["R3", "--seed", "1"]));
    assert_ne!(outcome, json(&["R3", "--seed", "2"]));
}

#[test]
fn flags_change_the_set_up() {
    let outcome = json(&[
        "A3",
        "--refresh",
        "143.9",
        "--cap",
        "refresh/2",
        "--work",
        "3",
    ]);
    super::assert_near(outcome["shown_fps"].as_f64().unwrap(), 71.95, 0.001);
    assert!(outcome["latency_ms"].as_f64().unwrap() < 10.0);

    let costs = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&costs, "50\n".repeat(300)).unwrap();
    let outcome = json(&["A6", "--replay", costs.path().to_str().unwrap()]);
    super::assert_near(outcome["shown_fps"].as_f64().unwrap(), 20.0, 0.1);
}

#[test]
fn bad_input_is_named() {
    for (arguments, named) in [
        (&["R9"][..], "\"R9\": they are R1 to R7"),
        (&["R1", "--refresh", "0"], "from 10 to 1000"),
        (&["A6", "--replay", "missing.csv"], "missing.csv"),
    ] {
        let output = sim(arguments);
        assert!(!output.status.success());
        assert!(String::from_utf8_lossy(&output.stderr).contains(named));
    }
}
