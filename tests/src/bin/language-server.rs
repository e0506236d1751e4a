//! Serves `lsp.seam` on stdio. It flags one word, and asks its client which.

use std::collections::HashMap;
use std::sync::Mutex;

use seamwire::jsonrpc::{Call, Server};
use seamwire::{Answer, SchemaError, StartError};
use seamwire_tests::lsp::*;

#[derive(Default)]
struct Words(Mutex<HashMap<String, String>>);

impl LspHandler for Words {
    async fn initialize(&self, _: Call, _: Initialize) -> Answer<InitializeResult> {
        Ok(InitializeResult {
            capabilities: Capabilities { sync: SyncKind::Full, hover: HoverProvider::Flag(true) },
        })
    }

    async fn initialized(&self, _: Call, _: InitializedNotification) {}

    async fn did_open(&self, call: Call, DidOpenNotification { document }: DidOpenNotification) {
        let items = vec![Wanted { section: Some("words.banned".to_owned()) }];
        let settings =
            call.peer().request(ConfigurationRequest, ConfigurationParams { items }).await;
        let banned = settings.map(|mut settings| settings.pop().flatten());
        let flag = |(line, text): (u32, &str)| {
            let (column, message) = match &banned {
                Ok(word) => (text.find(word.as_ref()?)?, "banned".to_owned()),
                Err(error) => (0, error.to_string()),
            };
            let start = Position { line, character: column as u32 };
            let range = Range { end: start.clone(), start };
            Some(Diagnostic {
                range,
                severity: Some(Severity::Warning),
                code: Some(Code::Number(7)),
                message,
            })
        };
        let diagnostics = (0..).zip(document.text.lines()).filter_map(flag).collect();
        self.0.lock().unwrap().insert(document.uri.clone(), document.text);
        call.peer()
            .notify(&PublishDiagnosticsNotification { uri: document.uri, diagnostics })
            .unwrap();
    }

    async fn hover(
        &self,
        _: Call,
        Spot { document, position }: Spot,
    ) -> Answer<Option<Hover>, HoverError> {
        let texts = self.0.lock().unwrap();
        let text = texts
            .get(&document.uri)
            .ok_or_else(|| RequestFailed.with_detail::<HoverError>("it is not open"))?;
        let line = text.lines().nth(position.line as usize);
        Ok(line.map(|line| {
            Hover::new(Contents::Markup(Markup::Markdown { value: format!("`{line}`") }))
        }))
    }

    async fn shutdown(&self, _: Call) -> Answer {
        Ok(())
    }

    async fn exit(&self, call: Call, _: ExitNotification) {
        call.peer().close();
    }
}

fn main() -> Result<(), StartError> {
    Server::new(LspService::new(Words::default())).run_on_stdio(&[])
}
