//! A network between a server and what it connects to, which a test can break.

use std::io::{Read, Write};
use std::net::{Shutdown, SocketAddr, TcpListener, TcpStream};
use std::sync::{Arc, Condvar, Mutex};
use std::thread;

pub struct Link {
    pub address: SocketAddr,
    shared: Arc<Shared>,
}

#[derive(Default)]
struct Shared {
    state: Mutex<State>,
    changed: Condvar,
}

#[derive(Default)]
struct State {
    is_stalled: bool,
    /// The next transaction that has each of these commits, and its connection breaks before the answer.
    to_lose: Vec<&'static str>,
}

impl Link {
    pub fn to(target: SocketAddr) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let this = Self {
            address: listener.local_addr().unwrap(),
            shared: Arc::default(),
        };
        let shared = this.shared.clone();
        thread::spawn(move || {
            for client in listener.incoming().flatten() {
                let Ok(server) = TcpStream::connect(target) else {
                    continue;
                };
                for (from, to) in [(&client, &server), (&server, &client)] {
                    to.set_nodelay(true).unwrap();
                    let (shared, from, to) = (
                        shared.clone(),
                        from.try_clone().unwrap(),
                        to.try_clone().unwrap(),
                    );
                    thread::spawn(move || shared.carry(from, to));
                }
            }
        });
        this
    }

    pub fn set_stalled(&self, is_stalled: bool) {
        self.shared.state.lock().unwrap().is_stalled = is_stalled;
        self.shared.changed.notify_all();
    }

    pub fn lose_answer_to_commit_of(&self, statement: &'static str) {
        self.shared.state.lock().unwrap().to_lose.push(statement);
    }

    pub fn has_lost_all(&self) -> bool {
        self.shared.state.lock().unwrap().to_lose.is_empty()
    }
}

impl Shared {
    fn carry(&self, mut from: TcpStream, mut to: TcpStream) {
        let mut buffer = [0; 1 << 16];
        let mut is_doomed = false;
        while let Ok(length @ 1..) = from.read(&mut buffer) {
            let has =
                |text: &str| memchr::memmem::find(&buffer[..length], text.as_bytes()).is_some();
            let mut state = self
                .changed
                .wait_while(self.state.lock().unwrap(), |state| state.is_stalled)
                .unwrap();
            is_doomed |= state
                .to_lose
                .extract_if(.., |statement| has(statement))
                .count()
                > 0;
            drop(state);
            if is_doomed && has("COMMIT\0") {
                _ = from.shutdown(Shutdown::Both);
            }
            if to.write_all(&buffer[..length]).is_err() {
                break;
            }
        }
        _ = to.shutdown(Shutdown::Write);
    }
}
