//! Whether the machine runs on its battery, by the kernel's power-supply class.

use crate::files::xdg;
use std::fs;
use std::path::{Path, PathBuf};

/// Stands in for the kernel's folder.
pub const VARIABLE: &str = "VPACE_POWER_SUPPLY";

pub fn folder() -> PathBuf {
    let named = xdg::variable(VARIABLE).map(PathBuf::from);
    (named.filter(|it| it.is_dir())).unwrap_or("/sys/class/power_supply".into())
}

/// `None` with no battery.
pub fn on_battery(folder: &Path) -> Option<bool> {
    let read = |supply: &Path, name| {
        let text = fs::read_to_string(supply.join(name)).unwrap_or_default();
        text.trim().to_owned()
    };
    let (batteries, chargers): (Vec<_>, Vec<_>) = (fs::read_dir(folder).ok()?.flatten())
        .map(|entry| entry.path())
        // A mouse's or a gamepad's battery has this scope.
        .filter(|supply| read(supply, "scope") != "Device" && read(supply, "present") != "0")
        .partition(|supply| read(supply, "type") == "Battery");
    // A weak charger lets the battery drain, and a full battery may say anything.
    let unplugged = match chargers.is_empty() {
        true => (batteries.iter()).any(|it| read(it, "status") == "Discharging"),
        false => (chargers.iter()).all(|it| ["0", ""].contains(&read(it, "online").as_str())),
    };
    (!batteries.is_empty()).then_some(unplugged)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn judge(supplies: &[&str]) -> Option<bool> {
        let folder = tempfile::tempdir().unwrap();
        for (index, supply) in supplies.iter().enumerate() {
            let path = folder.path().join(index.to_string());
            fs::create_dir(&path).unwrap();
            for (name, value) in supply.split(' ').flat_map(|it| it.split_once('=')) {
                fs::write(path.join(name), format!("{value}\n")).unwrap();
            }
        }
        on_battery(folder.path())
    }

    #[test]
    fn only_the_machines_own_supplies_count() {
        let draining = "type=Battery present=1 status=Discharging";
        let mouse = "type=Battery scope=Device status=Discharging";
        let [mains, no_mains] = ["type=Mains online=1", "type=Mains online=0"];
        assert_eq!(judge(&[]), None);
        assert_eq!(judge(&[mouse, no_mains]), None);
        assert_eq!(judge(&["type=Battery present=0", no_mains]), None);
        assert_eq!(judge(&[draining, no_mains, mouse]), Some(true));
        assert_eq!(judge(&[draining, mains]), Some(false));
        assert_eq!(
            judge(&[draining, no_mains, "type=USB online=2"]),
            Some(false)
        );
        assert_eq!(judge(&[draining]), Some(true));
        assert_eq!(judge(&["type=Battery status=Full", mouse]), Some(false));
    }
}
