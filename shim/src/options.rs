//! What the environment asks of the layer.

use crate::pacing::Settings;
use std::ffi::OsString;
use std::fmt::Display;
use std::path::PathBuf;
use std::str::FromStr;
use std::sync::LazyLock;
use vpace_uapi::os::Address;
use vpace_uapi::{PresentMode, env};

pub static OPTIONS: LazyLock<Options> = LazyLock::new(|| Options::read(crate::platform::variable));

pub struct Options {
    pub settings: Settings,
    pub daemon: Option<Address>,
    /// The launcher named the daemon, so its absence is worth a word.
    pub daemon_named: bool,
    pub census_windows: bool,
    pub frame_log: Option<PathBuf>,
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
        let census_windows = (variables.text(env::LOG).unwrap_or_default().split(','))
            .any(|word| word.trim().eq_ignore_ascii_case("census"));
        let named = variables.daemon();
        Self {
            settings: Settings {
                cap: variables.parsed(env::CAP),
                container_mode: variables.parsed(env::PRESENT_MODE),
                driver_mode: variables.mesa_mode(),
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
            gamescope_limiter_file: variables.get("GAMESCOPE_LIMITER_FILE").map(PathBuf::from),
            complaints: variables.complaints,
        }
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
        let read = |text: &str| match text.trim().to_ascii_lowercase().as_str() {
            "1" | "on" | "true" | "yes" => Ok(true),
            "0" | "off" | "false" | "no" => Ok(false),
            _ => Err("a switch is 0 or 1"),
        };
        self.checked(name, read).unwrap_or(default)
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
        ]);
        assert_eq!(options.complaints, [""; 0]);
        assert_eq!(options.settings.cap, "refresh/2".parse().ok());
        assert_eq!(options.settings.driver_mode, Some(PresentMode::Relaxed));
        assert_eq!(options.daemon, Address::of_session("deck").ok());
        assert_eq!(options.frame_log, None);
        assert!(options.census_windows && options.settings.measure && !options.settings.aim);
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
