//! The exchanges of `wire messages`.

use std::collections::{BTreeMap, BTreeSet};

use super::Decl;

/// An exchange on `wire messages`.
#[derive(Debug)]
#[non_exhaustive]
pub struct Conversation {
    /// Named after the variant of the client's union that opens it.
    pub decl: Decl,
    /// What the server may send back.
    pub replies: Flow,
    /// The same as a state machine, which starts at the first.
    pub stages: Vec<Stage>,
}

/// A point that a [`Conversation`] can come to.
#[derive(Debug)]
#[non_exhaustive]
pub struct Stage {
    /// The fewest replies that lead here.
    pub way: Vec<String>,
    /// Each reply that may come next, and the stage that it leads to.
    pub next: Vec<(String, usize)>,
    /// The server may stop here.
    pub may_end: bool,
}

impl Conversation {
    /// Each reply once, in the order that they can first come.
    pub fn reply_names(&self) -> Vec<&str> {
        let (all, mut seen) = (self.stages.iter().flat_map(|stage| &stage.next), BTreeSet::new());
        all.map(|(name, _)| name.as_str()).filter(|name| seen.insert(*name)).collect()
    }

    /// Whether there is always exactly one reply.
    pub fn has_one_reply(&self) -> bool {
        self.stages.first().is_some_and(|first| {
            !first.may_end
                && first.next.iter().all(|&(_, stage)| self.stages[stage].next.is_empty())
        })
    }
}

/// The replies of a [`Conversation`], in the order allowed.
#[derive(Debug)]
pub enum Flow {
    /// The variant of the server's union that has this name.
    Message(String),
    /// `a then b`
    Sequence(Vec<Flow>),
    /// `a | b`
    Choice(Vec<Flow>),
    /// `a*`
    Repeat(Box<Flow>),
}

impl Flow {
    /// The messages along its longest way, with what repeats taken once.
    pub fn longest_way(&self) -> Vec<&str> {
        match self {
            Self::Message(name) => vec![name],
            Self::Sequence(steps) => steps.iter().flat_map(Self::longest_way).collect(),
            Self::Choice(choices) => {
                choices.iter().rev().map(Self::longest_way).max_by_key(Vec::len).unwrap_or_default()
            }
            Self::Repeat(step) => step.longest_way(),
        }
    }

    /// The flow as a schema writes it. `name` writes each message.
    pub fn spell(&self, name: &dyn Fn(&str) -> String) -> String {
        let part = |flow: &Self| match (self, flow) {
            (_, Self::Message(_)) | (Self::Choice(_), _) | (Self::Sequence(_), Self::Repeat(_)) => {
                flow.spell(name)
            }
            _ => format!("({})", flow.spell(name)),
        };
        match self {
            Self::Message(message) => name(message),
            Self::Sequence(steps) => steps.iter().map(part).collect::<Vec<_>>().join(" then "),
            Self::Choice(choices) => choices.iter().map(part).collect::<Vec<_>>().join(" | "),
            Self::Repeat(flow) => format!("{}*", part(flow)),
        }
    }
}

/// The mentions of messages in a flow, and which can follow which. This is Glushkov's construction.
#[derive(Default)]
struct Mentions<'a> {
    names: Vec<&'a str>,
    followers: Vec<BTreeSet<usize>>,
}

/// The mentions that a part of a flow can start and end with.
#[derive(Default)]
struct Ends {
    first: BTreeSet<usize>,
    last: BTreeSet<usize>,
    may_be_empty: bool,
}

impl<'a> Mentions<'a> {
    fn add(&mut self, flow: &'a Flow) -> Ends {
        let mut all = Ends::default();
        match flow {
            Flow::Message(name) => {
                (all.first, all.last) = ([self.names.len()].into(), [self.names.len()].into());
                self.names.push(name);
                self.followers.push(BTreeSet::new());
            }
            Flow::Choice(choices) => {
                for choice in choices.iter().map(|choice| self.add(choice)) {
                    all.first.extend(choice.first);
                    all.last.extend(choice.last);
                    all.may_be_empty |= choice.may_be_empty;
                }
            }
            Flow::Sequence(steps) => {
                all.may_be_empty = true;
                for step in steps {
                    let step = self.add(step);
                    self.link(&all.last, &step.first);
                    all.first.extend(step.first.iter().filter(|_| all.may_be_empty));
                    all.last.retain(|_| step.may_be_empty);
                    all.last.extend(step.last);
                    all.may_be_empty &= step.may_be_empty;
                }
            }
            Flow::Repeat(step) => {
                all = Ends { may_be_empty: true, ..self.add(step) };
                self.link(&all.last, &all.first);
            }
        }
        all
    }

