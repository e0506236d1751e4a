//! The kinds of tokens and of nodes in the concrete tree.

macro_rules! kinds {
    ($($kind:ident)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub(super) enum Kind { $($kind),* }

        const ALL: &[Kind] = &[$(Kind::$kind),*];
    };
}

kinds! {
    Space Comment Doc Stray
    Word Number Text
    OpenBrace CloseBrace OpenParen CloseParen OpenBracket CloseBracket OpenAngle CloseAngle
    Comma Colon Semicolon Equals Question At Arrow Ellipsis Pipe Star Plus
    End

    File Import Declaration Clause List Field Spread Rule Variant Type Attribute Value Entry Flow
    Skipped
}

pub(super) const PUNCTUATION: &[(&str, Kind)] = &[
    ("->", Kind::Arrow),
    ("...", Kind::Ellipsis),
    ("{", Kind::OpenBrace),
    ("}", Kind::CloseBrace),
    ("(", Kind::OpenParen),
    (")", Kind::CloseParen),
    ("[", Kind::OpenBracket),
    ("]", Kind::CloseBracket),
    ("<", Kind::OpenAngle),
    (">", Kind::CloseAngle),
    (",", Kind::Comma),
    (":", Kind::Colon),
    (";", Kind::Semicolon),
    ("=", Kind::Equals),
    ("?", Kind::Question),
    ("@", Kind::At),
    ("|", Kind::Pipe),
    ("*", Kind::Star),
    ("+", Kind::Plus),
];

impl Kind {
    /// Whether the grammar looks past it. The lexer has already reported a stray.
    pub(super) fn is_trivia(self) -> bool {
        matches!(self, Self::Space | Self::Comment | Self::Doc | Self::Stray)
    }

    pub(super) fn opens(self) -> bool {
        matches!(self, Self::OpenBrace | Self::OpenParen | Self::OpenBracket)
    }

    pub(super) fn closes(self) -> bool {
        matches!(self, Self::CloseBrace | Self::CloseParen | Self::CloseBracket)
    }

    pub(super) fn symbol(self) -> &'static str {
        PUNCTUATION.iter().find(|(_, kind)| *kind == self).map_or("", |(symbol, _)| symbol)
    }
}

impl From<Kind> for rowan::SyntaxKind {
    fn from(kind: Kind) -> Self {
        Self(kind as u16)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Seam {}

impl rowan::Language for Seam {
    type Kind = Kind;

    fn kind_from_raw(raw: rowan::SyntaxKind) -> Kind {
        ALL[usize::from(raw.0)]
    }

    fn kind_to_raw(kind: Kind) -> rowan::SyntaxKind {
        kind.into()
    }
}
