//! Time namespaces, in which `CLOCK_MONOTONIC` runs at an offset.

use vpace_uapi::Span;

/// How far that process's clock is ahead of this one's; zero where the kernel does not say.
pub fn clock_offset(pid: u32) -> Span {
    (offset_of(&pid.to_string()).zip(offset_of("self")))
        .map_or(Span::ZERO, |(its, ours)| its - ours)
}

fn offset_of(process: &str) -> Option<Span> {
    let table = std::fs::read_to_string(format!("/proc/{process}/timens_offsets")).ok()?;
    let mut numbers = table.strip_prefix("monotonic")?.split_whitespace();
    let mut next = || numbers.next()?.parse().ok();
    Some(Span::from_secs(next()?) + Span::from_ns(next()?))
}
