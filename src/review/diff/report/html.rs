//! A report as one page: a row for each change, and a column for each set of nodes with the same changes.

use std::collections::BTreeMap;

use indexmap::IndexMap;
use serde_json::json;

use super::Report;
use super::layout::{Line, Mark, Row, Section};
use crate::value::Text;

impl Report {
    pub fn html(&self) -> String {
        let causes = self.rows();
        let mut rows_of_node: BTreeMap<&Text, Vec<usize>> = BTreeMap::new();
        for (number, row) in causes.iter().flat_map(|(_, rows)| rows).enumerate() {
            row.nodes.iter().for_each(|node| rows_of_node.entry(node).or_default().push(number));
        }
        let mut columns: IndexMap<Vec<usize>, Vec<Text>> = IndexMap::new();
        rows_of_node.into_iter().for_each(|(node, rows)| columns.entry(rows).or_default().push(node.clone()));

        let row = |row: &Row<'_>| {
            let cells: Vec<bool> = columns.values().map(|nodes| row.nodes.binary_search(&nodes[0]).is_ok()).collect();
            json!({ "lines": lines(&self.row_lines(row, 0, true)), "cells": cells })
        };
        let section = |section: Section| json!({ "title": section.title, "lines": lines(&section.lines) });
        let page = json!({
            "summary": self.summary(),
            "title": self.title,
            "sections": self.node_sections(true).into_iter().chain(self.notes()).map(section).collect::<Vec<_>>(),
            "columns": columns.values().map(|nodes| json!({ "label": self.fleet.describe(nodes, false), "nodes": nodes.join(" ") })).collect::<Vec<_>>(),
            "causes": causes.iter().map(|(title, rows)| json!({ "title": title, "rows": rows.iter().map(row).collect::<Vec<_>>() })).collect::<Vec<_>>(),
        });
        let context = tera::Context::from_serialize(&page).expect("the page is a map");
        tera::Tera::one_off(include_str!("page.html"), &context, true).expect("the page's template is valid")
    }
}

fn lines(lines: &[Line]) -> serde_json::Value {
    let class = |mark: Mark| match mark {
        Mark::Added => "added",
        Mark::Removed | Mark::Error => "removed",
        Mark::Changed => "changed",
        Mark::Nodes | Mark::Plain => "plain",
    };
    lines.iter().map(|line| json!({ "class": class(line.mark), "text": line.text })).collect()
}
