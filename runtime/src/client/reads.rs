//! Reading exports.

use super::{CallError, Connection};
use crate::export::{Collection, Derived, Export, Value, Versioned};
use crate::session::{
    Address, DerivedReadError, Reading, SessionClient, StoreRead, StoreReadError,
};
use crate::{Invalid, Json};

fn by_name(name: &str) -> StoreRead {
    StoreRead { name: Some(name.to_owned()), ..StoreRead::default() }
}

fn other_kind<E>() -> CallError<E> {
    CallError::InvalidReply(Invalid::new("the export is of another kind"))
}

impl Connection {
    /// Reads a value.
    pub async fn read<T>(
        &self,
        export: Export<Value<T>>,
    ) -> Result<Versioned<T>, CallError<StoreReadError>> {
        let Reading::Value { value, version, .. } =
            self.client::<SessionClient>().store_read(by_name(export.name())).await?
        else {
            return Err(other_kind());
        };
        Ok(Versioned {
            value: (export.decode)(value.as_str()).map_err(CallError::InvalidReply)?,
            version,
            dirty: false,
        })
    }

    /// Reads a derived value as it was last computed.
    pub async fn read_derived<T>(
        &self,
        export: Export<Derived<T>>,
    ) -> Result<Versioned<T>, CallError<DerivedReadError>> {
        let read = self
            .client::<SessionClient>()
            .derived_read(Address { name: Some(export.name().to_owned()) })
            .await?;
        Ok(Versioned {
            value: (export.decode)(read.value.as_str()).map_err(CallError::InvalidReply)?,
            version: read.version,
            dirty: read.dirty,
        })
    }

    /// Reads every page of one version of a collection.
    pub async fn read_collection<T>(
        &self,
        export: Export<Collection<T>>,
    ) -> Result<Versioned<Vec<T>>, CallError<StoreReadError>> {
        let (client, mut params, mut all) =
            (self.client::<SessionClient>(), by_name(export.name()), Vec::new());
        loop {
            let reading = match client.store_read(params.clone()).await {
                // Large items can make a full page too large. A smaller one may fit.
                Err(CallError::Thrown { error: StoreReadError::ResourceLimit, .. })
                    if params.limit > 1 =>
                {
                    params.limit /= 2;
                    continue;
                }
                read => read?,
            };
            let Reading::Page { value: page, version, snapshot, next, .. } = reading else {
                return Err(other_kind());
            };
            let decode =
                |item: &Json| (export.decode)(item.as_str()).map_err(CallError::InvalidReply);
            all.extend(page.items.iter().map(decode).collect::<Result<Vec<_>, _>>()?);
            match next.filter(|&next| next > params.offset) {
                Some(offset) => {
                    params = StoreRead { name: None, snapshot, offset, limit: params.limit }
                }
                None => return Ok(Versioned { value: all, version, dirty: false }),
            }
        }
    }
}
