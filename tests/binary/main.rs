//! Tests of the built `horolog` command.

mod batch;
mod cases;
mod cli;
mod command;
mod explore;
mod header;
mod live;
mod page;
mod piped;
mod stored;
mod traces;
mod view;
