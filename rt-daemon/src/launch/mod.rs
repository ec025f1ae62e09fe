//! The variables with which a game is started: for `vpace run`, `vpace env` and hosts alike.

mod files;
pub mod preload;
pub mod search;
pub mod stage;
pub mod translators;

pub use files::{Libraries, Library, MANIFESTS, Width, linker_token};

use crate::config::{Config, Settings, Switch};
use crate::policy::{Launch, Policy, Program};
use stage::Stage;
use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::fmt::Display;
use std::path::PathBuf;
use std::str::FromStr;
use vpace_uapi::env;
use vpace_uapi::os::{Address, now};

/// Those that a game would have without vpace.
#[derive(Clone, Debug, Default)]
pub struct Variables(pub BTreeMap<OsString, OsString>);

impl Variables {
    pub fn of_this_process() -> Self {
        Self(std::env::vars_os().collect())
    }

    /// An empty one counts as unset.
    pub fn get(&self, name: &str) -> Option<OsString> {
        self.0
            .get(OsStr::new(name))
            .filter(|it| !it.is_empty())
            .cloned()
    }

    /// The loader minds only that the variable exists, even if it is empty.
    pub fn disable_vpace(&self) -> bool {
        self.0.contains_key(OsStr::new(env::DISABLE))
    }

    /// A bad value is complained of and ignored, as the layer would.
    fn parsed<T: FromStr<Err: Display>>(
        &self,
        name: &str,
        complaints: &mut Vec<String>,
    ) -> Option<T> {
        let value = self.get(name)?;
        let complain = |allowed| complaints.push(format!("ignoring {name}={value:?}: {allowed}"));
        value.to_string_lossy().parse().map_err(complain).ok()
    }
}

/// What to change in a game's environment.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct GameEnvironment {
    /// `None` is a variable to unset.
    pub variables: BTreeMap<&'static str, Option<OsString>>,
    /// Those lead into these folders, which a sandbox must let the game read.
    pub folders: Vec<PathBuf>,
    /// A line for each thing that will not work. The game can be started all the same.
    pub complaints: Vec<String>,
}

impl GameEnvironment {
    fn pass(&mut self, name: &'static str, value: Option<impl Display>) {
        self.variables
            .insert(name, value.map(|it| it.to_string().into()));
    }
}

/// A game that is about to be started.
pub struct Start<'a> {
    pub stage: Stage<'a>,
    command: &'a [OsString],
    observe: bool,
    /// The game as the policy will see it, as far as that is known yet.
    pub stand_in: Program,
    /// The value of [`env::LAUNCH`].
    pub launch: String,
    complaints: Vec<String>,
}

impl<'a> Start<'a> {
    pub fn new(stage: Stage<'a>, command: &'a [OsString], flags: Settings, observe: bool) -> Self {
        let (inherited, mut complaints) = (stage.inherited, Vec::new());
        let observe =
            observe || inherited.parsed(env::OBSERVE, &mut complaints) == Some(Switch(true));
        let mut variables = Settings::default();
        if !observe {
            variables.cap = inherited.parsed(env::CAP, &mut complaints);
            variables.prefer = inherited.parsed(env::PREFER, &mut complaints);
            variables.present_mode = (inherited.parsed(env::PRESENT_MODE, &mut complaints))
                .or_else(|| {
                    let mode = inherited
                        .get(env::MESA_PRESENT_MODE)?
                        .to_string_lossy()
                        .parse();
                    mode.map_err(|_| complaints.push(env::INVALID_MESA_PRESENT_MODE.into()))
                        .ok()
                });
            variables.translator_settings =
                inherited.parsed(env::TRANSLATOR_SETTINGS, &mut complaints);
        }
        let flags = if observe { Settings::default() } else { flags };
        // Its keys are all text, so it cannot fail.
        let launch =
            serde_json::to_string(&Launch::new(now().as_ns(), command, flags)).unwrap_or_default();
        let variable = |name: &str| match name {
            env::LAUNCH => Some(launch.clone()),
            _ => inherited.get(name)?.into_string().ok(),
        };
        let stand_in = Program {
            variables,
            ..Program::new(None, variable)
        };
        Self {
            stage,
            command,
            observe,
            stand_in,
            launch,
            complaints,
        }
    }

    /// Stages the libraries. `config` is the player's, where that counts. Unless the daemon
    /// `is_running`, the variables carry what it would have told the game.
    pub fn environment(
        self,
        daemon: &Address,
        is_running: bool,
        config: Option<Config>,
    ) -> GameEnvironment {
        let Self {
            stage,
            observe,
            complaints,
            ..
        } = self;
        let mut game = GameEnvironment {
            complaints,
            ..Default::default()
        };
        game.variables.extend(leading_to(daemon));
        game.pass(env::ENABLE, Some(1));
        game.pass(env::LAUNCH, Some(&self.launch));

        let decide = |config| {
            Policy::new(config, self.stand_in.clone())
                .session_default()
                .settings
        };
        let own = decide(config);
        // These hold wherever the daemon is out of reach.
        let passed = if is_running { &decide(None) } else { &own };
        game.pass(env::CAP, passed.cap);
        game.pass(env::PREFER, passed.prefer);
        game.pass(env::PRESENT_MODE, passed.present_mode);
        game.pass(env::OBSERVE, observe.then_some(1));
        if !observe {
            // Mesa sits below the layer, and would override what the layer declares.
            game.variables.insert(env::MESA_PRESENT_MODE, None);
        }

        let (layers, is_on) = (stage.layers(), !stage.inherited.disable_vpace());
        // Without the layer, DXVK's option would only let a late frame tear.
        let is_paced = layers.is_ok() && is_on && !observe;
        match layers {
            Ok(root) => {
                (game.variables).extend(
                    stage
                        .variables(&root)
                        .into_iter()
                        .map(|(name, it)| (name, Some(it))),
                );
                game.folders.push(root);
            }
            Err(why) => (game.complaints).push(format!(
                "{why:#}; only an installed layer can pace this game"
            )),
        }
        // An Android app has an OpenGL library only for a container of its own.
        let has_opengl =
            !cfg!(target_os = "android") || stage.libraries.opengl(Width::NATIVE).is_some();
        match (is_on && has_opengl).then(|| preload::put(stage)) {
            Some(Ok(root)) => {
                game.variables
                    .insert(preload::VARIABLE, Some(preload::value(stage, &root)));
                game.folders.push(root);
            }
            Some(Err(why)) => {
                (game.complaints).push(format!("{why:#}; an OpenGL game will not be paced"))
            }
            None => {}
        }
        game.folders.dedup();
        let wanted = own.translator_settings != Some(Switch(false));
        game.pass(env::TRANSLATOR_SETTINGS, (!wanted).then_some(0));
        let options = translators::options(stage, self.command, wanted && is_paced);
        game.variables.insert(env::DXVK_CONFIG, options);
        game
    }
}

/// The variables by which a game, or a daemon, finds this address.
pub fn leading_to(daemon: &Address) -> [(&'static str, Option<OsString>); 2] {
    let text = daemon.to_string();
    let session = text
        .strip_prefix(&Address::session_prefix())
        .map(OsString::from);
    // Either process may change its folder.
    let file = daemon
        .path()
        .and_then(|file| std::path::absolute(file).ok());
    let socket = session
        .is_none()
        .then(|| file.map_or(text.into(), OsString::from));
    [(env::SESSION, session), (env::SOCKET, socket)]
}
