//! The shipped rules are built into the binary, so a new file among them must cause a rebuild.

fn main() {
    println!("cargo::rerun-if-changed=rules");
}
