//! The one style. It changes white space and trailing commas, and of the old layout keeps only blank lines.

mod printer;

use rowan::NodeOrToken;

use self::printer::Piece;
use super::kind::{Kind, Seam};

type Node = rowan::SyntaxNode<Seam>;
type Token = rowan::SyntaxToken<Seam>;

/// The tree must have no errors.
pub(super) fn format(root: &Node) -> String {
    let mut formatter = Formatter::default();
    formatter.file(root);
    printer::print(&formatter.pieces)
}

#[derive(Default)]
struct Formatter {
    pieces: Vec<Piece>,
    /// White space and comments that stand before the next token.
    trivia: Vec<Token>,
    /// The last token, unless what parts it from the next has been decided.
    previous: Option<Token>,
    /// Groups start at their first token, so that the comments above it do not break them.
    unopened: usize,
    /// The next token starts a declaration or a later item of a list, so a blank line may come before it.
    starts_item: bool,
    /// The next token is indented once more, if it starts a line.
    hangs: bool,
}

fn first_word(node: &Node) -> String {
    let mut tokens = node.children_with_tokens().filter_map(NodeOrToken::into_token);
    tokens
        .find(|token| !token.kind().is_trivia())
        .map(|token| token.text().to_owned())
        .unwrap_or_default()
}

/// Whether a list is an attribute's, with no brackets and no comments inside.
fn holds_plain_arguments(list: &Node) -> bool {
    let is_plain = |kind| !matches!(kind, Kind::List | Kind::Comment | Kind::Doc);
    list.parent().is_some_and(|parent| parent.kind() == Kind::Attribute)
        && list.descendants_with_tokens().skip(1).all(|child| is_plain(child.kind()))
}

impl Formatter {
    fn file(&mut self, root: &Node) {
        for child in root.children_with_tokens() {
            self.starts_item = true;
            match child {
                NodeOrToken::Token(token) => self.trivia.push(token),
                NodeOrToken::Node(node) => {
                    self.part(Piece::Newline);
                    self.declaration(&node);
                }
            }
        }
        self.starts_item = true;
        self.comments();
    }

    fn declaration(&mut self, node: &Node) {
        self.unopened += 1;
        let mut is_past_signature = false;
        for child in node.children_with_tokens() {
            match child {
                NodeOrToken::Token(token) => self.own_token(token),
                NodeOrToken::Node(node) => {
                    let is_in_signature = matches!(&*first_word(&node), "->" | "yields" | "from");
                    if node.kind() == Kind::Clause && !is_in_signature && !is_past_signature {
                        self.pieces.push(Piece::Indent);
                        is_past_signature = true;
                    }
                    if is_past_signature {
                        self.part(Piece::Break { spaced: true });
                    }
                    self.node(&node);
                }
            }
        }
        self.pieces.extend(is_past_signature.then_some(Piece::Dedent));
        self.pieces.extend([Piece::TrailingBlank, Piece::EndGroup]);
    }

    /// The only braces and comma of a declaration's own are those of a `protocol` block.
    fn own_token(&mut self, token: Token) {
        match token.kind() {
            Kind::OpenBrace => {
                self.token(token);
                self.pieces.push(Piece::Indent);
                self.part(Piece::Newline);
            }
            Kind::Comma => {}
            Kind::CloseBrace => self.close(token, Piece::Newline),
            _ => self.token(token),
        }
    }

    fn node(&mut self, node: &Node) {
        if node.kind() == Kind::List {
            return if holds_plain_arguments(node) {
                self.flat_list(node)
            } else {
                self.list(node)
            };
        }
        if node.kind() == Kind::Attribute && self.previous.is_some() {
            self.hang();
        }
        for child in node.children_with_tokens() {
            match child {
                NodeOrToken::Node(node) => self.node(&node),
                NodeOrToken::Token(token) if token.kind() == Kind::Comma => {
                    self.pieces.push(Piece::Text(",".to_owned()));
                    self.hang();
                }
                NodeOrToken::Token(token)
                    if node.kind() == Kind::Flow && matches!(token.text(), "|" | "then") =>
                {
                    self.hang();
                    self.token(token);
                }
                NodeOrToken::Token(token) => self.token(token),
            }
        }
    }

    fn hang(&mut self) {
        self.pieces.push(Piece::Indent);
        self.part(Piece::Fill);
        self.hangs = true;
    }

    /// It never breaks, so a long line breaks before its attribute.
    fn flat_list(&mut self, node: &Node) {
        let mut left = node.children().count();
        for child in node.children_with_tokens() {
            match child {
                NodeOrToken::Node(node) => {
                    left -= 1;
                    self.node(&node);
                }
                NodeOrToken::Token(token) if token.kind() == Kind::Comma && left == 0 => {}
                NodeOrToken::Token(token) => self.token(token),
            }
        }
    }

