//! Every combination of inputs, against the table that players read.

use super::*;
use std::collections::BTreeSet;
use vpace_uapi::census::GateKind;
use vpace_uapi::{Generation, Limiter};

const PAGE: &str = include_str!("../../../../docs/reference/status.md");

/// The cells of each line of the mode table.
fn documented() -> Vec<Vec<&'static str>> {
    (PAGE.lines().skip_while(|line| !line.starts_with("| row |")))
        .take_while(|line| line.starts_with('|'))
        .skip(2)
        .map(|line| line.split('|').skip(1).take(12).map(str::trim).collect())
        .collect()
}

fn fits(cell: &str, value: &str) -> bool {
    match cell.strip_prefix("not ") {
        Some(excluded) => value != excluded,
        None => cell.is_empty() || cell.split(", ").any(|word| word == value),
    }
}

/// Each display is 59.97 Hz. Only the first has a grid: the others lack a note, a lead or a daemon.
fn displays(cap: &str) -> [Record; 4] {
    let fresh = record(cap, 59.97);
    let no_lead = fresh.note.map(|note| VsyncNote {
        stamp_lead: None,
        ..note
    });
    [
        fresh,
        Record {
            note: None,
            ..fresh
        },
        Record {
            note: no_lead,
            ..fresh
        },
        Record {
            expires: START,
            ..fresh
        },
    ]
}

/// Each record, with its words for the table's columns: generation, cap, grid, route and hold.
fn records() -> Vec<(Record, [&'static str; 5])> {
    let yes = |is: bool| if is { "yes" } else { "no" };
    let mut all = Vec::new();
    let caps = [
        ("off", "off"),
        ("30", "below"),
        ("45", "below"),
        ("59", "below"),
        ("60", "at"),
        ("refresh", "at"),
        ("90", "above"),
    ];
    for (cap, class) in caps {
        let engaged = Limiter::Engaged {
            target_fps: cap.parse().unwrap_or(60),
        };
        for (display, mut record) in displays(cap).into_iter().enumerate() {
            for limiter in [Limiter::Absent, Limiter::Idle, engaged] {
                for (hold, multiplier) in [(false, 0), (false, 2), (true, 0), (true, 3)] {
                    (record.limiter, record.hold) = (limiter, hold);
                    record.generation = Generation::from_code(multiplier).unwrap();
                    let words = [
                        if multiplier > 0 { "on" } else { "off" },
                        if cap == "30" && limiter == engaged {
                            "limited"
                        } else {
                            class
                        },
                        yes(display == 0),
                        if limiter == Limiter::Absent || record.expires == START {
                            "direct"
                        } else {
                            "gamescope"
                        },
                        yes(hold),
                    ];
                    all.push((record, words));
                }
            }
        }
    }
    all
}

#[test]
fn every_combination_gives_the_documented_line() {
    let table = documented();
    let mut used = BTreeSet::new();
    let containers = || PresentMode::ALL.iter().copied().map(Some).chain([None]);
    for (mut record, [generation, cap, grid, route, hold]) in records() {
        for (container, &requested) in
            containers().flat_map(|it| PresentMode::ALL.iter().map(move |mode| (it, mode)))
        {
            record.container_mode = container;
            let (m, m_source) = container.map_or((requested, "guest"), |mode| (mode, "env"));
            let named = container.map_or("none", PresentMode::name);
            let inputs = [
                generation,
                cap,
                named,
                requested.name(),
                m.name(),
                grid,
                route,
                hold,
            ];
            let at = (table.iter())
                .position(|line| {
                    line[1..]
                        .iter()
                        .zip(inputs)
                        .all(|(cell, it)| fits(cell, it))
                })
                .unwrap();
            used.insert(at);
            let [row, .., declared, source, gate] = table[at][..] else {
                unreachable!()
            };
            // No limiter gives such a cap, so the gate stands in from the start.
            let hopeless = row == "5" && cap == "below";
            let expected = [
                row,
                match declared {
                    "M" => m.name(),
                    "requested" => requested.name(),
                    mode => mode,
                },
                if source == "as M" { m_source } else { source },
                route,
                if hopeless {
                    GateKind::Clock.name()
                } else {
                    gate
                },
            ];

            let mut game = Game::switchable(record, requested);
            let got = game.pacing();
            let row = got.row.to_string();
            let words = [
                &row,
                got.declared.name(),
                got.source.name(),
                got.route.name(),
                got.gate.name(),
            ];
            assert_eq!(words, expected, "{inputs:?}");
            assert_eq!((got.pinned, got.fifo_overran), (false, hopeless));
            let mut fixed = Game::new(record, Settings::default(), requested, false);
            assert_eq!(fixed.pacing(), got, "a new swapchain needs no switch");
        }
    }
    assert_eq!(used.len(), table.len(), "each line is reached");
}
