//! The fuzzer's seeds and findings, and a few mutations of each.

#[path = "../fuzz/parsers.rs"]
mod parsers;

use crate::support::project;

#[test]
fn no_known_input_and_no_mutation_of_one_panics() {
    let mut rng = fastrand::Rng::with_seed(1);
    for (name, parser) in parsers::PARSERS {
        let inputs: Vec<_> = std::fs::read_dir(project("tests/fuzz/inputs").join(name)).unwrap().collect();
        assert!(!inputs.is_empty());
        for input in inputs.into_iter().map(|entry| std::fs::read(entry.unwrap().path()).unwrap()) {
            parser(&input);
            for _ in 0..20 {
                let (cut, from) = (rng.usize(..input.len()), rng.usize(..input.len()));
                parser(&[&input[..cut], &input[from..]].concat());
            }
        }
    }
}
