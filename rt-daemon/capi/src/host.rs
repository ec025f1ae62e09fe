//! Starting, steering and feeding a daemon.

use crate::arguments::{invalid, parse, present_mode, required};
use crate::result::{Code, Failure, fail, guard};
use std::ffi::c_char;
use std::mem::{MaybeUninit, offset_of};
use std::sync::{PoisonError, RwLock};
use vpace_rt_daemon::{Error, Host, Options};
use vpace_uapi::control::Vblank;
use vpace_uapi::os::Address;
use vpace_uapi::{Generation, GenerationError, Instant, Span};

/// A daemon, started or joined. Any thread may use it.
pub struct Handle(RwLock<Option<Host>>);

/// Write `vpace_options options = {.size = sizeof options}`: every other field's default is zero.
#[repr(C)]
pub struct StartOptions {
    pub size: usize,
    /// What games give as VPACE_SESSION; NULL is "default".
    pub session: *const c_char,
    /// What games give as VPACE_SOCKET. If set, it is used instead of the session.
    pub socket: *const c_char,
    /// As for `vpace run --source`; NULL is "auto".
    pub source: *const c_char,
    /// As for vpace_set_cap().
    pub cap: *const c_char,
    /// One of VPACE_MODE_*.
    pub container_mode: u32,
    /// The vblank thread's SCHED_FIFO priority, from 2 to 99; 0 is vpace's default.
    pub priority: u32,
    /// The vblank thread's CPU, if `pin` is set.
    pub cpu: u32,
    pub pin: bool,
    /// Fail without real-time priority, rather than carry on at the best nice level.
    pub require_realtime: bool,
    /// 1 follows the player's config.toml, with its keys and its background and battery caps.
    pub player_settings: u32,
}

/// # Safety
/// Each is NULL or ends in a NUL.
unsafe fn address(session: *const c_char, socket: *const c_char) -> Result<Address, Failure> {
    // SAFETY: the caller vouches for both.
    let names = unsafe { (parse("session", session)?, parse("socket", socket)?) };
    let address = match names {
        (_, Some::<String>(socket)) => Address::of_socket(socket.as_ref()),
        (Some::<String>(session), None) => Address::of_session(&session),
        (None, None) => Address::of_session(Address::DEFAULT_SESSION),
    };
    address.map_err(|why| fail(Code::VPACE_ERROR_INVALID, why))
}

/// # Safety
/// `options` is NULL or has `size` bytes, and its text ends in NULs.
unsafe fn read_options(options: *const StartOptions) -> Result<Options, Failure> {
    // SAFETY: `size` comes first in every version of the struct.
    let size = *required("options", unsafe { options.cast::<usize>().as_ref() })?;
    if size < offset_of!(StartOptions, player_settings) {
        return Err(invalid("options.size", size, "set it to sizeof options"));
    }
    // SAFETY: only `size` bytes are read, zero is valid for the rest, and the caller vouches for its text.
    unsafe {
        let mut given: StartOptions = std::mem::zeroed();
        let known = size.min(size_of_val(&given));
        (options.cast::<u8>()).copy_to((&raw mut given).cast(), known);
        let mut options = Options::new(address(given.session, given.socket)?);
        options.source = parse("source", given.source)?.unwrap_or_default();
        options.set_cap_setting(parse("cap", given.cap)?);
        options.container_mode = present_mode(given.container_mode)?;
        if given.priority != 0 {
            options.priority = given.priority;
        }
        options.cpu = given.pin.then_some(given.cpu as usize);
        options.require_realtime = given.require_realtime;
        options.player_settings = given.player_settings != 0;
        Ok(options)
    }
}

/// Sets `*host` to what `open` gives, or to NULL.
fn hand_out(
    host: Option<&mut MaybeUninit<Option<Box<Handle>>>>,
    open: impl FnOnce() -> Result<Host, Failure>,
) -> Code {
    guard(|| {
        let host = required("host", host)?.write(None);
        *host = Some(Box::new(Handle(RwLock::new(Some(open()?)))));
        Ok(())
    })
}

fn stopped() -> Failure {
    fail(
        Code::VPACE_ERROR_ORDER,
        "this host was stopped: free it, and start another",
    )
}

/// Never waits: only vpace_stop() takes the lock for writing.
pub fn with_host<T>(
    host: Option<&Handle>,
    call: impl FnOnce(&Host) -> Result<T, Error>,
) -> Result<T, Failure> {
    let host = required("host", host)?
        .0
        .try_read()
        .map_err(|_| stopped())?;
    Ok(call(host.as_ref().ok_or_else(stopped)?)?)
}

/// Starts a daemon on threads of this process. On failure `*host` is NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn vpace_start(
    options: *const StartOptions,
    host: Option<&mut MaybeUninit<Option<Box<Handle>>>>,
) -> Code {
    // SAFETY: the header's rule for pointers and text.
    hand_out(host, || Ok(Host::start(unsafe { read_options(options) }?)?))
}

