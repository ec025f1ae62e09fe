//! What the environment asks of a shim.

use std::ffi::OsString;
use std::fmt::Display;
use std::path::PathBuf;
use std::str::FromStr;
use std::sync::LazyLock;
use vpace_shim_core::Settings;
use vpace_uapi::os::Address;
use vpace_uapi::{CapSetting, PresentMode, env};

pub static OPTIONS: LazyLock<Options> = LazyLock::new(|| Options::read(crate::platform::variable));

pub struct Options {
    pub settings: Settings,
    pub daemon: Option<Address>,
    /// The launcher named the daemon, so its absence is worth a word.
    pub daemon_named: bool,
    pub census_windows: bool,
    pub frame_log: Option<PathBuf>,
    /// DXVK has the launcher's option, and nothing overrides it.
    pub masks_dxvk: bool,
    /// vkd3d-proton may be held in its wait for the GPU.
    pub holds_vkd3d: bool,
    pub offer_reflex: bool,
    pub offer_anti_lag: bool,
    /// Proton's NVAPI works on a GPU that is not NVIDIA's.
    pub nvapi_anywhere: bool,
    /// Wine tells games that an AMD GPU is NVIDIA's.
    pub hides_amd: bool,
    pub gamescope_limiter_file: Option<PathBuf>,
    /// One line for each variable that was ignored.
    pub complaints: Vec<String>,
}

impl Options {
    fn read(lookup: impl Fn(&str) -> Option<OsString>) -> Self {
        let mut variables = Variables {
            lookup,
            complaints: Vec::new(),
        };
        let frame_log = variables.get(env::FRAME_LOG).map(PathBuf::from);
        // The levels are the daemon's.
        let log_words = ["census", "off", "error", "warn", "info", "debug"];
        let census_windows =
            (variables.words(env::LOG, &log_words.map(|it| (it, it)))).contains(&"census");
        let named = variables.daemon();
        let [offer_reflex, offer_anti_lag] = variables.low_latency();
        let cap = variables.parsed(env::CAP);
        let dxvk_options = variables.text(env::DXVK_CONFIG).unwrap_or_default();
        Self {
            settings: Settings {
                cap: cap.map(CapSetting::ceiling),
                auto_cap: cap == Some(CapSetting::Auto),
                container_mode: variables.parsed(env::PRESENT_MODE),
                driver_mode: variables.mesa_mode(),
                prefer: variables.parsed(env::PREFER).unwrap_or_default(),
                aim: variables.switch(env::AIM, true),
                observe: variables.switch(env::OBSERVE, false),
                strict_image_count: variables.switch(env::STRICT_IMAGE_COUNT, false),
                under_gamescope: variables.get("GAMESCOPE_WAYLAND_DISPLAY").is_some(),
                measure: census_windows || frame_log.is_some(),
            },
            daemon: named.or_else(|| Address::of_session(Address::DEFAULT_SESSION).ok()),
            daemon_named: named.is_some(),
            census_windows,
            frame_log,
            masks_dxvk: dxvk_options.contains(env::DXVK_OPTIONS)
                && dxvk_options.matches(env::DXVK_KEY).count() == 1,
            holds_vkd3d: variables.switch(env::TRANSLATOR_SETTINGS, true),
            offer_reflex,
            offer_anti_lag,
            nvapi_anywhere: variables.is_one("DXVK_NVAPI_ALLOW_OTHER_DRIVERS"),
            hides_amd: variables.is_one("WINE_HIDE_AMD_GPU"),
            gamescope_limiter_file: variables.get("GAMESCOPE_LIMITER_FILE").map(PathBuf::from),
            complaints: variables.complaints,
        }
    }
}

fn switch(text: &str) -> Result<bool, &'static str> {
    match text.trim().to_ascii_lowercase().as_str() {
        "1" | "on" | "true" | "yes" => Ok(true),
        "0" | "off" | "false" | "no" => Ok(false),
        _ => Err("a switch is 0 or 1"),
    }
}

struct Variables<F> {
    lookup: F,
    complaints: Vec<String>,
}

impl<F: Fn(&str) -> Option<OsString>> Variables<F> {
    /// An empty variable counts as unset.
    fn get(&self, name: &str) -> Option<OsString> {
        (self.lookup)(name).filter(|value| !value.is_empty())
    }

    fn text(&self, name: &str) -> Option<String> {
        self.get(name).map(|value| value.display().to_string())
    }

    fn checked<T, E: Display>(
        &mut self,
        name: &str,
        check: impl Fn(&str) -> Result<T, E>,
    ) -> Option<T> {
        let text = self.text(name)?;
        let complain = |error| {
            self.complaints
                .push(format!("ignoring {name}={text:?}: {error}"))
        };
        check(&text).map_err(complain).ok()
    }

    fn parsed<T: FromStr<Err: Display>>(&mut self, name: &str) -> Option<T> {
        self.checked(name, str::parse)
    }

    fn switch(&mut self, name: &str, default: bool) -> bool {
        self.checked(name, switch).unwrap_or(default)
    }

    /// Another program's switch, which is not ours to complain of.
    fn is_one(&self, name: &str) -> bool {
        self.get(name).is_some_and(|value| value == "1")
    }

