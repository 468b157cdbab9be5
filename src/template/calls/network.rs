//! Salt's `network` calls, answered from the grains so that the mine can answer them too.

use super::Call;
use super::data::grains;
use crate::template::filters::data::at_path;
use crate::template::filters::network::{expect_network, is_of_kind};
use crate::template::frame::Frame;
use crate::template::python::{Args, Dict, List, Result, Value, fault, items_of, text_of};
use std::collections::BTreeSet;
use std::net::IpAddr;

pub const CALLS: &[(&str, Call)] = &[
    ("network.ip_addrs", |frame, args| addresses(frame, args, IpAddr::is_ipv4)),
    ("network.ipaddrs", |frame, args| addresses(frame, args, IpAddr::is_ipv4)),
    ("network.ip_addrs6", |frame, args| addresses(frame, args, IpAddr::is_ipv6)),
    ("network.interface_ip", |frame, args| {
        let addresses = interface_grain(frame, "ip4_interfaces", args)?;
        Ok(items_of(&addresses)?.into_iter().next().unwrap_or_else(|| "".into()))
    }),
    ("network.hw_addr", |frame, args| interface_grain(frame, "hwaddr_interfaces", args)),
    ("network.get_hostname", |frame, _| Ok(grain(frame, "nodename"))),
    ("network.get_fqdn", |frame, _| Ok(grain(frame, "fqdn"))),
    ("network.ip_in_subnet", |_, args| {
        let [address, network] = args.bind(["ip_addr", "cidr"])?;
        Ok(expect_network(network.text()?)?.contains(&expect_network(address.text()?)?.addr()).into())
    }),
    ("network.in_subnet", |frame, args| {
        let network = expect_network(args.bind(["cidr"])?[0].text()?)?;
        Ok(interfaces(frame)?
            .iter()
            .flat_map(|(_, addresses)| addresses)
            .any(|address| network.contains(address))
            .into())
    }),
    ("network.calc_net", |_, args| {
        let [address, mask] = args.bind(["ip_addr", "netmask"])?;
        let written = mask.given()?.map_or(address.text()?.to_owned(), |mask| format!("{}/{mask}", address.or("")));
        Ok(expect_network(&written)?.trunc().to_string().into())
    }),
    ("network.convert_cidr", |_, args| {
        let network = expect_network(args.bind(["cidr"])?[0].text()?)?;
        let parts =
            [("network", network.network()), ("netmask", network.netmask()), ("broadcast", network.broadcast())];
        Dict::from_pairs(parts.map(|(name, address)| (name, address.to_string())))
    }),
];

fn grain(frame: &Frame, name: &str) -> Value {
    at_path(grains(frame), name, ":").unwrap_or_default()
}

fn interface_grain(frame: &Frame, name: &str, args: Args) -> Result<Value> {
    let [interface] = args.bind(["iface"])?;
    Dict::expect(&grain(frame, name))?
        .get(interface.value()?)
        .ok_or_else(|| fault(format!("there is no interface `{}`", interface.or(""))))
}

pub fn interfaces(frame: &Frame) -> Result<Vec<(String, Vec<IpAddr>)>> {
    let parsed = |(name, addresses): (Value, Value)| {
        Ok((
            text_of(&name)?.to_owned(),
            items_of(&addresses)?.iter().filter_map(|address| address.as_str()?.parse().ok()).collect(),
        ))
    };
    Dict::of(&grain(frame, "ip_interfaces")).map(Dict::pairs).unwrap_or_default().into_iter().map(parsed).collect()
}

fn addresses(frame: &Frame, args: Args, is_wanted: fn(&IpAddr) -> bool) -> Result<Value> {
    let [interface, with_loopback, network, kind] = args.bind(["interface", "include_loopback", "cidr", "type"])?;
    let (interface, network) = (interface.optional_text()?, network.optional_text()?.map(expect_network).transpose()?);
    let mut found = BTreeSet::new();
    for (name, addresses) in interfaces(frame)? {
        for address in addresses.into_iter().filter(is_wanted) {
            let is_chosen = interface.is_none_or(|wanted| wanted.split(',').any(|wanted| wanted.trim() == name))
                && (!address.is_loopback() || interface == Some("lo") || with_loopback.flag(false)?)
                && network.is_none_or(|network| network.contains(&address))
                && kind.optional_text()?.map_or(Ok(true), |kind| is_of_kind(address, kind))?;
            found.extend(is_chosen.then_some(address));
        }
    }
    List::from_items(found.iter().map(IpAddr::to_string))
}
