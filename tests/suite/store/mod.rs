//! The store: what it keeps, how it fails, and how it is backed up and migrated to.

mod backups;
mod faults;
mod migration;
mod on_postgres;
mod retention;
