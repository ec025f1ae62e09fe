//! Sources as users name them.

use std::{fmt, str::FromStr};
use vpace_uapi::{Grid, Rate};

/// Where a daemon gets its vblanks.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Source {
    /// The best that works for the game's window.
    #[default]
    Auto,
    Drm {
        /// `card1`, `1` or a path.
        card: Option<String>,
        /// As the kernel names it, such as `eDP-1`.
        connector: Option<String>,
    },
    X11,
    /// The presentation times that games report.
    Feedback,
    Choreographer,
    /// [`crate::Host::feed_vblank`].
    Host,
    /// A timer, at 10 to 1000 Hz.
    Virtual(Rate),
}

/// Says what is allowed; the caller names the value and where it came from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error(
    "a source is auto, drm[:CARD[:CONNECTOR]], x11, feedback, choreographer, host \
     or virtual:HZ with HZ from 10 to 1000"
)]
pub struct SourceError;

impl FromStr for Source {
    type Err = SourceError;

    fn from_str(text: &str) -> Result<Self, SourceError> {
        let text = text.trim();
        let (kind, rest) = text.split_once(':').unzip();
        let given = |part: &str| (!part.is_empty()).then(|| part.to_owned());
        Ok(match (&*kind.unwrap_or(text).to_lowercase(), rest) {
            ("auto", None) => Self::Auto,
            ("x11", None) => Self::X11,
            ("feedback", None) => Self::Feedback,
            ("choreographer", None) => Self::Choreographer,
            ("host", None) => Self::Host,
            ("virtual", Some(hz)) => (hz.parse().ok())
                .filter(|rate: &Rate| Grid::PERIODS.contains(&rate.interval()))
                .map(Self::Virtual)
                .ok_or(SourceError)?,
            ("drm", rest) => {
                let rest = rest.unwrap_or_default();
                // A path under /dev/dri/by-path has colons of its own, and ends in "-card".
                let (card, connector) = (rest.rsplit_once(':'))
                    .filter(|_| !rest.ends_with("-card"))
                    .unwrap_or((rest, ""));
                Self::Drm {
                    card: given(card),
                    connector: given(connector),
                }
            }
            _ => return Err(SourceError),
        })
    }
}

/// The form that `parse` reads.
impl fmt::Display for Source {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Auto => f.write_str("auto"),
            Self::Drm { card, connector } => match (card, connector) {
                (None, None) => f.write_str("drm"),
                (Some(card), None) => write!(f, "drm:{card}"),
                (card, Some(connector)) => {
                    write!(f, "drm:{}:{connector}", card.as_deref().unwrap_or_default())
                }
            },
            Self::X11 => f.write_str("x11"),
            Self::Feedback => f.write_str("feedback"),
            Self::Choreographer => f.write_str("choreographer"),
            Self::Host => f.write_str("host"),
            Self::Virtual(rate) => write!(f, "virtual:{rate}"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_source_survives_being_printed() {
        let names = "auto drm drm:1 drm:card0:HDMI-A-1 drm::eDP-1 x11 feedback choreographer host \
                     virtual:59.97 drm:/dev/dri/by-path/pci-0000:00:02.0-card";
        for name in names.split(' ') {
            assert_eq!(name.parse::<Source>().unwrap().to_string(), name);
        }
        assert_eq!(" X11 ".parse(), Ok(Source::X11));
    }

    #[test]
    fn a_cards_path_keeps_its_colons() {
        let path = "/dev/dri/by-path/pci-0000:00:02.0-card";
        for (suffix, connector) in [("", None), (":DP-1", Some("DP-1".into()))] {
            let card = Some(path.into());
            let source = format!("drm:{path}{suffix}").parse();
            assert_eq!(source, Ok(Source::Drm { card, connector }));
        }
    }

    #[test]
    fn other_names_are_refused() {
        for name in "|wayland|x11:0|virtual|virtual:9|virtual:1001|virtual:nan".split('|') {
            assert_eq!(name.parse::<Source>(), Err(SourceError), "{name}");
        }
    }
}
