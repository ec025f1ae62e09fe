//! The native methods of `vpace.Vpace`. A handle is a number, so a stale one is an error and no crash.

// Exporting a symbol is unsafe in itself.
#![allow(unsafe_code)]

use anyhow::{Context, Result, anyhow};
use jni::JNIEnv;
use jni::objects::{JClass, JObject, JObjectArray, JString};
use jni::sys::{jboolean, jint, jlong};
use std::ffi::OsString;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, PoisonError, RwLock};
use vpace_rt_daemon::{Address, Error, Host, Instant, Options, Source, Span, Vblank};

static HOSTS: RwLock<Vec<Option<Arc<Host>>>> = RwLock::new(Vec::new());

fn host(handle: jint) -> Result<Arc<Host>> {
    let hosts = HOSTS.read().unwrap_or_else(PoisonError::into_inner);
    hosts
        .get(handle as usize)
        .cloned()
        .flatten()
        .context("this Vpace is closed")
}

/// A failure or a panic becomes an exception.
fn guard<'a, T: Default>(
    java: &mut JNIEnv<'a>,
    body: impl FnOnce(&mut JNIEnv<'a>) -> Result<T>,
) -> T {
    let result = catch_unwind(AssertUnwindSafe(|| body(java)));
    result
        .unwrap_or_else(|_| Err(anyhow!("vpace panicked")))
        .unwrap_or_else(|why| {
            if !java.exception_check().unwrap_or(true) {
                java.throw_new("java/lang/IllegalStateException", format!("{why:#}"))
                    .ok();
            }
            T::default()
        })
}

fn text(java: &mut JNIEnv, string: &JString) -> Result<String> {
    Ok(java.get_string(string)?.into())
}

fn texts(java: &mut JNIEnv, array: &JObjectArray) -> Result<Vec<OsString>> {
    let length = java.get_array_length(array)?;
    // A frame for each, as Android allows a call only so many references.
    let element = |at| {
        java.with_local_frame(8, |java| {
            let string = JString::from(java.get_object_array_element(array, at)?);
            text(java, &string).map(OsString::from)
        })
    };
    (0..length).map(element).collect()
}

#[unsafe(no_mangle)]
extern "system" fn Java_vpace_Vpace_open(mut java: JNIEnv, _: JClass, session: JString) -> jint {
    guard(&mut java, |java| {
        let mut options = Options::new(Address::of_session(&text(java, &session)?)?);
        options.source = Source::Choreographer;
        let started = match Host::start(options.clone()) {
            Err(Error::Source { .. }) => {
                options.source = Source::Host;
                Host::start(options)
            }
            started => started,
        }?;
        let mut hosts = HOSTS.write().unwrap_or_else(PoisonError::into_inner);
        hosts.push(Some(Arc::new(started)));
        Ok(hosts.len() as jint - 1)
    })
}

#[unsafe(no_mangle)]
extern "system" fn Java_vpace_Vpace_close(mut java: JNIEnv, _: JClass, handle: jint) {
    guard(&mut java, |_| {
        let mut hosts = HOSTS.write().unwrap_or_else(PoisonError::into_inner);
        let last = hosts.get_mut(handle as usize).and_then(Option::take);
        // In this order, as a daemon takes a moment to end.
        drop((hosts, last));
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "system" fn Java_vpace_Vpace_setCap(
    mut java: JNIEnv,
    _: JClass,
    handle: jint,
    cap: JString,
) {
    guard(&mut java, |java| {
        let cap = text(java, &cap)?;
        let setting = cap
            .parse()
            .map_err(|allowed| anyhow!("invalid cap {cap:?}: {allowed}"))?;
        Ok(host(handle)?.set_cap_setting(Some(setting))?)
    })
}

#[unsafe(no_mangle)]
extern "system" fn Java_vpace_Vpace_setPaused(
    mut java: JNIEnv,
    _: JClass,
    handle: jint,
    paused: jboolean,
) {
    let change = if paused != 0 {
        Host::pause
    } else {
        Host::resume
    };
    guard(&mut java, |_| Ok(change(&*host(handle)?)?))
}

#[unsafe(no_mangle)]
extern "system" fn Java_vpace_Vpace_feedVblank(
    mut java: JNIEnv,
    _: JClass,
    handle: jint,
    time_ns: jlong,
    period_ns: jlong,
) {
    let vblank = Vblank {
        at: Instant::from_ns(time_ns as u64),
        sequence: None,
        nominal_period: Some(Span::from_ns(period_ns)),
    };
    guard(&mut java, |_| match host(handle)?.feed_vblank(vblank) {
        // It has Choreographer.
        Err(Error::Feed(vpace_rt_daemon::FeedError::OtherSource)) => Ok(()),
        fed => Ok(fed?),
    })
}

#[unsafe(no_mangle)]
extern "system" fn Java_vpace_Vpace_status<'a>(
    mut java: JNIEnv<'a>,
    _: JClass,
    handle: jint,
) -> JString<'a> {
    guard(&mut java, |java| {
        Ok(java.new_string(serde_json::to_string(&host(handle)?.status()?)?)?)
    })
}

/// Both arrays of variables have each name before its value. A null value is one to unset.
#[unsafe(no_mangle)]
extern "system" fn Java_vpace_Vpace_environment<'a>(
    mut java: JNIEnv<'a>,
    _: JClass,
    handle: jint,
    libraries: JString,
    command: JObjectArray,
    inherited: JObjectArray,
) -> JObjectArray<'a> {
    guard(&mut java, |java| {
        let (libraries, command) = (text(java, &libraries)?, texts(java, &command)?);
        let inherited = texts(java, &inherited)?;
        let inherited = inherited
            .as_chunks()
            .0
            .iter()
            .cloned()
            .map(|[name, value]| (name, value));
        let game = host(handle)?.game_environment(libraries.as_ref(), &command, inherited)?;
        let array = java.new_object_array(
            2 * game.variables.len() as jint,
            "java/lang/String",
            JObject::null(),
        )?;
        let entries =
            (game.variables.into_iter()).flat_map(|(name, value)| [Some(name.into()), value]);
        for (at, entry) in (0..)
            .zip(entries)
            .filter_map(|(at, entry)| Some((at, entry?)))
        {
            let string = java.auto_local(java.new_string(entry.to_string_lossy())?);
            java.set_object_array_element(&array, at, &string)?;
        }
        Ok(array)
    })
}
