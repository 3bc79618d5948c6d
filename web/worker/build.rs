//! Gives the compiler the stack that it has natively. wasm's default is 1 MiB.

fn main() {
    println!("cargo::rerun-if-changed=../worker/build.rs");
    if std::env::var("CARGO_CFG_TARGET_ARCH").is_ok_and(|arch| arch == "wasm32") {
        println!("cargo::rustc-link-arg-bins=-zstack-size={}", 8 << 20);
    }
}
