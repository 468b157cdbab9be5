fn main() {
    // The bundled model is built in, and cargo would not notice a file that is added to it.
    ["classes", "nodes", "states"].iter().for_each(|folder| println!("cargo::rerun-if-changed={folder}"));
}
