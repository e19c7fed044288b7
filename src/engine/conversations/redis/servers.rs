//! Finds the server to write to: the one named, its master, the Sentinels' master, or a cluster.

use std::io;
use std::time::Duration;

use redis::aio::{ConnectionLike, MultiplexedConnection};
use redis::cluster::ClusterClient;
use redis::cluster_async::ClusterConnection;
use redis::sentinel::{SentinelClientBuilder, SentinelServerType};
use redis::{
    AsyncConnectionConfig, Client, Cmd, ConnectionAddr, ConnectionInfo, IntoConnectionInfo,
    Pipeline, RedisFuture, RedisResult, Role, TlsCertificates, TlsMode, Value,
};
use tokio::time::timeout;

use crate::settings::Configuration;
use crate::settings::tls::{Roots, pem_text};

/// For each server that is tried.
const CONNECT_TIMEOUT: Duration = Duration::from_secs(2);
const PROBE: &str = "intentgate:probe";

#[derive(Clone)]
pub enum Connection {
    Single(MultiplexedConnection),
    Cluster(ClusterConnection),
}

pub struct Servers {
    /// Tried in order. Each has the URL's user, password, database and TLS.
    nodes: Vec<ConnectionInfo>,
    /// With this, the nodes are Sentinels.
    master_name: Option<String>,
    sentinel_password: Option<String>,
    /// Missing where the system's roots are trusted.
    certificates: Option<TlsCertificates>,
}

impl Servers {
    pub fn new(url: &str, configuration: &Configuration) -> anyhow::Result<Self> {
        let settings = &configuration.settings.history;
        let mut first = url.into_connection_info()?;
        // A proxy such as twemproxy closes the connection at `CLIENT SETINFO`.
        let without_greeting = first.redis_settings().clone().set_skip_set_lib_name();
        first = first.set_redis_settings(without_greeting);
        let mut certificates = None;
        if let Some(file) = &configuration.redis_ca {
            Roots::new(Some(file), true)?;
            let own = certificates.insert(TlsCertificates {
                client_tls: None,
                root_cert: Some(pem_text(file)),
            });
            first = Client::build_with_tls(first, own.clone())?
                .get_connection_info()
                .clone();
        }
        let mut nodes = vec![first.clone()];
        for (host, port) in settings.other_nodes()? {
            nodes.push(at(&first, host, port));
        }
        Ok(Self {
            nodes,
            certificates,
            master_name: settings.redis_master.clone(),
            sentinel_password: configuration.sentinel_password.clone(),
        })
    }

    /// A connection that has just taken a write, or what was wrong with each server.
    pub async fn connect(&self) -> Result<Connection, String> {
        let mut causes = Vec::new();
        for node in &self.nodes {
            let cause = match timeout(CONNECT_TIMEOUT, self.connect_through(node)).await {
                Ok(Ok(connection)) => return Ok(connection),
                Ok(Err(cause)) => cause.to_string(),
                Err(_) => "no answer".to_owned(),
            };
            causes.push(format!("{}: {cause}", node.addr()));
        }
        Err(causes.join("; "))
    }

    async fn connect_through(&self, node: &ConnectionInfo) -> RedisResult<Connection> {
        let client = match &self.master_name {
            Some(name) => self.ask_sentinel(node, name).await?,
            None => Client::open(node.clone())?,
        };
        let mut connection = Connection::to(&client).await?;
        let Err(refusal) = connection.try_every_command().await else {
            return Ok(connection);
        };
        let mut connection = match refusal.code() {
            Some("MOVED" | "ASK") => self.connect_to_cluster(node).await?,
            Some("READONLY") if self.master_name.is_none() => {
                let role = redis::cmd("ROLE").query_async(&mut connection).await;
                let Ok(Role::Replica {
                    primary_ip,
                    primary_port,
                    ..
                }) = role
                else {
                    return Err(refusal);
                };
                let master = Client::open(at(node, primary_ip, primary_port))?;
                Connection::to(&master).await.map_err(|cause| {
                    let address = master.get_connection_info().addr();
                    io::Error::other(format!(
                        "it is a replica, and its master {address} fails: {cause}"
                    ))
                })?
            }
            _ => return Err(refusal),
        };
        connection.try_every_command().await?;
        Ok(connection)
    }

