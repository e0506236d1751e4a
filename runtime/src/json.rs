//! JSON whose shape the schema does not fix.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};
use std::fmt::{self, Formatter};
use std::hash::{Hash, Hasher};
use std::str::FromStr;

use serde::de::{self, DeserializeOwned, DeserializeSeed, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::value::RawValue;

use crate::Invalid;
use crate::codec::{self, AnyJson, Codec, Data};

/// Any JSON value, held as compact text. Numbers keep their spelling, and keys their order.
///
/// ```
/// let json: seamwire::Json = r#"{ "id": 9007199254740993 }"#.parse()?;
/// assert_eq!(json.as_str(), r#"{"id":9007199254740993}"#);
/// # Ok::<(), seamwire::Invalid>(())
/// ```
#[derive(Clone, Default)]
pub struct Json(Box<RawValue>);

impl Json {
    /// Writes any serde value as JSON. It refuses a repeated key, as a server would.
    pub fn new(value: &impl Serialize) -> Result<Self, Invalid> {
        let raw =
            serde_json::value::to_raw_value(value).map_err(|error| Invalid::from_serde(&error))?;
        Self::from_raw(raw, true)
    }

    /// Reads it as a serde type, which every generated type is.
    pub fn to<T: DeserializeOwned>(&self) -> Result<T, Invalid> {
        serde_json::from_str(self.as_str()).map_err(|error| Invalid::from_serde(&error))
    }

    /// Its text, which holds no line break.
    pub fn as_str(&self) -> &str {
        self.0.get()
    }

    pub(crate) fn raw(&self) -> &RawValue {
        &self.0
    }

    pub(crate) fn encode<C: Codec>(codec: C, value: &C::Value) -> Result<Self, Invalid> {
        Self::from_bytes(codec::to_json(codec, value)?)
    }

    /// `compact` must be the output of a JSON writer.
    pub(crate) fn from_bytes(compact: Vec<u8>) -> Result<Self, Invalid> {
        let text = String::from_utf8(compact).map_err(|error| Invalid::from_serde(&error))?;
        RawValue::from_string(text).map(Self).map_err(|error| Invalid::from_serde(&error))
    }

    pub(crate) fn from_raw(raw: Box<RawValue>, strict: bool) -> Result<Self, Invalid> {
        if strict {
            check_strictly(raw.get()).map_err(|error| Invalid::from_serde(&error))?;
        }
        let is_gap = |&(byte, quoted): &(u8, bool)| !quoted && byte.is_ascii_whitespace();
        if !scan(raw.get()).any(|found| is_gap(&found)) {
            return Ok(Self(raw));
        }
        Self::from_bytes(
            scan(raw.get()).filter(|found| !is_gap(found)).map(|(byte, _)| byte).collect(),
        )
    }
}

/// Each byte, and whether it lies within a string.
fn scan(json: &str) -> impl Iterator<Item = (u8, bool)> {
    let (mut quoted, mut escaped) = (false, false);
    json.bytes().map(move |byte| {
        quoted ^= byte == b'"' && !escaped;
        escaped = quoted && !escaped && byte == b'\\';
        (byte, quoted)
    })
}

/// Whether any value lies more than `levels` below the outermost one.
pub(crate) fn nests_deeper(json: &str, levels: usize) -> bool {
    // Each level takes two brackets.
    if json.len() <= 2 * levels
        || memchr::memchr2_iter(b'[', b'{', json.as_bytes()).nth(levels).is_none()
    {
        return false;
    }
    let mut depth = 0_usize;
    scan(json).any(|(byte, quoted)| match byte {
        b']' | b'}' if !quoted => {
            depth = depth.saturating_sub(1);
            false
        }
        _ if depth > levels && !byte.is_ascii_whitespace() => true,
        _ => {
            depth += usize::from(!quoted && matches!(byte, b'[' | b'{'));
            false
        }
    })
}

/// Whether more than `most` arrays and objects lie one inside another.
#[cfg(feature = "jsonrpc")]
pub(crate) fn has_containers_deeper(json: &str, most: usize) -> bool {
    let mut depths = scan(json).filter(|(_, quoted)| !quoted).scan(0_usize, |depth, (byte, _)| {
        *depth += usize::from(matches!(byte, b'[' | b'{'));
        *depth = depth.saturating_sub(usize::from(matches!(byte, b']' | b'}')));
        Some(*depth)
    });
    memchr::memchr2_iter(b'[', b'{', json.as_bytes()).nth(most).is_some()
        && depths.any(|depth| depth > most)
}

/// Checks that `text` is one JSON value, with no repeated key and no number beyond `f64`.
pub(crate) fn check_strictly(text: &str) -> serde_json::Result<()> {
    let mut input = serde_json::Deserializer::from_str(text);
    Strict.deserialize(&mut input).and_then(|()| input.end())
}

/// Passes over a value as [`check_strictly`] does.
pub(crate) struct Strict;

impl<'de> DeserializeSeed<'de> for Strict {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, input: D) -> Result<(), D::Error> {
        input.deserialize_any(self)
    }
}

