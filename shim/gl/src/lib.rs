//! The OpenGL shim, a library for `LD_PRELOAD`. It turns each swap of GLX or EGL into a call of the
//! frame loop, and carries out what that orders.
//!
//! It enters every process that a game starts. It has no constructor, and until a swap it starts no
//! thread, opens nothing and loads no library. A swap allocates nothing and never waits for a lock
//! that another window's swap takes. Each hook calls down outside of all that can panic.

#![cfg(all(target_os = "linux", target_env = "gnu"))]
#![cfg(any(target_arch = "x86_64", target_arch = "x86", target_arch = "aarch64"))]
// All of it but `interval` and `strings` talks to C.
#![allow(unsafe_code)]

mod context;
mod dlsym;
mod egl;
mod entry;
mod fences;
mod forward;
mod glx;
mod hook;
mod interval;
mod linker;
mod objects;
mod offscreen;
mod route;
mod strings;
mod swap;
mod window;
