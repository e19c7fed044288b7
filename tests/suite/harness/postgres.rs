//! A real PostgreSQL, with the database `bi` and a user who is no superuser.

use std::fs;
use std::net::SocketAddr;
use std::os::unix::fs::{PermissionsExt, chown};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use tempfile::TempDir;

use super::{Process, Site, skip, vacant_address, wait_until};

/// It has what a URL must escape, and isn't escaped.
pub const DATABASE_PASSWORD: &str = "hunter2@#/";
/// With this variable, each site keeps its store in a schema of its own there.
pub const EVERY_STORE: &str = "INTENTGATE_TEST_STORE_URL";
/// No test depends on how fast a busy machine answers.
const PATIENCE_MS: &str = "5000";
const NOBODY: u32 = 65534;

pub struct Postgres {
    pub address: SocketAddr,
    process: Option<Process>,
    folder: TempDir,
}

/// Nothing if it isn't installed. Neither PostgreSQL nor PgBouncer runs as root.
fn program(name: &str, folder: &Path) -> Option<Command> {
    let of_debian = fs::read_dir("/usr/lib/postgresql")
        .into_iter()
        .flatten()
        .flatten();
    let mut dirs: Vec<_> = std::env::split_paths(&std::env::var_os("PATH")?).collect();
    dirs.extend(
        of_debian
            .map(|version| version.path().join("bin"))
            .chain(["/usr/sbin".into()]),
    );
    let path = dirs
        .iter()
        .map(|dir| dir.join(name))
        .find(|path| path.exists())?;
    let mut command = Command::new(path);
    command
        .current_dir(folder)
        .env_clear()
        .stdout(Stdio::null());
    if rustix::process::getuid().is_root() {
        command.uid(NOBODY).gid(NOBODY);
    }
    Some(command)
}

pub fn url_at(hosts: impl std::fmt::Display) -> String {
    format!("postgres://app:{DATABASE_PASSWORD}@{hosts}/bi")
}

impl Postgres {
    pub fn start() -> Option<Self> {
        Self::start_at(vacant_address())
    }

    pub fn start_at(address: SocketAddr) -> Option<Self> {
        let mut this = Self::unmade(address);
        let Some(mut initdb) = program("initdb", this.folder.path()) else {
            skip("a test on PostgreSQL", "initdb is not installed");
            return None;
        };
        initdb.args([
            "data",
            "--username=postgres",
            "--encoding=UTF8",
            "--no-locale",
            "--no-sync",
        ]);
        initdb.args(["--auth-local=trust", "--auth-host=scram-sha-256"]);
        assert!(initdb.status().unwrap().success());
        this.restart();
        this.sql_in(
            "postgres",
            &format!("CREATE USER app PASSWORD '{DATABASE_PASSWORD}'"),
        );
        this.sql_in("postgres", "CREATE DATABASE bi");
        this.sql("GRANT CREATE ON DATABASE bi TO app");
        Some(this)
    }

    /// A copy of it as it is now, which takes no writes until it is [promoted](Self::promote).
    pub fn standby(&self) -> Self {
        let mut standby = Self::unmade(vacant_address());
        let mut copy = standby.program("pg_basebackup");
        copy.args(self.local_flags())
            .args(["--pgdata=data", "--checkpoint=fast", "--no-sync"]);
        assert!(copy.status().unwrap().success());
        standby.write("data/standby.signal", "");
        standby.restart();
        standby
    }

    pub fn promote(&self) {
        self.sql("SELECT pg_promote()");
    }

    fn unmade(address: SocketAddr) -> Self {
        let folder = TempDir::new().unwrap();
        // Only root needs to, and can.
        _ = chown(folder.path(), Some(NOBODY), None);
        Self {
            address,
            process: None,
            folder,
        }
    }

    pub fn url(&self) -> String {
        url_at(self.address)
    }

    /// Gives the site this store.
    pub fn hold(&self, site: Site) -> Site {
        site.on_postgres(&self.url())
    }

    /// A file that only the server's user may read.
    pub fn write(&self, name: &str, content: &str) -> PathBuf {
        let path = self.folder.path().join(name);
        fs::write(&path, content).unwrap();
        fs::set_permissions(&path, fs::Permissions::from_mode(0o600)).unwrap();
        _ = chown(&path, Some(NOBODY), None);
        path
    }

