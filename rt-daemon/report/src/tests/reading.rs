//! Each program's logs, as written and as they are saved again.

use std::io::{self, Read};

use super::logs::*;
use crate::{Report, columns};
use serde_json::json;

#[test]
fn reads_version_1_of_the_frame_log() {
    let series = clean(VPACE_V1);
    let name = "=Race & <Chase>, \"II\" (pid 4242, swapchain 1)";
    assert_eq!(series.as_array().unwrap().len(), 3);
    assert_has(
        &series[0],
        json!({"name": name, "format": "vpace", "kind": "presented", "intervals": 40, "fps": 30.0,
        "mean_ms": 33.333, "p99_ms": 48.333, "max_ms": 48.333, "off_cadence_percent": null}),
    );
    // Frame 20 joins two intervals and frame 30 takes two away; off are 3, 1 and 4 vblanks.
    assert_has(
        &series[1],
        json!({"name": name, "kind": "shown", "intervals": 37, "max_ms": 66.667, "discarded": 1,
        "off_cadence_percent": 8.108, "stutters": 1, "latency_from": "start", "latency_mean_ms": 12.407}),
    );
    assert_has(
        &series[2],
        json!({"name": "launcher (pid 4200, swapchain 1)", "intervals": 4, "fps": 3.0}),
    );
}

#[test]
fn reads_version_2_of_the_frame_log() {
    let series = clean(VPACE_V2);
    assert_has(
        &series[1],
        json!({"name": "Game.exe", "kind": "shown", "intervals": 23, "fps": 30.0, "latency_mean_ms": 12.0,
        "latency_from": "start", "gate_point": "present_wait", "engine": "dxvk", "latency_caveat": null}),
    );
}

#[test]
fn rows_of_both_versions_may_share_a_file() {
    let apart = [clean(VPACE_V1), clean(VPACE_V2)];
    let rows = |log: &'static str| log.split_once('\n').unwrap().1;
    for log in [
        [VPACE_V1, VPACE_V2].concat(),
        [VPACE_V2, VPACE_V1].concat(),
        [VPACE_V1, rows(VPACE_V2)].concat(),
        [VPACE_V2, rows(VPACE_V1)].concat(),
    ] {
        let together = clean(log);
        let together = together.as_array().unwrap();
        assert_eq!(together.len(), 5);
        for mut series in apart.iter().flat_map(|log| log.as_array().unwrap().clone()) {
            let is_it = |it: &&serde_json::Value| {
                it["kind"] == series["kind"] && it["intervals"] == series["intervals"]
            };
            let found = together.iter().find(is_it).unwrap();
            series["name"] = found["name"].clone();
            assert_eq!(*found, series);
        }
    }
}

#[test]
fn reads_mangohud_from_before_it_had_frame_times() {
    let rows = String::from_iter((1..=21).map(|row| format!("50,20,{}\n", row * 100_000)));
    assert_has(
        &clean(format!("os,cpu\nLinux,A CPU\nfps,cpu_load,elapsed\n{rows}"))[0],
        json!({"format": "mangohud", "kind": "sampled", "fps": 50.0, "duration_s": 2.0}),
    );
}

#[test]
fn a_spreadsheets_row_of_sums_is_left_out() {
    for (log, sums) in [
        (PRESENTMON_1, "Total,,,,33.000,,"),
        (PRESENTMON_1, "合計,,,1,33.000,33.334,26.000"),
        (PRESENTMON_1, ",,,,33.000,,"),
        (VPACE_V2, "Total,,,,,,,,,,,,0,,"),
        (&mangohud("33333", 100.0), "Average:,33333,50,"),
    ] {
        let (series, warnings) = read(format!("{log}{sums}\n")).unwrap();
        assert_eq!(series, clean(log), "{sums}");
        assert!(
            warnings[0].ends_with("as it sums up other rows"),
            "{warnings:?}"
        );
    }
}

#[test]
fn any_kind_of_space_in_a_name_is_a_space() {
    let log = PRESENTMON_1.replace("a.exe", "My Game.exe");
    for name in [
        "My\u{a0}Game.exe",
        "My Game.exe\u{a0}",
        "My \u{202f}Game.exe",
    ] {
        assert_eq!(clean(log.replacen("My Game.exe", name, 2)), clean(&log));
    }
}

#[test]
fn each_cap_judges_its_own_frames() {
    let mut log = "vpace_log,cap,presented_ms,shown_ms\n".to_owned();
    let mut vblank = 0;
    for (cap, vblanks) in [(30, 2), (60, 1), (20, 3), (60, 2)] {
        for _ in 0..25 {
            vblank += vblanks;
            log += &format!("1,{cap},{0:.3},{0:.3}\n", f64::from(vblank) / 0.06);
        }
    }
    assert_has(
        &clean(log)[1],
        json!({"intervals": 99, "off_cadence_percent": 25.253, "stutters": 0}),
    );
}

