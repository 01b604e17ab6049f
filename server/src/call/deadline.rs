//! The `grpc-timeout` header.

use std::time::{Duration, Instant};

use http::HeaderMap;
use tonic::Status;

/// When the caller stops waiting, if it said.
pub fn of(headers: &HeaderMap) -> Result<Option<Instant>, Status> {
    let Some(header) = headers.get("grpc-timeout") else {
        return Ok(None);
    };
    let timeout = parse(header.as_bytes())
        .ok_or_else(|| Status::invalid_argument("malformed grpc-timeout header"))?;
    Ok(Instant::now().checked_add(timeout))
}

pub fn exceeded() -> Status {
    Status::deadline_exceeded("the call's deadline has passed")
}

fn parse(header: &[u8]) -> Option<Duration> {
    let (unit, digits) = header.split_last()?;
    let unit = match unit {
        b'H' => Duration::from_hours(1),
        b'M' => Duration::from_mins(1),
        b'S' => Duration::from_secs(1),
        b'm' => Duration::from_millis(1),
        b'u' => Duration::from_micros(1),
        b'n' => Duration::from_nanos(1),
        _ => return None,
    };
    unit.checked_mul(str::from_utf8(digits).ok()?.parse().ok()?)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_unit_is_understood() {
        for header in ["2H", "120M", "7200S", "7200000m"] {
            assert_eq!(parse(header.as_bytes()), Some(Duration::from_hours(2)));
        }
        assert_eq!(parse(b"5u"), Some(Duration::from_micros(5)));
        assert_eq!(parse(b"5n"), Some(Duration::from_nanos(5)));
    }

    #[test]
    fn nonsense_is_not() {
        for header in ["", "S", "5", "5s", "-5S", "99999999999999999999H"] {
            assert_eq!(parse(header.as_bytes()), None, "{header}");
        }
    }
}
