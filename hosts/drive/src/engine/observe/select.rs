//! Finding widgets. An LDP locator is one kind of selector.

use seamwire::session::Fault;
use seamwire_protocols::drive::Selector;
use seamwire_protocols::ldp::{Candidate, Exact, Locator, LocatorAmbiguous, LocatorUnresolved};

use super::Tree;
use super::describe::shown;
use crate::engine::{Limits, Outcome, invalid};
use crate::host::{Node, Point};

/// As many as `locator.ambiguous` carries.
const CANDIDATES: usize = 10;

pub(in crate::engine) fn selector(locator: Locator, limits: &Limits) -> Outcome<Selector> {
    let chain = || std::iter::successors(Some(&locator), |locator| locator.within.as_deref());
    let most = limits.locator_depth;
    if chain().count() - 1 > most {
        return Err(invalid(format!("`within` may nest {most} deep")));
    }
    let mut windows = chain().filter_map(|each| each.coords.and(each.window.as_deref()));
    if windows.any(|window| !matches!(window.as_str(), "" | "primary")) {
        return Err(invalid("the `window` of `coords` must be `primary`"));
    }
    Ok(convert(locator))
}

fn convert(locator: Locator) -> Selector {
    let Locator { testid, role, name, key, text, kind, coords, within, window: _ } = locator;
    let within = within.map(|within| Box::new(convert(*within)));
    Selector { testid, role, name, key, text, kind, coords, within, ..Selector::default() }
}

pub(super) fn fits(selector: &Selector, node: &Node) -> bool {
    let is = |wanted: &Option<Exact>, text: &str| wanted.as_deref().is_none_or(|each| each == text);
    // Nothing has the empty test ID or key: it stands for none.
    let has = |wanted: &Option<Exact>, text: &str| {
        wanted.is_none() || (!text.is_empty() && is(wanted, text))
    };
    has(&selector.testid, &node.test_id)
        && has(&selector.key, &node.key)
        && is(&selector.role, &node.role)
        && is(&selector.name, &node.name)
        && is(&selector.text, &node.name)
        && is(&selector.kind, &node.kind)
        && selector.contains.as_deref().is_none_or(|part| node.name.contains(part))
        && selector.value.as_deref().is_none_or(|value| node.value.as_ref() == Some(value))
        && selector.facet_id.is_none_or(|id| id == node.id)
}

impl Tree {
    /// Every match. It fails if `within` has not exactly one.
    pub(in crate::engine) fn select(&self, selector: &Selector) -> Outcome<Vec<usize>> {
        let scope = match &selector.within {
            Some(within) => self.resolve(within).map(|at| at + 1..self.subtree(at).end)?,
            None => self.all(),
        };
        let hit = selector.coords.map(|[x, y]| self.widget_at(Point { x, y }));
        let matches =
            scope.filter(|&at| hit.is_none_or(|hit| hit == Some(at)) && fits(selector, &self[at]));
        Ok(match selector.nth {
            Some(nth) => matches.skip(nth as usize).take(1).collect(),
            None => matches.collect(),
        })
    }

    /// The one match.
    pub(in crate::engine) fn resolve(&self, selector: &Selector) -> Outcome<usize> {
        match &self.select(selector)?[..] {
            [only] => Ok(*only),
            [] => Err(Fault::of(LocatorUnresolved, self.explain_absence(selector))),
            several => {
                let candidates = several.iter().take(CANDIDATES).map(|&at| self.candidate(at));
                let (candidates, truncated) = (candidates.collect(), several.len() > CANDIDATES);
                let detail = format!(
                    "{} widgets match {}; search within another, or pick one, as in {}",
                    several.len(),
                    shown(selector),
                    self.describe(several[1])
                );
                Err(Fault::of(LocatorAmbiguous { candidates, truncated }, detail))
            }
        }
    }

    fn candidate(&self, at: usize) -> Candidate {
        let node = self.wire_node(at);
        Candidate {
            path: node.path,
            testid: node.testid,
            role: node.role,
            name: node.name,
            kind: node.kind,
        }
    }
}