    async fn ask_sentinel(&self, node: &ConnectionInfo, name: &str) -> RedisResult<Client> {
        let of_master = node.redis_settings();
        let mut builder =
            SentinelClientBuilder::new([node.addr().clone()], name, SentinelServerType::Master)?
                .set_client_to_redis_db(of_master.db());
        if let Some(user) = of_master.username() {
            builder = builder.set_client_to_redis_username(user);
        }
        if let Some(password) = of_master.password() {
            builder = builder.set_client_to_redis_password(password);
        }
        if let ConnectionAddr::TcpTls { .. } = node.addr() {
            builder = builder.set_client_to_redis_tls_mode(TlsMode::Secure);
        }
        if let Some(certificates) = &self.certificates {
            builder = builder.set_client_to_redis_certificates(certificates.clone());
        }
        if let Some(password) = &self.sentinel_password {
            builder = builder.set_client_to_sentinel_password(password);
        }
        builder.build()?.async_get_client().await
    }

    async fn connect_to_cluster(&self, node: &ConnectionInfo) -> RedisResult<Connection> {
        // A question can't wait for retries. One is for following a key that has moved.
        let mut builder = ClusterClient::builder([node.clone()])
            .connection_timeout(CONNECT_TIMEOUT / 4)
            .response_timeout(CONNECT_TIMEOUT / 4)
            .retries(1);
        if let Some(certificates) = &self.certificates {
            builder = builder.certs(certificates.clone());
        }
        Ok(Connection::Cluster(
            builder.build()?.get_async_connection().await?,
        ))
    }
}

/// The same credentials and TLS, at another address.
fn at(node: &ConnectionInfo, host: String, port: u16) -> ConnectionInfo {
    let address = match node.addr().clone() {
        ConnectionAddr::TcpTls {
            insecure,
            tls_params,
            ..
        } => ConnectionAddr::TcpTls {
            host,
            port,
            insecure,
            tls_params,
        },
        _ => ConnectionAddr::Tcp(host, port),
    };
    node.clone().set_addr(address)
}

impl Connection {
    async fn to(client: &Client) -> RedisResult<Self> {
        let config = AsyncConnectionConfig::new()
            .set_connection_timeout(Some(CONNECT_TIMEOUT))
            .set_response_timeout(None);
        Ok(Self::Single(
            client
                .get_multiplexed_async_connection_with_config(&config)
                .await?,
        ))
    }

    /// A ping would succeed on a server that is full, or has become a replica.
    pub async fn try_a_write(&mut self) -> RedisResult<()> {
        redis::cmd("SET")
            .arg(PROBE)
            .arg(1)
            .arg("EX")
            .arg(10)
            .exec_async(self)
            .await
    }

    async fn try_every_command(&mut self) -> RedisResult<()> {
        // In a cluster, some of these keys are another node's.
        for number in 0..8 {
            redis::cmd("GET")
                .arg(format!("{PROBE}:{number}"))
                .exec_async(self)
                .await?;
        }
        self.try_a_write().await?;
        let index = format!("{PROBE}:index");
        redis::cmd("ZADD")
            .arg(&index)
            .arg(0)
            .arg(0)
            .exec_async(self)
            .await?;
        redis::cmd("PEXPIRE")
            .arg(&index)
            .arg(10_000)
            .exec_async(self)
            .await?;
        redis::cmd("ZCARD").arg(&index).exec_async(self).await
    }
}

impl ConnectionLike for Connection {
    fn req_packed_command<'a>(&'a mut self, command: &'a Cmd) -> RedisFuture<'a, Value> {
        match self {
            Self::Single(connection) => connection.req_packed_command(command),
            Self::Cluster(connection) => connection.req_packed_command(command),
        }
    }

    fn req_packed_commands<'a>(
        &'a mut self,
        pipeline: &'a Pipeline,
        offset: usize,
        count: usize,
    ) -> RedisFuture<'a, Vec<Value>> {
        match self {
            Self::Single(connection) => connection.req_packed_commands(pipeline, offset, count),
            Self::Cluster(connection) => connection.req_packed_commands(pipeline, offset, count),
        }
    }

    fn get_db(&self) -> i64 {
        match self {
            Self::Single(connection) => connection.get_db(),
            Self::Cluster(connection) => connection.get_db(),
        }
    }
}
