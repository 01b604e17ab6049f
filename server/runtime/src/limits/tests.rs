use std::sync::Arc;

use futures_util::FutureExt;
use parking_lot::Mutex;
use tokio::{task::JoinHandle, time::Instant};

use super::{eviction::EVICTION_TIMEOUT, *};

const MIB: usize = 1 << 20;
const EXEMPT: usize = Account::EXEMPT_BYTES;

fn budget() -> Arc<Budget> {
    Budget::new(10 * MIB)
}

async fn reserve(budget: &Arc<Budget>, mebibytes: usize) -> Result<Reservation, BudgetError> {
    let mut reservation = Reservation::empty(&Account::for_call(budget));
    reservation.resize(mebibytes * MIB).await.map(|()| reservation)
}

/// A call that is stalled from now on, and ends when it is evicted.
fn stalled_call(budget: &Arc<Budget>, mebibytes: usize, permit: Option<Permit>) -> JoinHandle<()> {
    let account = Account::for_call(budget);
    let mut reservation = Reservation::empty(&account);
    reservation.resize_now(mebibytes * MIB).unwrap();
    let for_memory = account.mark_stalled();
    let for_permit = permit.as_ref().map(|permit| permit.mark_stalled(&account));
    tokio::spawn(async move {
        account.evicted().await;
        drop((reservation, permit, for_memory, for_permit));
    })
}

/// A cache that drops a mebibyte at a time.
#[derive(Default)]
struct Cache(Mutex<Vec<Reservation>>);

impl Reclaimable for Cache {
    fn evict_some(&self) -> bool {
        self.0.lock().pop().is_some()
    }

    fn bytes_in_use(&self) -> usize {
        0
    }
}

/// Returns a cache, and the memory that it has dropped but that another thread is still using.
fn cache(budget: &Arc<Budget>, idle: usize, dropped: usize) -> (Arc<Cache>, Reservation) {
    let cache = Arc::<Cache>::default();
    let mut all = Reservation::empty(&Account::for_cache(budget, Arc::<Cache>::downgrade(&cache)));
    assert!(all.try_resize((idle + dropped) * MIB, Priority::Cache));
    cache.0.lock().extend((0..idle).map(|_| all.split(MIB)));
    (cache, all)
}

#[tokio::test]
async fn a_call_is_told_whether_trying_again_can_help() {
    let budget = budget();
    let first = reserve(&budget, 8).await.unwrap();
    assert!(matches!(reserve(&budget, 3).await, Err(BudgetError::Exhausted { .. })));
    assert!(matches!(reserve(&budget, 11).await, Err(BudgetError::TooLarge { .. })));
    drop(first);
    assert_eq!(budget.used(), 0);
}

#[test]
fn each_priority_has_its_limit_and_a_call_has_exempt_bytes_besides() {
    for (priority, limit) in [
        (Priority::BestEffort, 4 * MIB),
        (Priority::Elevated, 6 * MIB),
        (Priority::Required, 8 * MIB),
    ] {
        let budget = Budget::new(8 * MIB);
        let mut reservation = Reservation::empty(&Account::for_call(&budget));
        assert!(!reservation.try_resize(limit + EXEMPT + 1, priority));
        assert!(reservation.try_resize(limit + EXEMPT, priority) && !budget.is_below_soft_limit());
        let part = reservation.split(MIB + EXEMPT);
        drop(reservation);
        assert_eq!(budget.used(), MIB);
        drop(part);
        assert_eq!(budget.used(), 0);
    }
}

#[tokio::test(start_paused = true)]
async fn the_call_stalled_longest_is_evicted_and_only_at_a_limit() {
    let (budget, limit) = (budget(), ConcurrencyLimit::new(1));
    let calls = [(0, limit.try_acquire()), (4, None), (4, None)]
        .map(|(mebibytes, permit)| stalled_call(&budget, mebibytes, permit));
    let have_ended = || calls.each_ref().map(JoinHandle::is_finished);

    let _fits = reserve(&budget, 1).await.unwrap();
    reserve(&budget, 11).await.unwrap_err();
    assert_eq!(have_ended(), [false; 3]);
    let _needs_an_eviction = reserve(&budget, 3).await.unwrap();
    assert_eq!(have_ended(), [false, true, false], "the first holds no memory");
    let _permit = limit.acquire_or_evict().await.unwrap();
    assert_eq!(have_ended(), [true, true, false]);
    assert!(matches!(limit.acquire_or_evict().now_or_never(), Some(None)), "no holder is stalled");
}

#[tokio::test(start_paused = true)]
async fn the_cache_is_reclaimed_before_any_call_is_evicted() {
    let budget = budget();
    let (call, _cache) = (stalled_call(&budget, 1, None), cache(&budget, 3, 0));
    let _large = reserve(&budget, 8).now_or_never().unwrap().unwrap();
    tokio::task::yield_now().await;
    assert!(!call.is_finished());
}

#[test]
fn a_full_cache_leaves_calls_their_limits_and_gives_only_what_they_need() {
    let budget = Budget::new(8 * MIB);
    let (_cache, mut more) = cache(&budget, 4, 0);
    assert!(!more.try_resize(1, Priority::Cache) && budget.is_below_soft_limit());
    let mut call = Reservation::empty(&Account::for_call(&budget));
    assert!(call.try_resize(4 * MIB, Priority::BestEffort) && budget.cached() == 4 * MIB);
    assert!(!call.try_resize(7 * MIB, Priority::Elevated) && budget.cached() == 4 * MIB);
    assert!(call.try_resize(6 * MIB, Priority::Elevated) && budget.cached() == 2 * MIB);
    assert!(!more.try_resize(MIB, Priority::Cache) && !budget.could_cache(3 * MIB));
}

#[tokio::test(start_paused = true)]
async fn what_the_cache_has_dropped_is_waited_for_but_not_for_ever() {
    let (budget, began) = (budget(), Instant::now());
    let (_cache, still_used) = cache(&budget, 1, 3);
    assert!(matches!(reserve(&budget, 8).await, Err(BudgetError::Exhausted { .. })));
    assert_eq!((began.elapsed(), budget.used()), (EVICTION_TIMEOUT, 3 * MIB));

    let (reserved, ()) = tokio::join!(biased; reserve(&budget, 8), async { drop(still_used) });
    assert!(reserved.is_ok() && began.elapsed() == EVICTION_TIMEOUT);
}

#[tokio::test(start_paused = true)]
async fn no_call_is_evicted_for_memory_that_would_still_be_short() {
    let budget = budget();
    let (_healthy, stalled) = (reserve(&budget, 6).await.unwrap(), stalled_call(&budget, 2, None));
    assert!(matches!(reserve(&budget, 5).await, Err(BudgetError::Exhausted { .. })));
    Reservation::empty(&Account::for_call(&budget)).resize_now(5 * MIB).unwrap_err();
    tokio::task::yield_now().await;
    assert!(!stalled.is_finished());
}

#[tokio::test(start_paused = true)]
async fn a_call_that_cannot_wait_gets_the_memory_of_the_call_that_it_evicts() {
    let budget = budget();
    let stalled = stalled_call(&budget, 8, None);
    let mut reservation = Reservation::empty(&Account::for_call(&budget));
    reservation.resize_now(5 * MIB).unwrap();
    stalled.await.unwrap();
    assert_eq!(budget.used(), 5 * MIB - EXEMPT);
}
