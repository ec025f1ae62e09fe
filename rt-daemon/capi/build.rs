fn main() {
    // Without it, a host that links the library by path would look for it at that path.
    println!("cargo::rustc-cdylib-link-arg=-Wl,-soname,libvpace.so");
    // On Android the Choreographer's thread outlives every daemon.
    println!("cargo::rustc-cdylib-link-arg=-Wl,-z,nodelete");
    println!("cargo::rerun-if-changed=build.rs");
}
