package io.fluxstreams.internal.view;

import io.fluxstreams.status.Instance;
import io.fluxstreams.view.TableUnavailableException;
import reactor.core.publisher.Mono;

/** A way to read the replicas of other instances. */
public interface PeerTransport {
    /**
     * Asks an instance for a page of its own replica; it must not pass the request on. Fails with a {@link
     * TableUnavailableException} if another attempt, there or elsewhere, could succeed.
     */
    Mono<Page> read(Instance instance, Page.Request request);
}
