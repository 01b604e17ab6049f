//! The standard health check, made once.

use std::sync::Arc;

use futures_util::{StreamExt, stream::FuturesUnordered};
use knight_proto::v1::knight_service_server::SERVICE_NAME;
use tonic_health::pb::{
    HealthCheckRequest, health_check_response::ServingStatus, health_client::HealthClient,
};

use super::{error::Error, link::Link, links::Links};

/// `Serving` as soon as any replica is, since that is enough to get answers.
pub async fn of_any(links: Arc<Links>) -> Result<ServingStatus, Error> {
    let listed = links.listed().await?.borrow().clone();
    links.refresh(links.options.resolve_interval);
    let mut checks: FuturesUnordered<_> =
        listed.into_iter().filter(|link| link.id.stream == 0).map(check).collect();
    let (mut reply, mut errors) = (None, Vec::new());
    while let Some(checked) = checks.next().await {
        match checked {
            Ok(ServingStatus::Serving) => return checked,
            Ok(status) => reply = Some(status),
            Err(error) => errors.push(error),
        }
    }
    reply.ok_or_else(|| Error::most_telling(errors))
}

async fn check(link: Arc<Link>) -> Result<ServingStatus, Error> {
    let channel = link.connect().await?;
    let mut health = HealthClient::new(channel.clone());
    let request = HealthCheckRequest { service: SERVICE_NAME.into() };
    let response = link.promptly(async { Ok(health.check(request).await) }).await?;
    let response = response.map_err(|status| channel.failure(&link.replica.name, status))?;
    Ok(response.into_inner().status())
}
