//! HTTP/1.1 by hand, so that a test controls and sees every byte.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{SocketAddr, TcpStream};

use super::STALL_TIMEOUT;

pub trait Stream: Read + Write + Send {}
impl<T: Read + Write + Send> Stream for T {}

pub struct Connection(pub BufReader<Box<dyn Stream>>);

/// A request or a response.
#[derive(Clone, Debug, Default)]
pub struct Message {
    pub first_line: String,
    pub headers: Vec<(String, String)>,
    pub body: Vec<u8>,
}

/// A request's header. It has `Host: localhost` unless it is given another.
pub fn head(method: &str, path: &str, headers: &[&str]) -> Vec<u8> {
    let host =
        (!headers.iter().any(|line| line.starts_with("Host:"))).then_some(&"Host: localhost");
    let lines: Vec<_> = host.into_iter().chain(headers).copied().collect();
    format!("{method} {path} HTTP/1.1\r\n{}\r\n\r\n", lines.join("\r\n")).into_bytes()
}

pub fn get(path: &str, headers: &[&str]) -> Vec<u8> {
    head("GET", path, headers)
}

pub fn post(path: &str, headers: &[&str], body: impl AsRef<[u8]>) -> Vec<u8> {
    let length = format!("Content-Length: {}", body.as_ref().len());
    [
        &head("POST", path, &[headers, &[&length]].concat()),
        body.as_ref(),
    ]
    .concat()
}

/// A POST whose body is in chunks of 7,000 bytes.
pub fn chunked(path: &str, body: &[u8]) -> Vec<u8> {
    let chunks = body
        .chunks(7000)
        .chain([&[][..]])
        .flat_map(|chunk| [format!("{:x}\r\n", chunk.len()).as_bytes(), chunk, b"\r\n"].concat());
    head("POST", path, &["Transfer-Encoding: chunked"])
        .into_iter()
        .chain(chunks)
        .collect()
}

impl Message {
    pub fn status(&self) -> u16 {
        self.first_line.split(' ').nth(1).unwrap().parse().unwrap()
    }

    pub fn path(&self) -> &str {
        self.first_line.split(' ').nth(1).unwrap()
    }

    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers
            .iter()
            .find(|(key, _)| key.eq_ignore_ascii_case(name))
            .map(|(_, value)| value.as_str())
    }

    pub fn text(&self) -> String {
        String::from_utf8(self.body.clone()).unwrap()
    }

    pub fn json(&self) -> serde_json::Value {
        serde_json::from_slice(&self.body)
            .unwrap_or_else(|_| panic!("not JSON: {} {}", self.first_line, self.text()))
    }
}

impl Connection {
    pub fn to(address: SocketAddr) -> Self {
        Self::over(Self::with_timeout(TcpStream::connect(address).unwrap()))
    }

    pub fn with_timeout(socket: TcpStream) -> TcpStream {
        socket.set_read_timeout(Some(STALL_TIMEOUT)).unwrap();
        socket.set_nodelay(true).unwrap();
        socket
    }

    pub fn over(stream: impl Stream + 'static) -> Self {
        Self(BufReader::new(Box::new(stream)))
    }

    pub fn write(&mut self, bytes: impl AsRef<[u8]>) {
        self.0.get_mut().write_all(bytes.as_ref()).unwrap();
    }

    #[track_caller]
    pub fn exchange(&mut self, request: &[u8]) -> Message {
        self.write(request);
        self.read()
    }

    #[track_caller]
    pub fn read(&mut self) -> Message {
        let mut message = self.read_head().expect("the connection closed or stalled");
        self.read_body(&mut message)
            .expect("the body was cut short");
        message
    }

    pub fn read_head(&mut self) -> Option<Message> {
        let mut message = Message {
            first_line: self.line()?,
            ..Message::default()
        };
        while let Some((name, value)) = self.line()?.split_once(':') {
            message
                .headers
                .push((name.to_owned(), value.trim().to_owned()));
        }
        Some(message)
    }

    pub fn read_body(&mut self, message: &mut Message) -> Option<()> {
        if message.header("transfer-encoding").is_none() {
            message.body = self.bytes(
                message
                    .header("content-length")
                    .map_or(0, |length| length.parse().unwrap()),
            )?;
            return Some(());
        }
        assert_eq!(message.header("content-length"), None, "framed twice");
        loop {
            match self.read_chunk()? {
                chunk if chunk.is_empty() => return Some(()),
                chunk => message.body.extend(chunk),
            }
        }
    }

    pub fn read_chunk(&mut self) -> Option<Vec<u8>> {
        let length = usize::from_str_radix(&self.line()?, 16).unwrap();
        let chunk = self.bytes(length)?;
        assert_eq!(self.line()?, "");
        Some(chunk)
    }

    pub fn bytes(&mut self, length: usize) -> Option<Vec<u8>> {
        let mut bytes = vec![0; length];
        self.0.read_exact(&mut bytes).ok().map(|()| bytes)
    }

    fn line(&mut self) -> Option<String> {
        let mut line = String::new();
        self.0
            .read_line(&mut line)
            .ok()
            .and_then(|_| line.strip_suffix("\r\n").map(str::to_owned))
    }

    /// Reads until the other side closes, and fails if it never does.
    #[track_caller]
    pub fn wait_for_close(&mut self) {
        let ended = std::io::copy(&mut self.0, &mut std::io::sink());
        assert!(
            !ended.is_err_and(|error| error.kind() == std::io::ErrorKind::WouldBlock),
            "the connection stayed open"
        );
    }

    pub fn respond(&mut self, status: u16, body: &str) {
        // The client may have given up, which some tests bring about.
        _ = write!(
            self.0.get_mut(),
            "HTTP/1.1 {status} X\r\nContent-Length: {}\r\n\r\n{body}",
            body.len()
        );
    }
}
