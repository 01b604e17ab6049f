//! The flags that say where the service is, and how to talk to it.

use std::{
    fmt::Display,
    fs,
    path::{Path, PathBuf},
    time::Duration,
};

use bytesize::ByteSize;
use clap::builder::BoolishValueParser;
use knight_client_core::{Address, Client, ClientBuilder, HeaderName, HeaderValue};

use crate::commands::error::{CommandError, Result};

#[derive(clap::Args)]
#[command(next_help_heading = "Connection")]
pub struct ConnectionFlags {
    /// The server, or several with commas; also `https://HOST`, `dns:///HOST:PORT` or `unix:PATH`
    /// [default: run the service in this process]
    #[arg(long, global = true, env = "KNIGHT_ADDR", value_name = "HOST:PORT")]
    pub addr: Option<Address>,

    /// Use TLS, and trust these authorities instead of the system's (PEM)
    #[arg(long, global = true, env = "KNIGHT_CACERT", value_name = "FILE")]
    cacert: Option<PathBuf>,

    /// Use TLS, and present this certificate (PEM)
    #[arg(long, global = true, env = "KNIGHT_CERT", value_name = "FILE")]
    cert: Option<PathBuf>,

    /// The certificate's private key (PEM)
    #[arg(long, global = true, env = "KNIGHT_KEY", value_name = "FILE")]
    key: Option<PathBuf>,

    /// Use TLS, and call the server by this name, which its certificate must have [default: the address's host]
    #[arg(long, global = true, env = "KNIGHT_TLS_NAME", value_name = "NAME")]
    tls_name: Option<String>,

    /// Add a header to every call, such as a gateway's token; may be repeated
    // This is parsed later, because clap would quote a secret value that it could not parse.
    #[arg(short = 'H', long, global = true, env = "KNIGHT_HEADER")]
    #[arg(value_name = "NAME: VALUE")]
    header: Vec<String>,

    /// Use gzip, which pays on a slow link
    #[arg(long, global = true, env = "KNIGHT_COMPRESS", value_parser = BoolishValueParser::new())]
    compress: bool,

    /// Give up on the whole run after this long [default: never]
    #[arg(long, global = true, env = "KNIGHT_TIMEOUT", value_name = "TIME", value_parser = positive_duration)]
    pub timeout: Option<Duration>,

    /// Time for the server to take a connection
    #[arg(long, global = true, env = "KNIGHT_CONNECT_TIMEOUT", value_name = "TIME")]
    #[arg(default_value = "5s", value_parser = positive_duration)]
    connect_timeout: Duration,

    /// Time to keep reconnecting without getting an answer
    #[arg(long, global = true, env = "KNIGHT_RECONNECT_TIMEOUT", value_name = "TIME")]
    #[arg(default_value = "30s", value_parser = humantime::parse_duration)]
    reconnect_timeout: Duration,

    /// How often to resolve the address's names again, to find new replicas
    #[arg(long, global = true, env = "KNIGHT_RESOLVE_INTERVAL", value_name = "TIME")]
    #[arg(default_value = "5s", value_parser = positive_duration)]
    resolve_interval: Duration,

    /// Memory for the cases and answers that have not yet been printed
    #[arg(long, global = true, env = "KNIGHT_MAX_PENDING", value_name = "SIZE")]
    #[arg(default_value = "64MiB")]
    max_pending: ByteSize,
}

impl ConnectionFlags {
    pub fn files(&self) -> impl Iterator<Item = &PathBuf> {
        [&self.cacert, &self.cert, &self.key].into_iter().flatten()
    }

    /// Turns the flags into the library's options.
    pub fn builder(&self) -> Result<ClientBuilder> {
        self.check_tls().map_err(CommandError::Usage)?;
        let mut builder = Client::builder()
            .connect_timeout(self.connect_timeout)
            .reconnect_timeout(self.reconnect_timeout)
            .resolve_interval(self.resolve_interval)
            .max_pending_bytes(self.max_pending.as_u64().try_into().unwrap_or(usize::MAX))
            .compress(self.compress);
        if let Some(cacert) = &self.cacert {
            builder = builder.tls_authorities(pem(cacert, pem_files::authorities)?);
        }
        if let (Some(cert), Some(key)) = (&self.cert, &self.key) {
            builder = builder
                .tls_identity(pem(cert, pem_files::chain)?, pem(key, pem_files::private_key)?);
        }
        if let Some(name) = &self.tls_name {
            builder = builder.tls_name(name);
        }
        // `KNIGHT_HEADER` holds several headers as lines.
        for line in self.header.iter().flat_map(|text| text.lines()) {
            let (name, value) = header(line).map_err(|problem| {
                CommandError::Usage(format!("--header {problem}; its text is not shown here"))
            })?;
            builder = builder.header(name, value);
        }
        Ok(builder)
    }

    /// clap cannot check these flags, as they may be given on either side of a command's name.
    fn check_tls(&self) -> Result<(), String> {
        let flags = [
            ("--cacert", self.cacert.is_some()),
            ("--cert", self.cert.is_some()),
            ("--key", self.key.is_some()),
            ("--tls-name", self.tls_name.is_some()),
        ];
        let flag = flags.into_iter().find_map(|(flag, is_given)| is_given.then_some(flag));
        match (flag, &self.addr) {
            (Some(flag), None) => Err(format!("{flag} cannot apply without --addr")),
            _ if self.cert.is_some() != self.key.is_some() => {
                Err("--cert and --key go together".into())
            }
            _ => Ok(()),
        }
    }
}

fn header(text: &str) -> Result<(HeaderName, HeaderValue), &'static str> {
    // With no quotes, the value would be taken for the file of cases, and named in a message.
    let parts = text.split_once(':').filter(|(_, value)| !value.trim().is_empty());
    let parsed = parts.map(|(name, value)| (name.trim().parse(), value.trim().parse()));
    let Some((Ok(name), Ok(value))) = parsed else {
        return Err("must be written 'NAME: VALUE', in quotes");
    };
    let is_reserved = matches!(
        HeaderName::as_str(&name),
        "connection"
            | "content-length"
            | "content-type"
            | "host"
            | "keep-alive"
            | "proxy-connection"
            | "te"
            | "transfer-encoding"
            | "upgrade"
            | "grpc-encoding"
            | "grpc-accept-encoding"
    );
    if is_reserved {
        Err("names a header that belongs to gRPC or HTTP/2")
    } else {
        Ok((name, value))
    }
}

/// The file's bytes. The library reads them again, but could not say which file is at fault.
fn pem<T>(path: &Path, parse: fn(&[u8]) -> Result<T, pem_files::Error>) -> Result<Vec<u8>> {
    let unusable = |problem: &dyn Display| {
        let name = pem_files::file_name(path);
        CommandError::Usage(format!("cannot use {name} for TLS: {problem}"))
    };
    let bytes = fs::read(path).map_err(|error| unusable(&error))?;
    parse(&bytes).map_err(|error| unusable(&error))?;
    Ok(bytes)
}

pub fn positive_duration(text: &str) -> Result<Duration, String> {
    match humantime::parse_duration(text) {
        Ok(Duration::ZERO) => Err("must be more than zero".into()),
        parsed => parsed.map_err(|error| error.to_string()),
    }
}
