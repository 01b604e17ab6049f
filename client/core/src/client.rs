//! The client, and the calls that it can make.

use std::{fmt, sync::Arc};

use futures_util::{Stream, TryStreamExt, stream};
use tonic_health::pb::health_check_response::ServingStatus;

use crate::{
    balance::ReplicaSet,
    dispatch,
    error::Error,
    health,
    map::{self, MapRow},
    task,
    types::{
        self, Answer, Board, Case, Leaper, Square,
        batch::{Answered, BareCase, Batch},
    },
};

/// A client of the knight service. Clones are cheap, and share their connections and what they
/// have learnt of each replica.
///
/// Its futures and streams must be polled within a tokio runtime. They have no time limit of their
/// own while a server is working: drop one to cancel its work.
#[derive(Clone)]
pub struct Client {
    pub(crate) replicas: Arc<ReplicaSet>,
}

impl Client {
    /// Answers the cases in order. Those that are ready together are sent together, and none waits
    /// for a later one. The stream ends after its first error.
    pub fn solve<S>(&self, cases: S) -> impl Stream<Item = Result<Answer, Error>> + use<S>
    where
        S: Stream<Item = Case>,
    {
        self.solve_batches(types::into_batches(cases))
            .map_ok(|answered| stream::iter(answered.into_answers().map(Ok)))
            .try_flatten()
    }

    /// Answers one case.
    ///
    /// # Errors
    ///
    /// If the service cannot be reached, or fails. A bad case is an [`Answer`].
    pub async fn solve_one(&self, case: Case) -> Result<Answer, Error> {
        let mut answers: Vec<Answer> = self.solve(stream::iter([case])).try_collect().await?;
        Ok(answers.remove(0))
    }

    /// The distance from `start` to every square, a row at a time from the top.
    pub fn map(
        &self,
        board: &Board,
        start: Square,
        leaper: Leaper,
    ) -> impl Stream<Item = Result<MapRow, Error>> + use<> {
        map::rows(Arc::clone(&self.replicas), board, start, leaper)
    }

    /// Asks each replica once, with the standard health check. It is `Serving` if any of them is.
    ///
    /// # Errors
    ///
    /// If none replies within the time allowed for connecting.
    pub async fn health(&self) -> Result<ServingStatus, Error> {
        task::spawn(health::check_any(Arc::clone(&self.replicas))).await
    }

    /// [`Self::solve`] at its fastest, for cases that come in bulk. A batch may be answered in
    /// several parts, and an empty one is not answered.
    ///
    /// ```no_run
    /// use futures_util::{TryStreamExt, stream};
    /// # use knight_client_core as knight_client;
    /// use knight_client::batch::{BareCase, Batch, Rules};
    ///
    /// # async fn ask(client: knight_client::Client) -> Result<(), knight_client::Error> {
    /// let to = |x| BareCase { side: 1000, start: (0, 0).into(), target: (x, 0).into() };
    /// let batch = Batch { rules: Rules::default(), cases: (0..1000).map(to).collect() };
    /// let parts = client.solve_batches(stream::iter([batch]));
    /// let moves = parts.map_ok(|part| part.outcomes.moves).try_concat().await?;
    /// assert_eq!(moves[..3], [0, 3, 2]);
    /// # Ok(())
    /// # }
    /// ```
    pub fn solve_batches<T, S>(
        &self,
        batches: S,
    ) -> impl Stream<Item = Result<Answered<T>, Error>> + use<T, S>
    where
        T: Copy + Into<BareCase> + Send + Sync + 'static,
        S: Stream<Item = Batch<T>>,
    {
        dispatch::solve(Arc::clone(&self.replicas), batches)
    }
}

impl fmt::Debug for Client {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Client").finish_non_exhaustive()
    }
}
