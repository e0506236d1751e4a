//! The protocols that ship with Seamwire, generated from their schemas.

seamwire::include_protocol!("ldp");
seamwire::include_protocol!("drive");
seamwire::include_protocol!("waos");
seamwire::include_protocol!("hyprune");
