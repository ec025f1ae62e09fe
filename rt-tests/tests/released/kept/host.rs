//! A host of 0.1.0. It must compile and run with no change but the changelog's upgrade steps.

use std::time::Duration;
use vpace_rt_daemon::census::{Census, Counters, GateKind, ModeSource, Pacing, Route};
use vpace_rt_daemon::latch::{Hold, Latch};
use vpace_rt_daemon::{
    Address, Cap, Error, Fate, FeedError, FrameTimes, Generation, Host, Instant, Level, Limiter,
    Options, PresentMode, Record, Shown, Source, Span, Vblank, VsyncNote, now, sessions,
};

const PERIOD: Span = Span::from_ms(10);
const PATIENCE: Duration = Duration::from_secs(10);

/// Gives the period that the daemon found, and the target of its limiter.
pub fn run(session: &str) -> Result<(Span, Option<u32>), Box<dyn std::error::Error>> {
    let address = Address::of_session(session)?;
    assert!(matches!(Host::join(&address), Err(Error::NotRunning(_))));
    let mut options = Options::new(address);
    options.source = Source::Host;
    options.cap = Some(Cap::Off);
    options.priority = Options::DEFAULT_PRIORITY;
    options.log_level = Some(Level::Error);
    let host = Host::start(options)?;
    let _ = sessions();

    let joined = Host::join(host.address())?;
    joined.pause()?;
    assert!(joined.watch()?.next(PATIENCE)?.is_some_and(|it| it.paused));
    joined.resume()?;
    joined.set_container_mode(Some(PresentMode::Mailbox))?;
    joined.set_generation(Generation::OFF)?;
    joined.set_cap(Some(Cap::RefreshOver(2)))?;
    host.announce(true, true)?;

    let notes = host.subscribe()?;
    let last = now().as_ns() / PERIOD.as_ns() as u64;
    let vblank = |sequence: u64| Vblank {
        at: Instant::from_ns(sequence * PERIOD.as_ns() as u64),
        sequence: Some(sequence),
        nominal_period: Some(PERIOD),
    };
    (last - 20..=last).try_for_each(|sequence| host.feed_vblank(vblank(sequence)))?;
    host.feed_margin(Span::from_ms(3))?;
    let backwards = host.feed_vblank(vblank(last - 5));
    assert!(matches!(
        backwards,
        Err(Error::Feed(FeedError::Backwards { .. }))
    ));
    let VsyncNote {
        vblanks,
        stamp_lead,
        generation_lead,
    } = notes.next(PATIENCE)?.ok_or("no note")?;
    assert!(stamp_lead.is_some() && generation_lead == Span::ZERO);

    let status = joined.status()?;
    assert_eq!(status.cap_setting, Some(Cap::RefreshOver(2)));
    assert_eq!(status.daemon.pid, std::process::id());
    assert!(joined.peek()?.clients.is_empty() && joined.frames()?.is_empty());

    let mut latch = Latch::new(Hold::ON);
    latch.set_display(vblanks.period(), false);
    latch.set_limiter(host.record().limiter);
    assert_eq!(latch.commit(1, PresentMode::Mailbox), Ok(None));
    assert_eq!(latch.commit(2, PresentMode::Mailbox), Ok(None));
    assert_eq!((latch.paint(), latch.withdraw()), (Some(1), Some(2)));
    assert_eq!((latch.waiting(), latch.totals().deferred), (0, 1));

    let target = host.limiter_target();
    host.stop()?;
    Ok((vblanks.period(), target))
}

/// A new field or variant in any of these types would stop such a program from compiling.
#[allow(dead_code, unused_variables)]
fn name_every_field_and_variant(record: Record, times: FrameTimes, census: Census) {
    let Record {
        note,
        expires,
        nominal_period,
        settled,
        grid_expected,
        cap,
        container_mode,
        generation,
        limiter,
        hold,
        ..
    } = record;
    let (Limiter::Absent | Limiter::Idle | Limiter::Engaged { target_fps: _ }) = limiter;
    let (None | Some(Cap::Off | Cap::Rate(_) | Cap::RefreshOver(_) | Cap::RefreshMinus(_))) = cap;
    let FrameTimes {
        number,
        due,
        started,
        presented,
        ready,
        fate,
    } = times;
    let (Fate::Unknown
    | Fate::Discarded
    | Fate::Shown(Shown {
        at: _,
        refresh: _,
        sequence: _,
    })) = fate;
    let Census { pacing, counters } = census;
    let Pacing {
        declared,
        requested,
        source,
        route,
        cap,
        gate,
        generation,
        row,
        pinned,
        fifo_overran,
    } = pacing;
    let (PresentMode::Fifo | PresentMode::Relaxed | PresentMode::Mailbox | PresentMode::Immediate) =
        declared;
    let (ModeSource::Guest | ModeSource::Env | ModeSource::CapCompat | ModeSource::CapRate) =
        source;
    let (Route::Direct | Route::Gamescope) = route;
    let (GateKind::Off | GateKind::Clock | GateKind::Vsync) = gate;
    let Counters {
        acquires,
        commits,
        declared_fifo,
        declared_other,
        releases,
        feedback,
        presented,
        discarded,
        fallback,
        gate_holds,
        gate_late,
        skipped,
        slot_waits,
        commit_latency,
        spacing,
    } = counters;
}
