//! Why `auto` picked the cap that it did. Pure.

use vpace_rt_daemon::policy::even::hz;
use vpace_uapi::Span;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reason {
    /// The display gives no higher cap.
    Display,
    /// Frames need longer than the next higher cap allows.
    Game { need: Span, higher: Span },
    /// They need longer than even the lowest cap allows.
    Lowest { need: Span },
}

impl Reason {
    /// `interval` is the cap's, and `period` the display's; `None` under variable refresh.
    pub fn of(need: Span, interval: Span, period: Option<Span>) -> Self {
        let higher = match period {
            Some(period) => Some(interval - period).filter(|higher| *higher > period / 2),
            None => Some(Span::from_hz(interval.as_hz() + 1.0)).filter(|higher| need > *higher),
        };
        match higher {
            _ if need > interval.scaled(1.01) => Self::Lowest { need },
            Some(higher) => Self::Game { need, higher },
            None => Self::Display,
        }
    }

    /// In JSON.
    pub fn name(self) -> &'static str {
        match self {
            Self::Display => "display",
            Self::Game { .. } => "game",
            Self::Lowest { .. } => "lowest",
        }
    }

    pub fn text(self, interval: Span) -> String {
        let ms = |span: Span| format!("{:.1} ms", span.as_ns() as f64 / 1e6);
        let why = match self {
            Self::Display => "the game keeps up, and this display takes no more".into(),
            Self::Game { need, higher } => format!(
                "the game's slower frames need {} with a margin, and {} would allow only {}",
                ms(need),
                hz(higher),
                ms(higher)
            ),
            Self::Lowest { need } => format!(
                "it goes no lower, though the game's slower frames need {} with a margin",
                ms(need)
            ),
        };
        format!("picked {}: {why}", hz(interval))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn reason(need_us: i64, cap: f64, display: Option<f64>) -> Reason {
        let period = display.map(Span::from_hz);
        Reason::of(Span::from_us(need_us), Span::from_hz(cap), period)
    }

    #[test]
    fn the_reason_is_the_display_the_game_or_the_lowest_cap() {
        for (need_us, cap, display, name) in [
            (0, 120.0, Some(120.1), "display"),
            (7_600, 120.0, Some(119.9), "display"),
            (9_000, 60.0, Some(120.0), "game"),
            (70_000, 20.0, Some(120.0), "lowest"),
            (0, 138.0, None, "display"),
            (20_700, 48.0, None, "game"),
            (70_000, 20.0, None, "lowest"),
        ] {
            assert_eq!(
                reason(need_us, cap, display).name(),
                name,
                "{need_us}, {cap}"
            );
        }
    }

    #[test]
    fn it_names_the_cap_that_the_game_would_miss() {
        assert_eq!(
            reason(20_700, 40.0, Some(120.0)).text(Span::from_hz(40.0)),
            "picked 40: the game's slower frames need 20.7 ms with a margin, \
             and 60 would allow only 16.7 ms"
        );
    }
}
