//! Other limiters that a game started from here would meet.

use super::finding::{Finding, Level, ok, quoted};
use crate::launch::limiters::{self, Limit, Place};
use std::path::Path;
use vpace_rt_daemon::process::Environment;

pub fn check() -> [(&'static str, Finding); 3] {
    let own = Environment::of(std::process::id());
    let judge =
        |name, found: Option<_>| found.unwrap_or(ok(format_args!("no limit is set in {name}")));
    let mangohud = limiters::mangohud(&own, None).map(warning);
    let translator = limiters::translator(&own, Path::new(""), None).map(warning);
    let gamescope = limiters::gamescopes_is_on(&own).then(|| {
        Level::Warning.finding(
            "gamescope's limiter is on, and pins games to fifo",
            "gamescopectl debug_set_fps_limit 0  # or turn off Frame Limit in Steam's menu",
        )
    });
    [
        ("limiter-mangohud", judge("MangoHud", mangohud)),
        ("limiter-dxvk", judge("DXVK or vkd3d-proton", translator)),
        ("limiter-gamescope", judge("gamescope", gamescope)),
    ]
}

fn warning(Limit { fps, place }: Limit) -> Finding {
    let fix = match &place {
        Place::Variable(name) => format!("unset {name}"),
        Place::File { path, key } => {
            let file = quoted(path);
            format!("sed -Ei '/^\\s*(\\w+\\.)?{key}\\s*=/s/^/# /' {file}")
        }
    };
    Level::Warning.finding(format_args!("{place} limits games to {fps} fps"), fix)
}