#[test]
fn missing_rows_and_a_later_run_are_not_long_frames() {
    let (series, warnings) = read(format!(
        "{VPACE_HEADER}1,0,0\n1,1,10\n1,9,90\n1,10,100\n1,0,9000\n1,1,9010\n"
    ))
    .unwrap();
    assert_has(
        &series[0],
        json!({"name": "run", "intervals": 3, "max_ms": 10.0}),
    );
    assert!(
        warnings[0].starts_with("line 4 and 1 more: frames are missing"),
        "{warnings:?}"
    );
}

#[test]
fn reads_each_generation_of_presentmon() {
    let key = "Application,ProcessID,SwapChainAddress";
    let two_zero = format!(
        "{key},CPUBusy,CPUWait,DisplayLatency,DisplayedTime\n\
        a.exe,7,0xA,10,0.5,12,16.667\na.exe,7,0xA,9.5,0,NA,NA\na.exe,7,0xA,12,1,14,16.667\n"
    );
    let two_one = format!(
        "{key},FrameTime,DisplayLatency,DisplayedTime\n\
        a.exe,7,0xA,10.5,12,16.667\na.exe,7,0xA,9.5,NA,NA\na.exe,7,0xA,13,14,16.667\n"
    );
    let newest = PRESENTMON_1
        .replace("0.000,0.000", "NA,NA")
        .replace(",ms", ",Ms");
    for (log, from) in [
        (PRESENTMON_1, "present"),
        (&two_zero, "start"),
        (&two_one, "start"),
        (&newest, "present"),
    ] {
        let series = clean(log);
        assert_has(
            &series[0],
            json!({"name": "a.exe", "format": "presentmon", "kind": "presented", "intervals": 3, "mean_ms": 11.0}),
        );
        assert_has(
            &series[1],
            json!({"kind": "shown", "intervals": 2, "mean_ms": 16.667, "discarded": 1,
            "latency_mean_ms": 13.0, "latency_from": from}),
        );
    }
}

#[test]
fn keeps_swapchains_of_one_process_apart() {
    let series = clean(PRESENTMON_1.replace("0xA,1", "0xB,1"));
    assert_has(
        &series[0],
        json!({"name": "a.exe (pid 7, swapchain 0xA)", "intervals": 2}),
    );
    assert_has(
        &series[2],
        json!({"name": "a.exe (pid 7, swapchain 0xB)", "mean_ms": 9.5}),
    );
}

#[test]
fn tells_mangohud_s_units_and_kinds() {
    for frametime in ["33333", "33.333"] {
        let every_frame = json!({"format": "mangohud", "kind": "presented", "intervals": 10, "mean_ms": 33.333, "stutters": 0});
        assert_has(&clean(mangohud(frametime, 33.333))[0], every_frame);
        let sampled =
            json!({"kind": "sampled", "mean_ms": 33.333, "duration_s": 0.9, "stutters": null});
        assert_has(&clean(mangohud(frametime, 100.0))[0], sampled);
    }
}

#[test]
fn leaves_out_mangohud_s_frame_since_boot() {
    let log =
        mangohud("33333", 100.0).replace("elapsed\n", "elapsed\n0.00104468,957234043,50,1000\n");
    let (series, warnings) = read(log).unwrap();
    assert_has(&series[0], json!({"max_ms": 33.333}));
    assert!(warnings[0].starts_with("line 4: left out"), "{warnings:?}");
}

#[test]
fn spreadsheets_and_windows_change_nothing() {
    let vpace = VPACE_V1.replace("<Chase>,", "<Chase>");
    for log in [
        vpace,
        VPACE_V2.replace(".exe", ""),
        PRESENTMON_1.replace("a.exe", "a"),
        mangohud("33333", 100.0),
    ] {
        let header = log
            .lines()
            .find(|line| line.split(',').count() > 3)
            .unwrap();
        let utf16 = format!("\u{feff}{}", log.replace(',', "\t"))
            .encode_utf16()
            .flat_map(u16::to_le_bytes)
            .collect();
        let variants = [
            format!("\u{feff}{log}"),
            log.replace('\n', "\r\n"),
            log.replace('\n', "\r"),
            log.replace(',', ";").replace('.', ","),
            log.replace(',', "\t"),
            log.replace(header, &header.to_uppercase().replace('_', " ")),
            log.replace('\n', "\n\n,,,\n  \n"),
            log.replace('\n', ",\n"),
            format!("sep=,\n\"My 2nd run, capped\",,\n\n{log}"),
            log.trim_end().to_owned(),
        ];
        for variant in variants.map(String::into_bytes).into_iter().chain([utf16]) {
            assert_eq!(
                clean(&variant),
                clean(&log),
                "{}",
                String::from_utf8_lossy(&variant)
            );
        }
    }
}

