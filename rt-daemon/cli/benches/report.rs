//! Times `vpace report` on a ten-hour log against the `csv` crate reading that log's numbers.

use std::fs::{self, File};
use std::hint::black_box;
use std::io::{BufWriter, Write};
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Instant;

use anyhow::{Result, ensure};
use nix::sys::resource::{UsageWho, getrusage};

const FPS: u64 = 144;
const ROUNDS: usize = 3;
/// All but `game` and `gate`.
const NUMBER_COLUMNS: [usize; 11] = [0, 2, 3, 4, 5, 7, 8, 9, 10, 11, 12];

/// A capped game whose work varies, and which misses its vblank once in 256 frames.
fn write_log(path: &Path, hours: u64) -> Result<()> {
    let mut log = BufWriter::new(File::create(path)?);
    writeln!(
        log,
        "vpace_log,game,pid,swapchain,frame,cap,gate,due_ms,started_ms,presented_ms,ready_ms,shown_ms,discarded"
    )?;
    let (mut random, mut vblank) = (1u64, 10_000_000);
    for frame in 0..hours * 3600 * FPS {
        random = random
            .wrapping_mul(6_364_136_223_846_793_005)
            .wrapping_add(1);
        vblank += if random >> 56 == 0 { 2 } else { 1 };
        let shown = vblank * 1_000_000 / FPS;
        let due = shown - 9000;
        let presented = due + 2500 + (random >> 32) % 2000;
        write!(log, "1,game.exe,4242,1,{frame},{FPS},vsync")?;
        for us in [
            due,
            due + 20,
            presented,
            presented + 900,
            shown + (random >> 20) % 40,
        ] {
            write!(log, ",{}.{:03}", us / 1000, us % 1000)?;
        }
        writeln!(log, ",0")?;
    }
    Ok(log.flush()?)
}

fn read_numbers(log: &Path) -> Result<()> {
    let mut reader = csv::Reader::from_path(log)?;
    let mut row = csv::StringRecord::new();
    while reader.read_record(&mut row)? {
        for column in NUMBER_COLUMNS {
            black_box(row[column].parse::<f64>()?);
        }
    }
    Ok(())
}

fn report(log: &Path, svg: &Path) -> Result<()> {
    let mut vpace = Command::new(env!("CARGO_BIN_EXE_vpace"));
    let status = vpace
        .arg("report")
        .arg(log)
        .arg("--svg")
        .arg(svg)
        .stdout(Stdio::null())
        .status()?;
    ensure!(status.success(), "vpace report failed");
    Ok(())
}

fn main() -> Result<()> {
    let folder = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR"))?;
    let [short, long, svg] =
        ["1h.csv", "10h.csv", "report.svg"].map(|name| folder.path().join(name));
    write_log(&short, 1)?;
    write_log(&long, 10)?;

    // Taking turns spreads the machine's noise over all three.
    let jobs: [&dyn Fn() -> Result<()>; 3] =
        [&|| read_numbers(&long), &|| report(&short, &svg), &|| {
            report(&long, &svg)
        }];
    let mut fastest_s = [f64::INFINITY; 3];
    for _ in 0..ROUNDS {
        for (job, fastest_s) in jobs.iter().zip(&mut fastest_s) {
            let start = Instant::now();
            job()?;
            *fastest_s = fastest_s.min(start.elapsed().as_secs_f64());
        }
    }
    let [csv_s, short_s, long_s] = fastest_s;
    let peak_mib = getrusage(UsageWho::RUSAGE_CHILDREN)?.max_rss() as f64 / 1024.0;
    println!(
        "ten hours at {FPS} fps, {} MB; fastest of {ROUNDS}",
        fs::metadata(&long)?.len() / 1_000_000
    );
    println!("csv crate {csv_s:.2} s, vpace report {long_s:.2} s; one hour {short_s:.3} s");
    let mut all_met = true;
    for (name, figure, target) in [
        ("time / the csv crate's", long_s / csv_s, 1.5),
        ("time / one hour's", long_s / short_s, 11.0),
        ("peak memory, MiB", peak_mib, 256.0),
        ("SVG, MB", fs::metadata(&svg)?.len() as f64 / 1e6, 1.0),
    ] {
        all_met &= figure <= target;
        println!("{name:<24}{figure:>8.2}   at most {target}");
    }
    ensure!(all_met, "a target was missed");
    Ok(())
}
