//! The protocols that ship with Seamwire, generated from their schemas. Each has a feature.
//!
//! ```
//! # #[cfg(feature = "ldp")] {
//! use seamwire::registry::Kind;
//! use seamwire_protocols::ldp;
//!
//! let click = ldp::REGISTRY.find(Kind::Operation, "input.click");
//! assert_eq!(click.map(|entry| entry.grants), Some(&["input"][..]));
//! # }
//! ```

#[cfg(feature = "ldp")]
seamwire::include_protocol!("ldp");
#[cfg(feature = "ldp")]
seamwire::include_protocol!("drive");
#[cfg(feature = "waos")]
seamwire::include_protocol!("waos");
#[cfg(feature = "hyprune")]
seamwire::include_protocol!("hyprune");
