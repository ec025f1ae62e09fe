//! `vpace-jitter` as its users run it. The figures themselves are for `make bench` to judge.

use serde_json::Value;
use std::process::{Command, Output};

fn jitter(arguments: &str) -> Output {
    let mut command = Command::new(env!("CARGO_BIN_EXE_vpace-jitter"));
    command.args(arguments.split(' ')).output().unwrap()
}

#[test]
fn the_json_accounts_for_every_wake_up() {
    let output = jitter("--duration 1 --load --json");
    let report: Value = serde_json::from_slice(&output.stdout).expect("a report");
    assert!(report["conditions"]["load_threads"].as_u64() > Some(0));
    assert!(report["conditions"]["kernel"].is_string());
    for name in ["vblank_thread", "gate", "plain_sleep"] {
        let errors = &report[name];
        let figures = ["p50_us", "p99_us", "p99_9_us", "max_us"].map(|it| errors[it].as_f64());
        assert!(figures[0] > Some(0.0) && figures.is_sorted(), "{errors}");
        let bins = errors["histogram"].as_array().unwrap().iter();
        let counts = bins.map(|bin| &bin["count"]).chain([&errors["overflows"]]);
        let total: u64 = counts.map(|count| count.as_u64().unwrap()).sum();
        assert!(total >= 30 && errors["samples"] == total, "{errors}");
    }
}

#[test]
fn the_tables_give_percentiles_and_conditions() {
    let text = String::from_utf8(jitter("--duration 0.5").stdout).unwrap();
    for part in [
        "SCHED_",
        "kernel",
        "0 busy threads",
        "p99.9",
        "max",
        "overflows",
    ] {
        assert!(text.contains(part), "no {part:?} in {text}");
    }
}

#[test]
fn a_bad_value_is_named() {
    for (flag, value) in [
        ("duration", "-3"),
        ("duration", "nan"),
        ("priority", "100"),
        ("cpu", "4096"),
    ] {
        let output = jitter(&format!("--{flag} {value}"));
        let message = String::from_utf8(output.stderr).unwrap();
        assert!(!output.status.success() && output.stdout.is_empty());
        assert!(message.lines().next().unwrap().contains(value), "{message}");
    }
}
