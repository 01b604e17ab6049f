//! Parses and resolves an address, which is a list of gRPC's usual targets.

use std::{fmt, io, net::SocketAddr, path::PathBuf, str::FromStr};

use http::uri::Authority;

use crate::error::Error;

const EXPECTED: &str = "expected HOST:PORT, such as 127.0.0.1:50051, or https://HOST[:PORT], \
    dns:///HOST:PORT or unix:PATH; separate several with commas";

/// An address that has been checked, as [`ClientBuilder::connect`](crate::ClientBuilder::connect)
/// takes it. It is shown without its schemes, as errors show it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Address {
    text: String,
    pub(crate) hosts: Vec<Host>,
}

/// One item of an [`Address`]. It may stand for several replicas.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Host {
    pub authority: Authority,
    /// Whether the scheme asks for TLS. It is `None` without `http://` or `https://`.
    pub tls: Option<bool>,
    socket_file: Option<PathBuf>,
}

/// Where one replica listens.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Endpoint {
    Tcp(SocketAddr),
    Unix(PathBuf),
}

impl FromStr for Address {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let hosts: Option<Vec<Host>> =
            text.split(',').map(|item| Host::parse(item.trim())).collect();
        let hosts = hosts.ok_or_else(|| Error::Options(EXPECTED.into()))?;
        // Otherwise the cases, and any token, would go to some replicas in the clear.
        if hosts.iter().any(|host| (host.tls == Some(true)) != (hosts[0].tls == Some(true))) {
            let problem = "expected https:// on every address of the list, or on none";
            return Err(Error::Options(problem.into()));
        }
        Ok(Self { text: text.into(), hosts })
    }
}

impl AsRef<str> for Address {
    fn as_ref(&self) -> &str {
        &self.text
    }
}

impl Host {
    fn parse(text: &str) -> Option<Self> {
        if let Some(path) = text.strip_prefix("unix:") {
            let path = path.strip_prefix("//").unwrap_or(path);
            let (authority, socket_file) = (Authority::from_static("localhost"), Some(path.into()));
            return (!path.is_empty()).then_some(Self { authority, tls: None, socket_file });
        }
        let (tls, rest) = match (text.strip_prefix("dns:"), text.split_once("://")) {
            (Some(rest), _) => (None, rest.strip_prefix("///").unwrap_or(rest)),
            (None, None) => (None, text),
            (None, Some(("http", rest))) => (Some(false), rest),
            (None, Some(("https", rest))) => (Some(true), rest),
            (None, Some(_)) => return None,
        };
        let authority: Authority = rest.trim_end_matches('/').parse().ok()?;
        let has_scheme = rest != text;
        let has_port =
            authority.port_u16().is_some() || (has_scheme && authority == authority.host());
        let is_valid = has_port && !authority.host().is_empty() && !rest.contains('@');
        is_valid.then_some(Self { authority, tls, socket_file: None })
    }

    /// The name, or the IP address without its brackets.
    pub fn name(&self) -> &str {
        self.authority.host().trim_matches(['[', ']'])
    }

    pub async fn resolve(&self) -> io::Result<Vec<Endpoint>> {
        if let Some(path) = &self.socket_file {
            return Ok(vec![Endpoint::Unix(path.clone())]);
        }
        let default_port = if self.tls == Some(false) { 80 } else { 443 };
        let port = self.authority.port_u16().unwrap_or(default_port);
        Ok(tokio::net::lookup_host((self.name(), port)).await?.map(Endpoint::Tcp).collect())
    }
}

impl fmt::Display for Host {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.socket_file {
            Some(path) => write!(f, "unix:{}", path.display()),
            None => self.authority.fmt(f),
        }
    }
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let hosts: Vec<String> = self.hosts.iter().map(Host::to_string).collect();
        f.write_str(&hosts.join(","))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_usual_targets_are_understood() {
        for (text, read) in [
            ("a:1, [::1]:2", "a:1,[::1]:2"),
            ("dns:///a:1,dns:b:2,dns:c,dns:///unix:80", "a:1,b:2,c,unix:80"),
            ("https://a/,https://b:8", "a,b:8"),
            ("unix:a.sock,unix:/a,unix:///b", "unix:a.sock,unix:/a,unix:/b"),
        ] {
            assert_eq!(text.parse::<Address>().unwrap().to_string(), read);
        }
        assert_eq!(Host::parse("unix:80").unwrap().socket_file, Some("80".into()));
    }

    #[test]
    fn anything_else_is_refused() {
        let problem = |text: &str| text.parse::<Address>().unwrap_err().to_string();
        for text in
            ["", "a", "a:1,", "a:99999", "unix:", "dns:", "dns://b/a:1", "ftp://a:1", "me@a:1"]
        {
            assert_eq!(problem(text), EXPECTED, "{text}");
        }
        assert!(problem("https://a,b:1").contains("every address"));
    }
}
