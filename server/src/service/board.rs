//! A request's board and piece, and what has been learned of them.

use std::sync::{Arc, Weak};

use knight_solver::internal::{BoardCache, BoardRules, MemoryPool};
use parking_lot::Mutex;
use tonic::Status;

use crate::{
    budget::{Account, Claim, Held, Reservation, Spare, Ticket},
    call::Call,
};

/// Shared by the requests of a stream that follow each other on it, so it is paid for once.
pub struct HeldBoard {
    pub rules: BoardRules,
    _room: Reservation,
    /// Made for the first search, and kept while the budget can spare it.
    learned: Mutex<Option<Learned>>,
}

struct Learned {
    /// With the room for its terrain.
    atlas: Arc<Held<BoardCache>>,
    floods: Arc<dyn MemoryPool>,
    _is_spare: Ticket<Weak<dyn Spare>>,
}

/// All that a search on a board uses.
pub struct PreparedBoard {
    pub atlas: Arc<Held<BoardCache>>,
    _board: Arc<HeldBoard>,
}

impl HeldBoard {
    pub fn new(rules: BoardRules, call: &Call) -> Result<Arc<Self>, Status> {
        let room = call.reserve_at_once(rules.bytes())?;
        Ok(Arc::new(Self { rules, _room: room, learned: Mutex::default() }))
    }

    pub async fn prepare(self: &Arc<Self>, call: &Call) -> Result<PreparedBoard, Status> {
        let kept = self.learned.lock().as_ref().map(|learned| Arc::clone(&learned.atlas));
        let atlas = match kept {
            Some(atlas) => atlas,
            None => self.start_learning(call.reserve(self.rules.bitboard_bytes()).await?, call),
        };
        Ok(PreparedBoard { atlas, _board: Arc::clone(self) })
    }

    fn start_learning(self: &Arc<Self>, room: Reservation, call: &Call) -> Arc<Held<BoardCache>> {
        let budget = call.account.budget();
        let room_for_floods = Reservation::empty(&Account::for_floods(budget));
        let floods: Arc<dyn MemoryPool> = Arc::new(MapMemory(room_for_floods.into()));
        let atlas = Arc::new(room.holding(BoardCache::new(self.rules.clone(), &floods)));
        let mut learned = self.learned.lock();
        let ticket = budget.offer(Arc::<Self>::downgrade(self));
        *learned = Some(Learned { atlas: Arc::clone(&atlas), floods, _is_spare: ticket });
        atlas
    }
}

impl Spare for HeldBoard {
    fn give_up(&self) -> usize {
        let Some(Learned { atlas, floods, .. }) = self.learned.lock().take() else { return 0 };
        atlas.close();
        floods.reserved()
    }
}

/// The part of the budget that one board's distance maps hold.
struct MapMemory(Mutex<Reservation>);

impl MemoryPool for MapMemory {
    fn try_reserve(&self, bytes: usize) -> bool {
        let reservation = &mut *self.0.lock();
        reservation.try_resize(reservation.bytes().saturating_add(bytes), Claim::Luxury)
    }

    fn release(&self, bytes: usize) {
        drop(self.0.lock().split(bytes));
    }

    fn reserved(&self) -> usize {
        self.0.lock().bytes()
    }
}
