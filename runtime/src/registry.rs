//! What a protocol declares, as static data.

/// Everything that one protocol declares. Generated code has it as `REGISTRY`.
#[derive(Debug)]
pub struct Registry(pub(crate) Contents);

/// What generated code fills a [`Registry`] with.
#[doc(hidden)]
#[derive(Debug)]
#[allow(missing_docs)]
pub struct Contents {
    pub name: &'static str,
    pub version: &'static str,
    pub wire: &'static str,
    pub options: &'static [(&'static str, &'static str)],
    pub contract_digest: &'static str,
    pub schema_digest: &'static str,
    pub source: &'static str,
    /// What `rpc.discover` answers, if the protocol has that.
    pub openrpc: &'static str,
    /// The wire's built-ins, or the protocol that this one extends.
    pub below: Option<&'static Registry>,
    pub built_in: bool,
    pub additions: Additions,
    /// Those that a service handles come first, in the order that it numbers them.
    pub entries: &'static [Entry],
}

/// What a protocol adds to the built-ins with `extend`, by names on the wire.
#[doc(hidden)]
#[derive(Debug)]
#[allow(missing_docs)]
pub struct Additions {
    pub any: bool,
    pub stamp: &'static [&'static str],
    pub receipt: &'static [&'static str],
    pub status: &'static [&'static str],
    /// The built-in methods that its own service answers. It numbers them after its entries.
    pub taken_over: &'static [&'static str],
}

#[allow(missing_docs)]
impl Additions {
    pub const NONE: Self =
        Self { any: false, stamp: &[], receipt: &[], status: &[], taken_over: &[] };
}

impl Registry {
    #[doc(hidden)]
    pub const fn new(contents: Contents) -> Self {
        Self(contents)
    }

    /// The protocol's name.
    pub fn name(&self) -> &'static str {
        self.0.name
    }

    /// Its version, such as `2`.
    pub fn version(&self) -> &'static str {
        self.0.version
    }

    /// `session`, `jsonrpc` or `messages`.
    pub fn wire(&self) -> &'static str {
        self.0.wire
    }

    /// Covers every shape, bound, default, grant and error.
    pub fn contract_digest(&self) -> &'static str {
        self.0.contract_digest
    }

    /// Covers the base protocol's name, its version and the names of its methods.
    pub fn schema_digest(&self) -> &'static str {
        self.0.schema_digest
    }

    /// Its own declarations, then those of what it is built on. A limit that it replaces comes once.
    pub fn entries(&self) -> impl Iterator<Item = &'static Entry> + '_ {
        let all = move || self.layers().flat_map(|layer| layer.0.entries);
        let in_force = move |limit: &Entry| {
            all()
                .find(|first| first.kind == Kind::Limit && first.name == limit.name)
                .is_some_and(|first| std::ptr::eq(first, limit))
        };
        all().filter(move |entry| entry.kind != Kind::Limit || in_force(entry))
    }

    /// The declaration of this kind and wire name.
    pub fn find(&self, kind: Kind, name: &str) -> Option<&'static Entry> {
        self.entries().find(|entry| entry.kind == kind && entry.name == name)
    }

    pub(crate) fn layers(&self) -> impl Iterator<Item = &Self> + Clone {
        std::iter::successors(Some(self), |layer| layer.0.below)
    }

    /// The protocol at the bottom, whose version is the one on the wire.
    pub(crate) fn base(&self) -> &Self {
        self.layers().filter(|layer| !layer.0.built_in).last().unwrap_or(self)
    }

    pub(crate) fn option(&self, name: &str) -> Option<&'static str> {
        self.0.options.iter().find(|(option, _)| *option == name).map(|(_, value)| *value)
    }
}

/// What an [`Entry`] declares.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum Kind {
    Method,
    Operation,
    ClientNotification,
    ServerNotification,
    ServerMethod,
    Event,
    Export,
    Conversation,
    Grant,
    Error,
    Limit,
}

impl Kind {
    /// The keyword that declares it.
    pub fn keyword(self) -> &'static str {
        match self {
            Self::Method | Self::ServerMethod => "method",
            Self::Operation => "operation",
            Self::ClientNotification | Self::ServerNotification => "notification",
            Self::Event => "event",
            Self::Export => "export",
            Self::Conversation => "conversation",
            Self::Grant => "grant",
            Self::Error => "error",
            Self::Limit => "limit",
        }
    }
}

/// One declaration in a [`Registry`].
#[derive(Debug)]
#[non_exhaustive]
pub struct Entry {
    /// What it declares.
    pub kind: Kind,
    /// Its name on the wire.
    pub name: &'static str,
    /// Its documentation, in Markdown.
    pub docs: &'static str,
    /// The grants that it requires.
    pub grants: &'static [&'static str],
    /// The errors that it throws.
    pub errors: &'static [&'static str],
    /// The value of a limit, or the code of an error that has one.
    pub number: Option<i64>,
    pub(crate) concurrent: bool,
    pub(crate) reported: bool,
}

#[doc(hidden)]
impl Entry {
    pub const fn new(kind: Kind, name: &'static str, docs: &'static str) -> Self {
        Self {
            kind,
            name,
            docs,
            grants: &[],
            errors: &[],
            number: None,
            concurrent: false,
            reported: false,
        }
    }

    pub const fn requires(self, grants: &'static [&'static str]) -> Self {
        Self { grants, ..self }
    }

    pub const fn throws(self, errors: &'static [&'static str]) -> Self {
        Self { errors, ..self }
    }

    pub const fn number(self, number: i64) -> Self {
        Self { number: Some(number), ..self }
    }

    pub const fn concurrent(self) -> Self {
        Self { concurrent: true, ..self }
    }

    pub const fn reported(self) -> Self {
        Self { reported: true, ..self }
    }
}
