//! Tests of the real binary, over real sockets and files. The folders mirror those of `src`; `limits`, `manual`,
//! `privacy`, `releases` and `replicas` cut across them.

mod admin;
mod analysis;
mod cli;
mod engine;
mod harness;
mod limits;
mod manual;
mod model;
mod privacy;
mod process;
mod proxy;
mod releases;
mod reloading;
mod replicas;
mod revisions;
mod rules;
mod store;
mod tables;
mod teacher;
