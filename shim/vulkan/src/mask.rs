//! The present modes that DXVK is shown, and what its choice among them means.
//!
//! It makes present waits only while it believes in FIFO, and falls back to FIFO on a surface with no
//! unlocked mode. So those are hidden from it. With the option that `vpace run` adds, it takes relaxed
//! FIFO for VSync on. vkd3d-proton sees the real modes, as under FIFO it would give presents target times.
//!
//! Everything below the hooks sees only the modes that the translator would have chosen alone.

use ash::vk::{self, PresentModeKHR as Mode};
use vpace_shim_runtime::{Options, tear_free_in_file};
use vpace_uapi::client::Engine;

/// The first DXVK that reads its options from the environment.
const FIRST_DXVK: u32 = vk::make_api_version(0, 2, 3, 0);

/// Which modes an instance is shown.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum View {
    Real,
    Dxvk(TearFree),
    /// All but those that only the added option would make DXVK take.
    Allowed(TearFree),
}

/// The player's own `dxvk.tearFree`, which the added option hides from DXVK.
type TearFree = Option<bool>;

fn is_allowed(mode: Mode, tear_free: TearFree) -> bool {
    match mode {
        Mode::IMMEDIATE => tear_free != Some(true),
        Mode::FIFO_RELAXED => tear_free == Some(false),
        _ => true,
    }
}

impl View {
    pub fn of(engine: Engine, version: u32, options: &Options) -> Self {
        match engine {
            _ if options.settings.observe => Self::Real,
            Engine::Dxvk if options.masks_dxvk && version >= FIRST_DXVK => {
                Self::Dxvk(tear_free_in_file())
            }
            _ => Self::Real,
        }
    }

    /// gamescope's layer would hand the translator's FIFO to the compositor as it is.
    pub fn below_gamescope(self) -> Self {
        match self {
            Self::Dxvk(tear_free) => Self::Allowed(tear_free),
            _ => Self::Real,
        }
    }

    /// What stands for `real`, which is a surface's modes or those compatible with one of them.
    pub fn shown(self, mask: Mask, real: &[Mode]) -> Vec<Mode> {
        match self {
            Self::Real => real.to_vec(),
            Self::Dxvk(_) => ([Mode::FIFO, Mode::FIFO_RELAXED].into_iter())
                .filter(|&mode| real.contains(&mask.meant(mode)))
                .collect(),
            Self::Allowed(tear_free) => (real.iter().copied())
                .filter(|&mode| is_allowed(mode, tear_free))
                .collect(),
        }
    }

    pub fn mask(self, offered: &[Mode]) -> Mask {
        match self {
            Self::Dxvk(tear_free) => Mask::of_dxvk(offered, tear_free),
            _ => Mask::NONE,
        }
    }
}

/// What FIFO and relaxed FIFO mean, where the layer has had a hand in that choice.
#[derive(Clone, Copy, PartialEq)]
pub struct Mask(Option<[Mode; 2]>);

impl Mask {
    pub const NONE: Self = Self(None);

    /// DXVK prefers these, in this order, for VSync off and for VSync on.
    fn of_dxvk(offered: &[Mode], tear_free: TearFree) -> Self {
        let first = |liked: &[Mode]| {
            (liked.iter().copied())
                .find(|mode| offered.contains(mode) && is_allowed(*mode, tear_free))
                .unwrap_or(Mode::FIFO)
        };
        let off = first(&[Mode::IMMEDIATE, Mode::MAILBOX]);
        Self(Some([off, first(&[Mode::FIFO_RELAXED])]))
    }

    #[inline(always)]
    pub fn meant(self, mode: Mode) -> Mode {
        match (self.0, mode) {
            (Some([off, _]), Mode::FIFO) => off,
            (Some([_, on]), Mode::FIFO_RELAXED) => on,
            _ => mode,
        }
    }
}

/// What a translator has done on one surface.
#[derive(Default)]
pub struct Conduct {
    /// From now on it is shown the real modes.
    pub unmasked: bool,
}

impl Conduct {
    /// The mask of a new swapchain. `ignored_relaxed`: it lists FIFO, but not the relaxed FIFO that
    /// it could have switched to.
    pub fn creates(&mut self, view: View, offered: &[Mode], ignored_relaxed: bool) -> Mask {
        match view {
            // It has not taken the option, so its FIFO may be VSync.
            View::Dxvk(_) if ignored_relaxed => {
                self.unmasked = true;
                Mask::NONE
            }
            _ => view.mask(offered),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const DXVK: View = View::Dxvk(None);
    const FIFO: Mode = Mode::FIFO;
    const RELAXED: Mode = Mode::FIFO_RELAXED;
    const ALL: [Mode; 4] = [Mode::MAILBOX, Mode::IMMEDIATE, FIFO, RELAXED];

    #[test]
    fn dxvks_two_modes_mean_what_it_would_have_chosen_alone() {
        for (offered, off) in [
            (&ALL[..], Mode::IMMEDIATE),
            (&ALL[1..], Mode::IMMEDIATE),
            (&[Mode::MAILBOX, FIFO], Mode::MAILBOX),
            (&[FIFO, RELAXED], FIFO),
        ] {
            let mask = DXVK.mask(offered);
            assert!(DXVK.shown(mask, offered) == [FIFO, RELAXED]);
            assert!([FIFO, RELAXED].map(|it| mask.meant(it)) == [off, FIFO]);
        }
        let compatible_with_fifo = DXVK.shown(DXVK.mask(&ALL), &ALL[2..]);
        assert!(compatible_with_fifo == [RELAXED]);
        let below = DXVK.below_gamescope();
        assert!(below.shown(below.mask(&ALL), &ALL) == ALL[..3]);
    }

    #[test]
    fn the_players_own_option_decides_which_modes_may_tear() {
        for (tear_free, meant, below_gamescope) in [
            (true, [Mode::MAILBOX, FIFO], &[Mode::MAILBOX, FIFO][..]),
            (false, [Mode::IMMEDIATE, RELAXED], &ALL),
        ] {
            let view = View::Dxvk(Some(tear_free));
            assert!([FIFO, RELAXED].map(|it| view.mask(&ALL).meant(it)) == meant);
            assert!(view.below_gamescope().shown(Mask::NONE, &ALL) == below_gamescope);
        }
    }

    #[test]
    fn a_dxvk_that_passes_over_relaxed_fifo_is_taken_at_its_word() {
        let mut conduct = Conduct::default();
        let mask = conduct.creates(DXVK, &ALL, true);
        assert!(mask.meant(FIFO) == FIFO && conduct.unmasked);
    }
}
