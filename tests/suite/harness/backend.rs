use std::net::{SocketAddr, TcpListener, TcpStream};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

use parking_lot::Mutex;

use super::{Connection, Message};

const HEALTH_PATH: &str = "/webroot/decision/system/health";

/// An HTTP server that stands in for FineBI or for an LLM.
pub struct Backend {
    pub address: SocketAddr,
    pub healthy: Arc<AtomicBool>,
    received: Arc<Mutex<Vec<Message>>>,
}

impl Backend {
    /// Answers each request with its own address.
    pub fn start() -> Self {
        Self::at(([127, 0, 0, 1], 0).into(), Connection::over)
    }

    pub fn at(
        address: SocketAddr,
        wrap: impl Fn(TcpStream) -> Connection + Send + 'static,
    ) -> Self {
        let listener = TcpListener::bind(address).unwrap();
        let name = listener.local_addr().unwrap().to_string();
        Self::spawn(listener, wrap, true, move |_, connection| {
            connection.respond(200, &name);
            true
        })
    }

    /// Reads each request whole, and leaves the answer to `handle`, which returns whether to keep
    /// the connection.
    pub fn answering(
        handle: impl Fn(&Message, &mut Connection) -> bool + Send + Sync + 'static,
    ) -> Self {
        Self::spawn(
            TcpListener::bind("127.0.0.1:0").unwrap(),
            Connection::over,
            true,
            handle,
        )
    }

    /// Leaves the reading of the body to `handle` too.
    pub fn streaming(
        handle: impl Fn(&Message, &mut Connection) -> bool + Send + Sync + 'static,
    ) -> Self {
        Self::spawn(
            TcpListener::bind("127.0.0.1:0").unwrap(),
            Connection::over,
            false,
            handle,
        )
    }

    fn spawn(
        listener: TcpListener,
        wrap: impl Fn(TcpStream) -> Connection + Send + 'static,
        reads_bodies: bool,
        handle: impl Fn(&Message, &mut Connection) -> bool + Send + Sync + 'static,
    ) -> Self {
        let backend = Self {
            address: listener.local_addr().unwrap(),
            healthy: Arc::new(true.into()),
            received: Arc::default(),
        };
        let (healthy, received) = (backend.healthy.clone(), backend.received.clone());
        let serve = Arc::new(move |mut connection: Connection| {
            while let Some(mut request) = connection.read_head() {
                if request.path() == HEALTH_PATH {
                    return connection.respond(if healthy.load(SeqCst) { 200 } else { 503 }, "");
                }
                if reads_bodies && connection.read_body(&mut request).is_none() {
                    return;
                }
                received.lock().push(request.clone());
                if !handle(&request, &mut connection) {
                    return;
                }
            }
        });
        std::thread::spawn(move || {
            for socket in listener.incoming().flatten() {
                let (connection, serve) = (wrap(Connection::with_timeout(socket)), serve.clone());
                std::thread::spawn(move || serve(connection));
            }
        });
        backend
    }

    pub fn url(&self) -> String {
        format!("http://{}", self.address)
    }

    /// All requests so far, but for health checks.
    pub fn received(&self) -> Vec<Message> {
        self.received.lock().clone()
    }

    pub fn last(&self) -> Message {
        self.received
            .lock()
            .last()
            .expect("the backend got no request")
            .clone()
    }
}
