//! Other limiters. Two in one game beat against each other.

use super::finding::{Finding, Level, ok, quoted};
use crate::xdg;
use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;

pub fn check() -> [(&'static str, Finding); 3] {
    let none = |name| ok(format_args!("no limit is set in {name}"));
    [
        (
            "limiter-mangohud",
            mangohud().unwrap_or_else(|| none("MangoHud")),
        ),
        (
            "limiter-dxvk",
            dxvk().unwrap_or_else(|| none("DXVK or vkd3d-proton")),
        ),
        (
            "limiter-gamescope",
            gamescope().unwrap_or_else(|| none("gamescope")),
        ),
    ]
}

/// The rate that a value starts with, unless it means "none". MangoHud's lists start in force.
fn limit(value: &str) -> Option<f64> {
    let rate = value
        .trim()
        .trim_matches('"')
        .split([',', '+', '#', ' '])
        .next()?;
    rate.parse().ok().filter(|rate| *rate > 0.0)
}

/// A limit among `key = value` and `api.key = value` settings. As in both programs, the last one
/// of a name counts.
fn setting<'a>(settings: impl Iterator<Item = &'a str>, key: &str) -> Option<f64> {
    let pairs = settings.filter_map(|setting| setting.split_once('='));
    let named = |name: &str| !name.contains('#') && name.trim().rsplit('.').next() == Some(key);
    let pairs = (pairs.filter(|(name, _)| named(name))).map(|(name, value)| (name.trim(), value));
    BTreeMap::from_iter(pairs).into_values().find_map(limit)
}

fn in_variable(name: &str, read: impl Fn(&str) -> Option<f64>) -> Option<Finding> {
    let rate = read(xdg::variable(name)?.to_str()?)?;
    let message = format!("{name} limits games to {rate} fps");
    Some(Level::Warning.finding(message, format_args!("unset {name}")))
}

fn in_file(path: PathBuf, key: &str) -> Option<Finding> {
    let rate = setting(fs::read_to_string(&path).ok()?.lines(), key)?;
    Some(Level::Warning.finding(
        format_args!("{} limits games to {rate} fps", path.display()),
        format_args!(
            "sed -Ei '/^\\s*(\\w+\\.)?{key}\\s*=/s/^/# /' {}",
            quoted(&path)
        ),
    ))
}

fn mangohud() -> Option<Finding> {
    const KEY: &str = "fps_limit";
    in_variable("MANGOHUD_CONFIG", |value| setting(value.split(','), KEY)).or_else(|| {
        let folder = xdg::config_home().and_then(|home| fs::read_dir(home.join("MangoHud")).ok());
        let files = folder
            .into_iter()
            .flatten()
            .flatten()
            .map(|entry| entry.path());
        (xdg::variable("MANGOHUD_CONFIGFILE")
            .map(PathBuf::from)
            .into_iter())
        .chain(files.filter(|file| file.extension().is_some_and(|ending| ending == "conf")))
        .find_map(|file| in_file(file, KEY))
    })
}

fn dxvk() -> Option<Finding> {
    const KEY: &str = "maxFrameRate";
    let file = xdg::variable("DXVK_CONFIG_FILE").unwrap_or_else(|| "dxvk.conf".into());
    in_variable("DXVK_FRAME_RATE", limit)
        .or_else(|| in_variable("VKD3D_FRAME_RATE", limit))
        .or_else(|| in_variable("DXVK_CONFIG", |value| setting(value.split(';'), KEY)))
        .or_else(|| in_file(file.into(), KEY))
}

/// gamescope keeps one binary word in this file.
fn gamescope() -> Option<Finding> {
    let word = fs::read(xdg::variable("GAMESCOPE_LIMITER_FILE")?).ok()?;
    let is_text_zero = word.trim_ascii() == b"0";
    (!is_text_zero && word.iter().any(|byte| *byte != 0)).then(|| {
        Level::Warning.finding(
            "gamescope's limiter is on, and pins games to fifo",
            "gamescopectl debug_set_fps_limit 0  # or turn off Frame Limit in Steam's menu",
        )
    })
}
