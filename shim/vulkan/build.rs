fn main() {
    // The loader unloads a layer with its last instance, under the layer's own helper thread.
    println!("cargo::rustc-cdylib-link-arg=-Wl,-z,nodelete");
    println!("cargo::rerun-if-changed=build.rs");
}
