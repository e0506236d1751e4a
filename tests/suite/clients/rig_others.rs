//! The servers of `rig_next.seam`, `rig_rpc.seam` and `rig_talk.seam`.

pub(super) mod next {
    use seamwire::{Answer, Call, Hub, Server};
    use seamwire_tests::rig_next::*;

    struct Next(Hub);

    pub(in crate::clients) fn server() -> Server {
        let hub = Hub::new();
        Server::new(RigNextService::new(Next(hub.clone()))).hub(&hub)
    }

    impl RigNextHandler for Next {
        async fn rig_report(&self, _: Call) -> Answer<RigReportResult> {
            let growing = Growing::Later { text: "new".to_owned() };
            Ok(RigReportResult { level: Level::Fatal, growing, more: vec!["more".to_owned()] })
        }

        async fn rig_name_level(&self, _: Call, params: RigNameLevelParams) -> Answer<String> {
            Ok(params.level.to_string())
        }

        async fn rig_tick(&self, _: Call, params: RigTickParams) -> Answer {
            self.0.publish(&RigRangEvent)?;
            Ok(self
                .0
                .publish(&RigTickedEvent { n: params.times.into(), more: "more".to_owned() })?)
        }
    }
}

pub(super) mod rpc {
    use seamwire::Answer;
    use seamwire::jsonrpc::{Call, CallError, Server, Service};
    use seamwire_tests::rig_rpc::*;
    use tokio::sync::Notify;

    struct Rpc(Notify);

    pub(in crate::clients) fn server() -> Server<impl Service> {
        Server::new(RigRpcService::new(Rpc(Notify::new())))
    }

    fn then_deltas(call: &Call, bases: &'static [u64]) {
        call.after_reply(move |peer| {
            for &base in bases {
                peer.send(&DeltaEvent { base, revision: base + 1, add: 10 }).unwrap();
            }
        });
    }

    impl RigRpcHandler for Rpc {
        async fn text(&self, _: Call, params: TextParams) -> Answer<String> {
            Ok(crate::clients::rig::text(params.chars))
        }

        async fn refuse(&self, _: Call) -> Answer<(), RefuseError> {
            Err(Refused { why: "because".to_owned() }.into())
        }

        async fn hang(&self, _: Call) -> Answer {
            self.0.notify_one();
            std::future::pending().await
        }

        async fn vanish(&self, call: Call) -> Answer {
            self.0.notified().await;
            call.after_reply(|peer| peer.close());
            Ok(())
        }

        async fn ask_back(
            &self,
            call: Call,
            AskBackParams { question }: AskBackParams,
        ) -> Answer<String> {
            Ok(match call.peer().request(AskRequest, AskParams { question }).await {
                Ok(answer) => answer,
                Err(CallError::Thrown { error: AskError::Refused(Refused { why }), .. }) => {
                    format!("refused {why}")
                }
                Err(CallError::Failed(error)) => format!("error {}", error.code),
                Err(other) => other.to_string(),
            })
        }

        async fn poke(&self, call: Call, params: PokeNotification) {
            call.peer().notify(&PokedNotification { n: params.n }).unwrap();
        }

        async fn subscribe(&self, call: Call) -> Answer<Snapshot> {
            then_deltas(&call, &[0, 0, 2, 3]);
            Ok(Snapshot { revision: 0, total: 0 })
        }

        async fn snapshot(&self, call: Call) -> Answer<Snapshot> {
            then_deltas(&call, &[4]);
            Ok(Snapshot { revision: 4, total: 40 })
        }
    }
}

pub(super) mod talk {
    use std::io;

    use seamwire::messages::{Done, Peer, Server, Service};
    use seamwire_tests::rig_talk::*;

    use crate::clients::rig::{difference, random};

    struct Talk;

    pub(in crate::clients) fn server() -> Server<impl Service> {
        Server::new(RigTalkService::new(Talk))
    }

    impl RigTalkHandler for Talk {
        async fn count(&self, _: Peer, to: u32, mut reply: CountResponder) -> io::Result<Done> {
            for number in 1..=to {
                reply.line(number.to_string()).await?;
            }
            reply.done().await
        }

        async fn random(&self, _: Peer, seed: u32, reply: RandomResponder) -> io::Result<Done> {
            reply.value(random(seed)).await
        }

        async fn compare(
            &self,
            _: Peer,
            seed: u32,
            value: Everything,
            reply: CompareResponder,
        ) -> io::Result<Done> {
            match difference(seed, &value) {
                Some(line) => reply.line(line).await,
                None => reply.done().await,
            }
        }
    }
}
