//! The present modes that a Direct3D translator is shown, and what its choice among them means.
//!
//! A translator makes present waits only while it believes in FIFO, and falls back to FIFO on a
//! surface with no unlocked mode. So those are hidden from it. Its game's VSync is then told thus:
//!
//! - With the option that `vpace run` adds, DXVK takes relaxed FIFO for VSync on.
//! - vkd3d-proton looks for a mode only when VSync is off, and remakes its swapchain at each change.
//!
//! Everything below the hooks sees only the modes that the translator would have chosen alone.

use ash::vk::{self, PresentModeKHR as Mode};
use vpace_shim_runtime::Options;
use vpace_uapi::client::Engine;
use vpace_uapi::{Instant, Span};

/// The first DXVK that reads its options from the environment.
const FIRST_DXVK: u32 = vk::make_api_version(0, 2, 3, 0);
/// vkd3d-proton brings this much room. Others, such as an overlay above the layer, count first.
const VKD3D_ROOM: u32 = 16;
/// A game that changes its VSync this often, each time this soon, would stutter from the remakes.
const RESTLESS_CHANGES: u8 = 3;
const RESTLESS_WITHIN: Span = Span::from_secs(5);

/// Which modes an instance is shown.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum View {
    Real,
    Dxvk,
    Vkd3d,
    /// As good as the real ones to a DXVK without the added option.
    WithoutRelaxed,
}

impl View {
    pub fn of(engine: Engine, version: u32, options: &Options) -> Self {
        match engine {
            _ if options.settings.observe => Self::Real,
            Engine::Dxvk if options.masks_dxvk && version >= FIRST_DXVK => Self::Dxvk,
            Engine::Vkd3d if options.masks_vkd3d => Self::Vkd3d,
            _ => Self::Real,
        }
    }

    /// gamescope's layer would hand the translator's FIFO to the compositor as it is.
    pub fn below_gamescope(self) -> Self {
        match self {
            Self::Dxvk => Self::WithoutRelaxed,
            _ => Self::Real,
        }
    }

    /// What stands for `real`, which is a surface's modes or those compatible with one of them.
    pub fn shown(self, mask: Mask, real: &[Mode]) -> Vec<Mode> {
        let candidates = match self {
            Self::Dxvk => &[Mode::FIFO, Mode::FIFO_RELAXED],
            Self::Vkd3d => &[Mode::FIFO][..],
            Self::Real | Self::WithoutRelaxed => real,
        };
        (candidates.iter().copied())
            .filter(|&mode| self != Self::WithoutRelaxed || mode != Mode::FIFO_RELAXED)
            .filter(|&mode| real.contains(&mask.meant(mode)))
            .collect()
    }

    /// Until a swapchain is made, vkd3d-proton's FIFO is FIFO.
    pub fn mask(self, offered: &[Mode]) -> Mask {
        match self {
            Self::Dxvk => Mask::unlocking(offered),
            _ => Mask::NONE,
        }
    }
}

/// What FIFO means, where the layer has had a hand in that choice.
#[derive(Clone, Copy, PartialEq)]
pub struct Mask(Option<Mode>);

impl Mask {
    pub const NONE: Self = Self(None);

    /// Both translators prefer these, in this order, for VSync off.
    fn unlocking(offered: &[Mode]) -> Self {
        let unlocked = [Mode::IMMEDIATE, Mode::MAILBOX];
        let first = unlocked.into_iter().find(|mode| offered.contains(mode));
        Self(first.or(Some(Mode::FIFO)))
    }

    #[inline(always)]
    pub fn meant(self, mode: Mode) -> Mode {
        match (self.0, mode) {
            (Some(unlocked), Mode::FIFO) => unlocked,
            (Some(_), Mode::FIFO_RELAXED) => Mode::FIFO,
            _ => mode,
        }
    }
}

