//! The conditions of `ui.wait`.

use seamwire::Json;
use seamwire::session::Fault;
use seamwire_protocols::drive::{Condition, State};
use seamwire_protocols::ldp::LocatorUnresolved;
use serde_json::Value;

use super::patience::absence;
use super::within;
use crate::engine::observe::{Cut, quoted};
use crate::engine::{Outcome, invalid};

/// `None` if the condition holds, or else what is seen in its place.
pub(super) fn unmet(condition: &Condition, cut: &Cut) -> Outcome<Option<String>> {
    let tree = &cut.tree;
    Ok(match condition {
        Condition::Widget { target, states, name, value } => match tree.resolve(target) {
            Err(fault) => Some(absence(fault)?).filter(|_| states[..] != [State::Hidden]),
            Ok(at) => {
                let (node, actual) = (&tree[at], tree.states(at));
                let lacking = states.iter().filter(|state| !actual.contains(state));
                let mut faults: Vec<_> =
                    lacking.map(|state| format!("is not {state:?}").to_lowercase()).collect();
                faults.extend(
                    name.iter()
                        .filter(|name| **name != node.name)
                        .map(|name| format!("is not named {}", quoted(name))),
                );
                // The value that was asked for is not repeated: it may be a guess at a password.
                faults.extend(
                    (value.is_some() && *value != node.value)
                        .then(|| "has another value".to_owned()),
                );
                (!faults.is_empty()).then(|| format!("{} {}", tree.line(at), faults.join(" and ")))
            }
        },
        Condition::Count { target, is } => {
            let found = tree.select(target).or_else(|fault| absence(fault).map(|_| Vec::new()))?;
            let first = found.first().map(|&at| format!("; the first is {}", tree.line(at)));
            (found.len() != *is as usize).then(|| {
                format!("the matches number {}, not {is}{}", found.len(), first.unwrap_or_default())
            })
        }
        Condition::Export { name, at, equals } => unequal(cut, name, at, equals)?,
        Condition::Idle if !cut.is_quiescent => Some("the app is still animating".to_owned()),
        Condition::Idle => {
            (cut.pending_jobs > 0).then(|| format!("the pending jobs number {}", cut.pending_jobs))
        }
    })
}

fn unequal(cut: &Cut, name: &str, pointer: &str, wanted: &Json) -> Outcome<Option<String>> {
    if !pointer.is_empty() && !pointer.starts_with('/') {
        return Err(invalid("`at`: a JSON Pointer starts with `/`"));
    }
    let export = cut.exports.iter().find(|export| export.name == name).ok_or_else(|| {
        let known: Vec<_> = cut.exports.iter().map(|export| export.name).collect();
        Fault::of(
            LocatorUnresolved,
            format!("there is no export `{name:.128}` among [{:.400}]", known.join(", ")),
        )
    })?;
    within(export.json.len(), export.max_bytes as usize, "it has", "bytes", "max_bytes")?;
    let [whole, wanted] = [&*export.json, wanted.as_str()]
        .map(|json| serde_json::from_str::<Value>(json).unwrap_or_default());
    Ok(match whole.pointer(pointer) {
        Some(part) if is_same(part, &wanted) => None,
        Some(part) => Some(format!("`{name}{pointer:.128}` is {:.400}", part.to_string())),
        None => {
            Some(format!("`{name}` has nothing at `{pointer:.128}`: it is {:.400}", export.json))
        }
    })
}

/// Like `==`, except that `1` is `1.0`.
fn is_same(one: &Value, other: &Value) -> bool {
    match (one, other) {
        (Value::Number(one), Value::Number(other)) if one.is_f64() || other.is_f64() => {
            one.as_f64() == other.as_f64()
        }
        (Value::Array(one), Value::Array(other)) => {
            one.len() == other.len()
                && one.iter().zip(other).all(|(one, other)| is_same(one, other))
        }
        (Value::Object(one), Value::Object(other)) => {
            one.len() == other.len()
                && one
                    .iter()
                    .all(|(key, one)| other.get(key).is_some_and(|other| is_same(one, other)))
        }
        _ => one == other,
    }
}