    pub fn restart(&mut self) {
        self.kill();
        let mut server = self.program("postgres");
        server
            .args(["-D", "data", "-F", "-N", "200", "-B", "2048", "-k"])
            .arg(self.folder.path());
        server.args([
            "-h",
            &self.address.ip().to_string(),
            "-p",
            &self.address.port().to_string(),
        ]);
        self.process = Some(Process(server.stderr(Stdio::null()).spawn().unwrap()));
        wait_until("PostgreSQL is ready", || {
            self.program("pg_isready")
                .args(self.local_flags())
                .status()
                .unwrap()
                .success()
        });
    }

    /// As in a crash, and with all its children.
    pub fn kill(&mut self) {
        if let Some(mut process) = self.process.take() {
            process.signal("QUIT");
            _ = process.0.wait();
        }
    }

    /// As the superuser. Returns what psql prints.
    #[track_caller]
    pub fn sql(&self, sql: &str) -> String {
        self.sql_in("bi", sql)
    }

    #[track_caller]
    fn sql_in(&self, database: &str, sql: &str) -> String {
        let mut psql = self.program("psql");
        psql.args(self.local_flags()).args([
            "--no-align",
            "--tuples-only",
            "--dbname",
            database,
            "--command",
            sql,
        ]);
        let output = psql.stdout(Stdio::piped()).output().unwrap();
        assert!(
            output.status.success(),
            "{}",
            String::from_utf8_lossy(&output.stderr)
        );
        String::from_utf8(output.stdout).unwrap().trim().to_owned()
    }

    /// Whether the files of any table or index have these bytes.
    pub fn has_in_tables(&self, text: &str) -> bool {
        self.sql("CHECKPOINT");
        let files = walkdir::WalkDir::new(self.folder.path().join("data/base"))
            .into_iter()
            .flatten();
        let mut contents = files.filter_map(|file| fs::read(file.path()).ok());
        contents.any(|bytes| memchr::memmem::find(&bytes, text.as_bytes()).is_some())
    }

    /// In transaction mode, with fewer connections to the server than one replica opens.
    pub fn pgbouncer(&self) -> Option<(Process, SocketAddr)> {
        let Some(mut pooler) = program("pgbouncer", self.folder.path()) else {
            skip("the test of a pooler", "pgbouncer is not installed");
            return None;
        };
        let address = vacant_address();
        self.write("users.txt", &format!("\"app\" \"{DATABASE_PASSWORD}\"\n"));
        let settings = format!(
            "[databases]\nbi = host={} port={}\n[pgbouncer]\nlisten_addr = {}\nlisten_port = {}\nunix_socket_dir =\n\
             auth_type = scram-sha-256\nauth_file = users.txt\npool_mode = transaction\ndefault_pool_size = 3\n\
             server_round_robin = 1\n",
            self.address.ip(),
            self.address.port(),
            address.ip(),
            address.port()
        );
        pooler
            .arg(self.write("pgbouncer.ini", &settings))
            .stderr(Stdio::null());
        let process = Process(pooler.spawn().unwrap());
        wait_until("PgBouncer listens", || {
            std::net::TcpStream::connect(address).is_ok()
        });
        Some((process, address))
    }

    fn program(&self, name: &str) -> Command {
        program(name, self.folder.path()).unwrap()
    }

    fn local_flags(&self) -> [String; 3] {
        [
            format!("--host={}", self.folder.path().display()),
            format!("--port={}", self.address.port()),
            "--username=postgres".to_owned(),
        ]
    }
}

impl Drop for Postgres {
    fn drop(&mut self) {
        self.kill();
    }
}

impl Site {
    /// False for a site that has no schema of its own in PostgreSQL.
    pub(super) fn has_in_rows(&self, text: &str) -> bool {
        let (Some(url), Some(schema)) = (
            self.variable("INTENTGATE_STORE__URL"),
            self.variable("INTENTGATE_STORE__SCHEMA"),
        ) else {
            return false;
        };
        let mut dump = program("pg_dump", Path::new("/")).unwrap();
        dump.args([
            &url.replace(DATABASE_PASSWORD, ""),
            "--data-only",
            "--schema",
            schema,
        ]);
        let output = dump
            .env("PGPASSWORD", DATABASE_PASSWORD)
            .stdout(Stdio::piped())
            .output()
            .unwrap();
        assert!(
            output.status.success(),
            "{}",
            String::from_utf8_lossy(&output.stderr)
        );
        let rows = String::from_utf8(output.stdout).unwrap();
        let in_hex: String = text.bytes().map(|byte| format!("{byte:02x}")).collect();
        rows.contains(text) || rows.contains(&in_hex)
    }

    pub fn on_postgres(self, url: &str) -> Self {
        self.env("INTENTGATE_STORE__URL", url)
            .env("INTENTGATE_HISTORY__STORE_TIMEOUT_MS", PATIENCE_MS)
    }
}
