//! Whether a game in Flatpak or in Steam's container can reach the layer and the daemon.

use super::finding::{Finding, Level, ok};
use crate::layer::stage::hidden_from_containers;
use crate::xdg;
use std::fs;
use vpace_uapi::env;
use vpace_uapi::os::Address;

const STEAM: &str = "com.valvesoftware.Steam";
const SHARES: [&str; 2] = ["xdg-data/vpace", "xdg-data/vulkan"];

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
    let shared =
        |share: &&str| overrides.contains(share) && !overrides.contains(&format!("!{share}"));
    if SHARES.iter().all(shared) {
        return ok("Steam's Flatpak can see the installed layers");
    }
    let flags = SHARES
        .map(|share| format!("--filesystem={share}:ro"))
        .join(" ");
    Level::Warning.finding(
        "Steam's Flatpak cannot see the layers",
        format_args!("vpace install && flatpak override --user {flags} {STEAM}"),
    )
}

fn steam() -> Finding {
    let unset = format_args!("unset {} {}", env::SOCKET, env::SESSION).to_string();
    match Address::from_env() {
        Err(mistake) => Level::Warning.finding(mistake, unset),
        Ok(Some(socket)) if socket.path().is_some_and(hidden_from_containers) => {
            let message = format!("Steam's container has its own /run and /tmp, so hides {socket}");
            Level::Warning.finding(message, unset)
        }
        Ok(_) => ok("games in Steam's container can reach the daemon's socket"),
    }
}
