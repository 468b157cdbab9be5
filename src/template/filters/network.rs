//! Salt's filters for addresses and networks.

use super::Filter;
use crate::template::python::{
    Arg, Args, Dict, List, Result, Value, allow_items, as_text, fault, is_list_or_tuple, items_of, none, text_of,
};
use ipnet::IpNet;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

pub const FILTERS: &[(&str, Filter)] = &[
    ("is_ip", |value, args| is_address(value, args, None)),
    ("is_ipv4", |value, args| is_address(value, args, Some(4))),
    ("is_ipv6", |value, args| is_address(value, args, Some(6))),
    ("ipaddr", |value, args| each_address(value, &args.bind(["options"])?[0], None, spelled)),
    ("ipv4", |value, args| each_address(value, &args.bind(["options"])?[0], Some(4), spelled)),
    ("ipv6", |value, args| each_address(value, &args.bind(["options"])?[0], Some(6), spelled)),
    ("ip_host", |value, args| each_network(value, args, |address| Ok(address.network.to_string().into()))),
    ("network_size", |value, args| each_network(value, args, |address| Ok(size(address.network).into()))),
    ("network_hosts", |value, args| each_network(value, args, hosts)),
    ("network_address", network_address),
    ("filter_by_networks", filter_by_networks),
    ("ipwrap", |value, _| {
        if is_list_or_tuple(value) {
            List::from_items(items_of(value)?.iter().map(bracketed))
        } else {
            Ok(bracketed(value))
        }
    }),
];

/// An address, with the prefix that was written after it or else the longest.
#[derive(Clone, Copy)]
struct Address {
    network: IpNet,
    has_prefix: bool,
}

/// Reads `10.0.0.1`, `10.0.0.1/24` or `10.0.0.1/255.255.255.0`.
fn parse_network(text: &str) -> Option<IpNet> {
    let Some((address, prefix)) = text.split_once('/') else { return text.parse::<IpAddr>().ok().map(IpNet::from) };
    let length = prefix.parse().ok().or_else(|| ipnet::ip_mask_to_prefix(prefix.parse().ok()?).ok())?;
    IpNet::new(address.parse().ok()?, length).ok()
}

pub fn expect_network(text: &str) -> Result<IpNet> {
    parse_network(text).ok_or_else(|| fault(format!("`{text}` is not an address or network")))
}

fn admitted(value: &Value, options: &Arg, version: Option<i64>) -> Result<Option<Address>> {
    let parsed =
        as_text(value).and_then(|text| Some(Address { network: parse_network(text)?, has_prefix: text.contains('/') }));
    let Some(address) =
        parsed.filter(|address| version.is_none_or(|version| (version == 4) == address.network.addr().is_ipv4()))
    else {
        return Ok(None);
    };
    for option in options.text_or("")?.split(',').map(str::trim).filter(|option| !option.is_empty()) {
        if !is_of_kind(address.network.addr(), option)? {
            return Ok(None);
        }
    }
    Ok(Some(address))
}

pub fn is_of_kind(address: IpAddr, kind: &str) -> Result<bool> {
    const PRIVATE: &str = "0.0.0.0/8 10.0.0.0/8 127.0.0.0/8 169.254.0.0/16 172.16.0.0/12 192.0.0.0/24 192.0.2.0/24 192.168.0.0/16 \
        198.18.0.0/15 198.51.100.0/24 203.0.113.0/24 240.0.0.0/4 ::/127 ::ffff:0:0/96 100::/64 2001::/23 2001:db8::/32 fc00::/7 fe80::/10";
    let within = |networks: &str| {
        networks.split_whitespace().filter_map(parse_network).any(|network| network.contains(&address))
    };
    Ok(match kind {
        "global" | "public" => !within(PRIVATE),
        "private" => within(PRIVATE),
        "link-local" | "linklocal" | "link_local" | "ll" => within("169.254.0.0/16 fe80::/10"),
        "site-local" | "site_local" | "sl" => within("fec0::/10"),
        "loopback" | "lo" => address.is_loopback(),
        "multicast" => address.is_multicast(),
        "unspecified" => address.is_unspecified(),
        other => return Err(fault(format!("the option `{other}` is not supported"))),
    })
}

