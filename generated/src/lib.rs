//! The protocols that ship with Seamwire, generated from their schemas. Each has a feature.

#[cfg(feature = "ldp")]
seamwire::include_protocol!("ldp");
#[cfg(feature = "ldp")]
seamwire::include_protocol!("drive");
#[cfg(feature = "waos")]
seamwire::include_protocol!("waos");
#[cfg(feature = "hyprune")]
seamwire::include_protocol!("hyprune");
