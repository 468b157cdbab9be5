pub mod chunk;
pub mod compile;
