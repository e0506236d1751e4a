//! The cases of the JSON-RPC and messages wires.

use std::io::{self, ErrorKind};

use seamwire::jsonrpc::revisions::{self, Delta, Diff, Received, Replica};
use seamwire::jsonrpc::{self, CallError, TypedClient};
use seamwire::messages;
use seamwire_protocols::waos;
use seamwire_tests::rig_rpc::*;
use seamwire_tests::rig_talk::{CompareReply, CountReply, RandomReply, RigTalkClient};
use seamwire_tests::{calc, narrow};

use super::Driver;

fn failure<T: std::fmt::Debug, E: std::error::Error>(outcome: Result<T, CallError<E>>) -> String {
    match outcome.unwrap_err() {
        CallError::Thrown { error, .. } => format!("thrown {error}"),
        CallError::Failed(error) => format!("failed {}", error.code),
        CallError::InvalidParams(_) => "invalid".to_owned(),
        CallError::NotSent(_) => "not_sent".to_owned(),
        CallError::OutcomeUnknown(_) => "unknown".to_owned(),
        other => other.to_string(),
    }
}

#[derive(Clone, PartialEq)]
struct Total(u32);

impl Diff for Total {
    type Changes = u32;

    fn changes_since(&self, earlier: &Self) -> u32 {
        self.0 - earlier.0
    }

    fn apply(&mut self, add: u32) {
        self.0 += add;
    }
}

impl Driver<'_> {
    async fn rpc<C: TypedClient>(&self) -> C {
        jsonrpc::connect(self.socket).await.unwrap()
    }

    pub(super) async fn rpc_calls(&self) {
        let rig: RigRpcClient = self.rpc().await;
        self.print(rig.text(TextParams { chars: 1_000_000 }).await.unwrap().len());
        let refused = rig.refuse().await;
        if let Err(CallError::Thrown { error: RefuseError::Refused(fields), .. }) = &refused {
            let why = fields.why.clone();
            self.print(format!("{} {why}", failure(refused)));
        }
        self.print(failure(rig.text(TextParams { chars: 4_000_001 }).await));
        let mut events = rig.connection().events();
        rig.poke(PokeNotification { n: 5 }).await.unwrap();
        self.print(
            events.next().await.unwrap().notification::<PokedNotification>().unwrap().unwrap().n,
        );
    }

    pub(super) async fn rpc_byte_by_byte(&self) {
        self.print(self.rpc::<RigRpcClient>().await.text(TextParams { chars: 8 }).await.unwrap());
    }

    pub(super) async fn rpc_asked_back(&self) {
        let rig: RigRpcClient = self.rpc().await;
        let ask_back =
            |question: &str| rig.ask_back(AskBackParams { question: question.to_owned() });
        self.print(ask_back("who").await.unwrap());
        rig.connection().answer(AskRequest, async |AskParams { question }| match &*question {
            "no" => Err(Refused { why: "never".to_owned() }.into()),
            _ => Ok(question + "?"),
        });
        self.print(ask_back("who").await.unwrap());
        self.print(ask_back("no").await.unwrap());
    }

    pub(super) async fn rpc_replica(&self) {
        let rig: RigRpcClient = self.rpc().await;
        let held =
            |Snapshot { revision, total }| revisions::Snapshot { revision, state: Total(total) };
        let mut events = rig.connection().events();
        let mut replica = Replica::new(held(rig.subscribe().await.unwrap()));
        for count in 1..=5 {
            let DeltaEvent { base, revision, add } =
                events.next().await.unwrap().event().unwrap().unwrap();
            self.print(match replica.receive(Delta { base, revision, changes: add }) {
                Received::Applied => "applied",
                Received::Ignored => "ignored",
                Received::Gap => "gap",
            });
            if count == 4 {
                replica.resynchronise(held(rig.snapshot().await.unwrap()));
            }
        }
        self.print(format!("{} {}", replica.snapshot().revision, replica.snapshot().state.0));
    }

    pub(super) async fn rpc_dead_reader(&self) {
        let rig: RigRpcClient = self.rpc().await;
        let (hung, _) = tokio::join!(biased; rig.hang(), rig.vanish());
        self.print(failure(hung));
        self.print(failure(rig.text(TextParams { chars: 1 }).await));
    }

    pub(super) async fn rpc_lines(&self) {
        let calc: calc::CalcClient = self.rpc().await;
        self.print(
            calc.subtract(calc::SubtractParams { minuend: 5, subtrahend: 3 }).await.unwrap(),
        );
        self.print(failure(calc.set(calc::SetParams { to: 1 }).await));
        tokio::try_join!(biased; calc.wait(), calc.open()).unwrap();
        self.print("passed");
    }

    pub(super) async fn rpc_profile(&self) {
        let asking = |grant: &str| narrow::GreetParams { grants: vec![grant.to_owned()] };
        let client: narrow::NarrowClient = self.rpc().await;
        let mut events = client.connection().events();
        client.greet(asking("look")).await.unwrap();
        client.watch().await.unwrap();
        self.print(
            events.next().await.unwrap().event::<narrow::TickEvent>().unwrap().unwrap().count,
        );
        self.print(failure(self.rpc::<narrow::NarrowClient>().await.greet(asking("other")).await));
    }

    async fn talk(&self) -> io::Result<RigTalkClient> {
        messages::connect(self.socket).await.map(RigTalkClient::from)
    }

    async fn count_to_three(&self) -> io::Result<()> {
        let mut replies = self.talk().await?.count(3).await?;
        while let Some(reply) = replies.next().await? {
            self.print(if let CountReply::Line(line) = &reply { line } else { "done" });
        }
        Ok(())
    }

    pub(super) async fn talk_conversation(&self) {
        self.count_to_three().await.unwrap();
    }

    pub(super) async fn talk_random_values(&self) {
        let mut same = 0;
        for seed in 0..100 {
            let RandomReply::Value(value) = self.talk().await.unwrap().random(seed).await.unwrap();
            match self.talk().await.unwrap().compare(seed, value).await.unwrap() {
                CompareReply::Line(difference) => self.print(difference),
                CompareReply::Done => same += 1,
            }
        }
        self.print(same);
    }

    pub(super) async fn talk_other_number(&self) {
        let error = self.count_to_three().await.unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Unsupported);
        self.print(format!(
            "mismatch {}",
            ["7", "258"].iter().all(|number| error.to_string().contains(number))
        ));
    }

    pub(super) async fn talk_out_of_order(&self) {
        assert_eq!(self.count_to_three().await.unwrap_err().kind(), ErrorKind::InvalidData);
        self.print("broken");
    }

    pub(super) async fn waos_frames(&self) {
        let all = serde_json::from_slice(&std::fs::read(self.socket).unwrap()).unwrap();
        let to = crate::protocols::echo_vectors::<waos::ToWaOS>(&all, "to_waos").await;
        self.print(to + crate::protocols::echo_vectors::<waos::FromWaOS>(&all, "from_waos").await);
        let input = serde_json::json!({ "Input": { "id": "a.b", "window": 300, "input": { "Tap": { "x": 0.1, "y": -1 } } } });
        let body =
            postcard::to_stdvec(&serde_json::from_value::<waos::ToWaOS>(input).unwrap()).unwrap();
        let frame = (body.len() as u32).to_le_bytes().into_iter().chain(body);
        self.print(frame.map(|byte| format!("{byte:02x}")).collect::<String>());
    }
}
