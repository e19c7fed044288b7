//! What is kept of users' questions, and who sees it.

mod erasing;
mod masking;
mod routes;
mod subjects;
mod trail;
