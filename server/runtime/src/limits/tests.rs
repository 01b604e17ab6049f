use futures_util::FutureExt;
use tokio::{task::JoinHandle, time::Instant};

use super::*;

const MIB: usize = 1 << 20;
const ALLOWANCE: usize = Account::ALLOWANCE;

fn budget() -> Arc<Budget> {
    Budget::new(ByteSize::mib(10))
}

async fn reserve(budget: &Arc<Budget>, mebibytes: usize) -> Result<Reservation, Shortage> {
    let mut room = Reservation::empty(&Account::for_call(budget));
    room.resize(mebibytes * MIB).await.map(|()| room)
}

/// A call that is stuck from now on, and ends when it is asked to.
fn stuck(budget: &Arc<Budget>, mebibytes: usize, place: Option<Place>) -> JoinHandle<()> {
    let account = Account::for_call(budget);
    let mut room = Reservation::empty(&account);
    room.resize_at_once(mebibytes * MIB).unwrap();
    let tickets = (account.count_as_stuck(), place.as_ref().map(|it| it.count_as_stuck(&account)));
    tokio::spawn(async move {
        account.asked_to_give_way().await;
        drop((room, place, tickets));
    })
}

/// Floods, of which a worker may still be using some.
struct Floods {
    kept: Mutex<Reservation>,
    in_use: Reservation,
}

impl Spare for Floods {
    fn give_up(&self) -> usize {
        self.kept.lock().shrink_to(0);
        self.in_use.bytes()
    }
}

fn floods(budget: &Arc<Budget>, kept: usize, in_use: usize) -> (Arc<Floods>, impl Drop + use<>) {
    let mut room = Reservation::empty(&Account::for_floods(budget));
    assert!(room.try_resize((kept + in_use) * MIB, Claim::Luxury));
    let floods = Arc::new(Floods { in_use: room.split(in_use * MIB), kept: room.into() });
    let ticket = budget.offer(Arc::<Floods>::downgrade(&floods));
    (floods, ticket)
}

#[tokio::test]
async fn a_call_is_told_whether_trying_again_can_help() {
    let budget = budget();
    let first = reserve(&budget, 8).await.unwrap();
    assert!(matches!(reserve(&budget, 3).await, Err(Shortage::InUse { .. })));
    assert!(matches!(reserve(&budget, 11).await, Err(Shortage::TooLarge { .. })));
    drop(first);
    assert_eq!(budget.used(), 0);
}

#[test]
fn each_claim_has_its_share_and_a_call_has_its_allowance_beside() {
    for (claim, most) in
        [(Claim::Luxury, 4 * MIB), (Claim::UnreadBytes, 6 * MIB), (Claim::Necessity, 8 * MIB)]
    {
        let budget = Budget::new(ByteSize::mib(8));
        let mut room = Reservation::empty(&Account::for_call(&budget));
        assert!(!room.try_resize(most + ALLOWANCE + 1, claim));
        assert!(room.try_resize(most + ALLOWANCE, claim) && !budget.is_roomy());
        let part = room.split(MIB + ALLOWANCE);
        drop(room);
        assert_eq!(budget.used(), MIB);
        drop(part);
        assert_eq!(budget.used(), 0);
    }
}

#[tokio::test(start_paused = true)]
async fn the_caller_stuck_longest_gives_way_and_only_when_room_runs_out() {
    let (budget, places) = (budget(), Places::new(1));
    let calls = [(0, places.take_free()), (4, None), (4, None)]
        .map(|(mebibytes, place)| stuck(&budget, mebibytes, place));
    let have_ended = || calls.each_ref().map(JoinHandle::is_finished);

    let _fits = reserve(&budget, 1).await.unwrap();
    reserve(&budget, 11).await.unwrap_err();
    assert_eq!(have_ended(), [false; 3]);
    let _needs_room = reserve(&budget, 3).await.unwrap();
    assert_eq!(have_ended(), [false, true, false], "the first holds no memory");
    let _place = places.take().await.unwrap();
    assert_eq!(have_ended(), [true, true, false]);
    assert!(matches!(places.take().now_or_never(), Some(None)), "nobody else is stuck");
}

#[tokio::test(start_paused = true)]
async fn what_is_spare_goes_before_any_caller() {
    let budget = budget();
    let (call, _floods) = (stuck(&budget, 1, None), floods(&budget, 3, 0));
    let _large = reserve(&budget, 8).now_or_never().unwrap().unwrap();
    tokio::task::yield_now().await;
    assert!(!call.is_finished());
}

#[tokio::test(start_paused = true)]
async fn floods_that_a_worker_still_holds_are_waited_for_but_not_for_ever() {
    let (budget, began) = (budget(), Instant::now());
    let never_let_go = floods(&budget, 1, 3);
    assert!(matches!(reserve(&budget, 8).await, Err(Shortage::InUse { .. })));
    assert_eq!((began.elapsed(), budget.used()), (HANDOVER, 3 * MIB));

    drop(never_let_go);
    let soon_let_go = floods(&budget, 1, 3);
    let (room, ()) = tokio::join!(biased; reserve(&budget, 8), async { drop(soon_let_go) });
    assert!(room.is_ok() && began.elapsed() == HANDOVER);
}
