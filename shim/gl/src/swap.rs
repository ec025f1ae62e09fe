//! One swap, the same for GLX and EGL.

use crate::context::{Context, Gl, WindowSystem};
use crate::interval::{interval_for, mode_of};
use crate::objects::Objects;
use crate::window::{Native, Paced, State, Window};
use crate::{linker, strings};
use std::cell::Cell;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, LazyLock};
use vpace_shim_core::{ImageCounts, ModeSet, Outcome, Present};
use vpace_shim_runtime::{
    self as runtime, Link, Process, ReadyFences, Runner, Setup, WaylandSurface, contain, exposed,
};
use vpace_uapi::client::{Api, Engine};
use vpace_uapi::{PresentMode, env, message};

static DISABLED: LazyLock<bool> = LazyLock::new(|| std::env::var_os(env::DISABLE).is_some());

thread_local!(static IN_HOOK: Cell<bool> = const { Cell::new(false) });

/// Runs a hook, and tells it whether the call is the game's own. One that comes from an overlay or
/// a driver, inside another hook, is only passed on.
#[inline]
pub fn hooked<T>(hook: impl FnOnce(bool) -> T) -> T {
    let nested = IN_HOOK.replace(true);
    let result = hook(!nested && !*DISABLED);
    IN_HOOK.set(nested);
    result
}

/// Calls down, and if the call is the game's own, takes note of what came of it.
pub fn watched<T: Copy + Default>(down: impl Fn() -> T + Copy, note: impl FnOnce(T)) -> T {
    hooked(|games| {
        let result = exposed(down);
        result.filter(|_| games).map(|it| contain(|| note(it)));
        result.unwrap_or_default()
    })
}

/// `down` gives the driver's result, and whether that is a success. `connect` runs once a window.
#[inline]
pub fn swap<T: Copy + Default>(
    window: impl FnOnce() -> Arc<Window>,
    connect: impl FnOnce() -> Option<Box<dyn WindowSystem>>,
    down: impl Fn() -> (T, bool) + Copy,
) -> T {
    let down = || exposed(down).unwrap_or_default();
    hooked(|games| {
        let window = games.then(|| contain(window)).flatten();
        let state = window.as_ref().and_then(|it| it.state.try_lock().ok());
        let Some((window, mut state)) = window.as_deref().zip(state) else {
            return down().0;
        };
        let due = match &*state {
            State::New | State::MaybeVulkan => true,
            State::Paced(paced) => paced.process != Process::this(),
            State::LeftAlone => false,
        };
        if due {
            let first = !matches!(*state, State::MaybeVulkan);
            let opened = contain(|| open(window, connect()?, first)).flatten();
            // What a forked child has inherited is its parent's to close.
            std::mem::forget(std::mem::replace(
                &mut *state,
                opened.unwrap_or(State::LeftAlone),
            ));
            linker::clear_error();
        }
        match &mut *state {
            State::Paced(paced) => pace(window, paced, down),
            _ => down().0,
        }
    })
}

#[inline]
fn pace<T>(window: &Window, paced: &mut Paced, down: impl FnOnce() -> (T, bool)) -> T {
    if let Some((mut call, outcome)) = paced.owed.take() {
        // No copy has come, so the window is on the screen now.
        paced.is_copied = false;
        paced.runner.after(&mut call, outcome, &());
    }
    let context = paced.system.current().map(Context::new);
    (window.context).store(context.map_or(0, |it| it.address), Relaxed);
    let fences = contain(|| paced.fences.in_swap(paced.gl.as_ref(), context)).flatten();
    let fences: &dyn ReadyFences = fences.as_ref().map_or(&(), |it| it);
    let (wish, in_force) = (window.wish().unwrap_or(1), window.in_force.load(Relaxed));
    let mut call = paced.runner.present(Present {
        thread: runtime::thread_id(),
        requested: Some(mode_of(wish)),
        pinned: match context {
            _ if runtime::gamescope_forces_fifo() => Some(PresentMode::Fifo),
            // Only the window's own thread can set its interval.
            None => Some(mode_of(in_force)),
            Some(_) => None,
        },
        ..Present::default()
    });
    let order = paced.runner.before(&mut call, fences);
    let interval = order.map_or(wish, |order| interval_for(order.mode, wish));
    if interval != in_force && context.is_some() {
        paced.system.set_interval(interval);
        window.in_force.store(interval, Relaxed);
    }
    // From here on EGL is not called, which would clear the swap's error.
    let (result, swapped) = down();
    let outcome = if swapped {
        Outcome::Presented
    } else {
        Outcome::Failed
    };
    if paced.is_copied {
        paced.runner.returned(&mut call, outcome);
        paced.owed = Some((call, outcome));
    } else {
        paced.runner.after(&mut call, outcome, fences);
    }
    result
}

