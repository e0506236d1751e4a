//! A counter that local tools can read, change and watch.
//!
//! `COUNTER_CONTROL=unix:/private/dir/c.sock:read,write counter`

use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use counter::*;
use seamwire::export::Value;
use seamwire::{Answer, Call, Hub, Operation, Server};

seamwire::include_protocol!("counter");

const LIMIT: u64 = 1_000_000;

struct Counter {
    value: Mutex<u64>,
    exported: Value<u64>,
    hub: Hub,
}

impl Counter {
    fn add<E: From<CounterOverflow>>(&self, by: u32) -> Answer<u64, E> {
        // Held to the end, so that clients see the changes in the order that they were made.
        let mut value = self.value.lock().unwrap_or_else(PoisonError::into_inner);
        if *value + u64::from(by) > LIMIT {
            return Err(CounterOverflow { limit: LIMIT }.into());
        }
        *value += u64::from(by);
        self.exported.set(&value)?;
        self.hub.publish(&CounterChangedEvent { value: *value })?;
        Ok(*value)
    }
}

impl CounterHandler for Counter {
    async fn counter_add(
        &self,
        _: Call,
        params: CounterAddParams,
    ) -> Answer<CounterAddResult, CounterAddError> {
        Ok(CounterAddResult { value: self.add(params.by)? })
    }

    async fn counter_climb(
        &self,
        operation: Operation,
        params: CounterClimbParams,
    ) -> Answer<CounterClimbResult, CounterClimbError> {
        let mut value = 0;
        for _ in 0..params.steps {
            let step = Duration::from_millis(params.step_ms.into());
            operation.unless_cancelled(tokio::time::sleep(step)).await?;
            value = operation.commit(|| self.add(1))??;
        }
        Ok(CounterClimbResult { value })
    }
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let hub = Hub::new();
    let exported = hub.export(exports::COUNTER_VALUE)?;
    exported.set(&0)?;
    let counter = Counter { value: Mutex::new(0), exported, hub: hub.clone() };
    Ok(Server::new(CounterService::new(counter)).hub(&hub).run_from_env()?)
}
