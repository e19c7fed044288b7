//! Finds out whether the listeners could be opened, and safely.

use std::net::{SocketAddr, TcpListener, ToSocketAddrs};

use anyhow::{Context, Result, ensure};

use crate::settings::{Configuration, Purpose};

/// Whether a port is free isn't asked, since the server that is running has it.
pub fn check_listeners(
    configuration: &Configuration,
    has_accounts: impl FnOnce() -> bool,
) -> Result<()> {
    if configuration.purpose != Purpose::Server {
        return Ok(());
    }
    let settings = &configuration.settings;
    let public = own_address("server.listen", &settings.server.listen)?;
    let admin = own_address("admin.listen", &settings.admin.listen)?;
    let hosts_overlap =
        public.ip() == admin.ip() || public.ip().is_unspecified() || admin.ip().is_unspecified();
    ensure!(
        admin.port() == 0 || admin.port() != public.port() || !hosts_overlap,
        "server.listen and admin.listen can't share the port {}",
        admin.port()
    );
    let is_guarded = admin.ip().to_canonical().is_loopback()
        || configuration.admin_token.is_some()
        || settings.admin.user_header.is_some()
        || has_accounts();
    ensure!(
        is_guarded,
        "admin.listen: {admin} is not loopback, so it needs a token; set admin.token_file to a file \
         that holds one, or admin.token_env to the name of an environment variable that does; \
         or else make an account with `intentgate user add`"
    );
    Ok(())
}

/// The first address of this name that is one of this machine's.
fn own_address(setting: &str, address: &str) -> Result<SocketAddr> {
    let failure = || format!("{setting}: can't listen on {address}");
    let mut candidates: Vec<_> = address.to_socket_addrs().with_context(failure)?.collect();
    let port = candidates.first().map_or(0, SocketAddr::port);
    for candidate in &mut candidates {
        candidate.set_port(0);
    }
    let socket = TcpListener::bind(candidates.as_slice()).with_context(failure)?;
    Ok(SocketAddr::new(socket.local_addr()?.ip(), port))
}
