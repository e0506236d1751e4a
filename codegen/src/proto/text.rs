//! Lines, blocks and comments.

use seamwire_schema::model::Decl;

#[derive(Default)]
pub(super) struct Text {
    out: String,
    depth: usize,
}

impl Text {
    pub(super) fn line(&mut self, line: impl AsRef<str>) {
        self.out += format!("{}{}", "  ".repeat(self.depth), line.as_ref()).trim_end();
        self.out.push('\n');
    }

    /// One blank line, unless a block starts here.
    pub(super) fn gap(&mut self) {
        if !self.out.ends_with("\n\n") && !self.out.ends_with("{\n") {
            self.out.push('\n');
        }
    }

    pub(super) fn open(&mut self, head: impl AsRef<str>) {
        self.line(format!("{} {{", head.as_ref()));
        self.depth += 1;
    }

    pub(super) fn close(&mut self) {
        self.depth -= 1;
        self.out.truncate(self.out.trim_end().len());
        if self.out.ends_with('{') {
            self.out += "}\n";
        } else {
            self.out.push('\n');
            self.line("}");
        }
    }

    pub(super) fn comment(&mut self, text: &str) {
        text.lines()
            .for_each(|line| self.line(format!("// {}", line.replace(char::is_control, " "))));
    }

    /// A comment at the end of the last line.
    pub(super) fn remark(&mut self, text: &str) {
        self.out.pop();
        self.out += &format!(" // {}\n", text.replace(char::is_control, " "));
    }

    pub(super) fn docs(&mut self, decl: &Decl) {
        self.comment(&crate::docs::block(&decl.docs));
        decl.deprecated.iter().for_each(|advice| self.comment(&format!("Deprecated: {advice}")));
    }

    pub(super) fn finish(self) -> String {
        self.out
    }
}
