//! The state functions. A module is one file with a `FUNCTIONS` list, named in [`all`].

pub mod cmd;
pub mod file;
mod group;
pub mod pkg;
mod pkgrepo;
mod service;
pub mod system;
mod test;
mod user;
pub mod x509;

use super::Function;

pub fn all() -> impl Iterator<Item = &'static Function> {
    let own = [
        cmd::FUNCTIONS,
        file::FUNCTIONS,
        group::FUNCTIONS,
        pkg::FUNCTIONS,
        pkgrepo::FUNCTIONS,
        service::FUNCTIONS,
        test::FUNCTIONS,
        user::FUNCTIONS,
        x509::FUNCTIONS,
    ];
    own.into_iter().chain(system::MODULES.iter().copied()).flatten()
}
