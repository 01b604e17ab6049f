//! The standard health check, which is made once and never retried.

use std::sync::Arc;

use futures_util::{StreamExt, stream::FuturesUnordered};
use knight_proto::v1::knight_service_server::SERVICE_NAME;
use tonic_health::pb::health_check_response::ServingStatus;

use crate::{
    balance::{ReplicaSet, Subchannel},
    error::Error,
};

/// Returns `Serving` as soon as any replica does, since one is enough to get answers.
pub async fn check_any(replicas: Arc<ReplicaSet>) -> Result<ServingStatus, Error> {
    let subchannels = replicas.watch().await?.borrow().subchannels(1);
    replicas.refresh(replicas.options.resolve_interval);
    let mut checks: FuturesUnordered<_> =
        subchannels.into_iter().map(|subchannel| check(subchannel, &replicas)).collect();
    let mut reply = None;
    let mut errors = Vec::new();
    while let Some(checked) = checks.next().await {
        match checked {
            Ok(ServingStatus::Serving) => return checked,
            Ok(status) => reply = Some(status),
            Err(error) => errors.push(error),
        }
    }
    reply.ok_or_else(|| Error::most_informative(errors))
}

async fn check(subchannel: Subchannel, replicas: &ReplicaSet) -> Result<ServingStatus, Error> {
    let channel = subchannel.connect().await?;
    let call = async { Ok(channel.check_health(SERVICE_NAME).await) };
    let reply = replicas.options.within_connect_timeout(subchannel.replica().name(), call).await?;
    reply.map_err(|status| subchannel.fail_call(&channel, status))
}
