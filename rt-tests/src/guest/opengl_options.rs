//! The options that make the game an OpenGL one.

use clap::ValueEnum;

#[derive(Clone, Debug, clap::Args)]
#[command(next_help_heading = "OpenGL")]
pub struct OpenGl {
    /// Draw with OpenGL instead of Vulkan; --mode gives the swap interval
    #[arg(long = "opengl", value_name = "BINDING")]
    pub binding: Option<Binding>,
    /// How to find its functions
    #[arg(long, default_value = "handle", requires = "binding")]
    pub lookup: Lookup,
    /// Which swap to call
    #[arg(long, default_value = "plain", requires = "binding")]
    pub swap: Swap,
    /// Swap on a thread that has no context, which EGL must refuse
    #[arg(long, requires = "binding")]
    pub swap_elsewhere: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum Binding {
    Glx,
    Egl,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum Lookup {
    /// dlsym on the library's handle, as SDL does
    Handle,
    /// The library's GetProcAddress
    ProcAddress,
    /// RTLD_DEFAULT, which gives what a linked program calls
    Global,
    /// RTLD_NEXT
    Next,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum Swap {
    Plain,
    /// eglSwapBuffersWithDamageKHR
    DamageKhr,
    /// eglSwapBuffersWithDamageEXT
    DamageExt,
}
