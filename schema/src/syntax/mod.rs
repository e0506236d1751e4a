//! From text to trees.
//!
//! One pass builds two trees. The concrete one holds every byte, comments and mistakes included, for
//! tools that rewrite source. The abstract one holds what the checker needs. After a mistake the
//! parser picks up at the next list item or declaration.

pub(crate) mod ast;
mod declarations;
mod format;
mod kind;
mod lexer;
mod members;
mod parser;
mod terms;

use rowan::{GreenNode, NodeOrToken};

use self::kind::{Kind, Seam};
pub(crate) use self::lexer::is_invisible;
use crate::diagnostic::Report;
use crate::source::FileId;

pub(crate) struct Parsed {
    pub(crate) file: ast::File,
    tree: GreenNode,
}

pub(crate) fn parse(file: FileId, text: &str, report: &mut Report) -> Parsed {
    let tokens = lexer::lex(file, text, report);
    let (file, tree) = parser::Parser::new(file, text, tokens, report).run();
    Parsed { file, tree }
}

impl Parsed {
    /// The source in the one style. It must have parsed with no error.
    pub(crate) fn formatted(&self) -> String {
        format::format(&rowan::SyntaxNode::new_root(self.tree.clone()))
    }

    /// The source as a server hands it out: no imports, and no comments but documentation.
    pub(crate) fn public_text(&self) -> String {
        let root = rowan::SyntaxNode::<Seam>::new_root(self.tree.clone());
        let mut text = String::new();
        for declaration in root.children().filter(|node| node.kind() != Kind::Import) {
            let start = text.len();
            for token in declaration.descendants_with_tokens().filter_map(NodeOrToken::into_token) {
                match token.kind() {
                    Kind::Comment => {}
                    Kind::Space if text.len() == start => {}
                    _ => text.extend(token.text().chars().filter(|&c| c != '\r')),
                }
            }
            text.push_str("\n\n");
        }
        text
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_tree_holds_every_byte_even_of_damaged_source() {
        let original: Vec<char> = include_str!("../../hyprune.seam").chars().collect();
        let debris: Vec<char> = "{}()[]<>,:?@\"/\\“é\r\n -.;|*=_0a".chars().collect();
        let mut random = fastrand::Rng::with_seed(1);
        for round in 0..200 {
            let mut chars = original.clone();
            for _ in 0..round {
                let at = random.usize(..chars.len());
                chars[at] = debris[random.usize(..debris.len())];
            }
            let text: String = chars.into_iter().collect();
            let parsed = parse(FileId(0), &text, &mut Report::default());
            assert_eq!(parsed.tree.to_string(), text, "round {round}");
        }
    }
}
