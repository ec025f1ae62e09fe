//! What hosts have set, and for how long each choice stands. It reads no clock.

use crate::publish::Settings;
use std::mem::discriminant;
use vpace_uapi::client::Prefer;
use vpace_uapi::{CapSetting, Generation, PresentMode, Span};

#[derive(Clone, Copy, Debug)]
pub enum Choice {
    Cap(Option<CapSetting>),
    ContainerMode(Option<PresentMode>),
    Generation(Generation),
    GenerationLead(Span),
    Prefer(Option<Prefer>),
    Paused(bool),
}

/// Oldest first, each with the connection that it ends with, if any. The newest of a kind counts.
#[derive(Debug, Default)]
pub struct Choices(Vec<(Option<u64>, Choice)>);

impl Choices {
    pub fn set(&mut self, scope: Option<u64>, choice: Choice) {
        // Those that could never count again go.
        self.0.retain(|(its_scope, old)| {
            discriminant(old) != discriminant(&choice) || scope.is_some() && *its_scope != scope
        });
        self.0.push((scope, choice));
    }

    pub fn end_scope(&mut self, scope: u64) {
        self.0.retain(|(its_scope, _)| *its_scope != Some(scope));
    }

    pub fn settings(&self) -> Settings {
        let mut settings = Settings::default();
        for (_, choice) in &self.0 {
            match *choice {
                Choice::Cap(setting) => {
                    settings.cap = setting.map(CapSetting::ceiling);
                    settings.auto_cap = setting == Some(CapSetting::Auto);
                }
                Choice::ContainerMode(mode) => settings.container_mode = mode,
                Choice::Generation(generation) => settings.generation = generation,
                Choice::GenerationLead(lead) => settings.generation_lead = lead,
                Choice::Prefer(prefer) => settings.prefer = prefer,
                Choice::Paused(paused) => settings.paused = paused,
            }
        }
        settings
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_scoped_choice_ends_with_its_connection_unless_a_later_one_has_replaced_it() {
        fn cap<T: std::str::FromStr>(text: &str) -> Option<T> {
            text.parse().ok()
        }
        let mut choices = Choices::default();
        choices.set(None, Choice::Cap(cap("60")));
        choices.set(Some(1), Choice::Cap(cap("30")));
        choices.set(Some(2), Choice::Cap(cap("40")));
        choices.end_scope(1);
        assert_eq!(choices.settings().cap, cap("40"));
        choices.end_scope(2);
        assert_eq!(choices.settings().cap, cap("60"));

        choices.set(Some(3), Choice::Cap(cap("30")));
        choices.set(None, Choice::Cap(cap("45")));
        assert_eq!(choices.settings().cap, cap("45"));
        choices.end_scope(3);
        assert_eq!(choices.settings().cap, cap("45"));
    }
}
