//! Names a set of nodes in a few words.

use foldhash::HashSet;
use indexmap::IndexMap;

use crate::value::Text;

/// A brief description names nodes until it is this long.
const WIDTH: usize = 50;

/// All nodes, sorted.
pub struct Fleet(Vec<Text>);

impl Fleet {
    pub fn new(names: Vec<Text>) -> Fleet {
        Fleet(names)
    }

    /// Such as `212 nodes: ctl*, cmp*`. A pattern matches no node outside `nodes`. With `all`, none is left unnamed.
    pub fn describe(&self, nodes: &[Text], all: bool) -> String {
        match nodes {
            [only] => return only.to_string(),
            _ if nodes.len() == self.0.len() => return format!("all {} nodes", nodes.len()),
            _ => {}
        }
        let members: HashSet<&Text> = nodes.iter().collect();
        let width = if all { usize::MAX } else { WIDTH };
        let words = |(parts, left): (Vec<String>, usize)| {
            parts.join(", ") + &if left > 0 { format!(" and {left} more") } else { String::new() }
        };
        let (parts, left) = self.cover(members.clone(), width);
        if left > self.0.len() - nodes.len() {
            let others = self.0.iter().filter(|name| !members.contains(name)).collect();
            return format!("{} nodes: all but {}", nodes.len(), words(self.cover(others, width)));
        }
        format!("{} nodes: {}", nodes.len(), words((parts, left)))
    }

    /// The patterns and names that cover most of `members`, and how many they leave.
    fn cover(&self, members: HashSet<&Text>, width: usize) -> (Vec<String>, usize) {
        // For each start and end that names share, the members that have it; none if an outsider has it too.
        let mut patterns: IndexMap<(&str, &str), Option<Vec<&Text>>> = IndexMap::new();
        for name in &self.0 {
            let role = &name[..name.find(|c: char| c.is_ascii_digit() || c == '.').unwrap_or(name.len())];
            let domain = name.find('.').map_or("", |dot| &name[dot..]);
            for pattern in [(role, ""), ("", domain), (role, domain)] {
                let matched = patterns.entry(pattern).or_insert(Some(Vec::new()));
                match matched {
                    Some(list) if members.contains(name) => list.extend((list.last() != Some(&name)).then_some(name)),
                    _ => *matched = None,
                }
            }
        }
        let mut patterns: Vec<_> =
            patterns.into_iter().filter_map(|(pattern, matched)| Some((pattern, matched?))).collect();
        let (mut parts, mut left) = (Vec::new(), members.clone());
        let mut length = 0;
        patterns.retain(|(_, matched)| matched.len() > 1);
        while length < width {
            let gain = |matched: &[&Text]| matched.iter().filter(|name| left.contains(*name)).count();
            let best = (0..patterns.len()).rev().max_by_key(|&index| gain(&patterns[index].1));
            let Some(best) = best.filter(|&best| gain(&patterns[best].1) > 1) else { break };
            let ((start, end), matched) = patterns.remove(best);
            // `ctl*` also matches `ctlx01`, whose own role is another.
            if self.0.iter().all(|name| !(name.starts_with(start) && name.ends_with(end)) || members.contains(name)) {
                parts.push(format!("{start}*{end}"));
                length += start.len() + end.len() + "*, ".len();
                matched.iter().for_each(|name| _ = left.remove(name));
            }
        }
        for name in &self.0 {
            if length < width && left.remove(name) {
                parts.push(name.to_string());
                length += name.len() + ", ".len();
            }
        }
        (parts, left.len())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn patterns_match_no_outsider() {
        let names = |text: &str| text.split(' ').map(Text::from).collect::<Vec<Text>>();
        let fleet = Fleet::new(names("cmp1.a cmp1.b cmp2.a ctl1.a ctl1.b ctl2.a ctlx1.c"));
        assert_eq!(fleet.describe(&names("cmp1.a cmp1.b cmp2.a"), false), "3 nodes: cmp*");
        assert_eq!(fleet.describe(&names("cmp1.b ctl1.b"), false), "2 nodes: *.b");
        assert_eq!(fleet.describe(&names("ctl1.a ctl1.b ctl2.a"), false), "3 nodes: ctl*.a, ctl1.b");
    }
}
