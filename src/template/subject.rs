//! A node as its templates see it.

use crate::model::Node;
use crate::record;
use crate::value::{Map, Value};

#[derive(Debug, Clone, Default)]
pub struct Subject {
    pub name: String,
    pub pillar: Value,
    pub grains: Value,
    pub environment: String,
}

impl Subject {
    /// The pillar is what reclass hands to Salt. The grain `id` is the node's name unless `grains` has one.
    pub fn of(node: &Node, mut grains: Value) -> Subject {
        let lineage = &node.lineage;
        let about = record! {
            "nodename" => &node.name,
            "applications" => Value::list(&lineage.applications),
            "classes" => Value::list(&lineage.classes),
            "environment" => &lineage.environment,
        };
        let mut pillar = node.parameters.as_map().cloned().unwrap_or_else(Map::default);
        pillar.insert("__reclass__".into(), about);
        if let Some(grains) = grains.as_map_mut() {
            grains.entry("id".into()).or_insert_with(|| (&node.name).into());
        }
        Subject {
            name: node.name.to_string(),
            pillar: pillar.into(),
            grains,
            environment: lineage.environment.to_string(),
        }
    }
}
