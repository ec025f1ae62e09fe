//! Why there is no grid, in words for `vpace status`.

use vpace_uapi::Span;

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum NoGrid {
    #[error("the source has reported no vblank yet")]
    NoSamples,
    #[error("still locking on to the display's vblanks")]
    Locking,
    #[error("the display names no refresh rate, or shows frames without VSync")]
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
    #[error("the source's timestamps are not on CLOCK_MONOTONIC, or are of another time namespace")]
    Future,
    #[error("frames are shown when they arrive: the display has variable refresh, or no VSync")]
    FollowsCommits,
    #[error("no frame callback comes through, so only Xwayland's timer answers")]
    Timer,
}