    fn link(&mut self, from: &BTreeSet<usize>, to: &BTreeSet<usize>) {
        from.iter().for_each(|&mention| self.followers[mention].extend(to));
    }
}

impl Flow {
    fn mentions(&self) -> usize {
        match self {
            Self::Message(_) => 1,
            Self::Sequence(parts) | Self::Choice(parts) => parts.iter().map(Self::mentions).sum(),
            Self::Repeat(part) => part.mentions(),
        }
    }

    /// `None` if it has more than `most` mentions of messages, or needs more than that many stages.
    pub(crate) fn stages(&self, most: usize) -> Option<Vec<Stage>> {
        if self.mentions() > most {
            return None;
        }
        let mut mentions = Mentions::default();
        let whole = mentions.add(self);
        // A stage is known by the mentions that may come next, and by whether it may end.
        let mut known = vec![(whole.first, whole.may_be_empty)];
        let mut stages =
            vec![Stage { way: Vec::new(), next: Vec::new(), may_end: whole.may_be_empty }];
        let mut at = 0;
        while at < stages.len() {
            let mut by_name = BTreeMap::<&str, Vec<usize>>::new();
            known[at].0.iter().for_each(|&mention| {
                by_name.entry(mentions.names[mention]).or_default().push(mention)
            });
            let mut replies: Vec<_> = by_name.into_iter().collect();
            replies.sort_by_key(|(_, same)| same[0]);
            for (name, same) in replies {
                let followers = same.iter().flat_map(|&mention| &mentions.followers[mention]);
                let key = (
                    followers.copied().collect(),
                    same.iter().any(|mention| whole.last.contains(mention)),
                );
                let target = known.iter().position(|each| *each == key).unwrap_or_else(|| {
                    let way = [&stages[at].way[..], &[name.to_owned()]].concat();
                    stages.push(Stage { way, next: Vec::new(), may_end: key.1 });
                    known.push(key);
                    known.len() - 1
                });
                stages[at].next.push((name.to_owned(), target));
            }
            if stages.len() > most {
                return None;
            }
            at += 1;
        }
        Some(stages)
    }
}

#[cfg(test)]
mod tests {
    use super::Flow;

    fn random_flow(random: &mut fastrand::Rng, depth: u32) -> Flow {
        let parts = |random: &mut fastrand::Rng| {
            (0..random.usize(2..4)).map(|_| random_flow(random, depth - 1)).collect()
        };
        match if depth == 0 { 0 } else { random.u8(0..4) } {
            0 => Flow::Message(random.char('a'..='c').to_string()),
            1 => Flow::Sequence(parts(random)),
            2 => Flow::Choice(parts(random)),
            _ => Flow::Repeat(Box::new(random_flow(random, depth - 1))),
        }
    }

    #[test]
    fn the_stages_allow_what_a_regular_expression_of_the_flow_does() {
        let mut random = fastrand::Rng::with_seed(5);
        for _ in 0..300 {
            let flow = random_flow(&mut random, 3);
            let pattern = flow.spell(&str::to_owned).replace(" then ", "").replace(' ', "");
            let (oracle, stages) = (
                regex_lite::Regex::new(&format!("^(?:{pattern})$")).unwrap(),
                flow.stages(4096).unwrap(),
            );
            for _ in 0..60 {
                let replies: String =
                    (0..random.usize(0..6)).map(|_| random.char('a'..='c')).collect();
                let step = |at: usize, reply: char| {
                    Some(stages[at].next.iter().find(|(name, _)| name.starts_with(reply))?.1)
                };
                let is_allowed =
                    replies.chars().try_fold(0, step).is_some_and(|at| stages[at].may_end);
                assert_eq!(is_allowed, oracle.is_match(&replies), "{pattern} on {replies}");
            }
        }
    }
}
