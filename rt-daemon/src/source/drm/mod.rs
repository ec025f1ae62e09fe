//! The `drm` source: the vblanks of one CRTC, from the kernel.

mod card;
mod reader;

pub use reader::DrmReader;

pub use card::Crtc;

use super::output::Identity;
use card::{Card, FOLDER};
use std::path::{Path, PathBuf};

/// The cards that have been opened. Each stays open, since every opening can take the master for
/// a moment.
#[derive(Debug, Default)]
pub struct Cards {
    open: Vec<Card>,
    readers_made: u64,
}

impl Cards {
    /// The output with this `connector`, else the only one that is lit, else the game's.
    pub fn find(
        &mut self,
        card: Option<&str>,
        connector: Option<&str>,
        games: Option<&Identity>,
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
            _ => choose(&lit, connector, games).cloned(),
        }
    }

    pub fn reader(&mut self, crtc: &Crtc) -> Result<DrmReader, String> {
        self.readers_made += 1;
        let card = (self.card(crtc)?.duplicate()).map_err(|cause| format!("{crtc}: {cause}"))?;
        DrmReader::new(card, crtc.id, crtc.mode.period, self.readers_made)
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
    games: Option<&Identity>,
) -> Result<&'a Crtc, String> {
    if lit.is_empty() {
        return Err("no output is lit".into());
    }
    let only = |wanted: Option<&Identity>| {
        let mut found = (lit.iter()).filter(|it| wanted.is_none_or(|id| it.identity.matches(id)));
        let first = found.next()?;
        // Mirrored connectors can share a CRTC.
        (found.all(|it| (&it.card, it.id) == (&first.card, first.id))).then_some(first)
    };
    let choices = || {
        let names: Vec<_> = lit.iter().map(|crtc| format!("drm:{crtc}")).collect();
        names.join(" or ")
    };
    match connector {
        Some(name) => (lit.iter().find(|it| it.identity.matches(&named(name))))
            .ok_or_else(|| format!("no output {name:?} is lit: use {}", choices())),
        None => (only(None).or_else(|| only(Some(games?))))
            .ok_or_else(|| format!("the game's output is not known: use {}", choices())),
    }
}

fn named(name: &str) -> Identity {
    Identity {
        name: Some(name.into()),
        ..Identity::default()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn crtc(connector: &str, id: u32) -> Crtc {
        Crtc {
            card: "/dev/dri/card1".into(),
            identity: Identity {
                connector_id: Some(100 + id),
                ..named(connector)
            },
            id,
            mode: Default::default(),
        }
    }

    #[test]
    fn with_two_outputs_lit_it_does_not_guess() {
        let lit = [crtc("eDP-1", 1), crtc("DP-2", 2)];
        assert_eq!(choose(&lit[..1], None, None), Ok(&lit[0]));
        assert_eq!(choose(&lit, Some("dp-2"), None), Ok(&lit[1]));
        assert_eq!(choose(&lit, None, Some(&named("DP-2"))), Ok(&lit[1]));
        assert_eq!(
            choose(&lit, None, Some(&named("XWAYLAND0"))).unwrap_err(),
            "the game's output is not known: use drm:card1:eDP-1 or drm:card1:DP-2"
        );
        assert!(choose(&lit[..1], Some("DP-2"), None).is_err());
    }

    #[test]
    fn a_desktops_name_for_an_hdmi_connector_is_understood() {
        let lit = [crtc("eDP-1", 1), crtc("HDMI-A-1", 2)];
        assert_eq!(choose(&lit, None, Some(&named("HDMI-1"))), Ok(&lit[1]));
    }

    #[test]
    fn an_x_drivers_output_goes_by_its_id_and_monitor_not_by_its_name() {
        let mut lit = [crtc("DP-1", 1), crtc("DP-2", 2), crtc("DP-1", 1)];
        lit[2].card = "/dev/dri/card2".into();
        (lit[0].identity.edid, lit[1].identity.edid) = (Some([1; 128]), Some([1; 128]));
        lit[2].identity.edid = Some([2; 128]);
        let found = |connector_id, edid: Option<u8>| {
            let identity = Identity {
                name: None,
                connector_id,
                edid: edid.map(|byte| [byte; 128]),
            };
            choose(&lit, None, Some(&identity)).ok()
        };
        assert_eq!(found(Some(102), None), Some(&lit[1]));
        assert_eq!(found(None, Some(2)), Some(&lit[2]));
        assert_eq!(found(Some(101), Some(1)), Some(&lit[0]));
        assert_eq!(found(None, Some(1)), None, "twin monitors");
        assert_eq!(found(Some(101), None), None, "the same id on two cards");
        assert_eq!(found(None, None), None);
        assert!(choose(&lit, None, Some(&named("DP-1"))).is_err());
    }
}
