package io.fluxstreams.query.internal.table;

import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.reactivestreams.Subscription;
import reactor.core.CoreSubscriber;
import reactor.core.publisher.Flux;
import reactor.test.StepVerifier;

class ChangeRoutesTest {
    @Test
    void aStreamThatThrowsAsItEndsKeepsNoOtherOpen() {
        ChangeRoutes routes = new ChangeRoutes(10, Duration.ofSeconds(1), 1 << 20);
        routes.untilEnded(Flux.never()).subscribe(new ClosingConnection());

        StepVerifier.create(routes.untilEnded(Flux.never()))
                .then(routes::end)
                .expectComplete()
                .verify(Duration.ofSeconds(30));
    }

    private static final class ClosingConnection implements CoreSubscriber<Object> {
        @Override
        public void onSubscribe(Subscription subscription) {}

        @Override
        public void onNext(Object event) {}

        @Override
        public void onError(Throwable cause) {}

        @Override
        public void onComplete() {
            throw new IllegalStateException("channel not registered to an event loop");
        }
    }
}