    fn list(&mut self, node: &Node) {
        let significant = |child: &NodeOrToken<Node, Token>| !child.kind().is_trivia();
        let mut left = node.children_with_tokens().filter(significant).count();
        let (is_empty, mut spaced, mut is_open) = (left == 2, false, false);
        for child in node.children_with_tokens() {
            left -= usize::from(significant(&child));
            match child {
                NodeOrToken::Node(node) => self.node(&node),
                NodeOrToken::Token(token) if token.kind().is_trivia() => self.trivia.push(token),
                NodeOrToken::Token(token) if !is_open => {
                    (spaced, is_open) = (token.kind() == Kind::OpenBrace && !is_empty, true);
                    self.token(token);
                    self.pieces.extend([Piece::Group, Piece::Indent]);
                    self.part(Piece::Break { spaced });
                }
                NodeOrToken::Token(token) if left == 0 => {
                    self.pieces.extend((!is_empty).then_some(Piece::TrailingComma));
                    self.close(token, Piece::Break { spaced });
                    self.pieces.push(Piece::EndGroup);
                }
                NodeOrToken::Token(token) if token.kind() == Kind::Comma && left == 1 => {}
                NodeOrToken::Token(token) if token.kind() == Kind::Comma => {
                    self.pieces.push(Piece::Text(",".to_owned()));
                    self.part(Piece::Break { spaced: true });
                    self.starts_item = true;
                }
                NodeOrToken::Token(token) => self.token(token),
            }
        }
    }

    fn close(&mut self, bracket: Token, before: Piece) {
        self.comments();
        self.pieces.push(Piece::Dedent);
        self.part(before);
        self.token(bracket);
    }

    /// Parts the next token from the last with `piece`.
    fn part(&mut self, piece: Piece) {
        self.pieces.push(piece);
        self.previous = None;
    }

    fn token(&mut self, token: Token) {
        if token.kind().is_trivia() {
            return self.trivia.push(token);
        }
        self.comments();
        if self.previous.as_ref().is_some_and(|previous| is_spaced(previous, &token)) {
            self.pieces.push(Piece::Space);
        }
        self.pieces.extend((0..std::mem::take(&mut self.unopened)).map(|_| Piece::Group));
        self.pieces.push(Piece::Text(token.text().to_owned()));
        self.pieces.extend(std::mem::take(&mut self.hangs).then_some(Piece::Dedent));
        self.previous = Some(token);
    }

    fn comments(&mut self) {
        let (mut may_blank, mut newlines) = (std::mem::take(&mut self.starts_item), 0);
        let mut is_first = true;
        for token in std::mem::take(&mut self.trivia) {
            if token.kind() == Kind::Space {
                // A comma may have stood between two runs of space, and then they make no blank line.
                newlines = newlines.max(token.text().matches('\n').count());
                continue;
            }
            let text = token.text().trim_end().to_owned();
            let follows_text =
                is_first && self.pieces.iter().rev().any(|piece| matches!(piece, Piece::Text(_)));
            if newlines == 0 && follows_text && token.kind() == Kind::Comment {
                self.pieces.extend([Piece::Remark(text), Piece::Newline]);
            } else {
                let before = if newlines > 1 && may_blank { Piece::Blank } else { Piece::Newline };
                self.pieces.extend([before, Piece::Text(text), Piece::Newline]);
                // Documentation stays on top of what it describes.
                may_blank &= token.kind() != Kind::Doc;
            }
            (newlines, is_first) = (0, false);
        }
        self.pieces.extend((newlines > 1 && may_blank).then_some(Piece::Blank));
    }
}

fn is_spaced(previous: &Token, next: &Token) -> bool {
    match (previous.kind(), next.kind()) {
        (Kind::At | Kind::Ellipsis | Kind::OpenParen | Kind::OpenBracket, _) => false,
        (_, Kind::Colon | Kind::Semicolon | Kind::Question | Kind::Star | Kind::OpenAngle) => false,
        (_, Kind::CloseParen | Kind::CloseBracket | Kind::Comma) => false,
        (Kind::Word, Kind::OpenParen) => {
            let owner = next.parent_ancestors().find(|node| node.kind() != Kind::List);
            let stands_apart =
                owner.as_ref().is_some_and(|node| matches!(node.kind(), Kind::Rule | Kind::Flow));
            stands_apart || owner != previous.parent()
        }
        _ => true,
    }
}