macro_rules! accept {
    ($($visit:ident($($value:ty)?)),*) => {$(
        fn $visit<E: de::Error>(self $(, _: $value)?) -> Result<(), E> {
            Ok(())
        }
    )*};
}

impl<'de> Visitor<'de> for Strict {
    type Value = ();

    fn expecting(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str("JSON")
    }

    accept!(
        visit_unit(),
        visit_bool(bool),
        visit_i64(i64),
        visit_u64(u64),
        visit_f64(f64),
        visit_str(&str)
    );

    fn visit_seq<A: SeqAccess<'de>>(self, mut input: A) -> Result<(), A::Error> {
        while input.next_element_seed(Self)?.is_some() {}
        Ok(())
    }

    fn visit_map<A: MapAccess<'de>>(self, mut input: A) -> Result<(), A::Error> {
        let mut keys = BTreeSet::new();
        while let Some(Key(key)) = input.next_key()? {
            if let Some(key) = keys.replace(key) {
                return Err(de::Error::custom(format!("the key `{key:.64}` is given twice")));
            }
            input.next_value_seed(Self)?;
        }
        Ok(())
    }
}

/// An object's members, with their values left as text.
pub(crate) type Members<'a> = BTreeMap<Key<'a>, &'a RawValue>;

/// A string that is borrowed from the input unless it holds an escape.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Key<'de>(pub(crate) Cow<'de, str>);

impl<'de> Deserialize<'de> for Key<'de> {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        struct Text;

        impl<'de> Visitor<'de> for Text {
            type Value = Key<'de>;

            fn expecting(&self, f: &mut Formatter<'_>) -> fmt::Result {
                f.write_str("a string")
            }

            fn visit_borrowed_str<E: de::Error>(self, text: &'de str) -> Result<Key<'de>, E> {
                Ok(Key(text.into()))
            }

            fn visit_str<E: de::Error>(self, text: &str) -> Result<Key<'de>, E> {
                Ok(Key(text.to_owned().into()))
            }
        }

        input.deserialize_str(Text)
    }
}

impl FromStr for Json {
    type Err = Invalid;

    /// Refuses a repeated key, as a server would. An error gives the line and column.
    fn from_str(text: &str) -> Result<Self, Invalid> {
        let raw = check_strictly(text).and_then(|()| serde_json::from_str(text));
        Self::from_raw(raw.map_err(|error| Invalid::new(error.to_string()))?, false)
    }
}

impl Data for Json {
    fn codec() -> impl Codec<Value = Self> {
        AnyJson
    }
}

impl Serialize for Json {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        codec::serialize(self, out)
    }
}

impl<'de> Deserialize<'de> for Json {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        codec::deserialize(input)
    }
}

/// Compares the text.
impl PartialEq for Json {
    fn eq(&self, other: &Self) -> bool {
        self.as_str() == other.as_str()
    }
}

impl Eq for Json {}

impl Hash for Json {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.as_str().hash(state);
    }
}

impl fmt::Display for Json {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str(self.as_str())
    }
}

impl fmt::Debug for Json {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str(self.as_str())
    }
}