/// The game has copied the frame that it last swapped to the screen. `flush` sends that copy off.
pub fn copied(window: &Window, flush: impl FnOnce() -> bool) {
    if let Ok(State::Paced(paced)) = window.state.try_lock().as_deref_mut() {
        paced.is_copied = true;
        if let Some((mut call, outcome)) = paced.owed.take().filter(|_| flush()) {
            let fences = paced
                .fences
                .in_swap(paced.gl.as_ref(), paced.system.current().map(Context::new));
            let fences: &dyn ReadyFences = fences.as_ref().map_or(&(), |it| it);
            paced.runner.after(&mut call, outcome, fences);
        }
    }
}

/// Whether the Vulkan layer is in this process, and has a swapchain.
fn layer_presents() -> bool {
    let name = c"vpace_layer_has_swapchain";
    let found = Objects::list(name).anywhere(name);
    // SAFETY: that is the type of the layer's function, and the layer is never unloaded.
    let ask = found.and_then(|it| unsafe { linker::function::<extern "C" fn() -> bool>(it) });
    ask.is_some_and(|ask| ask())
}

#[cold]
fn open(window: &Window, system: Box<dyn WindowSystem>, first: bool) -> Option<State> {
    let (gl, context) = (Gl::load(&*system), system.current().map(Context::new));
    let describe = |name| Some(gl.as_ref()?.describe(context?, name));
    let [version, renderer] =
        [Gl::VERSION, Gl::RENDERER].map(|it| describe(it).unwrap_or_default());
    // Zink and ANGLE do not always present through Vulkan, so the layer's word decides.
    match strings::may_use_vulkan(&renderer) {
        _ if matches!(window.native, Native::Unknown) && !system.is_visible() => return None,
        true if first => return Some(State::MaybeVulkan),
        true if layer_presents() => return None,
        _ => {}
    }
    // The driver's settings may have chosen one, or a new window may have an old one's id.
    match system.interval() {
        Some(interval) if interval != window.in_force.load(Relaxed) => window.game_set(interval),
        None if window.wish().is_none() => window.game_set(1),
        _ => {}
    }
    let requested = mode_of(window.wish()?);
    let wayland = matches!(window.native, Native::Wayland { .. });
    // A Wayland compositor shows the newest frame whole.
    let offered = |&mode: &PresentMode| match mode {
        PresentMode::Mailbox => wayland,
        // There an interval of 1 blocks for as long as the window is hidden, which is why SDL sets 0.
        PresentMode::Fifo | PresentMode::Relaxed if wayland => mode == requested,
        _ => mode == requested || system.modes().contains(mode),
    };
    let switchable = ModeSet::from_iter(PresentMode::ALL.iter().copied().filter(offered));
    // The driver keeps its images to itself.
    let images = ImageCounts {
        requested: 2,
        max: Some(2),
    };
    let (system_name, x11_id, feedback) = match window.native {
        Native::X11(id) => {
            let feedback =
                runtime::x11_feedback(None, id, strings::uses_present(&version, &renderer));
            (message::WindowSystem::X11, id, feedback)
        }
        Native::Wayland { display, surface } => {
            // SAFETY: both outlive their EGL surface, and at any other end the result is leaked.
            let surface = unsafe { WaylandSurface::new(display, surface) };
            (
                message::WindowSystem::Wayland,
                0,
                surface.map(|it| it.feedback()),
            )
        }
        Native::Unknown => (message::WindowSystem::Other, 0, None),
    };
    let runner = Runner::new(Setup {
        api: Api::OpenGl,
        engine: Engine::Native,
        window: runtime::Window {
            system: system_name,
            x11_id,
        },
        requested,
        plan: Link::get().plan_swapchain(requested, switchable, images),
        switchable,
        feedback,
        replaces: None,
    });
    Some(State::Paced(Box::new(Paced {
        runner,
        system,
        gl,
        fences: Default::default(),
        is_copied: false,
        owed: None,
        process: Process::this(),
    })))
}
