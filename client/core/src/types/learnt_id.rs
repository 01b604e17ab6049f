//! The id that a server has given a board, and when to send the whole board instead.
//!
//! A board is sent again when a server does not have it. But a proxy that takes its servers in turn
//! passes that resend to the next server, and the one that lacks the board may never get it. So if one
//! address keeps missing the board, ever more calls in a row send it, until they go all the way round.

use std::{
    fmt,
    hash::{Hash, Hasher},
    panic::RefUnwindSafe,
};

use parking_lot::Mutex;

/// The most servers behind one proxy that are sure to get a board.
const MAX_ROUND: u32 = 64;

/// It is no part of a board's value, and is never shown, since whoever has an id can read its board.
#[derive(Default)]
pub struct LearntId(Mutex<State>);

#[derive(Default)]
struct State {
    id: Option<String>,
    /// The replicas that have missed the board lately.
    missed_by: Vec<usize>,
    uses_since_miss: u32,
    /// How many requests were to send the whole board after the latest miss, and how many still are.
    run: u32,
    run_left: u32,
}

impl LearntId {
    pub fn get(&self) -> Option<String> {
        self.0.lock().id.clone()
    }

    /// Keeps the `board_id` of a response, unless that is empty.
    pub fn learn(&self, id: String) {
        if !id.is_empty() {
            self.0.lock().id = Some(id);
        }
    }

    /// The id for the next request, or `None` if that should send the whole board.
    pub fn for_request(&self) -> Option<String> {
        let state = &mut *self.0.lock();
        if state.run_left > 0 {
            state.run_left -= 1;
            return None;
        }
        state.uses_since_miss = state.uses_since_miss.saturating_add(1);
        state.id.clone()
    }

    /// Records that a replica did not have the board. The caller resends it.
    pub fn record_miss(&self, replica: usize) {
        let state = &mut *self.0.lock();
        if state.uses_since_miss > MAX_ROUND {
            (state.missed_by, state.run) = (Vec::new(), 0);
        }
        state.uses_since_miss = 0;
        if state.missed_by.contains(&replica) {
            state.run = (2 * state.run).clamp(1, MAX_ROUND);
            state.run_left = state.run;
        } else {
            state.missed_by.push(replica);
        }
    }
}

// The state is only a hint, so a panic cannot leave it wrong. Without this, no public type that holds a
// board could cross `catch_unwind`.
impl RefUnwindSafe for LearntId {}

impl PartialEq for LearntId {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl Eq for LearntId {}

impl Hash for LearntId {
    fn hash<H: Hasher>(&self, _: &mut H) {}
}

impl fmt::Debug for LearntId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("..")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Makes 1,000 calls to some servers in turn, and returns how often the board was sent. Behind a
    /// proxy they have one address, and a resend goes to the next of them.
    fn times_sent(servers: usize, is_behind_proxy: bool) -> usize {
        let (id, mut has_board, mut sent) = (LearntId::default(), vec![false; servers], 0);
        let mut turns = (0..servers).cycle();
        for _ in 0..1000 {
            let mut server = turns.next().unwrap();
            if id.for_request().is_some() {
                if has_board[server] {
                    continue;
                }
                id.record_miss(if is_behind_proxy { 0 } else { server });
                server = if is_behind_proxy { turns.next().unwrap() } else { server };
            }
            (has_board[server], sent) = (true, sent + 1);
            id.learn("id".into());
        }
        assert!(has_board.iter().all(|&has| has), "{servers} servers");
        sent
    }

    #[test]
    fn every_server_gets_the_board_and_one_that_is_called_directly_gets_it_once() {
        for servers in 1..=64 {
            assert_eq!(times_sent(servers, false), servers);
            assert!(times_sent(servers, true) <= 5 * servers, "{servers} servers");
        }
    }
}
