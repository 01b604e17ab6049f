//! The answer to one case.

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
    /// Makes an [`Answer::Solved`], as a test of your own code may need to. `route` is empty if no
    /// route was asked for.
    ///
    /// ```
    /// # use knight_client_core as knight_client;
    /// use knight_client::{Answer, BadCase, ErrorCode};
    ///
    /// let answers = [
    ///     Answer::solved(5, Vec::new()),
    ///     Answer::Unreachable,
    ///     Answer::Bad(BadCase::new(ErrorCode::StartBlocked, "the start is a wall")),
    /// ];
    /// assert_eq!(answers.map(|answer| answer.moves()), [Some(5), None, None]);
    /// ```
    #[must_use]
    pub fn solved(moves: u32, route: Vec<Square>) -> Self {
        Self::Solved { moves, route }
    }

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
    /// Makes a bad case that is displayed as `message`, as a test of your own code may need to.
    #[must_use]
    pub fn new(code: ErrorCode, message: impl Into<String>) -> Self {
        Self { code, message: message.into().into() }
    }

    /// The cause, for programs.
    #[must_use]
    pub fn code(&self) -> ErrorCode {
        self.code
    }

    pub(crate) fn from_single(error: v1::CaseError) -> Self {
        Self::with_standard_message(error.code(), || error.message)
    }

    /// A batch's errors have codes and no messages.
    pub(crate) fn from_batch(error: v1::BatchError, max_search_area: u64) -> Self {
        Self::with_standard_message(error.code(), || match error.code() {
            ErrorCode::AreaOverLimit => format!(
                "the case needs a search, which is limited to {max_search_area} squares (the server's --max-search-area)"
            ),
            code => format!("the service refused the case: {}", code.as_str_name()),
        })
    }

    /// The bad case that ended a call, if one did.
    pub(crate) fn from_status(status: &Status) -> Option<Self> {
        let code = ErrorCode::from_str_name(&status.get_details_error_info()?.reason)?;
        Some(Self::with_standard_message(code, || status.message().into()))
    }

    /// Takes the message from the code, so that it is the same however the case was sent. A message
    /// that quotes one of the server's limits comes from `otherwise`.
    fn with_standard_message(code: ErrorCode, otherwise: impl FnOnce() -> String) -> Self {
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
