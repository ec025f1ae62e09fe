//! The `drm` source: the vblanks of one CRTC, from the kernel.

mod card;
mod tap;

pub use tap::DrmTap;

use super::Mode;
use card::Card;
use std::fmt;
use std::path::{Path, PathBuf};
use vpace_uapi::{Grid, Span};

const FOLDER: &str = "/dev/dri";

/// A lit output in one mode.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Crtc {
    card: PathBuf,
    connector: String,
    id: u32,
    pub mode: Mode,
}

/// As it would follow `drm:`.
impl fmt::Display for Crtc {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let card = self.card.strip_prefix(FOLDER).unwrap_or(&self.card);
        write!(f, "{}:{}", card.display(), self.connector)
    }
}

/// What makes a mode's period, for the kernel and for RandR alike.
pub struct Timings {
    pub clock_hz: u64,
    pub htotal: u16,
    pub vtotal: u16,
    pub interlaced: bool,
    pub double_scan: bool,
}

impl Timings {
    /// `None` for a mode that names no rate.
    pub fn period(&self) -> Option<Span> {
        let scans = if self.double_scan { 2.0 } else { 1.0 };
        let fields = if self.interlaced { 2.0 } else { 1.0 };
        let pixels = f64::from(self.htotal) * f64::from(self.vtotal) * scans / fields;
        Some(Span::from_hz(self.clock_hz as f64 / pixels)).filter(|it| Grid::PERIODS.contains(it))
    }
}

/// The cards that have been opened. Each stays open, since every opening can take the master for
/// a moment.
#[derive(Debug, Default)]
pub struct Cards {
    open: Vec<Card>,
    taps_made: u64,
}

impl Cards {
    /// The output with this `connector`, else the only one that is lit, else the one that
    /// `games_connector` names.
    pub fn find(
        &mut self,
        card: Option<&str>,
        connector: Option<&str>,
        games_connector: impl FnOnce() -> Option<String>,
    ) -> Result<Crtc, String> {
        let paths = match card {
            Some(name) if name.parse::<u32>().is_ok() => {
                vec![format!("{FOLDER}/card{name}").into()]
            }
            Some(name) => vec![Path::new(FOLDER).join(name)],
            None => card_nodes(),
        };
        let (mut lit, mut failure) = (Vec::new(), None);
        for path in paths.iter().filter(|path| !is_asleep(path)) {
            match self.lit(path) {
                Ok(crtcs) => lit.extend(crtcs),
                Err(cause) => failure = Some(format!("cannot use {path:?}: {cause}")),
            }
        }
        match failure {
            _ if paths.is_empty() => Err(format!("there is no card in {FOLDER}")),
            Some(failure) if lit.is_empty() => Err(failure),
            _ => choose(&lit, connector, games_connector).cloned(),
        }
    }

    pub fn tap(&mut self, crtc: &Crtc) -> Result<DrmTap, String> {
        self.taps_made += 1;
        let card = (self.card(crtc)?.duplicate()).map_err(|cause| format!("{crtc}: {cause}"))?;
        DrmTap::new(card, crtc.id, crtc.mode.period, self.taps_made)
            .map_err(|fault| format!("{crtc}: {fault}"))
    }

    fn card(&self, crtc: &Crtc) -> Result<&Card, String> {
        (self.open.iter().find(|card| card.path == crtc.card))
            .ok_or_else(|| format!("{crtc} has been unplugged"))
    }

    fn lit(&mut self, path: &Path) -> std::io::Result<Vec<Crtc>> {
        let card = match self.open.iter().position(|card| card.path == path) {
            Some(index) => self.open.swap_remove(index),
            None => Card::open(path)?,
        };
        let lit = card.lit();
        if !matches!(&lit, Err(cause) if cause.raw_os_error() == Some(libc::ENODEV)) {
            self.open.push(card);
        }
        lit
    }
}

/// Render nodes have no vblanks.
fn card_nodes() -> Vec<PathBuf> {
    let mut paths: Vec<_> = (std::fs::read_dir(FOLDER).into_iter().flatten().flatten())
        .filter(|entry| entry.file_name().as_encoded_bytes().starts_with(b"card"))
        .map(|entry| entry.path())
        .collect();
    paths.sort();
    paths
}

/// A laptop's second GPU has nothing lit while it sleeps, and any call on it would wake it.
fn is_asleep(card: &Path) -> bool {
    let device = Path::new("/sys/class/drm").join(card.file_name().unwrap_or_default());
    std::fs::read(device.join("device/power/runtime_status"))
        .is_ok_and(|status| status.starts_with(b"suspended"))
}

fn choose<'a>(
    lit: &'a [Crtc],
    connector: Option<&str>,
    games_connector: impl FnOnce() -> Option<String>,
) -> Result<&'a Crtc, String> {
    let Some(first) = lit.first() else {
        return Err("no output is lit".into());
    };
    // GNOME and Xorg say HDMI-1 for the kernel's HDMI-A-1.
    let plain = |name: &str| name.to_lowercase().replace("hdmi-a-", "hdmi-");
    let named = |name: &str| (lit.iter()).find(|crtc| plain(&crtc.connector) == plain(name));
    let choices = || {
        let names: Vec<_> = lit.iter().map(|crtc| format!("drm:{crtc}")).collect();
        names.join(" or ")
    };
    // Mirrored connectors can share a CRTC.
    let is_alone = (lit.iter()).all(|crtc| (&crtc.card, crtc.id) == (&first.card, first.id));
    match connector {
        Some(name) => {
            named(name).ok_or_else(|| format!("no output {name:?} is lit: use {}", choices()))
        }
        None if is_alone => Ok(first),
        None => (games_connector().as_deref().and_then(named))
            .ok_or_else(|| format!("the game's output is not known: use {}", choices())),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn crtc(connector: &str, id: u32) -> Crtc {
        Crtc {
            card: "/dev/dri/card1".into(),
            connector: connector.into(),
            id,
            mode: Mode {
                period: None,
                variable: false,
            },
        }
    }

    #[test]
    fn with_two_outputs_lit_it_does_not_guess() {
        let lit = [crtc("eDP-1", 1), crtc("DP-2", 2)];
        assert_eq!(choose(&lit[..1], None, || None), Ok(&lit[0]));
        assert_eq!(choose(&lit, Some("dp-2"), || None), Ok(&lit[1]));
        assert_eq!(choose(&lit, None, || Some("DP-2".into())), Ok(&lit[1]));
        assert_eq!(
            choose(&lit, None, || Some("XWAYLAND0".into())).unwrap_err(),
            "the game's output is not known: use drm:card1:eDP-1 or drm:card1:DP-2"
        );
        assert!(choose(&lit[..1], Some("DP-2"), || None).is_err());
    }

    #[test]
    fn a_desktops_name_for_an_hdmi_connector_is_understood() {
        let lit = [crtc("eDP-1", 1), crtc("HDMI-A-1", 2)];
        assert_eq!(choose(&lit, None, || Some("HDMI-1".into())), Ok(&lit[1]));
    }

    #[test]
    fn a_modes_period_comes_from_its_timings() {
        let hz = |clock_hz, interlaced| {
            let timings = Timings {
                clock_hz,
                htotal: 2200,
                vtotal: 1125,
                interlaced,
                double_scan: false,
            };
            timings.period().map(|period| period.as_hz().round())
        };
        assert_eq!(hz(148_500_000, false), Some(60.0));
        assert_eq!(hz(74_250_000, true), Some(60.0));
        assert_eq!(hz(0, false), None);
    }
}