/// What a translator has done on one surface.
#[derive(Default)]
pub struct Conduct {
    /// From now on it is shown the real modes.
    pub unmasked: bool,
    /// Since its last swapchain.
    looked_for_a_mode: bool,
    last_swapchain: Option<(Instant, Mask)>,
    quick_changes: u8,
}

impl Conduct {
    /// The view for one query of the modes, which has `room` for the answer.
    pub fn asks(&mut self, view: View, room: u32) -> View {
        if view == View::Vkd3d && room < VKD3D_ROOM {
            return View::Real;
        }
        self.looked_for_a_mode = true;
        view
    }

    /// The mask of a new swapchain. `ignored_relaxed`: it lists FIFO, but not the relaxed FIFO that
    /// it could have switched to.
    pub fn creates(
        &mut self,
        now: Instant,
        view: View,
        offered: &[Mode],
        ignored_relaxed: bool,
    ) -> Mask {
        let looked = std::mem::take(&mut self.looked_for_a_mode);
        match view {
            // It has not taken the option, so its FIFO may be VSync.
            View::Dxvk if ignored_relaxed => {
                self.unmasked = true;
                Mask::NONE
            }
            View::Vkd3d => {
                let mask = match looked {
                    true => Mask::unlocking(offered),
                    false => Mask::NONE,
                };
                self.count_change(now, mask);
                mask
            }
            _ => view.mask(offered),
        }
    }

    fn count_change(&mut self, now: Instant, mask: Mask) {
        match self.last_swapchain.replace((now, mask)) {
            Some((at, _)) if now - at > RESTLESS_WITHIN => self.quick_changes = 0,
            Some((_, before)) if before != mask => self.quick_changes += 1,
            _ => {}
        }
        self.unmasked |= self.quick_changes >= RESTLESS_CHANGES;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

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
            let mask = View::Dxvk.mask(offered);
            assert!(View::Dxvk.shown(mask, offered) == [FIFO, RELAXED]);
            assert!([FIFO, RELAXED].map(|it| mask.meant(it)) == [off, FIFO]);
        }
        let compatible_with_fifo = View::Dxvk.shown(View::Dxvk.mask(&ALL), &ALL[2..]);
        assert!(compatible_with_fifo == [RELAXED]);
        let below = View::Dxvk.below_gamescope();
        assert!(below.shown(below.mask(&ALL), &ALL) == ALL[..3]);
    }

    #[test]
    fn a_dxvk_that_passes_over_relaxed_fifo_is_taken_at_its_word() {
        let mut conduct = Conduct::default();
        let mask = conduct.creates(Instant::default(), View::Dxvk, &ALL, true);
        assert!(mask.meant(FIFO) == FIFO && conduct.unmasked);
    }

    #[test]
    fn only_vkd3ds_own_search_for_a_mode_means_vsync_off() {
        let mut conduct = Conduct::default();
        let mut fifo_after = |rooms: &[u32]| {
            let views = Vec::from_iter(rooms.iter().map(|&it| conduct.asks(View::Vkd3d, it)));
            let mask = conduct.creates(Instant::default(), View::Vkd3d, &ALL, false);
            (views.contains(&View::Vkd3d), mask.meant(FIFO))
        };
        assert!(fifo_after(&[16, 16]) == (true, Mode::IMMEDIATE));
        assert!(fifo_after(&[]) == (false, FIFO));
        assert!(fifo_after(&[0, 4]) == (false, FIFO));
    }

    #[test]
    fn a_game_that_keeps_changing_its_vsync_gets_the_real_modes() {
        for (apart_ms, unmasked) in [(100, true), (6_000, false)] {
            let mut conduct = Conduct::default();
            for change in 0..4 {
                assert!(!conduct.unmasked);
                conduct.asks(View::Vkd3d, change % 2 * VKD3D_ROOM);
                let now = Instant::default() + Span::from_ms(apart_ms * i64::from(change));
                conduct.creates(now, View::Vkd3d, &ALL, false);
            }
            assert_eq!(conduct.unmasked, unmasked);
        }
    }
}
