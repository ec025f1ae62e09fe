//! The criterion benches, as a program that needs no cargo: `vpace-bench [FILTER] [OPTIONS]`.

use criterion::{Criterion, SamplingMode};
use std::os::unix::process::CommandExt;
use std::process::{Command, ExitCode};
use std::time::Duration;
use vpace_benches::{cases, pipeline};
use vpace_uapi::Span;

fn main() -> ExitCode {
    // Unless it is given `--bench`, as by cargo, criterion only checks that each bench runs.
    let arguments = Vec::from_iter(std::env::args_os().skip(1));
    if !arguments.iter().any(|it| it == "--bench") {
        let error = match std::env::current_exe() {
            Ok(program) => Command::new(program).arg("--bench").args(arguments).exec(),
            Err(error) => error,
        };
        eprintln!("vpace-bench: cannot restart itself ({error}): run it with --bench");
        return ExitCode::FAILURE;
    }
    let criterion = &mut Criterion::default()
        .warm_up_time(Duration::from_millis(300))
        .measurement_time(Duration::from_secs(1))
        .configure_from_args();
    bench(criterion, "clock_gettime", cases::clock_gettime);
    bench(criterion, "page_read/alone", cases::page_read);
    bench(
        criterion,
        "page_read/busy_writer",
        cases::page_read_against_busy_writer,
    );
    bench(
        criterion,
        "ring_hand_over/one_thread",
        cases::ring_hand_over,
    );
    bench(
        criterion,
        "ring_hand_over/across_threads",
        cases::ring_hand_over_across_threads,
    );
    bench(criterion, "fit_update/60_hz", || cases::fit_update(60.0));
    bench(criterion, "fit_update/500_hz", || cases::fit_update(500.0));
    bench(criterion, "booking", cases::booking);
    bench(criterion, "log_call", cases::log_call);
    bench(criterion, "latch_decision", cases::latch_decision);
    sample_to_published(criterion);
    criterion.final_summary();
    ExitCode::SUCCESS
}

/// The case is set up only if the filter lets it run, and its threads end with it.
fn bench<F: FnMut()>(criterion: &mut Criterion, name: &str, set_up: impl Fn() -> F) {
    let mut case = None;
    criterion.bench_function(name, |bencher| {
        bencher.iter(case.get_or_insert_with(&set_up))
    });
}

fn sample_to_published(criterion: &mut Criterion) {
    let mut daemon = None;
    let mut group = criterion.benchmark_group("sample_to_published");
    // criterion plans by the time that it is told, and each sample takes a whole vblank more.
    (group.sampling_mode(SamplingMode::Flat).sample_size(20))
        .warm_up_time(Duration::from_millis(2))
        .measurement_time(Duration::from_millis(40));
    group.bench_function("1000_hz", |bencher| {
        let daemon = daemon.get_or_insert_with(|| pipeline::daemon(1000).expect("a daemon starts"));
        bencher.iter_custom(|count| {
            let latencies = pipeline::latencies(daemon, count as usize).expect("samples flow");
            (latencies.into_iter().map(Span::to_duration)).sum()
        });
    });
    group.finish();
}
