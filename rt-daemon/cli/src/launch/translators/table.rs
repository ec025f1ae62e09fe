//! Which settings each translator gets, and which of the user's keep vpace away from it.

use super::dxvk_config;
use super::users::Key::{self, Dxvk, Variable};
use super::users::UserSettings;
use std::ffi::OsString;
use vpace_uapi::env;

struct Translator {
    /// In `VPACE_FORCED_FIFO`.
    name: &'static str,
    settings: &'static [(Key, &'static str)],
    /// Other keys by which a user chooses what those settings would override.
    related: &'static [Key],
}

const TRANSLATORS: [Translator; 2] = [
    Translator {
        name: "dxvk",
        settings: &[
            (Dxvk("dxgi.syncInterval"), "1"),
            (Dxvk("d3d9.presentInterval"), "1"),
        ],
        related: &[
            Dxvk("dxvk.tearFree"),
            Dxvk("dxgi.tearFree"),
            Dxvk("d3d9.tearFree"),
        ],
    },
    Translator {
        name: "vkd3d",
        settings: &[(Variable("VKD3D_SWAPCHAIN_PRESENT_MODE"), "FIFO")],
        // Direct3D 12 games present through DXVK's DXGI.
        related: &[Dxvk("dxgi.syncInterval")],
    },
];

impl Translator {
    fn is_set_by(&self, user: &UserSettings) -> bool {
        let keys = self.settings.iter().map(|(key, _)| key);
        keys.chain(self.related).any(|key| user.has(*key))
    }

    /// `list` is a value of `VPACE_FORCED_FIFO`.
    fn is_in(&self, list: &str) -> bool {
        list.split(',').any(|name| name == self.name)
    }
}

/// What to put into the game's environment, given the variables that it would have had.
pub fn variables(
    user: &UserSettings,
    inherited: impl Fn(&str) -> Option<OsString>,
) -> Vec<(&'static str, OsString)> {
    // A launcher under `vpace run` hands down settings that only look like the user's.
    let outer = inherited(env::FORCED_FIFO).unwrap_or_default();
    let (mut variables, mut options, mut names) = (Vec::new(), Vec::new(), Vec::new());
    for translator in &TRANSLATORS {
        if !translator.is_set_by(user) {
            for &(key, value) in translator.settings {
                match key {
                    Dxvk(name) => options.push(format!("{name}={value}").into()),
                    Variable(name) => variables.push((name, value.into())),
                }
            }
        } else if !translator.is_in(&outer.to_string_lossy()) {
            continue;
        }
        names.push(translator.name);
    }
    if !options.is_empty() {
        // Ours go first: after the user's, they could fall into a section for another game.
        options.extend(inherited(dxvk_config::VARIABLE).filter(|own| !own.is_empty()));
        variables.push((dxvk_config::VARIABLE, options.join(";".as_ref())));
    }
    if !names.is_empty() {
        variables.push((env::FORCED_FIFO, names.join(",").into()));
    }
    variables
}

/// The settings, as `KEY=VALUE`, that a game with this `VPACE_FORCED_FIFO` was given.
pub fn added_by(forced_fifo: &str) -> Vec<String> {
    (TRANSLATORS.iter())
        .filter(|translator| translator.is_in(forced_fifo))
        .flat_map(|translator| translator.settings)
        .map(|(Dxvk(name) | Variable(name), value)| format!("{name}={value}"))
        .collect()
}