    /// The meanings of the known words in a list. Each other word is complained of.
    fn words<T: Copy>(&mut self, name: &str, known: &[(&str, T)]) -> Vec<T> {
        let text = self.text(name).unwrap_or_default();
        let words = text.split(',').map(str::trim).filter(|it| !it.is_empty());
        let meaning = |word: &str| {
            let found = known.iter().find(|it| word.eq_ignore_ascii_case(it.0));
            if found.is_none() {
                let known = Vec::from_iter(known.iter().map(|it| it.0)).join(", ");
                (self.complaints).push(format!("ignoring {word:?} in {name}: it knows {known}"));
            }
            found.map(|it| it.1)
        };
        words.filter_map(meaning).collect()
    }

    /// Whether to offer Reflex, and whether Anti-Lag.
    fn low_latency(&mut self) -> [bool; 2] {
        let read = |text: &str| match text.trim().to_ascii_lowercase().as_str() {
            "reflex" => Ok([true, false]),
            "anti-lag" => Ok([false, true]),
            _ => (switch(text).map(|on| [on; 2])).map_err(|_| "it is 0, 1, reflex or anti-lag"),
        };
        self.checked(env::LOW_LATENCY, read).unwrap_or([true; 2])
    }

    fn daemon(&mut self) -> Option<Address> {
        let socket = self.get(env::SOCKET).unwrap_or_default();
        self.checked(env::SOCKET, |_| Address::of_socket(&socket))
            .or_else(|| self.checked(env::SESSION, Address::of_session))
    }

    /// Only the exact names count, since only they make Mesa force a mode.
    fn mesa_mode(&mut self) -> Option<PresentMode> {
        let text = self.text(env::MESA_PRESENT_MODE)?;
        let mode = PresentMode::ALL.iter().find(|mode| mode.name() == text);
        if mode.is_none() {
            self.complaints.push(env::INVALID_MESA_PRESENT_MODE.into());
        }
        mode.copied()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn options(variables: &[(&str, &str)]) -> Options {
        Options::read(|name| Some(variables.iter().find(|pair| pair.0 == name)?.1.into()))
    }

    #[test]
    fn good_variables_are_taken() {
        let options = options(&[
            (env::CAP, "refresh/2"),
            (env::AIM, "Off"),
            (env::LOG, "debug, Census"),
            (env::SESSION, "deck"),
            (env::MESA_PRESENT_MODE, "relaxed"),
            (env::FRAME_LOG, ""),
            (env::PREFER, "smooth"),
        ]);
        assert_eq!(options.complaints, [""; 0]);
        assert_eq!(options.settings.cap, "refresh/2".parse().ok());
        assert_eq!(options.settings.driver_mode, Some(PresentMode::Relaxed));
        assert_eq!(options.daemon, Address::of_session("deck").ok());
        assert_eq!(options.frame_log, None);
        assert_eq!(options.settings.prefer.name(), "smooth");
        assert!(options.census_windows && options.settings.measure && !options.settings.aim);
    }

    #[test]
    fn auto_is_a_cap_of_the_displays_rate_with_a_flag() {
        for (typed, auto) in [("Auto", true), ("refresh", false)] {
            let Settings { cap, auto_cap, .. } = options(&[(env::CAP, typed)]).settings;
            assert_eq!((cap, auto_cap), ("refresh".parse().ok(), auto));
        }
    }

    #[test]
    fn only_the_launchers_own_option_masks_dxvk() {
        let masks = |text: &str| options(&[(env::DXVK_CONFIG, text)]).masks_dxvk;
        let ours = env::DXVK_OPTIONS;
        assert!(masks(ours) && masks(&format!("a=b;{ours};c=d")));
        assert!(!masks("dxvk.tearFree=False") && !masks(&format!("{ours};dxvk.tearFree=True")));
    }

    #[test]
    fn a_bad_word_in_a_list_leaves_the_others() {
        let options = options(&[(env::LOG, "cenus,census")]);
        assert!(options.census_windows);
        assert_eq!(
            options.complaints,
            ["ignoring \"cenus\" in VPACE_LOG: it knows census, off, error, warn, info, debug"]
        );
    }

    #[test]
    fn each_bad_variable_is_named_once_and_ignored() {
        let options = options(&[
            (env::CAP, "fast\n"),
            (env::AIM, "2"),
            (env::SESSION, "a/b"),
            (env::MESA_PRESENT_MODE, "fifo_relaxed"),
        ]);
        let [session, cap, mesa, aim] = &options.complaints[..] else {
            panic!("{:?}", options.complaints);
        };
        assert!(session.starts_with("ignoring VPACE_SESSION=\"a/b\""));
        assert!(cap.starts_with("ignoring VPACE_CAP=\"fast\\n\": a cap is"));
        assert_eq!(mesa, "Invalid MESA_VK_WSI_PRESENT_MODE value!");
        assert_eq!(aim, "ignoring VPACE_AIM=\"2\": a switch is 0 or 1");
        assert!(options.settings.aim && !options.daemon_named);
        assert_eq!(
            (options.settings.cap, options.settings.driver_mode),
            (None, None)
        );
    }
}
