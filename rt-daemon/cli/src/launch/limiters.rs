//! Other limiters, as far as variables and files show them. Two in one game beat against each other.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use vpace_rt_daemon::files::xdg;
use vpace_rt_daemon::process::Environment;
use vpace_uapi::dxvk::config as dxvk_config;

pub struct Limit {
    pub fps: f64,
    pub place: Place,
}

pub enum Place {
    Variable(&'static str),
    File { path: PathBuf, key: &'static str },
}

impl std::fmt::Display for Place {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self {
            Self::Variable(name) => f.write_str(name),
            Self::File { path, .. } => path.display().fmt(f),
        }
    }
}

/// The rate that a value starts with, unless it means "none". MangoHud's lists start in force.
fn rate(value: &str) -> Option<f64> {
    let rate = value
        .trim()
        .trim_matches('"')
        .split([',', '+', '#', ' '])
        .next()?;
    rate.parse().ok().filter(|rate| *rate > 0.0)
}

fn in_variable(
    environment: &Environment,
    name: &'static str,
    read: impl Fn(&str) -> Option<f64>,
) -> Option<Limit> {
    Some(Limit {
        fps: read(&environment.get(name)?)?,
        place: Place::Variable(name),
    })
}

fn in_file(path: PathBuf, key: &'static str, read: impl Fn(&str) -> Option<f64>) -> Option<Limit> {
    let bytes = path.is_file().then(|| fs::read(&path))?.ok()?;
    Some(Limit {
        fps: read(&String::from_utf8_lossy(&bytes))?,
        place: Place::File { path, key },
    })
}

/// For the game called `program`, or else for any.
pub fn mangohud(environment: &Environment, program: Option<&str>) -> Option<Limit> {
    const KEY: &str = "fps_limit";
    let setting = |text: &str, separator: char| {
        let mut pairs = text
            .split(separator)
            .filter_map(|it: &str| it.split_once('='));
        rate(pairs.rfind(|(name, _)| name.trim() == KEY)?.1)
    };
    let folder = xdg::config_home().unwrap_or_default().join("MangoHud");
    let named = environment.get("MANGOHUD_CONFIGFILE").map(PathBuf::from);
    let options = environment.get("MANGOHUD_CONFIG");
    let files: Vec<PathBuf> = match program {
        Some(_) if options.is_some_and(|options| !options.contains("read_cfg")) => Vec::new(),
        // It reads only the first that exists.
        Some(program) => {
            let wine = format!("wine-{}", program.trim_end_matches(".exe"));
            let usual =
                [program, &wine, "MangoHud"].map(|name| folder.join(format!("{name}.conf")));
            Vec::from_iter(named.or(usual.into_iter().find(|file| file.exists())))
        }
        None => {
            let all = fs::read_dir(folder)
                .into_iter()
                .flatten()
                .flatten()
                .map(|entry| entry.path());
            let is_conf = |file: &PathBuf| file.extension().is_some_and(|ending| ending == "conf");
            named.into_iter().chain(all.filter(is_conf)).collect()
        }
    };
    in_variable(environment, "MANGOHUD_CONFIG", |text| setting(text, ',')).or_else(|| {
        (files.into_iter()).find_map(|file| in_file(file, KEY, |text| setting(text, '\n')))
    })
}

/// DXVK's or vkd3d-proton's, for the game called `program` in `folder`, or else for any.
pub fn translator(
    environment: &Environment,
    folder: &Path,
    program: Option<&str>,
) -> Option<Limit> {
    const KEY: &str = "maxFrameRate";
    let limit = |settings: &mut dyn Iterator<Item = dxvk_config::Setting>| {
        let limits = settings.filter(|setting| {
            let applies = setting
                .program
                .zip(program)
                .is_none_or(|(its, ours)| its == ours);
            applies && setting.key.rsplit('.').next() == Some(KEY)
        });
        // The last of a name counts.
        BTreeMap::from_iter(limits.map(|setting| (setting.key.to_owned(), setting.value)))
            .into_values()
            .find_map(|value| rate(&value))
    };
    let file = environment
        .get(dxvk_config::FILE_VARIABLE)
        .filter(|file| !file.is_empty());
    let file = folder.join(file.as_deref().unwrap_or(dxvk_config::FILE));
    in_variable(environment, "DXVK_FRAME_RATE", rate)
        .or_else(|| in_variable(environment, "VKD3D_FRAME_RATE", rate))
        .or_else(|| {
            in_variable(environment, dxvk_config::VARIABLE, |text| {
                limit(&mut dxvk_config::of_variable(text))
            })
        })
        .or_else(|| in_file(file, KEY, |text| limit(&mut dxvk_config::of_file(text))))
}

/// gamescope keeps one binary word in this file.
pub fn gamescopes_is_on(environment: &Environment) -> bool {
    let word = environment
        .get("GAMESCOPE_LIMITER_FILE")
        .and_then(|file| fs::read(file).ok());
    word.is_some_and(|word| word.trim_ascii() != b"0" && word.iter().any(|byte| *byte != 0))
}