/// Joins a running daemon; `session` and `socket` are as in vpace_options. On failure `*host` is NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn vpace_join(
    session: *const c_char,
    socket: *const c_char,
    host: Option<&mut MaybeUninit<Option<Box<Handle>>>>,
) -> Code {
    hand_out(host, || {
        // SAFETY: the header's rule for text.
        Ok(Host::join(&unsafe { address(session, socket) }?)?)
    })
}

/// Stops following the display, and with that every wake-up. Games keep their cap, on the clock.
#[unsafe(no_mangle)]
pub extern "C" fn vpace_pause(host: Option<&Handle>) -> Code {
    guard(|| with_host(host, Host::pause))
}

#[unsafe(no_mangle)]
pub extern "C" fn vpace_resume(host: Option<&Handle>) -> Code {
    guard(|| with_host(host, Host::resume))
}

/// Ends the daemon, even one that was joined. Later calls give VPACE_ERROR_ORDER.
#[unsafe(no_mangle)]
pub extern "C" fn vpace_stop(host: Option<&Handle>) -> Code {
    guard(|| {
        let lock = required("host", host)?.0.write();
        let host = lock.unwrap_or_else(PoisonError::into_inner).take();
        Ok(host.ok_or_else(stopped)?.stop()?)
    })
}

/// Ends a daemon that this handle started, and leaves one that it joined. NULL is ignored. No
/// other call may be using the handle.
#[unsafe(no_mangle)]
pub extern "C" fn vpace_free(host: Option<Box<Handle>>) {
    guard(|| {
        drop(host);
        Ok(())
    });
}

/// `cap` is "off", "auto", a rate such as "59.94", "refresh", "refresh/N" or "refresh-N". NULL
/// leaves each game's own settings in charge.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn vpace_set_cap(host: Option<&Handle>, cap: *const c_char) -> Code {
    guard(|| {
        // SAFETY: the header's rule for text.
        let cap = unsafe { parse("cap", cap) }?;
        with_host(host, |host| host.set_cap_setting(cap))
    })
}

/// `mode` is one of VPACE_MODE_*.
#[unsafe(no_mangle)]
pub extern "C" fn vpace_set_container_mode(host: Option<&Handle>, mode: u32) -> Code {
    guard(|| {
        let mode = present_mode(mode)?;
        with_host(host, |host| host.set_container_mode(mode))
    })
}

/// `multiplier` is 2, 3 or 4, or 0 for no frame generation.
#[unsafe(no_mangle)]
pub extern "C" fn vpace_set_generation(host: Option<&Handle>, multiplier: u32) -> Code {
    guard(|| {
        let generation = Generation::from_code(multiplier)
            .ok_or_else(|| invalid("multiplier", multiplier, GenerationError))?;
        with_host(host, |host| host.set_generation(generation))
    })
}

/// How long before the latch the host's frame generator commits, from 0 to 100 ms.
#[unsafe(no_mangle)]
pub extern "C" fn vpace_set_generation_lead(host: Option<&Handle>, lead_ns: i64) -> Code {
    let lead = Span::from_ns(lead_ns);
    guard(|| with_host(host, |host| host.set_generation_lead(lead)))
}

/// `prefer` is "latency", "balanced" or "smooth". NULL leaves the choice to each game's own settings.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn vpace_set_prefer(host: Option<&Handle>, prefer: *const c_char) -> Code {
    guard(|| {
        // SAFETY: the header's rule for text.
        let prefer = unsafe { parse("prefer", prefer) }?;
        with_host(host, |host| host.set_prefer(prefer))
    })
}

/// Says whether the compositor has a divisor limiter, and the mailbox hold. It stands until the
/// next call, or until the handle is gone.
#[unsafe(no_mangle)]
pub extern "C" fn vpace_announce(host: Option<&Handle>, limiter: bool, hold: bool) -> Code {
    guard(|| with_host(host, |host| host.announce(limiter, hold)))
}

/// One vblank. `sequence` is the display's counter, or 0 if it has none. `period_ns` is the mode's
/// own, or 0 under variable refresh. Never blocks or allocates.
#[unsafe(no_mangle)]
pub extern "C" fn vpace_feed_vblank(
    host: Option<&Handle>,
    time_ns: u64,
    sequence: u64,
    period_ns: i64,
) -> Code {
    let vblank = Vblank {
        at: Instant::from_ns(time_ns),
        sequence: (sequence != 0).then_some(sequence),
        nominal_period: (period_ns != 0).then_some(Span::from_ns(period_ns)),
    };
    guard(|| with_host(host, |host| host.feed_vblank(vblank)))
}

/// The time of a latch less the ready time of the frame that it took. Never blocks or allocates.
#[unsafe(no_mangle)]
pub extern "C" fn vpace_feed_margin(host: Option<&Handle>, margin_ns: i64) -> Code {
    guard(|| with_host(host, |host| host.feed_margin(Span::from_ns(margin_ns))))
}