#[test]
fn a_log_cut_anywhere_in_a_row_is_read_up_to_the_row_before() {
    for log in [
        PRESENTMON_1,
        &mangohud("33333", 33.333),
        VPACE_V1.rsplit_once("1,launcher").unwrap().0,
    ] {
        let last_row = log.trim_end().rfind('\n').unwrap() + 1;
        // Without its last character, a vpace row still has all its times.
        for end in last_row + 1..log.len() - 2 {
            let (series, warnings) = read(&log[..end]).unwrap();
            assert_eq!(series, clean(&log[..last_row]), "{}", &log[last_row..end]);
            let line = log.lines().count();
            assert_eq!(
                warnings,
                [format!(
                    "line {line}: the log is cut short; it was read up to its last whole row"
                )]
            );
        }
    }
}

#[test]
fn zeros_after_a_power_cut_end_the_log() {
    let (series, warnings) = read(
        [
            PRESENTMON_1.as_bytes(),
            b"a.exe,7,0xA,0,1",
            &vec![0; 1 << 20],
        ]
        .concat(),
    )
    .unwrap();
    assert_eq!(series, clean(PRESENTMON_1));
    assert!(warnings[0].contains("cut short"));
}

#[test]
fn a_run_appended_to_a_cut_row_loses_only_that_line() {
    let (series, warnings) = read(format!(
        "{VPACE_HEADER}1,0,0\n1,1,10\n1,2,21,0,500\n1,1,510\n1,2,520\n"
    ))
    .unwrap();
    assert_has(&series[0], json!({"intervals": 2, "max_ms": 10.0}));
    assert!(warnings[0].starts_with("line 4: left out"), "{warnings:?}");
}

#[test]
fn what_is_no_log_or_ambiguous_is_told_the_columns_wanted() {
    for log in [
        "",
        "name,age\nAda,36\n",
        "\u{7f}ELF\0\0",
        "fps,frametime,elapsed,MsBetweenPresents\n1,2,3,4\n",
        "MsBetweenPresents,msBetweenPresents\n1,2\n",
    ] {
        assert_refused(log, columns::WANTED);
    }
}

#[test]
fn a_bad_value_is_named_with_its_line() {
    for line_end in ["\n", "\r\n"] {
        let log = format!(
            "A title\n{}",
            PRESENTMON_1
                .replace("9.500", "fast")
                .replace("12.000\n", "12.000\n\n")
        );
        assert_refused(
            log.replace('\n', line_end),
            "line 5: msBetweenPresents is \"fast\", but must be a number",
        );
    }
    assert_refused(
        PRESENTMON_1.replace("9.500", "-9.5"),
        "\"-9.5\", but must be 0 or more",
    );
    assert_refused(format!("{VPACE_HEADER}3,0,0\n"), "needs a later vpace");
    assert_refused(
        "MsBetweenPresents;x\n16.667;\n16,667;\n",
        "numbers are ambiguous",
    );
    assert_refused(
        format!("{PRESENTMON_1}{VPACE_V1}"),
        "line 5: a second header",
    );
    assert_refused(VPACE_HEADER, "no frame times");
}

#[test]
fn endless_input_is_refused_at_a_limit() {
    let refusal = |start: &str, byte| {
        Report::default()
            .add("", start.as_bytes().chain(io::repeat(byte)))
            .unwrap_err()
            .to_string()
    };
    assert!(refusal("", b'x').contains("64 KiB"));
    assert!(refusal(PRESENTMON_1, b'1').contains("64 KiB"));
    assert!(refusal(&format!("{PRESENTMON_1}\""), b'\n').contains("quote is never closed"));
    assert_refused(
        format!("MsBetweenPresents\n{}", "1\n".repeat(200_001)),
        "limit of 200000 rows",
    );
    let swapchains: String = (0..=50_000)
        .map(|address| format!("{address},1\n"))
        .collect();
    assert_refused(
        format!("SwapChainAddress,FrameTime\n{swapchains}"),
        "limit of 50000 swapchains",
    );
}

#[test]
fn names_stay_text() {
    let mut report = Report::default();
    report.add("\u{1b}[2J.csv", VPACE_V1.as_bytes()).unwrap();
    let (svg, table) = (report.svg().unwrap(), report.table());
    assert!(svg.contains("=Race &amp; &lt;Chase&gt;, &quot;II&quot;") && !svg.contains("<Chase"));
    assert!(table.contains("=Race & <Chase>, \"II\""));
    assert!(!svg.contains('\u{1b}') && !table.contains('\u{1b}'));
}

#[test]
fn the_table_and_the_plot_keep_the_longest_series() {
    let short: String = (0..40)
        .map(|address| format!("short,{address},5\n"))
        .collect();
    let log = format!(
        "Application,SwapChainAddress,FrameTime\n{short}{}",
        "long,99,20\n".repeat(5)
    );
    let mut report = Report::default();
    report.add("run.csv", log.as_bytes()).unwrap();
    for text in [report.table(), report.svg().unwrap()] {
        assert!(text.contains("long (pid") && text.contains("longest of 41 series"));
    }
}