fn is_address(value: &Value, args: Args, version: Option<i64>) -> Result<Value> {
    Ok(admitted(value, &args.bind(["options"])?[0], version)?.is_some().into())
}

/// `show` of one address or None, or a list of `show` for those in a list that are addresses.
fn each_address(
    value: &Value,
    options: &Arg,
    version: Option<i64>,
    show: fn(Address) -> Result<Value>,
) -> Result<Value> {
    if !is_list_or_tuple(value) {
        return admitted(value, options, version)?.map_or(Ok(none()), show);
    }
    let found = items_of(value)?.iter().map(|item| admitted(item, options, version)).collect::<Result<Vec<_>>>()?;
    let (first, second): (Vec<_>, Vec<_>) =
        found.into_iter().flatten().partition(|address| address.network.addr().is_ipv4());
    List::from_items(first.into_iter().chain(second).map(show).collect::<Result<Vec<_>>>()?)
}

fn each_network(value: &Value, args: Args, show: fn(Address) -> Result<Value>) -> Result<Value> {
    let [options, version] = args.bind(["options", "version"])?;
    let shown = each_address(value, &options, version.optional_int()?, show)?;
    Ok(if shown.len() == Some(0) { none() } else { shown })
}

fn spelled(address: Address) -> Result<Value> {
    Ok(if address.has_prefix { address.network.to_string() } else { address.network.addr().to_string() }.into())
}

pub fn size(network: IpNet) -> u128 {
    1_u128.checked_shl((network.max_prefix_len() - network.prefix_len()).into()).unwrap_or(u128::MAX)
}

pub fn number_of(address: IpAddr) -> u128 {
    match address {
        IpAddr::V4(address) => u32::from(address).into(),
        IpAddr::V6(address) => address.into(),
    }
}

/// The address `steps` after `start`, unless that is past the last one.
pub fn address_after(start: IpAddr, steps: u128) -> Option<IpAddr> {
    let number = number_of(start).checked_add(steps)?;
    Some(if start.is_ipv4() {
        Ipv4Addr::from(u32::try_from(number).ok()?).into()
    } else {
        Ipv6Addr::from(number).into()
    })
}

fn hosts(address: Address) -> Result<Value> {
    allow_items(usize::try_from(size(address.network)).unwrap_or(usize::MAX))?;
    // Python leaves out the subnet-router address of an IPv6 network.
    let skipped = usize::from(address.network.addr().is_ipv6() && size(address.network) > 2);
    List::from_items(address.network.hosts().skip(skipped).map(|host| host.to_string()))
}

/// kmodel's own: the address at an index of a network, such as a cluster's DNS address.
fn network_address(value: &Value, args: Args) -> Result<Value> {
    let (network, index) = (expect_network(text_of(value)?)?, args.bind(["index"])?[0].int()?);
    let steps = if index < 0 { size(network).checked_sub(index.unsigned_abs().into()) } else { Some(index as u128) };
    let address =
        steps.and_then(|steps| address_after(network.network(), steps)).filter(|address| network.contains(address));
    address
        .map(|address| address.to_string().into())
        .ok_or_else(|| fault(format!("{network} has no address number {index}")))
}

fn filter_by_networks(value: &Value, args: Args) -> Result<Value> {
    let [networks] = args.bind(["networks"])?;
    let Some(networks) = networks.given()? else { return Ok(value.clone()) };
    let networks =
        items_of(networks)?.iter().map(|network| expect_network(text_of(network)?)).collect::<Result<Vec<_>>>()?;
    let inside = |addresses: &Value| {
        let mut kept = Vec::new();
        for item in items_of(addresses)? {
            let address = expect_network(text_of(&item)?)?.addr();
            kept.extend(networks.iter().filter(|network| network.contains(&address)).map(|_| item.clone()));
        }
        List::from_items(kept)
    };
    match Dict::of(value) {
        Some(dict) => Dict::from_pairs(
            dict.pairs()
                .into_iter()
                .map(|(name, addresses)| Ok((name, inside(&addresses)?)))
                .collect::<Result<Vec<_>>>()?,
        ),
        None => inside(value),
    }
}

fn bracketed(value: &Value) -> Value {
    let address = as_text(value).and_then(|text| text.parse::<Ipv6Addr>().ok());
    address.map_or_else(|| value.clone(), |address| format!("[{address}]").into())
}
