//! Functions that public formulas bring as Python of their own.

use super::Call;
use super::network::interfaces;
use super::pure::split_path;
use crate::template::filters::network::{address_after, expect_network, number_of, size};
use crate::template::frame::Frame;
use crate::template::python::{Args, Dict, List, Result, Value, allow_items, fault, items_of, message_of, text_of};
use crate::template::{PythonRegex, RegexFlags};
use indexmap::{IndexMap, IndexSet};
use ipnet::IpNet;

pub const CALLS: &[(&str, Call)] = &[
    ("linux_hosts.fqdn_sort_filter", shortest_names_first),
    ("linux_netlink.ls", matching_interfaces),
    ("rsyslog_util.syslog_file_match", log_file_patterns),
    ("netutils.parse_ip_ranges", |_, args| {
        let [ranges, needed] = args.bind(["ranges", "needed"])?;
        let addresses = address_ranges(ranges.text()?).map_err(fault)?;
        match needed.int()? {
            needed if needed > addresses.len() as i64 => {
                Err(fault(format!("the ranges hold {} addresses, and {needed} are needed", addresses.len())))
            }
            _ => List::from_items(addresses),
        }
    }),
    ("netutils.parse_network_ranges", |_, args| {
        let [ranges, _] = args.bind(["ranges", "iterate"])?;
        List::from_items(network_ranges(ranges.text()?).map_err(fault)?)
    }),
];

/// Every address of ranges such as `10.0.0.1-10.0.0.9,10.0.1.1-10.0.1.9`.
pub fn address_ranges(ranges: &str) -> std::result::Result<Vec<String>, String> {
    expand(ranges, |first, last| (first.addr(), last.addr(), 1, 0)).map_err(message_of)
}

/// The first host of each network in ranges such as `10.0.0.0/24-10.0.9.0/24`.
pub fn network_ranges(ranges: &str) -> std::result::Result<Vec<String>, String> {
    expand(ranges, |first, last| (first.network(), last.network(), size(first), 1)).map_err(message_of)
}

/// Names of equal length keep their order. The original leaves that to chance.
fn shortest_names_first(_: &Frame, args: Args) -> Result<Value> {
    let [names] = args.bind(["iterable"])?;
    let Some(given) = names.passed().filter(|names| !names.is_none() && !names.is_undefined()) else {
        return Ok(names.or(()));
    };
    let mut names =
        items_of(given)?.iter().map(|name| text_of(name).map(str::to_owned)).collect::<Result<IndexSet<_>>>()?;
    names.sort_by_cached_key(|name| name.chars().count());
    List::from_items(names)
}

fn matching_interfaces(frame: &Frame, args: Args) -> Result<Value> {
    let pattern = PythonRegex::new(args.bind(["regex"])?[0].text()?, RegexFlags::default()).map_err(fault)?;
    let mut names = Vec::new();
    for (name, _) in interfaces(frame)? {
        if name != "lo" && pattern.match_start(&name).map_err(fault)?.is_some() {
            names.push(name);
        }
    }
    List::from_items(names)
}

/// For each folder, a pattern that matches the enabled log files in it.
fn log_file_patterns(_: &Frame, args: Args) -> Result<Value> {
    let files = Dict::expect(args.bind(["output"])?[0].value()?)?.field("file").unwrap_or_else(Dict::empty);
    let mut folders = IndexMap::<String, Vec<String>>::new();
    for (path, settings) in Dict::expect(&files)?.pairs() {
        let settings = Dict::expect(&settings)?;
        let is_set = |name| settings.field(name).is_some_and(|value| value.is_true());
        if is_set("enabled") && !is_set("skip_log_collector") {
            let (folder, name) = split_path(text_of(&path)?);
            folders.entry(folder.into()).or_default().push(name.replace('.', r"\."));
        }
    }
    Dict::from_pairs(folders.into_iter().map(|(folder, names)| (folder, names.join("|"))))
}

/// The first and the last address to count through, the stride, and what to add to each.
type Walk = (std::net::IpAddr, std::net::IpAddr, u128, u128);

/// The addresses of ranges written `FIRST-LAST,FIRST-LAST`.
fn expand(ranges: &str, walk: fn(IpNet, IpNet) -> Walk) -> Result<Vec<String>> {
    let mut addresses = Vec::new();
    for range in ranges.split(',') {
        let malformed = || fault(format!("`{range}` is not a rising range such as 10.0.0.1-10.0.0.9"));
        let (first, last) = range.split_once('-').ok_or_else(malformed)?;
        let (first, last, stride, offset) = walk(expect_network(first.trim())?, expect_network(last.trim())?);
        let steps = number_of(last).checked_sub(number_of(first)).ok_or_else(malformed)? / stride;
        allow_items(addresses.len().saturating_add(usize::try_from(steps).unwrap_or(usize::MAX)))?;
        addresses.extend(
            (0..=steps)
                .filter_map(|step| address_after(first, step * stride + offset))
                .map(|address| address.to_string()),
        );
    }
    Ok(addresses)
}
