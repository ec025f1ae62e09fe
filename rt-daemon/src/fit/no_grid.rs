//! Why there is no grid, in words for `vpace status`.

use vpace_uapi::Span;

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum NoGrid {
    #[error("the source has reported no vblank yet")]
    NoSamples,
    #[error("still locking on to the display's vblanks")]
    Locking,
    #[error("the display names no refresh rate: it is variable or unknown")]
    NoNominal,
    #[error("the X server names no refresh rate, and its counter is not steady at 20 to 1000 Hz")]
    NoSteadyCounter,
    #[error(
        "the display claims {:.2} Hz, but its vblanks come at {:.2} Hz",
        nominal.as_hz(),
        measured.as_hz()
    )]
    OffNominal { measured: Span, nominal: Span },
    #[error("the vblanks are not evenly spaced: variable refresh, or made-up timestamps")]
    Unsteady,
    #[error("the frames are too far apart to count the vblanks between them")]
    TooSparse,
    #[error("the screen is blanked, or the window is off screen")]
    Blanked,
    #[error("the display is using variable refresh")]
    VariableRefresh,
    #[error("the source has stopped reporting vblanks")]
    Silent,
    #[error("the source's timestamps lie in the future: they are not on CLOCK_MONOTONIC")]
    Future,
}
