//! What the service says of a case.

use std::{borrow::Cow, fmt};

use knight_proto::v1::{self, ErrorCode};
use tonic::Status;
use tonic_types::StatusExt;

use super::board::Square;

/// The answer to a [`Case`](super::Case).
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Answer {
    /// The target can be reached.
    #[non_exhaustive]
    Solved {
        /// The fewest moves.
        moves: u32,
        /// A shortest route with its start and target, or no squares if none was asked for.
        route: Vec<Square>,
    },
    /// No route leads to the target.
    Unreachable,
    /// The case makes no sense, or is over a limit. The cases around it are not affected.
    Bad(BadCase),
}

impl Answer {
    /// The fewest moves, if the case was solved.
    #[must_use]
    pub fn moves(&self) -> Option<u32> {
        if let Self::Solved { moves, .. } = self { Some(*moves) } else { None }
    }
}

/// Why a case has no answer.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct BadCase {
    code: ErrorCode,
    message: Cow<'static, str>,
}

impl BadCase {
    /// The cause, for programs.
    #[must_use]
    pub fn code(&self) -> ErrorCode {
        self.code
    }

    pub(super) fn of_single(error: v1::CaseError) -> Self {
        Self::new(error.code(), || error.message)
    }

    /// A batch has codes and no messages.
    pub(super) fn of_batch(error: v1::BatchError, max_search_area: u64) -> Self {
        Self::new(error.code(), || match error.code() {
            ErrorCode::AreaOverLimit => format!(
                "the case needs a search, which is limited to {max_search_area} squares (the server's --max-search-area)"
            ),
            code => format!("the service refused the case: {}", code.as_str_name()),
        })
    }

    /// The bad case that ended a call, if one did.
    pub(super) fn of_status(status: &Status) -> Option<Self> {
        let code = ErrorCode::from_str_name(&status.get_details_error_info()?.reason)?;
        Some(Self::new(code, || status.message().into()))
    }

    /// The words follow from the code, however the case was sent. Only those with a figure in them
    /// are left to `otherwise`.
    fn new(code: ErrorCode, otherwise: impl FnOnce() -> String) -> Self {
        let message = match code {
            ErrorCode::SizeOutOfRange => "each side of the board must be from 1 to 1000000000",
            ErrorCode::StartOffBoard => "the start is off the board; squares count from 0",
            ErrorCode::TargetOffBoard => "the target is off the board; squares count from 0",
            ErrorCode::StartBlocked => "the start is a blocked square",
            ErrorCode::TargetBlocked => "the target is a blocked square",
            _ => return Self { code, message: otherwise().into() },
        };
        Self { code, message: message.into() }
    }
}

impl fmt::Display for BadCase {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for BadCase {}
