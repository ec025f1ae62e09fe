//! The scenarios' set-ups. `docs/testing.md` says what each group shows.

mod pacing;
mod parts;
mod real;

pub use pacing::{game_like_costs, replayed};
pub use parts::{Case, cap, normal};
pub use real::random_case;

pub const IDS: [&str; 50] = [
    "R1", "R2", "R3", "R4", "R5", "R6", "R7", "G1", "G2", "G3", "G4", "G5", "G6", "G7", "G8", "G9",
    "G10", "G11", "G12", "G13", "G14", "G15", "G16", "G17", "A1", "A2", "A3", "A4", "A5", "A6",
    "E1", "E2", "E3", "E4", "E5", "E6", "W1", "W2", "W3", "W4", "W5", "W6", "W7", "D1", "D2", "D3",
    "D4", "D5", "D6", "D7",
];

/// A scenario's cases, the main one first; `None` for an unknown id.
pub fn cases(id: &str) -> Option<Vec<Case>> {
    let groups = [
        pacing::handheld,
        pacing::gate,
        pacing::aiming,
        real::engines,
        real::uneven_work,
        real::displays,
    ];
    groups.iter().find_map(|group| group(id))
}
