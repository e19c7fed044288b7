//! Checks that the listeners' addresses are usable.

use std::net::{SocketAddr, TcpListener, ToSocketAddrs};

use anyhow::{Context, Result, ensure};

use crate::settings::{Configuration, Purpose};

/// Doesn't check that the ports are free, since the running server holds them.
pub fn check_listeners(configuration: &Configuration) -> Result<()> {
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
    Ok(())
}

/// Resolves `address` to the first result that this machine can bind.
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
