//! The part of `state.dir` that only the server's user may enter, since its sockets control the server.

use std::fs::{self, DirBuilder, File};
use std::io;
use std::os::fd::AsRawFd;
use std::os::unix::fs::DirBuilderExt;
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::{Path, PathBuf};

#[derive(Clone)]
pub struct PrivateDir(PathBuf);

impl PrivateDir {
    pub fn in_state_dir(dir: &Path) -> Self {
        Self(dir.join("private"))
    }

    /// Returns `None` if no process is listening.
    pub fn connect(&self, socket: &str) -> io::Result<Option<UnixStream>> {
        match self.with_socket_path(socket, UnixStream::connect) {
            Err(error)
                if matches!(
                    error.kind(),
                    io::ErrorKind::NotFound | io::ErrorKind::ConnectionRefused
                ) =>
            {
                Ok(None)
            }
            connected => connected.map(Some),
        }
    }

    /// Atomically replaces any existing socket of this name.
    pub fn listen(&self, socket: &str) -> io::Result<UnixListener> {
        self.create()?;
        let draft = format!("{:x}.sock", fastrand::u64(..));
        let listener = self.with_socket_path(&draft, UnixListener::bind)?;
        fs::rename(self.0.join(draft), self.0.join(socket))?;
        Ok(listener)
    }

    fn create(&self) -> io::Result<()> {
        fs::create_dir_all(self.0.parent().unwrap_or(&self.0))?;
        DirBuilder::new()
            .recursive(true)
            .mode(0o700)
            .create(&self.0)
    }

    /// Addresses the socket through `/proc/self/fd`: a socket path is limited to 107 bytes, and `state.dir` may be
    /// longer.
    fn with_socket_path<T>(
        &self,
        name: &str,
        work: impl FnOnce(PathBuf) -> io::Result<T>,
    ) -> io::Result<T> {
        let dir = File::open(&self.0)?;
        work(format!("/proc/self/fd/{}/{name}", dir.as_raw_fd()).into())
    }
}

impl std::fmt::Display for PrivateDir {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.0.display().fmt(f)
    }
}
