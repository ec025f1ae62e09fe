//! Any bytes give a one-line error, or real figures and a well-formed SVG.

#![no_main]

use vpace_report::Report;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let mut report = Report::default();
    if let Err(error) = report.add("log.csv", bytes) {
        assert!(!format!("{error:#}").contains(char::is_control));
        return;
    }
    let json: serde_json::Value = serde_json::from_str(&report.json().unwrap()).unwrap();
    for series in json["series"].as_array().unwrap() {
        // What is not finite would be null.
        let [fps, mean, p99, max] =
            ["fps", "mean_ms", "p99_ms", "max_ms"].map(|name| series[name].as_f64().unwrap());
        assert!(fps >= 0.0 && mean >= 0.0 && p99 <= max);
    }
    assert!(
        !report
            .table()
            .contains(|c: char| c.is_control() && c != '\n')
    );
    let svg = report.svg().unwrap();
    assert!(svg.len() < 1_000_000);
    roxmltree::Document::parse(&svg).unwrap();
});
