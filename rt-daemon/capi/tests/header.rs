use std::path::Path;

#[test]
fn the_header_is_up_to_date() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let config = cbindgen::Config::from_file(root.join("cbindgen.toml")).unwrap();
    let builder = cbindgen::Builder::new().with_config(config);
    let bindings = builder
        .with_src(root.join("src/lib.rs"))
        .generate()
        .unwrap();
    let path = root.join("include/vpace.h");
    if std::env::var_os("VPACE_WRITE_HEADER").is_some() {
        bindings.write_to_file(&path);
    }
    let mut generated = Vec::new();
    bindings.write(&mut generated);
    let fresh = std::fs::read(&path).unwrap() == generated;
    assert!(fresh, "vpace.h is stale: run `make header`");
}
