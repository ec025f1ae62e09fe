//! The rows of `vpace status --verbose`: the grid, the gate and the mode table.

use vpace_rt_daemon::{Client, Status};
use vpace_uapi::Span;
use vpace_uapi::census::{GateKind, ModeSource};

pub fn daemon(status: &Status) -> [(&'static str, String); 2] {
    let daemon = &status.daemon;
    let priority = match daemon.priority.filter(|_| daemon.realtime) {
        Some(priority) => format!("real-time priority {priority}"),
        None => "not real-time: see `vpace doctor`".into(),
    };
    let grid = status.grid.as_ref().map_or("none".into(), |grid| {
        let hz = Span::from_ns(grid.period_ns as i64).as_hz();
        format!("{hz:.3} Hz, from {}", grid.source)
    });
    [
        ("Daemon", format!("pid {}, {priority}", daemon.pid)),
        ("Grid", grid),
    ]
}

pub fn swapchain(client: &Client) -> [(&'static str, String); 4] {
    let rate = (client.fps).map_or("no frames just now".into(), |fps| format!("{fps:.2} fps"));
    let why_mode = match client.source {
        _ if client.pinned => "this swapchain cannot change mode",
        _ if client.lsfg != 0 => "frame generation needs it",
        ModeSource::Guest => "the game chose it",
        ModeSource::Env => "set by a flag, a variable or config.toml",
        ModeSource::CapCompat => "the compositor's limiter acts only on fifo",
        ModeSource::CapRate => "the cap is the display's rate",
    };
    let place = (client.gate_point).map_or(String::new(), |point| format!(" at {point}"));
    let (declared, requested) = (client.declared, client.requested);
    let counted = format!(
        "{} frames, {} started late, {} slots skipped",
        client.commits, client.gate_late, client.skipped
    );
    // With no cap, only some frames' fates are asked for.
    let discarded = (client.discarded.zip(client.feedback))
        .map_or(String::new(), |(count, known)| {
            format!("; {count} discarded, of {known} whose fate is known")
        });
    let (gate, holder) = (client.gate, meant_holder(client));
    let mode = format!("{declared}, asked for {requested}: {why_mode}");
    [
        (
            "  Rate",
            format!("{rate} on swapchain {}", client.swapchain),
        ),
        ("  Gate", format!("{gate}{place}, to be held by {holder}")),
        ("  Mode", mode),
        ("  So far", counted + &discarded),
    ]
}

/// What is meant to hold the cap, and why, by the row of the mode table.
fn meant_holder(client: &Client) -> &'static str {
    match (client.gate, client.row) {
        (GateKind::Off, 0) => "nothing: vpace is only observing",
        (GateKind::Off, 2 | 3) => "nothing but the present mode, as there is no cap",
        (GateKind::Off, 5) => "the compositor's limiter, as there is no grid yet",
        (GateKind::Off, 7) => "the display, as the cap is its rate",
        (GateKind::Off, _) => "fifo, as the display or the compositor's limiter gives the cap",
        (GateKind::Vsync, _) if client.fifo_overran => {
            "vpace, on the vblanks, as fifo let frames through too fast"
        }
        (GateKind::Vsync, _) => "vpace, on the display's vblanks",
        (GateKind::Clock, _) if client.fifo_overran => {
            "vpace's clock, as fifo let frames through too fast"
        }
        (GateKind::Clock, 1) => "vpace's clock, as a frame generator places the frames",
        (GateKind::Clock, 5 | 6) => "vpace's clock, as there is no grid",
        (GateKind::Clock, 9) => "vpace's clock, as the cap is above the display's rate",
        (GateKind::Clock, _) => "vpace's clock, as the swapchain cannot take fifo",
    }
}
