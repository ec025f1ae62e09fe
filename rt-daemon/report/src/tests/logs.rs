//! Logs to read, and what was read from them.

use anyhow::Result;
use serde_json::Value;

use crate::Report;

/// Frozen: players keep their logs, so every later release must read this file as it is.
/// The game is capped at 30 on 60 Hz; frame 10 is late, 20 is discarded, and the fate of 30 is unknown.
pub const VPACE_V1: &str = include_str!("../fixtures/vpace-v1.csv");
/// Frozen too. A Direct3D game at 30 on 60 Hz, whose first frame waited in the acquire.
pub const VPACE_V2: &str = include_str!("../fixtures/vpace-v2.csv");
pub const VPACE_HEADER: &str = "vpace_log,frame,presented_ms\n";

pub const PRESENTMON_1: &str = "\
Application,ProcessID,SwapChainAddress,Dropped,msBetweenPresents,msBetweenDisplayChange,msUntilDisplayed
a.exe,7,0xA,0,10.500,16.667,12.000
a.exe,7,0xA,1,9.500,0.000,0.000
a.exe,7,0xA,0,13.000,16.667,14.000
";

pub fn read(log: impl AsRef<[u8]>) -> Result<(Value, Vec<String>)> {
    let mut report = Report::default();
    let warnings = report.add("folder/run.csv", log.as_ref())?;
    Ok((
        serde_json::from_str::<Value>(&report.json()?)?["series"].take(),
        warnings,
    ))
}

#[track_caller]
pub fn clean(log: impl AsRef<[u8]>) -> Value {
    let (series, warnings) = read(log).unwrap();
    assert_eq!(warnings, [""; 0]);
    series
}

#[track_caller]
pub fn assert_has(series: &Value, fields: Value) {
    for (name, value) in fields.as_object().unwrap() {
        assert_eq!(series.get(name), Some(value), "{name} of {series}");
    }
}

#[track_caller]
pub fn assert_refused(log: impl AsRef<[u8]>, words: &str) {
    let message = format!("{:#}", read(log).unwrap_err());
    assert!(
        message.contains(words) && !message.contains('\n'),
        "{message}"
    );
}

/// 30 fps, with a row every `step_ms`.
pub fn mangohud(frametime: &str, step_ms: f64) -> String {
    let rows: String = (1..=10)
        .map(|row| {
            format!(
                "30.0003,{frametime},50,{:.0}\n",
                f64::from(row) * step_ms * 1e6
            )
        })
        .collect();
    format!("os,cpu,gpu\nSome Linux 12,A CPU,\nfps,frametime,cpu_load,elapsed\n{rows}")
}

/// A log of version 2 on 60 Hz. `clock` is its last two cells.
pub fn played(cap: u32, vblanks: &[u32], latency_ms: f64, clock: &str) -> String {
    let mut log = "vpace_log,cap,started_ms,presented_ms,shown_ms,gate_point,engine\n".to_owned();
    let mut shown = 1000.0;
    for &vblanks in [0].iter().chain(vblanks) {
        shown += f64::from(vblanks) / 0.06;
        let (started, presented) = (shown - latency_ms, shown - 5.0);
        log += &format!("2,{cap},{started:.3},{presented:.3},{shown:.3},{clock}\n");
    }
    log
}

/// MangoHud's samples, 100 ms apart, at each rate for that many.
pub fn sampled(stretches: &[(f64, usize)]) -> String {
    let rates = stretches.iter().flat_map(|&(fps, count)| vec![fps; count]);
    let rows = (1u64..)
        .zip(rates)
        .map(|(row, fps)| format!("{fps},{:.4},{}\n", 1e3 / fps, row * 100_000_000));
    "fps,frametime,elapsed\n".to_owned() + &String::from_iter(rows)
}
