//! The resources that all calls share: a memory [`Budget`], and permits that limit concurrency.
//!
//! Each call has an [`Account`] with the budget, and holds memory as [`Reservation`]s on it. When
//! the budget is full, the service's [`Reclaimable`] cache gives way first, and then the calls that
//! have been stalled longest are evicted. Eviction is a request: the memory or the permit comes back only
//! when the evicted call's own future has dropped it.

mod account;
mod budget;
mod eviction;
mod permits;
mod reservation;
#[cfg(test)]
mod tests;

pub use self::{
    account::Account,
    budget::{Budget, BudgetError, Priority, Reclaimable},
    eviction::Registration,
    permits::{ConcurrencyLimit, Permit},
    reservation::{Reservation, Reserved},
};
