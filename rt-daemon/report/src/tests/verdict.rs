//! "Did it help?"

use super::logs::*;
use crate::Report;
use serde_json::{Value, json};

pub const NATIVE: &str = "present,native";

pub fn report(logs: &[&str]) -> Report {
    let mut report = Report::default();
    for (name, log) in ["a.csv", "b.csv", "c.csv"].iter().zip(logs) {
        report.add(name, log.as_bytes()).unwrap();
    }
    report
}

pub fn verdict(logs: &[&str]) -> Value {
    serde_json::from_str::<Value>(&report(logs).json().unwrap()).unwrap()["verdict"].take()
}

/// Whether it helped; then evenness, latency and rate.
fn outcomes(before: &str, after: &str) -> String {
    let verdict = verdict(&[before, after]);
    let parts =
        ["evenness", "latency", "rate"].map(|part| verdict[part]["outcome"].as_str().unwrap());
    format!(
        "{}: {}",
        verdict["helped"].as_str().unwrap(),
        parts.join(" ")
    )
}

fn judder() -> Vec<u32> {
    [2, 2, 2, 2, 2, 2, 1, 3].repeat(50)
}

#[test]
fn two_logs_open_with_a_verdict_in_either_order() {
    let (before, after) = (
        played(0, &judder(), 25.0, NATIVE),
        played(30, &[2; 400], 20.0, NATIVE),
    );
    let opening = "Did it help, from a.csv to b.csv (cap 30)? Yes.
  Evenness is better: 25.0 % of frames were shown off cadence, and now 0.0 %.
  Latency is better: 25.0 ms, and now 20.0 ms.
  Rate is the same: 30.0 fps, and now 30.0.\n";
    let both = report(&[&before, &after]);
    assert!(both.table().starts_with(opening), "{}", both.table());
    let svg = both.svg().unwrap();
    assert!(opening.lines().all(|line| svg.contains(line.trim())));
    assert_has(
        &verdict(&[&after, &before]),
        json!({"before": "b.csv", "helped": "yes"}),
    );
    assert!(verdict(&[&before]).is_null() && verdict(&[&before, &after, &after]).is_null());
}

#[test]
fn a_loss_is_called_one() {
    let (even, uneven) = (
        played(0, &[2; 400], 20.0, NATIVE),
        played(0, &judder(), 20.0, NATIVE),
    );
    assert_eq!(outcomes(&even, &even), "no: same same same");
    assert_eq!(
        outcomes(&even, &played(30, &judder(), 20.0, NATIVE)),
        "no: worse same same"
    );
    assert_eq!(
        outcomes(&even, &played(30, &[3; 400], 20.0, NATIVE)),
        "no: same same worse"
    );
    assert_eq!(
        outcomes(&uneven, &played(30, &[2; 400], 39.0, NATIVE)),
        "partly: better worse same"
    );
}

#[test]
fn a_cap_that_ends_judder_is_a_gain() {
    // Nothing is off the cadence of 45 fps, and a little is off that of 30.
    let before = played(0, &[1, 1, 2].repeat(140), 20.0, NATIVE);
    let after = played(30, &[&[2; 398][..], &[3, 1]].concat(), 20.0, NATIVE);
    assert_eq!(outcomes(&before, &after), "yes: better same capped");
}

#[test]
fn a_clock_that_starts_later_gives_only_a_bound() {
    let latency = |(before_ms, before_clock), (after_ms, after_clock)| {
        let before = played(0, &[2; 200], before_ms, before_clock);
        let after = played(30, &[2; 200], after_ms, after_clock);
        verdict(&[&before, &after])["latency"]["outcome"].take()
    };
    assert_eq!(latency((10.0, "acquire,native"), (20.0, NATIVE)), "unknown");
    assert_eq!(latency((30.0, "acquire,native"), (20.0, NATIVE)), "better");
    assert_eq!(latency((30.0, NATIVE), (20.0, "acquire,native")), "unknown");
    assert_eq!(latency((10.0, NATIVE), (20.0, "acquire,native")), "worse");
    assert_eq!(
        latency((30.0, "acquire,native"), (20.0, "acquire,native")),
        "better"
    );
    assert_eq!(
        latency((30.0, "acquire,dxvk"), (20.0, "acquire,dxvk")),
        "unknown"
    );
}

#[test]
fn presents_are_never_compared_with_what_was_shown() {
    let presents = |ms: &str| format!("MsBetweenPresents\n{}", ms.replace(' ', "\n").repeat(100));
    let after = played(30, &[2; 400], 20.0, NATIVE);
    assert_eq!(
        outcomes(&presents("30 36.667 "), &after),
        "no: same unknown same"
    );
    assert_eq!(
        outcomes(&presents("20 20 20 20 86.667 "), &after),
        "yes: better unknown same"
    );
    assert_eq!(
        outcomes(&sampled(&[(30.0, 200)]), &after),
        "unknown: unknown unknown same"
    );
}

#[test]
fn a_short_log_gets_no_verdict() {
    let long = played(0, &judder(), 25.0, NATIVE);
    let [short, enough] = [199, 200].map(|frames| played(30, &vec![2; frames], 20.0, NATIVE));
    assert_eq!(outcomes(&long, &short), "unknown: unknown unknown unknown");
    assert!(
        report(&[&long, &short])
            .table()
            .contains("it takes 200 frames")
    );
    assert_eq!(outcomes(&long, &enough), "yes: better better same");
}

#[test]
fn two_caps_are_named_and_owe_two_cadences() {
    // Both show every second vblank, which is all off the cadence of 60.
    let [at_60, at_30] = [60, 30].map(|cap| played(cap, &[2; 400], 20.0, NATIVE));
    assert_eq!(outcomes(&at_60, &at_30), "no: same same same");
    let table = report(&[&at_60, &at_30]).table();
    assert!(table.starts_with("Did it help, from a.csv (cap 60) to b.csv (cap 30)?"));
}

#[test]
fn a_cap_that_changed_holds_for_its_own_stretch() {
    let lowered = played(60, &[[1; 300], [2; 300]].concat(), 20.0, NATIVE);
    let (fast, slow) = lowered.split_at(lowered.match_indices('\n').nth(301).unwrap().0);
    let lowered = fast.to_owned() + &slow.replace("\n2,60,", "\n2,30,");
    let uncapped = played(0, &[1; 600], 20.0, NATIVE);
    assert_eq!(outcomes(&uncapped, &lowered), "no: same same capped");
    assert_eq!(
        verdict(&[&uncapped, &lowered])["caps"],
        json!([null, "30 to 60"])
    );
}
