//! Runs of IP addresses.

use std::net::IpAddr;

use ipnet::IpNet;

/// One address, a CIDR, or `FIRST-LAST`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct AddressRange {
    pub first: IpAddr,
    pub last: IpAddr,
}

impl AddressRange {
    pub fn parse(text: &str) -> Option<AddressRange> {
        if let Ok(network) = text.parse::<IpNet>() {
            return Some(AddressRange { first: network.network(), last: network.broadcast() });
        }
        let (first, last) = text.split_once('-').unwrap_or((text, text));
        let (first, last): (IpAddr, IpAddr) = (first.trim().parse().ok()?, last.trim().parse().ok()?);
        (first.is_ipv4() == last.is_ipv4() && first <= last).then_some(AddressRange { first, last })
    }

    pub fn holds(&self, other: &AddressRange) -> bool {
        self.first <= other.first && other.last <= self.last
    }

    pub fn size(&self) -> u128 {
        let number = |address: IpAddr| match address {
            IpAddr::V4(address) => u128::from(address.to_bits()),
            IpAddr::V6(address) => address.to_bits(),
        };
        (number(self.last) - number(self.first)).saturating_add(1)
    }
}
