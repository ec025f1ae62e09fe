//! Other limiters that a game started from here would meet.

use super::finding::{Finding, Level, ok, quoted};
use crate::game::Environment;
use crate::launch::limiters::{self, Limit, Place};
use std::path::Path;

pub fn check() -> [(&'static str, Finding); 3] {
    let own = Environment::of(std::process::id());
    let none = |name| ok(format_args!("no limit is set in {name}"));
    let gamescope = limiters::gamescopes_is_on(&own).then(|| {
        Level::Warning.finding(
            "gamescope's limiter is on, and pins games to fifo",
            "gamescopectl debug_set_fps_limit 0  # or turn off Frame Limit in Steam's menu",
        )
    });
    [
        (
            "limiter-mangohud",
            limiters::mangohud(&own, None).map(warning),
            "MangoHud",
        ),
        (
            "limiter-dxvk",
            limiters::translator(&own, Path::new(""), None).map(warning),
            "DXVK or vkd3d-proton",
        ),
        ("limiter-gamescope", gamescope, "gamescope"),
    ]
    .map(|(check, found, name)| (check, found.unwrap_or_else(|| none(name))))
}

fn warning(Limit { fps, place }: Limit) -> Finding {
    let fix = match &place {
        Place::Variable(name) => format!("unset {name}"),
        Place::File { path, key } => {
            format!(
                "sed -Ei '/^\\s*(\\w+\\.)?{key}\\s*=/s/^/# /' {}",
                quoted(path)
            )
        }
    };
    Level::Warning.finding(format_args!("{place} limits games to {fps} fps"), fix)
}
