//! The tests that cross crates. They are one program, so that they are linked once.

mod additions;
mod client;
mod clients;
mod command;
mod deployment;
mod descriptions;
mod encodings;
mod envelopes;
mod exports;
mod following;
mod generated;
mod hosting;
mod jsonrpc;
mod ledger;
mod manual;
mod messages;
mod operations;
mod policy;
mod projects;
mod protocols;
mod reference;
mod sessions;
mod socket;
mod streams;
mod support;
mod values;
