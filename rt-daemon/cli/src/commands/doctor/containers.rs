//! Whether a game in Flatpak or in Steam's container can reach the layer and the daemon.

use super::finding::{Finding, Level, ok};
use std::fs;
use vpace_rt_daemon::files::xdg;
use vpace_uapi::env;
use vpace_uapi::os::Address;

const STEAM: &str = "com.valvesoftware.Steam";
/// Sharing the manifests' whole folder would hide Steam's own layers behind it.
const SHARES: [&str; 3] = [
    "xdg-data/vpace",
    "xdg-data/vulkan/implicit_layer.d/vpace_64.json",
    "xdg-data/vulkan/implicit_layer.d/vpace_32.json",
];

pub fn check() -> [(&'static str, Finding); 2] {
    [("flatpak", flatpak()), ("steam-container", steam())]
}

fn flatpak() -> Finding {
    let home = std::env::home_dir().unwrap_or_default();
    if !home.join(".var/app").join(STEAM).exists() {
        return ok("Steam is not a Flatpak here");
    }
    let roots = xdg::data_home().into_iter().chain(["/var/lib".into()]);
    let overrides: String = roots
        .flat_map(|root| [STEAM, "global"].map(|app| root.join("flatpak/overrides").join(app)))
        .flat_map(fs::read_to_string)
        .collect();
    let shared = |share: &str| {
        let entries = overrides.split(['=', ';', '\n']);
        let mut paths = entries.map(|entry| entry.split(':').next().unwrap_or(entry));
        paths.clone().any(|path| path == share)
            && !paths.any(|path| path.strip_prefix('!') == Some(share))
    };
    let flags = SHARES
        .map(|share| format!("--filesystem={share}:ro"))
        .join(" ");
    let fix =
        |undo: &str| format!("vpace install && flatpak override --user {undo}{flags} {STEAM}");
    if shared("xdg-data/vulkan") {
        let message = "sharing all of xdg-data/vulkan hides Steam's own layers from its Flatpak";
        Level::Warning.finding(message, fix("--nofilesystem=xdg-data/vulkan "))
    } else if SHARES.into_iter().all(shared) {
        ok("Steam's Flatpak can see the installed layers")
    } else {
        Level::Warning.finding("Steam's Flatpak cannot see the layers", fix(""))
    }
}

fn steam() -> Finding {
    let unset = format_args!("unset {} {}", env::SOCKET, env::SESSION).to_string();
    match Address::from_env() {
        Err(mistake) => Level::Warning.finding(mistake, unset),
        Ok(Some(socket)) if socket.path().is_some_and(|path| path.starts_with("/run")) => {
            let message = format!("Steam's container has its own /run, so hides {socket}");
            Level::Warning.finding(message, unset)
        }
        Ok(_) => ok("games in Steam's container can reach the daemon's socket"),
    }
}
